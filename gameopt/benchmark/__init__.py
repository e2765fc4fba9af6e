"""The benchmark suite: its instances, their reference fronts, and the runtimes of the built-in optimizers."""
