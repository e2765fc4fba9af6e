"""Generalized divide the dollar, played by small neural networks."""

from .problem import Dollar

__all__ = ["Dollar"]
