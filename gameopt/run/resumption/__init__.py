"""Verifies recorded work, and continues a run from it."""
