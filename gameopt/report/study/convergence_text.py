"""Sentences that describe the convergence of a study's runs, and their gap to the reference front."""

from collections import Counter

import numpy as np

from gameopt.analysis import outcome
from gameopt.analysis.comparison import Comparison
from gameopt.analysis.convergence import ConvergenceStatus
from gameopt.analysis.metrics import COEVOLUTION_MARGIN, HYPERVOLUME_MARGIN, TIE_MARGIN
from gameopt.plotting.labels import format_study_metric_name
from gameopt.report.formatting import format_count
from gameopt.report.status_labels import STATUS_LABELS
from gameopt.report.tables import create_percent_cell, shown

from .method_text import format_reference_name

_MARGIN_INDEPENDENT_STATUSES = {"reached", "too short", "stand-in", "infeasible"}


def _describe_progress_classes(comparison: Comparison) -> str:
    """Describe the run count of `comparison.best_optimizer` in each progress class."""
    classifications = outcome.classify_runs(comparison).get(comparison.best_optimizer)
    if not classifications:
        return "Whether the runs converged is not measured, since their opponents change."
    class_counts = Counter(progress.progress_class for progress in classifications)
    counts_text = ", ".join(f"{run_count} {progress_class}" for progress_class, run_count in class_counts.most_common())
    evidence_text = "its champions' payoffs against its earlier generations"
    if any(progress.is_from_metric for progress in classifications):
        metric_name = "exploitability" if comparison.uses_strategy_metric else format_study_metric_name(comparison)
        evidence_text = f"its {metric_name} over time"
    return (
        f"Of the runs of {comparison.best_optimizer}, {counts_text}. Each is judged by {evidence_text}, where a "
        f"change of up to {COEVOLUTION_MARGIN:.0%} of the range does not count."
    )


def _format_status_counts(status_counts: Counter[ConvergenceStatus]) -> str:
    return ", ".join(
        f"{run_count} {STATUS_LABELS[status].study_phrase}" for status, run_count in status_counts.most_common()
    )


def _choose_headline(statuses: set[ConvergenceStatus]) -> str:
    if statuses <= outcome.CONVERGED_STATUSES:
        return "The runs converged."
    if statuses <= outcome.PLATEAU_STATUSES:
        return "The runs stopped improving, which does not show that their results are optimal."
    if statuses & {"improving", "unsettled"}:
        return "Not all runs converged, so a larger budget may change the result."
    return "Not all runs are shown to have converged."


def describe_study_convergence(comparison: Comparison) -> str:
    """Describe the convergence statuses of the runs in `comparison` at the end of their budget."""
    if comparison.problem.coevolving:
        return _describe_progress_classes(comparison)
    status_counts_by_optimizer = outcome.count_convergence_statuses(comparison)
    status_counts = sum(status_counts_by_optimizer.values(), Counter[ConvergenceStatus]())
    if "noisy" in status_counts:
        return "The scores are noisy, which hides whether a run has converged. See whether the curves below still move."
    text = _choose_headline(set(status_counts))
    text += f" Of {format_count(comparison.run_count, 'run')}, {_format_status_counts(status_counts)}."
    if len(status_counts_by_optimizer) > 1 and len(status_counts) > 1:
        best_label = comparison.best_optimizer
        text += f" Of those of {best_label}, {_format_status_counts(status_counts_by_optimizer[best_label])}."
    if status_counts.keys() <= _MARGIN_INDEPENDENT_STATUSES:
        return text
    relative_margin = HYPERVOLUME_MARGIN if comparison.measure == "hypervolume" else TIE_MARGIN
    return (
        f"{text} A run has levelled off if the second half of its evaluations changed its "
        f"{format_study_metric_name(comparison)} by at most {100 * relative_margin:g}% of its whole gain."
    )


def describe_study_gap(comparison: Comparison) -> str:
    """Describe the gap of `comparison.best_optimizer` to the reference front, or return "" if there is none."""
    best_label = comparison.best_optimizer
    if comparison.uses_strategy_metric and comparison.measure == "exploitability":
        median_text = shown(comparison.compute_median(best_label))
        return f"An equilibrium has an exploitability of 0. The median run of {best_label} ends at {median_text}."
    if not comparison.has_gaps:
        return ""
    gap = outcome.compute_reference_gap(comparison, best_label)
    qualifier = " on the yardstick" if comparison.reference_problem else ""
    text = "" if comparison.known_front is not None else "No optimum is on record for this problem. "
    text += (
        f"{best_label} matches {format_reference_name(comparison)}{qualifier} in {gap.covering_run_count} of its "
        f"{format_count(len(comparison.final_values[best_label]), 'run')}."
    )
    if not np.isfinite(gap.epsilon):
        return f"{text} Its median run found no feasible genome."
    if gap.epsilon <= 0:
        return text
    text += f" Its median run falls short by {shown(gap.epsilon)}"
    if len(comparison.objectives) > 1:
        text += " (the gain in every objective that would close the gap)"
    if not np.isnan(gap.hypervolume_ratio):
        text += f", and has {create_percent_cell(gap.hypervolume_ratio).text} of that front's hypervolume"
    return f"{text}."
