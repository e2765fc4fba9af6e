"""The built-in games. Each is registered as an outside plugin would be."""
