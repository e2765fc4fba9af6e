"""Figures of one run's scores against its evaluation count."""

from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from gameopt.analysis.convergence import Convergence
from gameopt.analysis.learning_curves import compute_reference_progress
from gameopt.analysis.rounding import estimate_score_resolutions, round_to_zero
from gameopt.core.errors import GameoptError
from gameopt.core.objectives import get_cost_signs, get_objective_index
from gameopt.core.result import Result
from gameopt.core.typing import Array

from .axes import compute_axis_margin, log_axis
from .labels import (
    format_known_front_label,
    format_known_front_name,
    format_metric_label,
    format_objective_label,
    format_run_metric_name,
)
from .style import COLOURS, create_axes, styled

MAX_BINS = 200
MAX_BEST_SCORE_POINTS = 1000
MAX_METRIC_POINTS = 50
MAX_MANY_OBJECTIVE_METRIC_POINTS = 8
"""With four or more objectives, each hypervolume is expensive to compute."""
_MAX_MARKED_POINTS = 19
_TICK_STEPS = [1, 2, 5, 10]
_RECOMMENDED_LABEL = "Recommended, on fresh samples"


def _configure_axes(ax: Axes, y_label: str, allow_log_scale: bool) -> None:
    """Set the limits, ticks and labels of `ax`. With `allow_log_scale`, x is logarithmic if it spans 2 decades."""
    values = np.concatenate([line.get_ydata() for line in ax.lines])
    values = values[np.isfinite(values)]
    if len(values):  # matplotlib's automatic limits would magnify rounding errors.
        margin = compute_axis_margin(values)
        ax.set_ylim(values.min() - margin, values.max() + margin)
    evaluation_counts = np.concatenate([line.get_xdata() for line in ax.lines if line.get_transform() is ax.transData])
    if allow_log_scale and len(evaluation_counts) and evaluation_counts.max() >= 100 * evaluation_counts.min():
        log_axis(ax, "x")
        ax.xaxis.set_minor_locator(NullLocator())
    else:
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=_TICK_STEPS, min_n_ticks=1))
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
    ax.yaxis.set_major_locator(MaxNLocator(4, steps=_TICK_STEPS))
    ax.set(xlabel="Evaluations", ylabel="\n(".join(fill(line, 26) for line in y_label.rsplit(" (", 1)))


def _draw_curve(ax: Axes, evaluation_counts: Array, values: Array, label: str, **style: Any) -> None:
    marker = "o" if len(evaluation_counts) <= _MAX_MARKED_POINTS else ""
    style.setdefault("color", COLOURS[0])
    style.setdefault("marker", marker)
    ax.plot(evaluation_counts, values, label=label, markersize=3, **style)


def _draw_mean_curve(ax: Axes, evaluation_counts: Array, values: Array) -> None:
    _draw_curve(ax, evaluation_counts, values, "Mean", color=COLOURS[4], linewidth=0.9)


def _draw_cumulative_best_curve(ax: Axes, evaluation_counts: Array, values: Array) -> None:
    _draw_curve(ax, evaluation_counts, values, "Best so far", drawstyle="steps-post", marker="o", markevery=[-1])


def _draw_reference_line(ax: Axes, value: float, label: str) -> None:
    ax.axhline(value, label=label, color="#777777", linestyle="--", linewidth=0.9)


def _compute_bin_means(evaluation_counts: Array, values: Array) -> tuple[Array, Array]:
    """Return the last evaluation count and the mean value of up to `MAX_BINS` bins of consecutive generations."""
    generation_count = len(evaluation_counts)
    bin_start_indices = np.arange(0, generation_count, -(-generation_count // MAX_BINS))
    bin_sizes = np.diff(bin_start_indices, append=generation_count)
    return evaluation_counts[bin_start_indices + bin_sizes - 1], np.add.reduceat(values, bin_start_indices) / bin_sizes


def _compute_cumulative_best_scores(result: Result, column: int) -> tuple[Array, Array]:
    """Return evaluation counts from the first generation on, and the cumulative best feasible score in `column`."""
    trace = result.trace
    if not len(trace.F):
        return trace.evaluations, trace.F[:, column]
    cost_sign = get_cost_signs(result.objectives)[column]
    first_evaluation_count = max(trace.evaluations[0], result.history.evaluations[0])
    evaluation_counts = np.unique(
        np.geomspace(first_evaluation_count, result.evaluations, MAX_BEST_SCORE_POINTS).round()
    )
    best_scores = np.minimum.accumulate(trace.F[:, column] * cost_sign) * cost_sign
    return evaluation_counts, best_scores[np.searchsorted(trace.evaluations, evaluation_counts, side="right") - 1]


@styled
def plot_progress(result: Result, objective: str | None = None, ax: Axes | None = None) -> Axes:
    """Plot the best score so far in one objective against the evaluation count.

    The best of noisy scores is biased, so a noisy run shows the mean of its samples, and independent scores of the
    genomes that it would have recommended. A coevolving run shows each generation's scores, which are valid only
    within that generation.

    Args:
        result: The run.
        objective: The objective's name. Default: the first objective.
        ax: The axes to draw in. Default: those of a new figure.

    Returns:
        The axes.

    Raises:
        GameoptError: If the run has no objective named `objective`.
    """
    column = get_objective_index(result.objectives, objective)
    ax = ax or create_axes()
    resolution = estimate_score_resolutions(result)[column]
    history = result.history
    is_coevolving = result.problem.coevolving
    if is_coevolving or result.noisy:
        mean_scores = round_to_zero(history.mean[:, column], resolution)
        _draw_mean_curve(ax, *_compute_bin_means(history.evaluations, mean_scores))
        if not is_coevolving:
            trace = result.anytime_trace()
            _draw_curve(ax, trace.evaluations, trace.F[:, column], _RECOMMENDED_LABEL, marker="o", linestyle="none")
        elif not result.problem.noisy:
            best_scores = round_to_zero(history.best[:, column], resolution)
            _draw_curve(ax, *_compute_bin_means(history.evaluations, best_scores), "Best")
    else:
        evaluation_counts, best_scores = _compute_cumulative_best_scores(result, column)
        _draw_cumulative_best_curve(ax, evaluation_counts, round_to_zero(best_scores, resolution))
        if (known_front := result.measurements.get("known_front")) is not None and len(known_front):
            known_scores = known_front[:, column]
            best_known_score = known_scores.max() if result.objectives[column].maximized else known_scores.min()
            _draw_reference_line(ax, best_known_score, format_known_front_label(Convergence(result)))
    _configure_axes(ax, format_objective_label(result.objectives[column]), allow_log_scale=not is_coevolving)
    return ax


@styled
def plot_metric(convergence: Convergence, ax: Axes) -> Axes:
    """Plot the curve of `convergence.metric` in `ax`, with a reference line at `convergence.known_front_value`."""
    max_points = MAX_METRIC_POINTS if len(convergence.objectives) < 4 else MAX_MANY_OBJECTIVE_METRIC_POINTS
    evaluation_counts, values = convergence.compute_curve(max_points)
    if convergence.is_cumulative:
        _draw_cumulative_best_curve(ax, evaluation_counts, values)
    else:
        _draw_curve(ax, evaluation_counts, values, _RECOMMENDED_LABEL if convergence.result.noisy else "Best")
    if convergence.known_front is not None and convergence.gap:
        _article, reference_name = format_known_front_name(convergence).split(" ", 1)
        _draw_reference_line(ax, convergence.known_front_value, reference_name.capitalize())
    y_label = format_metric_label(format_run_metric_name(convergence), convergence.metric.sign)
    _configure_axes(ax, y_label, allow_log_scale=not convergence.result.problem.coevolving)
    return ax


@styled
def plot_yardstick(result: Result, objective: str | None = None, ax: Axes | None = None) -> Axes:
    """Plot the best and the mean score of a coevolving population against its `yardstick`: fixed reference opponents.

    Args:
        result: A coevolving run.
        objective: The objective's name. Default: the first objective.
        ax: The axes to draw in. Default: those of a new figure.

    Returns:
        The axes.

    Raises:
        GameoptError: If the run has no `yardstick`, or that has no objective named `objective`.
    """
    if not (result.coevolution and result.coevolution.yardstick):
        raise GameoptError(
            f"result must be a coevolving run with a yardstick, got a run on {result.problem.name!r} without one."
        )
    objectives = result.coevolution.yardstick.objectives
    column = get_objective_index(objectives, objective)
    ax = ax or create_axes()
    evaluation_counts, mean_scores, best_scores = compute_reference_progress(result, column)
    _draw_mean_curve(ax, evaluation_counts, mean_scores)
    if not result.noisy:  # The best of noisy scores is biased.
        _draw_curve(ax, evaluation_counts, best_scores, "Best")
    _configure_axes(ax, format_objective_label(objectives[column]), allow_log_scale=False)
    return ax
