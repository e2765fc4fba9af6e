"""Code that several built-in games use."""
