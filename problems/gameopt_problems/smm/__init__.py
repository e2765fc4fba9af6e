"""Stochastic Moore machines that play a repeated matrix game."""

from .problem import SMM

__all__ = ["SMM"]
