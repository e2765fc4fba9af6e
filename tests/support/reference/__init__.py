"""Slow reference implementations of the kernels."""
