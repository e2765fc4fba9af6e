"""Checks that a resumed run replays the generations of the stored result that it will replace."""

from collections import deque

import numpy as np

from gameopt.core.result import Result
from gameopt.core.typing import Array
from gameopt.run.archive import compute_finite_means
from gameopt.run.verification import compute_tolerance

from .rescoring import StaleRecordError, are_values_equal


class ContinuationCheck:
    """Compares each batch of a run with the history of `stored_result`."""

    def __init__(self, stored_result: Result) -> None:
        self._stored_result = stored_result
        # A budget may have truncated the last generation, and it also schedules a surrogate run's true evaluations.
        generation_count = 0 if stored_result.uses_surrogate else len(stored_result.history.evaluations) - 1
        self._pending_generations = deque(range(generation_count))
        self._tolerance = compute_tolerance(stored_result.first_F)
        self._has_started = False

    @property
    def is_complete(self) -> bool:
        """Whether every generation in `stored_result.history` has been replayed."""
        return self._has_started and not self._pending_generations

    def check_batch(self, scores: Array, evaluation_count: int) -> None:
        """Check the first population's `scores` in the batch that ends after `evaluation_count` evaluations."""
        history = self._stored_result.history
        if not self._has_started:
            self._has_started = True
            self._check_first_batch(scores)
        if not self._pending_generations or evaluation_count < history.evaluations[self._pending_generations[0]]:
            return
        generation_index = self._pending_generations.popleft()
        mean_scores = compute_finite_means(scores, np.array([0]), np.array([len(scores)]))[0]
        is_equal = are_values_equal([mean_scores], [history.mean[generation_index]], self._tolerance)
        if evaluation_count != history.evaluations[generation_index] or not is_equal:
            raise self.create_error(generation_index)

    def _check_first_batch(self, scores: Array) -> None:
        expected_scores = self._stored_result.first_F
        scores = scores[np.isfinite(scores).all(axis=1)]
        if self._stored_result.problem.kind == "exact" and not self._stored_result.uses_surrogate:
            scores = scores[: len(expected_scores)]
        if len(scores) == len(expected_scores) and not are_values_equal([scores], [expected_scores], self._tolerance):
            raise self.create_error(0)

    def create_error(self, generation_index: int | None = None) -> StaleRecordError:
        """Return the error for `generation_index`. Default: the index of the first generation not yet replayed."""
        generation_number = 1 + (self._pending_generations[0] if generation_index is None else generation_index)
        return StaleRecordError(
            f"Generation {generation_number} differs from that of the stored run: "
            "the game, the optimizer, a library or the initial genomes have changed."
        )
