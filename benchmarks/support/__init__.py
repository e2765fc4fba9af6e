"""The modules that the benchmark scripts import."""
