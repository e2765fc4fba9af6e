"""Conversion between gameopt's problems and pymoo's."""
