"""Optimizers that are built from DEAP's operators."""
