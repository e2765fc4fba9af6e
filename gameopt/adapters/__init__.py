"""Adapters between gameopt's problems and the interfaces of pymoo and DEAP."""
