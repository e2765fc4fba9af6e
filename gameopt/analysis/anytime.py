"""Anytime performance: a run's metric as a function of its evaluations or seconds."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from gameopt.core.result import Result, Trace
from gameopt.core.typing import Array

GRID_POINT_COUNT = 40
MAX_GRID_RATIO = 10**4
"""The largest ratio of a grid's last point to its first."""


def build_time_grid(runs: Sequence[Result], unit: str) -> Array:
    """Return a logarithmic grid that spans `runs`. `unit` is "evaluations" or "seconds"."""
    first_time = min(getattr(run.history, unit)[0] for run in runs)
    last_time = max(getattr(run, unit) for run in runs)
    grid = np.geomspace(max(first_time, last_time / MAX_GRID_RATIO), last_time, GRID_POINT_COUNT)
    return np.unique(grid.round()) if unit == "evaluations" else grid


@dataclass(frozen=True)
class Trajectory:
    """The metric of one run over time."""

    run: Result
    trace: Trace
    compute_metric: Callable[[Array], float]
    """Maps rows of `trace.F` to the metric."""
    is_cumulative: bool
    """Whether the metric includes all earlier rows of `trace`. If false, it uses only the latest snapshot."""

    def compute_value_at(self, evaluation_count: float) -> float:
        """Return the metric after `evaluation_count` evaluations, or NaN if nothing was recorded by then."""
        trace_evaluation_counts = self.trace.evaluations
        end_row = np.searchsorted(trace_evaluation_counts, evaluation_count, side="right")
        if not end_row and (not self.is_cumulative or evaluation_count < 1):
            return np.nan
        start_row = (
            0 if self.is_cumulative else np.searchsorted(trace_evaluation_counts, trace_evaluation_counts[end_row - 1])
        )
        return self.compute_metric(self.trace.F[start_row:end_row])

    def compute_curve(self, grid: Array, unit: str) -> Array:
        """Return the metric at each point of `grid`, in `unit`. After the run's end, it is the final value."""
        evaluation_counts = self._convert_seconds_to_evaluations(grid) if unit == "seconds" else grid
        row_counts = np.searchsorted(self.trace.evaluations, evaluation_counts, side="right")
        _, first_indices, inverse_indices = np.unique(row_counts, return_index=True, return_inverse=True)
        return np.array([self.compute_value_at(evaluation_counts[index]) for index in first_indices])[inverse_indices]

    def _convert_seconds_to_evaluations(self, seconds: Array) -> Array:
        history = self.run.history
        evaluation_counts = np.append(0, history.evaluations)[np.searchsorted(history.seconds, seconds, side="right")]
        evaluation_counts[seconds >= self.run.seconds] = self.run.evaluations
        return evaluation_counts

    def find_hitting_time(self, is_at_target: Callable[[float], bool]) -> float:
        """Return the evaluation count from which the metric always satisfies `is_at_target`, or infinity."""
        evaluation_counts = np.unique(self.trace.evaluations).tolist()

        def is_at_target_after(evaluation_count: int) -> bool:
            return is_at_target(self.compute_value_at(evaluation_count))

        if self.run.coevolution:  # A coevolving run's metric is not monotonic.
            return min(takewhile(is_at_target_after, reversed(evaluation_counts)), default=np.inf)
        return [*evaluation_counts, np.inf][bisect_left(evaluation_counts, True, key=is_at_target_after)]
