"""The convergence status of a run, and its gap to the known front. The thresholds are specific to gameopt."""

from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from gameopt.core.fronts.hypervolume import RELATIVE_ERROR_BOUND
from gameopt.core.fronts.indicators import compute_padded_nadir, epsilon
from gameopt.core.fronts.pareto import SCORE_TOLERANCE
from gameopt.core.objectives import get_cost_signs, get_objective_index, minimize
from gameopt.core.result import Result, Trace
from gameopt.core.typing import Array

from .anytime import Trajectory
from .metrics import (
    COEVOLUTION_MARGIN,
    HYPERVOLUME_MARGIN,
    TIE_MARGIN,
    compute_improvement_range,
    compute_payoff_range,
    select_metric,
)
from .rounding import FLOAT_ERROR, estimate_score_resolutions, round_to_zero

MAX_GAP_FRACTION = 0.05
"""A front is close to the known front only if no gap exceeds this fraction of the known front's range."""
# A plateau in a shorter run is no evidence of convergence.
MIN_GENERATIONS = 10
MIN_EVALUATIONS = 200
MIN_STATIONARY_SNAPSHOTS = 3
MARGIN_CURVE_POINTS = 40

ConvergenceStatus = Literal[
    "reached", "close", "stalled", "levelled off", "improving", "unsettled", "no gain",
    "too short", "noisy", "stand-in", "unmeasured", "infeasible",
]  # fmt: skip


class KnownFrontGap(NamedTuple):
    """The comparison of a run's final front with the known front."""

    distance: float
    """The additive epsilon indicator: the improvement in every objective that would cover the known front."""
    is_close: bool
    is_beyond: bool
    """Whether the run has a point that the known front does not weakly dominate."""


def compute_max_drop(values: Array) -> float:
    """Return the largest decrease of `values` from their running maximum."""
    return float((np.maximum.accumulate(values) - values).max())


class Convergence:
    """A run's metric over its evaluations, and the resulting convergence status."""

    def __init__(self, result: Result, metric_name: str | None = None, reference_point: Array | None = None) -> None:
        """Select the metric of `result`. `metric_name` (not "cross_play") and `reference_point` override defaults."""
        self.result = result
        self.objectives = result.judged_on.objectives
        self.trace = result.anytime_trace()
        self.front = result.comparable_front()[1]
        self.known_front = result.measurements.get("known_front")
        self.known_point_count = 0 if self.known_front is None else len(self.known_front)
        self.proven_epsilon = float(result.measurements.get("proven_epsilon", np.inf))
        self.is_cumulative = not (result.noisy or result.problem.coevolving)
        """Whether earlier scores remain valid. If not, each snapshot is measured by its own genomes."""
        explicit_point = result.judged_on.reference_point if reference_point is None else tuple(reference_point)
        self.metric = select_metric(
            result,
            self._choose_reference_point(explicit_point),
            self.known_front if self.known_point_count else self.front,
            requested_name=metric_name,
            available_strategy_metrics={"exploitability"} & result.measurements.keys(),
            has_ideal_point=self.known_point_count == 1 and explicit_point is None,
        )
        self._resolutions = estimate_score_resolutions(result, comparable=True)
        if self.metric.is_strategy_metric:
            self._use_exploitability()
        elif not self.metric.is_indicator:
            self._use_objective(get_objective_index(self.objectives, self.metric.name))
        self.is_measured = bool(len(self.front) and len(self.trace.F))
        """False without a feasible genome, and for a coevolving run without fixed opponents or exploitability."""

    def _use_exploitability(self) -> None:
        curve = self.result.measurements["exploitability"]
        self.objectives = (minimize("exploitability"),)
        self.trace = Trace(curve[:, 0].astype(int), curve[:, 1:])
        self.front = curve[-1:, 1:]
        self.known_front = np.zeros((1, 1))
        self.proven_epsilon = 0.0
        self._resolutions = FLOAT_ERROR * np.abs(self.trace.F[0])

    def _use_objective(self, objective_index: int) -> None:
        self.objectives = (self.objectives[objective_index],)
        self.metric = replace(self.metric, objectives=self.objectives)
        self.trace = Trace(self.trace.evaluations, self.trace.F[:, [objective_index]])
        self.front = self.front[:, [objective_index]]
        self.known_front = None if self.known_front is None else self.known_front[:, [objective_index]]
        self._resolutions = self._resolutions[[objective_index]]

    def _choose_reference_point(self, explicit_point: tuple[float, ...] | None) -> Array:
        """Return `explicit_point` if the final front dominates it, and otherwise the padded nadir of the fronts."""
        signs = get_cost_signs(self.objectives)
        if explicit_point is not None and (self.front * signs < explicit_point * signs).all(axis=1).any():
            return np.array(explicit_point)
        F = self.front if self.is_cumulative else self.trace.F
        if self.known_front is not None:
            F = np.vstack([F, self.known_front])
        return compute_padded_nadir(F[np.isfinite(F).all(axis=1)], self.objectives)

    @cached_property
    def _trajectory(self) -> Trajectory:
        return Trajectory(self.result, self.trace, self.compute_value, self.is_cumulative)

    @cached_property
    def first_evaluation_count(self) -> int:
        """The evaluation count at the first measurement: after the first generation, unless noisy or infeasible."""
        first_trace_count = int(self.trace.evaluations[0])
        return (
            max(first_trace_count, int(self.result.history.evaluations[0])) if self.is_cumulative else first_trace_count
        )

    @property
    def half_evaluation_count(self) -> int:
        """The evaluation count at which the second half of the run begins."""
        return max(self.first_evaluation_count, self.result.evaluations // 2)

    def compute_value(self, F: Array) -> float:
        """Return the metric of the scores `F`."""
        return self.metric.compute_value(round_to_zero(F, self._resolutions))

    def compute_curve(self, point_count: int) -> tuple[Array, Array]:
        """Return evaluation counts and the metric at each: about `point_count` if cumulative, else each snapshot."""
        if self.is_cumulative:
            grid = np.geomspace(self.first_evaluation_count, self.result.evaluations, point_count)
            evaluation_counts = np.unique([*grid.round().astype(int), self.half_evaluation_count])
        else:
            evaluation_counts = np.unique(self.trace.evaluations)
        return evaluation_counts, np.array(
            [self._trajectory.compute_value_at(evaluation_count) for evaluation_count in evaluation_counts]
        )

    @cached_property
    def _coarse_curve(self) -> tuple[Array, Array]:
        return self.compute_curve(2 if self.metric.name == "hypervolume" else MARGIN_CURVE_POINTS)

    @property
    def values(self) -> Array:
        """The metric over the run. A cumulative hypervolume is computed only at the start, the middle and the end."""
        return self._coarse_curve[1]

    @property
    def second_half_values(self) -> Array:
        """The `values` of the second half, beginning with the latest at or before `half_evaluation_count`."""
        evaluation_counts, values = self._coarse_curve
        return values[np.searchsorted(evaluation_counts, self.half_evaluation_count, side="right") - 1 :]

    def compute_gain(self, values: Array) -> float:
        """Return the improvement from the first to the last of `values`, or 0 if it is a rounding error."""
        gain = (values[-1] - values[0]) * self.metric.sign
        return float(gain) if abs(gain) > SCORE_TOLERANCE * np.abs(values[[0, -1]]).max() else 0.0

    @property
    def second_half_gain_fraction(self) -> float:
        """The gain in the second half of the run, as a fraction of the total gain."""
        return self.compute_gain(self.second_half_values) / (self.compute_gain(self.values) or 1)

    @cached_property
    def is_estimated(self) -> bool:
        """Whether the final value is an estimated hypervolume."""
        return self.is_measured and self.metric.is_estimated(self.front)

    @cached_property
    def margin(self) -> float:
        """The largest change of the metric that is negligible, in the metric's units."""
        values = self.values
        if not self.is_cumulative:
            margin = COEVOLUTION_MARGIN * self._compute_coevolution_range()
        elif self.metric.name == "hypervolume":
            margin = HYPERVOLUME_MARGIN * np.ptp(values)
        else:
            gaps = np.abs(values - values[-1])
            margin = TIE_MARGIN * compute_improvement_range(gaps, gaps[0])
        relative_error = RELATIVE_ERROR_BOUND if self.is_estimated else SCORE_TOLERANCE
        return float(max(margin, relative_error * np.abs(self.second_half_values).max()))

    def _compute_coevolution_range(self) -> float:
        """Return the range of `values`, extended by the first generation's so that it exceeds the fluctuation."""
        if self.metric.is_strategy_metric:
            return max(np.abs(self.values).max(), compute_payoff_range(self.result))
        signs = get_cost_signs(self.objectives)
        initial_scores = self.trace.F[self.trace.evaluations == self.first_evaluation_count]
        worst_scores = (initial_scores * signs).max(axis=0, keepdims=True) * signs
        return float(np.ptp(np.append(self.values, self.compute_value(worst_scores))))

    def _is_covered(self, F: Array, covering_F: Array, tolerance: Array) -> bool:
        """Return whether `covering_F`, improved by the signed `tolerance`, weakly dominates every row of `F`."""
        return epsilon(covering_F - tolerance, self.objectives, F) <= 0

    @cached_property
    def gap(self) -> KnownFrontGap | None:
        """The gap to the known front, or None if no front is known or the run is not measured."""
        known_front = self.known_front
        if known_front is None or not len(known_front) or not self.is_measured:
            return None
        signs = get_cost_signs(self.objectives)
        front = round_to_zero(self.front, self._resolutions)
        tolerance = SCORE_TOLERANCE * np.abs(known_front).max(axis=0) * signs
        is_reached = self._is_covered(known_front, front, tolerance)
        distance = 0.0 if is_reached else epsilon(front, self.objectives, known_front)
        is_close = self._is_near_known_value(self.values[-1:])
        if self.metric.is_indicator and len(known_front) > 1:
            allowed_gaps = MAX_GAP_FRACTION * np.ptp(known_front, axis=0) * signs + tolerance
            is_close = is_close and self._is_covered(known_front, front, allowed_gaps)
        return KnownFrontGap(distance, is_close, is_beyond=not self._is_covered(front, known_front, tolerance))

    @cached_property
    def known_front_value(self) -> float:
        """The metric of the known front, or NaN if there is none."""
        return np.nan if self.known_front is None else self.compute_value(self.known_front)

    def _is_near_known_value(self, values: Array) -> bool:
        tolerance = self.margin
        if self.metric.name == "hypervolume" and self.is_cumulative and self.known_point_count > 1:
            tolerance = HYPERVOLUME_MARGIN * self.known_front_value
        return bool((self.metric.sign * (self.known_front_value - values) <= tolerance).all())

    @property
    def _is_stationary_on_known_front(self) -> bool:
        """Whether the run covers `known_front` with constant final `values`. False if it exceeds an unproven front."""
        if not self.gap or self.gap.distance or (self.gap.is_beyond and self.proven_epsilon == np.inf):
            return False
        last_values = self.values[-MIN_STATIONARY_SNAPSHOTS:]
        return self.is_cumulative or bool(np.ptp(last_values) <= SCORE_TOLERANCE * np.abs(last_values).max())

    @property
    def _is_stationary_near_known_front(self) -> bool:
        """Whether the last quarter of a coevolving run's `values` is within `margin` of `known_front_value`."""
        if self.is_cumulative or not self.gap or not self.gap.is_close or self.gap.is_beyond:
            return False
        return self._is_near_known_value(self.values[-max(MIN_STATIONARY_SNAPSHOTS, len(self.values) // 4) :])

    def _classify_trend(self) -> ConvergenceStatus:
        second_half_gain = self.compute_gain(self.second_half_values)
        max_drop = compute_max_drop(self.metric.sign * self.second_half_values)
        is_trend = second_half_gain > 0 and max_drop <= max(self.margin, second_half_gain / 2)
        return "improving" if is_trend and self.compute_gain(self.values) > self.margin else "unsettled"

    @cached_property
    def status(self) -> ConvergenceStatus:
        """The convergence status. Only "reached" and "close" imply convergence to `known_front`."""
        result = self.result
        if not self.is_measured or np.isnan(self.values).any():
            return "unmeasured" if len(result.F) else "infeasible"
        if result.noisy and not self.metric.is_strategy_metric:
            return "noisy"
        if self._is_stationary_on_known_front:
            return "reached"
        if result.uses_surrogate:
            return "stand-in"
        if self.first_evaluation_count >= result.evaluations:
            return "too short"
        if np.ptp(self.second_half_values) > self.margin and not self._is_stationary_near_known_front:
            return self._classify_trend()
        if result.evaluations < max(MIN_EVALUATIONS, MIN_GENERATIONS * self.first_evaluation_count):
            return "too short"
        if self._is_stationary_near_known_front:
            return "close"
        if self.compute_gain(self.values) <= self.margin:
            return "no gain"
        if not self.gap or not self.gap.distance:
            return "levelled off"
        return "close" if self.gap.is_close else "stalled"
