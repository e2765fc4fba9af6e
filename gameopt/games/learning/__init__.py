"""Learning rules for repeated matrix games."""
