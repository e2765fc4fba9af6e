"""Nash equilibria of matrix games."""
