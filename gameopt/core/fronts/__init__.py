"""Pareto fronts of score arrays, and their quality indicators."""
