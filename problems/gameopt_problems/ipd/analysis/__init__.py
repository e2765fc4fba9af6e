"""Analyses of evolved strategies."""
