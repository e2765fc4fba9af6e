"""Figures that compare optimizers by a study's metric."""

from collections.abc import Sequence
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from gameopt.analysis.comparison import Comparison
from gameopt.analysis.statistics import FriedmanResult
from gameopt.core.typing import Array

from .axes import log_axis
from .labels import format_metric_label, format_study_metric_name
from .style import COLOURS, create_axes, get_foreground_color, series_style, styled

MAX_BANDS = 6
"""The maximum number of optimizers with shaded bands. More bands would occlude the curves."""
MIN_AXIS_MARGINS = 50
"""The axis of final values spans at least this many margins, so that tied runs are drawn together."""
_BOX_STATISTICS = ("whislo", "q1", "med", "q3", "whishi")


def _format_axis_label(comparison: Comparison) -> str:
    return format_metric_label(format_study_metric_name(comparison), comparison.sign)


def _mask_infinities(values: Array) -> Array:
    return np.where(np.isfinite(values), values, np.nan)


@styled
def plot_final_values(comparison: Comparison, ax: Axes | None = None) -> Axes:
    """Plot every run's final metric value, with the median and the quartiles of each optimizer.

    Args:
        comparison: One problem of a study, from `study.comparisons`.
        ax: The axes to draw in. Default: those of a new figure.

    Returns:
        The axes.
    """
    labels = list(comparison.final_values)
    ax = ax or create_axes(6.4, min(1.4 + 0.32 * len(labels), 30))
    box_statistics = [
        dict(zip(_BOX_STATISTICS, comparison.compute_five_number_summary(label), strict=True), label=fill(label, 40))
        for label in labels
    ]
    median_style = {"color": get_foreground_color(), "lw": 1.5}
    ax.bxp(box_statistics, orientation="horizontal", widths=0.6, showfliers=False, medianprops=median_style)
    for index, (label, values) in enumerate(comparison.final_values.items()):
        style = series_style(index, label)
        style["linestyle"] = "none"
        y_positions = index + 1 + np.linspace(-0.2, 0.2, len(values))
        ax.plot(_mask_infinities(values), y_positions, markersize=3.5, alpha=0.8, **style)
    if np.isfinite(baseline_median := comparison.baseline_median):
        ax.axvline(baseline_median, color=COLOURS[7], linestyle="--", linewidth=0.9, label="Unevolved first generation")
    x_min, x_max = ax.get_xlim()
    padding = max(0, MIN_AXIS_MARGINS * comparison.margin - (x_max - x_min)) / 2
    ax.set_xlim(x_min - padding, x_max + padding)
    ax.invert_yaxis()
    ax.set_xlabel(_format_axis_label(comparison))
    return ax


@styled
def plot_anytime(
    comparison: Comparison, labels: Sequence[str], by: str = "evaluations", ax: Axes | None = None
) -> Axes:
    """Plot each optimizer's median and quartiles of the study's metric against evaluations or time.

    Args:
        comparison: One problem of a study, from `study.comparisons`.
        labels: The optimizers to draw.
        by: The x axis: "evaluations" or "seconds".
        ax: The axes to draw in. Default: those of a new figure.

    Returns:
        The axes.
    """
    ax = ax or create_axes()
    for index, label in enumerate(labels):
        x_grid, quartiles = comparison.compute_anytime_quartiles(label, by)
        lower_quartile, median, upper_quartile = _mask_infinities(quartiles)
        style = series_style(index, label)
        ax.update_datalim(np.column_stack([x_grid, x_grid]), updatey=False)  # A curve may have no finite point.
        ax.plot(x_grid, median, markersize=3.5, markevery=(index % 5, 5), linewidth=1.1, label=label, **style)
        if len(labels) <= MAX_BANDS:
            ax.fill_between(x_grid, lower_quartile, upper_quartile, color=style["color"], alpha=0.15, linewidth=0)
    log_axis(ax, "x")
    if ax.dataLim.x1 < 100 * ax.dataLim.x0:  # Powers of ten alone might leave a single tick label.
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    ax.set(xlabel=by.capitalize(), ylabel=fill(_format_axis_label(comparison), 42))
    return ax


@styled
def plot_target(comparison: Comparison, labels: Sequence[str], ax: Axes | None = None) -> Axes:
    """Plot the fraction of each optimizer's runs that have reached the target. It ends below 1 if any run misses it.

    Args:
        comparison: One problem of a study, from `study.comparisons`.
        labels: The optimizers to draw.
        ax: The axes to draw in. Default: those of a new figure.

    Returns:
        The axes.
    """
    ax = ax or create_axes(6.4, 3.2)
    for index, label in enumerate(labels):
        evaluation_counts, run_fractions = comparison.compute_hitting_time_ecdf(label)
        ax.step(
            evaluation_counts,
            run_fractions,
            where="post",
            markersize=3.5,
            markevery=(0.02 * index, 0.25),
            label=label,
            **series_style(index, label),
        )
    ax.set(xlabel="Evaluations", ylabel="Share of runs at the target", ylim=(-0.04, 1.04))
    return ax


@styled
def plot_critical_difference(labels: Sequence[str], test: FriedmanResult, ax: Axes | None = None) -> Axes:
    """Plot mean ranks, with a thick bar over each group of optimizers that Nemenyi's test does not separate.

    Args:
        labels: The optimizers: the first item of `study.overall`.
        test: The result of Friedman's test: the last item of `study.overall`.
        ax: The axes to draw in. Default: those of a new figure.

    Returns:
        The axes.

    References:
        Demšar (2006), "Statistical comparisons of classifiers over multiple data sets".
    """
    optimizer_count = len(labels)
    left_label_count = -(-optimizer_count // 2)
    cliques = test.find_cliques()
    bars_height = 0.5 * len(cliques) + 0.8
    ax = ax or create_axes(7, 1.1 + 0.24 * (bars_height + left_label_count))
    for clique_number, clique in enumerate(cliques, 1):
        bar_endpoints = np.add(clique, [-0.03, 0.03])
        ax.plot(
            bar_endpoints,
            [-0.5 * clique_number] * 2,
            color=get_foreground_color(),
            linewidth=3.5,
            solid_capstyle="round",
        )
    for rank_index, optimizer_index in enumerate(np.argsort(test.mean_ranks, kind="stable").tolist()):
        mean_rank = test.mean_ranks[optimizer_index]
        is_left = rank_index < left_label_count
        x = 1 if is_left else optimizer_count
        y = -bars_height - (rank_index if is_left else optimizer_count - 1 - rank_index)
        style = series_style(optimizer_index, labels[optimizer_index])
        ax.plot([mean_rank, mean_rank, x], [0, y, y], linewidth=1, markersize=4, markevery=[1], clip_on=False, **style)
        ax.annotate(
            f"{fill(labels[optimizer_index], 30)} ({mean_rank:.2f})",
            (x, y),
            (-4 if is_left else 4, 0),
            textcoords="offset points",
            ha="right" if is_left else "left",
            va="center",
            annotation_clip=False,
        )
    ax.set(xlim=(1, optimizer_count), ylim=(-bars_height - left_label_count, 0), yticks=[])
    ax.xaxis.set(ticks_position="top", label_position="top")
    ax.locator_params(axis="x", integer=True)
    ax.set_xlabel(f"Mean rank (1 is best). Critical difference: {test.critical_difference:.2f}")
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    return ax
