"""Surrogates for opponents that are expensive to play."""
