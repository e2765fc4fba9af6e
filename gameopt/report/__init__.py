"""Figures, tables and the HTML report. Problems build their own report sections from the names listed here."""

from gameopt.lazy_exports import attach_exports

__getattr__, __dir__, __all__ = attach_exports(__name__)
