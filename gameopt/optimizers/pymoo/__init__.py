"""Optimizers that wrap pymoo's algorithms."""
