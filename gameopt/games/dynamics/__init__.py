"""Population dynamics."""
