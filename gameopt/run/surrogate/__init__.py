"""Runs that search a surrogate of an expensive problem."""
