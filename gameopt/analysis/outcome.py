"""The conclusions from a comparison: the best optimizer, the gaps to the reference front, and convergence."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gameopt.core.result import Result

from .comparison import Comparison
from .convergence import Convergence, ConvergenceStatus
from .progress import Progress, classify_progress
from .statistics import ALPHA, PairTest

CONVERGED_STATUSES: set[ConvergenceStatus] = {"reached", "close"}
PLATEAU_STATUSES: set[ConvergenceStatus] = CONVERGED_STATUSES | {"stalled", "levelled off"}
"""The statuses of runs that improved and then stopped improving."""


def are_all_runs_tied(comparison: Comparison) -> bool:
    """Return whether the final values of all runs are within `comparison.margin` of each other."""
    final_values = np.concatenate(list(comparison.final_values.values()))
    return len(np.unique(final_values)) == 1 or bool(np.ptp(final_values) <= comparison.margin)


def list_best_optimizers(comparison: Comparison) -> list[str]:
    """List the labels of the optimizers whose medians are tied for the best."""
    medians = comparison.tied_medians
    best_median = max(medians.values())
    return [
        label
        for label in comparison.final_values
        if label == comparison.best_optimizer or medians[label] == best_median
    ]


def find_mismatched_objectives(comparison: Comparison) -> dict[str, str | None]:
    """Find the single-objective optimizers that are ranked on several objectives, or on a different objective.

    Returns:
        By optimizer label, the name of its objective, or None for a weighted sum of several.
    """
    objective_names = [objective.name for objective in comparison.problem.objectives]
    if comparison.uses_strategy_metric or len(objective_names) == 1:
        return {}
    optimized_names: dict[str, str | None] = {}
    for label in comparison.final_values:
        options = comparison.results[label][0].optimizer_options
        weights = options.get("weights")
        if isinstance(weights, list) and len(weights) == len(objective_names):
            weighted_names = [name for name, weight in zip(objective_names, weights, strict=True) if weight]
            optimized_names[label] = weighted_names[0] if len(weighted_names) == 1 else None
        elif options.get("objective") in objective_names:
            optimized_names[label] = options["objective"]
    return {label: name for label, name in optimized_names.items() if name != comparison.measure}


def list_best_optimizer_tests(comparison: Comparison) -> list[PairTest]:
    """List the tests of `comparison.best_optimizer` against each other optimizer, best median first."""
    return [test for test in comparison.tests if test.first == comparison.best_optimizer]


def list_inconclusive_tests(comparison: Comparison) -> list[PairTest]:
    """List the tests in which `comparison.best_optimizer` is not significantly better."""
    return [test for test in list_best_optimizer_tests(comparison) if test.p_holm >= ALPHA or test.superiority <= 0.5]


def find_significant_best(comparison: Comparison) -> str | None:
    """Return `comparison.best_optimizer` if it is significantly better than every other optimizer, or None."""
    return comparison.best_optimizer if comparison.tests and not list_inconclusive_tests(comparison) else None


def get_median_run(comparison: Comparison, label: str) -> Result:
    """Return the run of the optimizer `label` that has the median final value."""
    runs = comparison.results[label]
    return runs[np.argsort(comparison.final_values[label], kind="stable")[len(runs) // 2]]


class ReferenceFrontGap(NamedTuple):
    """The gap between one optimizer's final fronts and the reference front."""

    hypervolume_ratio: float
    """The median hypervolume divided by the reference front's. NaN in one objective, or if that has no volume."""
    epsilon: float
    """The median additive epsilon indicator."""
    covering_run_count: int
    """The number of runs that weakly dominate every point of the reference front."""


def _compute_reference_hypervolume(comparison: Comparison) -> float:
    return comparison.compute_indicator(comparison.reference_front, "hypervolume")


def compute_reference_gap(comparison: Comparison, label: str) -> ReferenceFrontGap:
    """Return the gap of the optimizer `label` to the known front, or else to the pooled front of all runs."""
    reference_hypervolume = _compute_reference_hypervolume(comparison)
    hypervolume_ratio = np.nan
    if reference_hypervolume > 0 and len(comparison.objectives) > 1 and len(comparison.reference_front) > 1:
        hypervolume_ratio = float(
            np.median(comparison.get_final_indicators("hypervolume")[label]) / reference_hypervolume
        )
    epsilons = comparison.get_final_indicators("epsilon")[label]
    return ReferenceFrontGap(hypervolume_ratio, float(np.median(epsilons)), int((epsilons <= 0).sum()))


def compute_target_hypervolume_ratio(comparison: Comparison) -> float:
    """Return `comparison.target` divided by the reference front's hypervolume, or NaN for any other metric."""
    reference_hypervolume = _compute_reference_hypervolume(comparison)
    if comparison.measure == "hypervolume" and reference_hypervolume > 0:
        return comparison.target / reference_hypervolume
    return np.nan


def build_convergence(comparison: Comparison, run: Result) -> Convergence:
    """Return the convergence of `run` by the metric, known front and explicit reference point of `comparison`."""
    measurements = dict(run.measurements)
    if comparison.known_front is not None:
        measurements["known_front"] = comparison.known_front
    if comparison.proven_epsilon is not None:
        measurements["proven_epsilon"] = np.array(comparison.proven_epsilon)
    reference_point = comparison.reference_point if comparison.has_explicit_reference_point else None
    metric_name = None if comparison.measure == "cross_play" else comparison.measure
    return Convergence(replace(run, measurements=measurements), metric_name, reference_point)


def count_convergence_statuses(comparison: Comparison) -> dict[str, Counter[ConvergenceStatus]]:
    """Count the convergence statuses of each optimizer's runs. The result is empty for a coevolving problem."""
    if comparison.problem.coevolving:
        return {}
    return {
        label: Counter(build_convergence(comparison, run).status for run in comparison.results[label])
        for label in comparison.final_values
    }


def classify_runs(comparison: Comparison) -> dict[str, list[Progress]]:
    """Return the progress of each coevolving run, by optimizer label."""
    return {
        label: [
            classify_progress(build_convergence(comparison, run), comparison.measure)
            for run in comparison.results[label]
            if "ciao" in run.measurements
        ]
        for label in comparison.get_measurements("ciao")
    }
