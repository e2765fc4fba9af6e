"""Tabular policies for OpenSpiel's two-player games."""

from .problem import OpenSpiel

__all__ = ["OpenSpiel"]
