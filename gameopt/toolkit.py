"""Utilities for plugin authors: validating options, reading files, drawing report figures and writing commands."""

from .lazy_exports import attach_exports

__getattr__, __dir__, __all__ = attach_exports(__name__)
