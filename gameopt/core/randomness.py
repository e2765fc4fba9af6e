"""The seeds and random generators of scoring calls."""

import os
import threading
from contextvars import ContextVar
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from .problem import Problem

_call_count_lock = threading.Lock()


class SeedStream(IntEnum):
    """Separates the random streams that derive from one run's seed. Seeded results depend on these values."""

    SCORING = 1
    FINAL_GENERATION = 2
    REFERENCE_SCORES = 3
    HELD_OUT = 4
    HALL_OF_FAME_INSERTION = 5
    CHAMPION_MATCHES = 6
    PROGRESS_METRIC = 7
    CROSS_PLAY = 8
    FRONT_CHECK = 9
    CORRECTED_SCORES = 10
    VERIFICATION_SAMPLE = 11


class RandomSource:
    """The seed and the generator of one scoring call. The generator is created lazily, because most calls need none."""

    def __init__(self, seed: int | tuple[int, ...] | np.random.Generator | None) -> None:
        self.seed = seed
        self.process_id = os.getpid()
        self.is_used = False
        self._generator: np.random.Generator | None = None
        self._spawn_count = 0

    def get_generator(self) -> np.random.Generator:
        """Return the generator, and set `is_used`."""
        if self._generator is None:
            self._generator = np.random.default_rng(self.seed)
            self.is_used = True
        return self._generator

    def spawn_seeds(self, chunk_count: int) -> list[tuple[int, ...]]:
        """Return independent seeds for `chunk_count` chunks, which may be scored in any process and in any order."""
        self._spawn_count += 1
        prefix = self.seed if isinstance(self.seed, tuple) else (int(self.get_generator().integers(2**63)),)
        return [(*prefix, self._spawn_count, index + 1) for index in range(chunk_count)]


type Seed = int | tuple[int, ...] | np.random.Generator | RandomSource | None

current_random_source: ContextVar[RandomSource] = ContextVar("random_source")
"""Set for each scoring call, so that threads that share a problem do not share a stream."""


class SeedContext:
    """A context in which `problem.rng` is seeded by `seed`. A class has less overhead than `contextmanager`."""

    def __init__(self, problem: Problem, seed: Seed) -> None:
        self._problem = problem
        self._random_source = seed if isinstance(seed, RandomSource) else RandomSource(seed)

    def __enter__(self) -> None:
        with _call_count_lock:
            self._problem.__dict__["_active_call_count"] = self._problem._active_call_count + 1
        self._token = current_random_source.set(self._random_source)

    def __exit__(self, *exception_info: object) -> None:
        current_random_source.reset(self._token)
        with _call_count_lock:
            self._problem.__dict__["_active_call_count"] -= 1
