"""Proofs of Pareto fronts by branch and bound."""
