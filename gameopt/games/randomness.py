"""Seeding of the simulations in this package."""

import numpy as np

from gameopt.core.errors import whole_number

MAX_SEED = 2**63


def create_rng(seed: int) -> np.random.Generator:
    """Return a generator for `seed`. Raise `GameoptError` unless it is an integer from 0 to `MAX_SEED`."""
    return np.random.default_rng(whole_number(seed, "seed", 0, MAX_SEED))
