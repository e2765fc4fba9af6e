"""Finite-state strategies for repeated games."""
