"""The default mutation rate, which is the same for every library."""

from gameopt.core.spaces import Space

MAX_DEFAULT_MUTATION_RATE = 0.5
"""At rate 1, a genome of one bit would always flip."""


def get_default_mutation_rate(space: Space) -> float:
    """Return the probability per gene at which one gene of `space` mutates on average."""
    return min(MAX_DEFAULT_MUTATION_RATE, 1 / space.n_var)
