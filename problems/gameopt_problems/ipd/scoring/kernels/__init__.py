"""The compiled kernels, one for each combination of encoding and randomness."""
