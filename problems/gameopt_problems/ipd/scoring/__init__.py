"""Exact expected scores."""
