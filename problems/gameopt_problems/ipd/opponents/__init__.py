"""The fixed opponents."""
