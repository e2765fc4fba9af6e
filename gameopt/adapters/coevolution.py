"""Scoring of a coevolving problem in a pymoo or DEAP script, where gameopt does not control the loop."""

import numpy as np

from gameopt.coevolution.opponents import OpponentPool
from gameopt.core.problem import Problem
from gameopt.core.typing import Array


class BatchScorer:
    """Scores the successive batches of one run. Scores are comparable only within a batch."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._opponent_pool = OpponentPool(problem)
        self._last_X = problem.space.check([])
        self._last_F = np.empty((0, problem.n_obj))

    def score_batch(self, X: Array, rng: np.random.Generator, is_new_generation: bool = True) -> Array:
        """Return the scores of `X`, padded to `min_rows` with genomes of the last batch or else with random ones.

        If `is_new_generation`, the champion of the last batch first enters the hall of fame.
        """
        if is_new_generation and len(self._last_X):
            self._opponent_pool.finish_generation(self._last_X, self._last_F, rng)
        missing_count = max(0, self._problem.min_rows - len(X))
        padding = self._last_X[:missing_count] if len(self._last_X) else self._problem.space.initial(missing_count, rng)
        self._last_X = np.vstack([X, padding])
        self._last_F = self._opponent_pool.score_population(self._last_X, rng)
        return self._last_F[: len(X)]
