"""A run's history, and the Pareto front of all genomes that it has evaluated.

Batches are processed in blocks, because NumPy's overhead per call would dominate the cost of a small generation.
"""

from typing import NamedTuple

import numpy as np

from gameopt.core.fronts.pareto import compute_nondominated_mask, front_rows
from gameopt.core.objectives import get_cost_signs
from gameopt.core.problem import Problem
from gameopt.core.result import History, Trace
from gameopt.core.typing import Array

BLOCK_ROWS = 4096


class Batch(NamedTuple):
    """Evaluated genomes, with the run's evaluation count and elapsed time after their evaluation."""

    X: Array
    F: Array
    violation: Array | None
    evaluation_count: int
    elapsed_seconds: float

    def get_feasible_mask(self) -> Array:
        """Return whether each genome satisfies the constraints."""
        return np.ones(len(self.X), dtype=bool) if self.violation is None else self.violation == 0


class _Block(NamedTuple):
    """The history and the trace of consecutive generations. A linked list of blocks grows without being copied."""

    history_columns: tuple[Array, ...]
    trace_columns: tuple[Array, ...]
    previous: _Block | None


def compute_finite_means(F: Array, start_indices: Array, batch_sizes: Array) -> Array:
    """Return the mean of the finite scores in each batch of `F`. It is infinite if no score is finite."""
    means = np.add.reduceat(F, start_indices) / batch_sizes[:, None]
    if np.isfinite(means).all():
        return means
    is_finite = np.isfinite(F)
    finite_counts = np.add.reduceat(is_finite, start_indices, dtype=np.int64)
    return np.divide(
        np.add.reduceat(np.where(is_finite, F, 0), start_indices), finite_counts, out=means, where=finite_counts > 0
    )


class Archive:
    """The record of one population's generations. It has no front if `problem` coevolves."""

    def __init__(self, problem: Problem) -> None:
        self._objectives = problem.objectives
        self._cost_signs = get_cost_signs(problem.objectives)
        self._tracks_front = not problem.coevolving
        empty_scores = np.empty((0, problem.n_obj))
        empty_counts = np.empty(0, dtype=np.int64)
        self._front = problem.space.check([]), empty_scores
        self._last_block = _Block(
            (empty_counts, np.empty(0), empty_scores, empty_scores), (empty_counts, empty_scores), None
        )
        self._pending_batches: list[Batch] = []
        empty_batch = Batch(*self._front, None, 0, 0.0)
        self.first_generation = empty_batch
        self.last_generation = empty_batch
        self.last_batch = empty_batch
        """The last generation, or a later batch that is not a generation."""

    def record_generation(self, batch: Batch) -> None:
        """Add `batch` to the history and the front. Its arrays must not be modified afterwards."""
        if not self.last_batch.evaluation_count:
            self.first_generation = batch
        self.last_batch = self.last_generation = batch
        self._pending_batches.append(batch)
        pending_count = batch.evaluation_count - self._pending_batches[0].evaluation_count
        if pending_count >= max(BLOCK_ROWS, len(self._front[0])):
            self._flush_pending()

    def count_evaluations(self, batch: Batch) -> None:
        """Update the evaluation count from `batch` without changing the history or the front."""
        self.last_batch = batch

    def _flush_pending(self) -> None:
        if not self._pending_batches:
            return
        batches = self._pending_batches
        F = np.concatenate([batch.F for batch in batches])
        costs = F * self._cost_signs
        batch_sizes = np.array([len(batch.F) for batch in batches])
        start_indices = np.cumsum(batch_sizes) - batch_sizes
        evaluation_counts = np.array([batch.evaluation_count for batch in batches])
        history_columns = (
            evaluation_counts,
            np.array([batch.elapsed_seconds for batch in batches]),
            np.minimum.reduceat(costs, start_indices) * self._cost_signs,
            compute_finite_means(F, start_indices, batch_sizes),
        )
        front = self._front
        improving_rows = np.empty(0, dtype=np.int64)
        if self._tracks_front:
            improving_rows = self._find_improving_rows(costs)
            X = np.concatenate([batch.X for batch in batches])
            merged_X = np.vstack([front[0], X[improving_rows]])
            merged_F = np.vstack([front[1], F[improving_rows]])
            is_nondominated = compute_nondominated_mask(merged_F * self._cost_signs)
            front = merged_X[is_nondominated], merged_F[is_nondominated]
        row_numbers = np.arange(len(F)) + np.repeat(evaluation_counts - batch_sizes - start_indices + 1, batch_sizes)
        block = _Block(history_columns, (row_numbers[improving_rows], F[improving_rows]), self._last_block)
        # One statement, so that a KeyboardInterrupt cannot leave these attributes inconsistent.
        self._front, self._last_block, self._pending_batches = front, block, []

    def _find_improving_rows(self, costs: Array) -> Array:
        """Return the indices of the feasible rows of `costs` that no earlier evaluation weakly dominates."""
        front_costs = self._front[1] * self._cost_signs
        front_size = len(front_costs)
        rows = np.arange(len(costs))
        if self._pending_batches[0].violation is not None:
            rows = rows[np.concatenate([batch.get_feasible_mask() for batch in self._pending_batches])]
        if front_size and costs.shape[1] <= 2:  # A binary search in the sorted front discards most rows.
            sorted_costs = front_costs[np.argsort(front_costs[:, 0])]
            predecessor_indices = np.searchsorted(sorted_costs[:, 0], costs[rows, 0], side="right") - 1
            rows = rows[(predecessor_indices < 0) | (sorted_costs[predecessor_indices, -1] > costs[rows, -1])]
        evaluation_order = np.append(np.full(front_size, -1), rows)
        timed_costs = np.column_stack([np.vstack([front_costs, costs[rows]]), evaluation_order])
        return rows[compute_nondominated_mask(timed_costs)[front_size:]]

    def get_front(self) -> tuple[Array, Array]:
        """Return the feasible non-dominated genomes and their scores, in the order of their evaluation."""
        self._flush_pending()
        return self._front

    def get_sorted_front(self) -> tuple[Array, Array]:
        """Return the front without points that differ only by rounding, sorted from the best first objective."""
        X, F = self.get_front()
        rows = front_rows(F, self._objectives)
        return X[rows], F[rows]

    def build_records(self) -> tuple[History, Trace]:
        """Return the history of the generations, and each score that was on the front when it was evaluated."""
        self._flush_pending()
        blocks = [self._last_block]
        while previous_block := blocks[-1].previous:
            blocks.append(previous_block)
        blocks.reverse()
        history = History(*map(np.concatenate, zip(*(block.history_columns for block in blocks), strict=True)))
        trace = Trace(*map(np.concatenate, zip(*(block.trace_columns for block in blocks), strict=True)))
        return history, trace
