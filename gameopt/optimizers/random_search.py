"""Random search, the baseline."""

from typing import override

import numpy as np

from gameopt.core.problem import Problem
from gameopt.core.typing import Array

from .base import Feedback, Optimizer, PopSize


class RandomSearch(Optimizer):
    """Random search, the baseline. Each batch is sampled from the initial distribution of the space."""

    pop_size: PopSize = None

    @override
    def start(self, problem: Problem, rng: np.random.Generator) -> None:
        self._space = problem.space
        self._rng = rng
        self._X = self.first_population(problem, self.pop_size or 0, rng)

    @override
    def ask(self) -> Array:
        return self._X

    @override
    def tell(self, feedback: Feedback) -> None:
        """Ignore `feedback`, and sample the next batch."""
        self._X = self._space.initial(len(self._X), self._rng)
