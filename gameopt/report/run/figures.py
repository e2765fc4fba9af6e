"""The figures of a run's report, with their captions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gameopt.analysis.convergence import Convergence
from gameopt.analysis.progress import classify_progress
from gameopt.analysis.rounding import round_effects_to_zero
from gameopt.core.result import Result
from gameopt.plotting.coevolution import plot_ciao, plot_exploitability
from gameopt.plotting.fronts import plot_front
from gameopt.plotting.genes import gene_figure, plot_gene_bars
from gameopt.plotting.labels import format_run_metric_name
from gameopt.plotting.legend import legend_below
from gameopt.plotting.progress import plot_metric, plot_progress, plot_yardstick
from gameopt.plotting.style import new_figure
from gameopt.report.formatting import format_margin
from gameopt.report.items import Picture, ReportItem
from gameopt.report.text import describe_front, describe_metric_change, has_reference_problem

MAX_SUBPLOTS = 6
"""The maximum number of objectives that get a subplot."""


def front_picture(result: Result, caption: str = "The front.", **extras: Any) -> Picture:
    """Plot a run's front, as the standard report does.

    Args:
        result: The run.
        caption: The caption, which should state which front this is, and its opponents.
        **extras: Further arguments of `plot_front`.

    Returns:
        A `Picture` with `name="front"`.
    """
    return Picture("front", plot_front(result, **extras).figure, caption)


def _stack_subplots(plot_functions: Sequence[Callable[[Axes], object]]) -> Figure:
    """Create a figure with one column of subplots, and call each of `plot_functions` on one subplot."""
    row_count = len(plot_functions)
    figure, axes = new_figure(5.6, 0.8 + 1.7 * row_count, row_count, squeeze=False, sharex=True)
    for plot_function, ax in zip(plot_functions, axes.flat, strict=True):
        plot_function(ax)
        ax.label_outer()
    legend_below(axes.flat[0])
    return figure


def _describe_metric_subplot(convergence: Convergence) -> str:
    if convergence.metric.name != "hypervolume":
        return f" The top panel shows the {format_run_metric_name(convergence)}."
    reference_point_text = ", ".join(f"{score:g}" for score in convergence.metric.reference_point)
    return f" The top panel shows the hypervolume of their front, from the reference point ({reference_point_text})."


def build_progress_pictures(convergence: Convergence) -> list[Picture]:
    """Plot the scores of `convergence.result`, and any reference problem scores, against the evaluation count."""
    result = convergence.result
    has_indicator = convergence.is_measured and convergence.metric.is_indicator
    metric_plots = [partial(plot_metric, convergence)] if has_indicator else []
    metric_note = _describe_metric_subplot(convergence) if has_indicator else ""
    score_plots = [partial(plot_progress, result, objective.name) for objective in result.objectives[:MAX_SUBPLOTS]]
    limit_note = ""
    if len(result.objectives) > MAX_SUBPLOTS:
        limit_note = f" Only the first {MAX_SUBPLOTS} objectives have a panel."
    if not result.problem.coevolving:
        caption = (
            "The mean of the search's samples, and fresh scores of the genomes that it would have recommended."
            if result.noisy
            else "The best score in each objective, among all the genomes that the run had scored by then."
        )
        return [Picture("progress", _stack_subplots(metric_plots + score_plots), caption + metric_note + limit_note)]
    caption = (
        "Each generation's scores against the opponents that it met. As those change, a rise need not be progress."
    )
    figure_items = [Picture("progress", _stack_subplots(score_plots), caption + limit_note)]
    if result.coevolution and (reference_problem := result.coevolution.yardstick) and len(result.trace.F):
        objectives = reference_problem.objectives[:MAX_SUBPLOTS]
        reference_plots = [partial(plot_yardstick, result, objective.name) for objective in objectives]
        caption = "The genomes that the run held at each time, against the yardstick: the fixed benchmark opponents."
        figure_items.append(
            Picture("yardstick", _stack_subplots(metric_plots + reference_plots), caption + metric_note)
        )
    return figure_items


def build_gene_picture(result: Result) -> Picture | None:
    """Plot the "usage" in `result.measurements`, or else "effects_by_objective". Return None without either."""
    front_name = "the run's last front on the yardstick" if has_reference_problem(result) else describe_front(result)
    if (gene_usage := result.measurements.get("usage")) is not None:
        values_by_quantity = {"Look-ups": gene_usage}
        caption = f"Each gene's expected look-ups, averaged over {front_name}."
    elif (gene_effects := result.measurements.get("effects_by_objective")) is not None:
        gene_effects = round_effects_to_zero(gene_effects, result)
        objectives = result.judged_on.objectives[:MAX_SUBPLOTS]
        values_by_quantity = {
            f"Change in {objective.name}": gene_effects[:, column] for column, objective in enumerate(objectives)
        }
        caption = f"How much a score changes when one gene does, averaged over {front_name}."
    else:
        return None
    gene_labels = result.problem.gene_labels
    figure, axes = gene_figure(len(gene_labels), 1 + 1.7 * len(values_by_quantity), len(values_by_quantity))
    for (quantity, values), ax in zip(values_by_quantity.items(), axes, strict=True):
        plot_gene_bars(values, gene_labels if ax is axes[-1] else [], quantity, ax)
    return Picture("genes", figure, caption)


def build_ciao_items(
    convergence: Convergence, subject: str = "The run", metric_name: str | None = None
) -> list[ReportItem]:
    """Return a paragraph on a coevolving run's progress class and its CIAO plot, or [] if that was not measured.

    The paragraph starts with `subject`. `metric_name` is the study's metric, if the run belongs to a study.
    """
    if "ciao" not in convergence.result.measurements:
        return []
    progress = classify_progress(convergence, metric_name)
    champion_comparison = progress.champions
    evidence_text = (
        describe_metric_change(convergence) if progress.is_from_metric else "Its champions' matches decide this."
    )
    paragraph = (
        f"{subject} {progress.progress_class}. {evidence_text} Against an earlier generation, a later champion earns "
        f"over {format_margin(champion_comparison.margin)} more than that generation's own in "
        f"{champion_comparison.win_fraction:.0%} of the pairs, and that much less in "
        f"{champion_comparison.loss_fraction:.0%}."
    )
    caption = (
        "Each generation's champion against the champions of the others (a CIAO plot: current individual against "
        "ancestral opponents). Progress is blue above the diagonal, cycles are bands of both colours, and white is no "
        "change."
    )
    return [paragraph, Picture("ciao", plot_ciao(convergence.result).figure, caption)]


def build_coevolution_items(convergence: Convergence) -> list[ReportItem]:
    """Return the items of `build_ciao_items`, followed by a plot of the exploitability if that was measured too."""
    items = build_ciao_items(convergence)
    if items and (exploitability_curve := convergence.result.measurements.get("exploitability")) is not None:
        caption = "What a best reply gains against the run's strategy."
        items.append(Picture("exploitability", plot_exploitability(exploitability_curve).figure, caption))
    return items
