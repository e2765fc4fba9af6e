"""Finds, loads, validates and fingerprints the problems and optimizers that users and packages define."""
