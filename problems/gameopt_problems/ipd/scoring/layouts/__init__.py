"""Flat array representations of opponent machines, which the kernels traverse."""
