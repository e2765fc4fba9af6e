"""The metric by which runs are compared, and the margins below which a change in it is negligible."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from gameopt.core.fronts.indicators import (
    INDICATORS,
    STRATEGY_METRICS,
    compute_igd_plus,
    epsilon,
    hypervolume,
    is_hypervolume_exact,
    is_hypervolume_representable,
)
from gameopt.core.objectives import Objective, get_objective_index
from gameopt.core.result import Result
from gameopt.core.typing import Array

# Each margin is a fraction of a range of the metric, so it depends on neither the unit nor the offset of the scores.
TIE_MARGIN = 1e-4
"""The margin for a difference between runs, and for a run's best-so-far score."""
HYPERVOLUME_MARGIN = 0.01
"""The margin for a cumulative hypervolume, which grows with every point that is added to a continuous front."""
COEVOLUTION_MARGIN = 0.03
"""The margin for a coevolving run, whose metric fluctuates between generations."""
MIN_VALUES_AFTER_PENALTY = 3

_DISPLAY_NAMES = {
    "hypervolume": "hypervolume",
    "igd_plus": "IGD+",
    "epsilon": "epsilon",
    "exploitability": "exploitability",
    "cross_play": "cross-play payoff",
}


def get_display_name(name: str) -> str:
    """Return the report label of `name`, which is an indicator, a strategy metric or an objective."""
    return _DISPLAY_NAMES.get(name, f"best {name}")


@dataclass(frozen=True)
class Metric:
    """A scalar function that quantifies a run's quality at one evaluation count."""

    name: str
    """An indicator, "exploitability", "cross_play", or an objective's name for its best score."""
    objectives: Sequence[Objective]
    reference_point: Array
    reference_front: Array | None
    is_strategy_metric: bool = False
    """Whether the metric is measured on a coevolving run's strategy, instead of being computed from a front."""

    @property
    def is_indicator(self) -> bool:
        """Whether the metric is the hypervolume, IGD+ or epsilon."""
        return self.name in INDICATORS

    @property
    def sign(self) -> int:
        """1 if higher values are better, and otherwise -1."""
        if self.is_indicator or self.is_strategy_metric:
            return 1 if self.name in ("hypervolume", "cross_play") else -1
        return 1 if self.objectives[get_objective_index(self.objectives, self.name)].maximized else -1

    def compute_value(self, F: Array) -> float:
        """Return the metric of the scores `F`. For a strategy metric, `F` holds the measured value."""
        if self.is_strategy_metric:
            return float(F[-1, 0])
        if self.name == "hypervolume":
            return hypervolume(F, self.objectives, self.reference_point)
        if self.is_indicator:
            if self.reference_front is None:
                return np.nan
            compute_distance = epsilon if self.name == "epsilon" else compute_igd_plus
            return compute_distance(F, self.objectives, self.reference_front)
        scores = F[:, get_objective_index(self.objectives, self.name)]
        return self.sign * float((self.sign * scores).max(initial=-np.inf))

    def is_estimated(self, F: Array) -> bool:
        """Return whether `compute_value(F)` has a sampling error."""
        return self.name == "hypervolume" and not is_hypervolume_exact(F, self.objectives, self.reference_point)


def select_metric(
    run: Result,
    reference_point: Array,
    reference_front: Array | None,
    *,
    requested_name: str | None,
    available_strategy_metrics: Collection[str],
    has_ideal_point: bool,
) -> Metric:
    """Return the metric for runs on the problem of `run`.

    Args:
        run: A run that supplies the problem record and the objectives.
        reference_point: The reference point of the hypervolume.
        reference_front: The reference front of IGD+ and epsilon.
        requested_name: The study's `measure`. If None, `default_measure` or the objective count selects the metric.
        available_strategy_metrics: The names of the recorded strategy metrics. A default outside them is ignored.
        has_ideal_point: Whether the known front is one point and there is no explicit reference point, so that the
            hypervolume has no bounding box.
    """
    objectives = run.judged_on.objectives
    metric_name = requested_name or run.problem.default_measure
    is_strategy_metric = run.problem.coevolving and metric_name in STRATEGY_METRICS
    if is_strategy_metric and not requested_name and metric_name not in available_strategy_metrics:
        metric_name = next(iter(available_strategy_metrics), "")
        is_strategy_metric = bool(metric_name)
    if not metric_name and len(objectives) == 1:
        metric_name = objectives[0].name
    elif not metric_name:
        front = run.comparable_front()[1] if reference_front is None else reference_front
        has_volume = not has_ideal_point and is_hypervolume_representable(front, objectives, reference_point)
        metric_name = "hypervolume" if has_volume else "igd_plus"
    return Metric(metric_name, objectives, reference_point, reference_front, is_strategy_metric)


def compute_improvement_range(gaps: Array, first_gap: float) -> float:
    """Return `first_gap`, excluding any component that is a penalty.

    `gaps` are the distances from the best value of the intermediate best-so-far values. A single step that exceeds
    all later progress by a factor of 1 / `TIE_MARGIN` is the end of a penalty.
    """
    gaps = np.unique(np.append(gaps[(gaps > 0) & (gaps < first_gap)], first_gap))
    step_indices = np.flatnonzero(gaps[:-1] < TIE_MARGIN * gaps[1:])
    step_indices = step_indices[step_indices >= MIN_VALUES_AFTER_PENALTY - 1]
    return float(gaps[step_indices[0]] if len(step_indices) else first_gap)


def compute_payoff_range(run: Result) -> float:
    """Return the range of the first objective in the first generation of `run`."""
    payoffs = run.first_F[np.isfinite(run.first_F[:, 0]), 0]
    return float(np.ptp(payoffs)) if len(payoffs) else 0.0
