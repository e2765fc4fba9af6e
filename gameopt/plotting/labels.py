"""Names of objectives and metrics, shared by axis labels and report text. This module does not import matplotlib."""

from typing import TYPE_CHECKING

import numpy as np

from gameopt.analysis.metrics import get_display_name
from gameopt.core.fronts.hypervolume import RELATIVE_ERROR_BOUND
from gameopt.core.objectives import Objective

if TYPE_CHECKING:
    from gameopt.analysis.comparison import Comparison
    from gameopt.analysis.convergence import Convergence

ESTIMATE_NOTE = f"estimated to within {RELATIVE_ERROR_BOUND:.0%}"


def _add_direction(label: str, is_maximized: bool) -> str:
    return f"{label} ({'higher' if is_maximized else 'lower'} is better)"


def format_objective_label(objective: Objective) -> str:
    """Return the axis label of `objective`, with its direction."""
    return _add_direction(objective.label or objective.name, objective.maximized)


def format_metric_label(metric_name: str, sign: float) -> str:
    """Return the axis label of a metric, which is maximized if `sign` > 0."""
    return _add_direction(metric_name[0].upper() + metric_name[1:], sign > 0)


def format_known_front_name(convergence: Convergence) -> str:
    """Return the name of a run's reference front or optimum, such as "the proven front"."""
    if convergence.metric.is_strategy_metric:
        return "an exploitability of 0"
    known_front = convergence.known_front
    is_front = convergence.metric.is_indicator and (known_front is None or len(known_front) > 1)
    proof_status = "proven" if convergence.proven_epsilon < np.inf else "best-known"
    return f"the {proof_status} {'front' if is_front else 'optimum'}"


def format_known_front_label(convergence: Convergence) -> str:
    """Return `format_known_front_name` as a legend entry, such as "Proven front"."""
    return format_known_front_name(convergence).removeprefix("the ").capitalize()


def _add_qualifiers(metric_name: str, *, is_estimated: bool, uses_reference_problem: bool) -> str:
    if is_estimated:
        metric_name += f" ({ESTIMATE_NOTE})"
    return f"{metric_name} on the yardstick" if uses_reference_problem else metric_name


def format_run_metric_name(convergence: Convergence) -> str:
    """Return the name of the metric that determines a run's status, such as "hypervolume on the yardstick"."""
    metric = convergence.metric
    if metric.is_strategy_metric:
        return "exploitability"
    is_hypervolume = metric.is_indicator and metric.name == "hypervolume"
    metric_name = get_display_name(metric.name)
    if not metric.is_indicator:
        metric_name = f"best score in {metric.name}"
    elif not is_hypervolume:
        reference_name = "its final front" if convergence.known_front is None else format_known_front_name(convergence)
        metric_name = f"distance ({metric_name}) to {reference_name}"
    return _add_qualifiers(
        metric_name,
        is_estimated=is_hypervolume and convergence.is_estimated,
        uses_reference_problem=convergence.result.problem.coevolving,
    )


def format_study_metric_name(comparison: Comparison) -> str:
    """Return the name of the metric that ranks the optimizers of `comparison`."""
    metric_name = get_display_name(comparison.measure)
    if comparison.uses_strategy_metric:
        return metric_name
    return _add_qualifiers(
        metric_name,
        is_estimated=metric_name == "hypervolume" and comparison.has_estimated_hypervolumes,
        uses_reference_problem=bool(comparison.reference_problem),
    )
