"""The figures of a study's report, with their captions. A function returns [] if its figures do not apply."""

from collections.abc import Mapping, Sequence
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes

from gameopt.analysis.attainment import has_same_attainment
from gameopt.analysis.comparison import Comparison
from gameopt.analysis.study import Study
from gameopt.core.typing import Array
from gameopt.plotting.attainment import plot_attainment, plot_attainment_difference
from gameopt.plotting.comparison import (
    MAX_BANDS,
    plot_anytime,
    plot_critical_difference,
    plot_final_values,
    plot_target,
)
from gameopt.plotting.fronts import plot_fronts
from gameopt.plotting.genes import plot_gene_map
from gameopt.plotting.labels import format_study_metric_name
from gameopt.plotting.legend import legend_below
from gameopt.plotting.style import create_axes, new_figure, series_style
from gameopt.report.items import Picture, ReportItem

from .method_text import describe_target, format_reference_name, format_scoring_clause

MAX_DIFFERENCE_SUBPLOTS = 4
MAX_LEGEND_COLUMNS = 5


def _create_figure_item(name: str, ax: Axes, caption: str) -> Picture:
    """Add a legend below the figure of `ax`, and return that figure as a report item."""
    legend_below(ax, MAX_LEGEND_COLUMNS)
    return Picture(name, ax.figure, caption)


def build_mean_rank_pictures(study: Study) -> list[Picture]:
    """Plot the critical difference diagram of the optimizers over all problems of `study`."""
    if not study.overall:
        return []
    optimizer_labels, _, friedman_result = study.overall
    if np.isnan(friedman_result.p):
        return []
    caption = "Each optimizer's mean rank over the problems. Those that a thick bar joins cannot be told apart."
    return [Picture("critical-difference", plot_critical_difference(optimizer_labels, friedman_result).figure, caption)]


def build_final_values_picture(comparison: Comparison) -> Picture:
    """Plot the final metric value of every run of `comparison`."""
    caption = (
        f"Each run's final {format_study_metric_name(comparison)}. A box holds the middle half of an optimizer's runs, "
        "and the line in it is their median."
    )
    return _create_figure_item("final", plot_final_values(comparison), caption)


def build_anytime_pictures(comparison: Comparison, labels: Sequence[str]) -> list[Picture]:
    """Plot the anytime curves of the optimizers in `labels` and, if any run reached the target, the hitting times."""
    if not comparison.has_curves:
        return []
    _, axes = new_figure(8, 3.6, 1, 2, sharey=True)
    for ax, x_quantity in zip(axes, ("evaluations", "seconds"), strict=True):
        plot_anytime(comparison, labels, x_quantity, ax)
    axes[1].set_ylabel("")
    band_note = ", in a band with the middle half of its runs" if len(labels) <= MAX_BANDS else ""
    caption = f"Each optimizer's median {format_study_metric_name(comparison)} as the search goes on{band_note}."
    figure_items = [_create_figure_item("anytime", axes[0], caption)]
    if comparison.has_hitting_times and any(map(comparison.count_runs_at_target, labels)):
        caption = (
            f"The share of each optimizer's runs that are at the target, and stay there. {describe_target(comparison)}"
        )
        figure_items.append(_create_figure_item("target", plot_target(comparison, labels), caption))
    return figure_items


def _build_difference_figure(
    comparison: Comparison,
    fronts_by_optimizer: Mapping[str, Sequence[Array]],
    best_label: str,
    other_labels: Sequence[str],
) -> Picture:
    """Plot the attainment difference between `best_label` and each of `other_labels`."""
    column_count = min(len(other_labels), 2)
    row_count = -(-len(other_labels) // column_count)
    figure, axes = new_figure(1.6 + 3.6 * column_count, 3.2 * row_count, row_count, column_count, squeeze=False)
    for index, (label, ax) in enumerate(zip(other_labels, axes.flat, strict=False), 1):
        colors = series_style(0, best_label)["color"], series_style(index, label)["color"]
        plot_attainment_difference(
            fronts_by_optimizer[best_label], fronts_by_optimizer[label], comparison.objectives, ax, colors
        )
        tick_labels = [fill(f"only {label}", 14), "both alike", fill(f"only {best_label}", 14)]
        figure.colorbar(ax.images[0], ax=ax).set_ticks([-1, 0, 1], labels=tick_labels)
    for ax in axes.flat[len(other_labels) :]:
        ax.set_axis_off()
    caption = (
        f"Where the fronts of the runs of {best_label} differ from those of its nearest rivals"
        f"{format_scoring_clause(comparison)}. "
        "A pair of scores has the colour of the optimizer whose runs match or beat it more often."
    )
    return Picture("attainment-difference", figure, caption)


def _build_difference_items(comparison: Comparison, fronts: Mapping[str, Sequence[Array]]) -> list[ReportItem]:
    """Compare the first optimizer in `fronts` with the next: a subplot if attainment differs, else a sentence."""
    best_label, *other_labels = list(fronts)[: 1 + MAX_DIFFERENCE_SUBPLOTS]
    equal_labels = [
        label for label in other_labels if has_same_attainment(fronts[best_label], fronts[label], comparison.objectives)
    ]
    items: list[ReportItem] = []
    if equal_labels:
        items.append(f"The runs of {best_label} and of {', '.join(equal_labels)} reach the same scores equally often.")
    if different_labels := [label for label in other_labels if label not in equal_labels]:
        items.append(_build_difference_figure(comparison, fronts, best_label, different_labels))
    return items


def build_attainment_items(comparison: Comparison, labels: Sequence[str]) -> list[ReportItem]:
    """Plot the attainment surfaces of the optimizers in `labels`, and their differences, for two objectives."""
    fronts_by_optimizer = {
        label: comparison.fronts[label] for label in labels if any(map(len, comparison.fronts[label]))
    }
    if len(comparison.objectives) != 2 or not fronts_by_optimizer:
        return []
    caption = (
        "Attainment surfaces: each line bounds the scores that the fronts of half of an optimizer's runs match or "
        f"beat{format_scoring_clause(comparison)}."
    )
    if len(fronts_by_optimizer) <= MAX_BANDS:
        caption += " Its band spans from what all of them reach to what any one does."
    figure_item = _create_figure_item(
        "attainment", plot_attainment(fronts_by_optimizer, comparison.objectives), caption
    )
    return [figure_item, *_build_difference_items(comparison, fronts_by_optimizer)]


def build_front_pictures(comparison: Comparison, labels: Sequence[str]) -> list[Picture]:
    """Plot the pooled front of each optimizer in `labels`, if there are several objectives."""
    if len(comparison.objectives) == 1:
        return []
    ax = plot_fronts({label: comparison.compute_pooled_front(label) for label in labels}, comparison.objectives)
    caption = (
        f"For each optimizer, the front of all its runs together{format_scoring_clause(comparison)}. "
        "A single run may find less."
    )
    if comparison.known_front is not None and len(comparison.objectives) == 2:
        known_label = "Proven front" if comparison.proven_epsilon == 0 else "Best-known front"
        ax.plot(*comparison.known_front.T, ".", color="#cccccc", markersize=10, zorder=1, label=known_label)
        caption += f" Light grey is {format_reference_name(comparison)}."
    return [_create_figure_item("fronts", ax, caption)]


def build_gene_pictures(comparison: Comparison) -> list[Picture]:
    """Plot each optimizer's gene usage in `comparison`, or its gene effects if usage was not measured."""
    if fractions_by_optimizer := comparison.compute_gene_fractions("usage"):
        quantity_name = "the look-ups (how often play consults it)"
    elif fractions_by_optimizer := comparison.compute_gene_fractions("effects"):
        quantity_name = f"the effect on {comparison.objectives[0].name}"
    else:
        return []
    ax = create_axes(8.5, min(2.2 + 0.22 * len(fractions_by_optimizer), 20))
    plot_gene_map(100 * np.array(list(fractions_by_optimizer.values())), comparison.problem.gene_labels, "%", ax)
    ax.set_yticks(range(len(fractions_by_optimizer)), list(fractions_by_optimizer))
    subject = "front" if len(comparison.objectives) > 1 else "best genome"
    caption = (
        f"Each gene's share of {quantity_name}, for each run's {subject}{format_scoring_clause(comparison)}. "
        "A row is the mean over one optimizer's runs."
    )
    return [Picture("genes", ax.figure, caption)]
