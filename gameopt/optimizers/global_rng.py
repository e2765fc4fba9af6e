"""Seeding of third-party libraries. DEAP and pycma use the global generators, so each run swaps in its own."""

import random
import threading
from typing import Any

import numpy as np

_lock = threading.RLock()
_numpy_random: Any = np.random  # Its type stubs lack the two functions that swap the generator.


def draw_library_seed(rng: np.random.Generator) -> int:
    """Draw a seed that fits a signed 32-bit integer, which every library accepts."""
    return int(rng.integers(2**31))


class IsolatedRandomState:
    """A context in which Python's and NumPy's global generators follow streams that belong to one run."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._python_state = random.Random(int(rng.integers(2**63))).getstate()
        self._bit_generator = np.random.MT19937(rng.integers(2**63))

    def __enter__(self) -> None:
        _lock.acquire()
        self._outer_python_state = random.getstate()
        self._outer_bit_generator = _numpy_random.get_bit_generator()
        self._outer_numpy_state = np.random.get_state(legacy=False)
        random.setstate(self._python_state)
        _numpy_random.set_bit_generator(self._bit_generator)

    def __exit__(self, *exception_info: object) -> None:
        self._python_state = random.getstate()
        random.setstate(self._outer_python_state)
        _numpy_random.set_bit_generator(self._outer_bit_generator)
        np.random.set_state(self._outer_numpy_state)  # Changing the generator discards a cached normal variate.
        _lock.release()
