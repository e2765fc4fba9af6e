"""The report items of a study on the benchmark suite: runtime distributions and rankings."""

from collections.abc import Mapping

import numpy as np

from gameopt.analysis.ranking import OVERALL_GROUP, STUDY_LABEL_SUFFIX, Ranking
from gameopt.benchmark.instances import DEFINITIONS, VERSION
from gameopt.benchmark.runtimes import TARGETS
from gameopt.plotting.axes import log_axis
from gameopt.plotting.legend import legend_below
from gameopt.plotting.style import new_figure, series_style, styled
from gameopt.report.items import Picture, ReportItem
from gameopt.report.tables import Table, create_percent_cell

CURVE_POINTS = 200
MARKER_INTERVAL = 20


def _describe_coverage(group: str, ranking: Ranking) -> str:
    """State how many of the instances in `group` are included in `ranking`."""
    group_size = sum(group in (OVERALL_GROUP, definition.family) for definition in DEFINITIONS.values())
    return f"{len(ranking.instances)} of the {group_size} {'' if group == OVERALL_GROUP else f'{group} '}instances"


def build_ranking_table(group: str, ranking: Ranking) -> Table:
    """Tabulate the optimizers that ran on all instances of `ranking`, best first."""
    header = ["rank", "optimizer", "area", "standard error", "targets reached", "evaluations over the leader's"]
    rows = [
        [
            rank,
            entry.optimizer,
            entry.area,
            entry.standard_error,
            create_percent_cell(entry.reached),
            entry.evaluations_ratio,
        ]
        for rank, entry in enumerate(ranking.standings(), 1)
    ]
    return Table(f"The ranking on {_describe_coverage(group, ranking)}.", header, rows, f"ranking-{group}")


def describe_suite_ranking(rankings: Mapping[str, Ranking]) -> list[str]:
    """Return a one-sentence list on the first (largest) of `rankings`, or [] if `rankings` is empty."""
    if not rankings:
        return []
    group, ranking = next(iter(rankings.items()))
    entries = ranking.standings()
    ranks_text = "; ".join(
        f"{entry.optimizer} ranks {rank} of {len(entries)}, with {entry.area:.4f}"
        for rank, entry in enumerate(entries, 1)
        if rank == 1 or entry.optimizer.endswith(STUDY_LABEL_SUFFIX)
    )
    return [
        f"On {_describe_coverage(group, ranking)} of the benchmark suite, within {ranking.budget:,} evaluations, "
        f"by the area under the runtime distribution (1 is every target at once): {ranks_text}."
    ]


def _build_distributions_figure(rankings: Mapping[str, Ranking]) -> Picture:
    column_count = min(2, len(rankings))
    row_count = -(-len(rankings) // column_count)
    figure, axes = new_figure(8, 1 + 3 * row_count, row_count, column_count, squeeze=False)
    optimizer_names = list(dict.fromkeys(name for ranking in rankings.values() for name in ranking.runtimes))
    for ax, (group, ranking) in zip(axes.flat, rankings.items(), strict=False):
        evaluation_grid = np.geomspace(1, ranking.budget, CURVE_POINTS)
        for name in ranking.runtimes:
            style_index = optimizer_names.index(name)
            is_from_study = name.endswith(STUDY_LABEL_SUFFIX)
            label = name if is_from_study else f"{name} (shipped)"
            ax.step(
                evaluation_grid,
                ranking.compute_ecdf(name, evaluation_grid),
                where="post",
                label=label,
                markersize=3.5,
                markevery=(2 * style_index % MARKER_INTERVAL, MARKER_INTERVAL),
                linewidth=2 if is_from_study else 0.9,
                **series_style(style_index, label.removesuffix(STUDY_LABEL_SUFFIX)),
            )
        log_axis(ax, "x")
        title = _describe_coverage(group, ranking)
        ax.set(title=title, xlabel="Evaluations", ylabel="Share of targets reached", ylim=(0, None))
    for ax in axes.flat[len(rankings) :]:
        ax.set_axis_off()
    legend_below(axes[0, 0], 5)
    caption = (
        "Runtime distributions (ECDF): the share of all targets, over instances and runs, that an optimizer has "
        "reached. Higher and further left is better. Thick lines are this study's runs."
    )
    return Picture("runtime-distributions", figure, caption)


@styled
def build_suite_items(rankings: Mapping[str, Ranking]) -> list[ReportItem]:
    """Return a description of the method, the runtime distributions, and a table for each of `rankings`."""
    targets_text = (
        f"Each instance of the suite (version {VERSION}) has a reference front, the best that is known, and "
        f"{len(TARGETS)} fixed targets. A run reaches a target when its hypervolume comes within a set share of that "
        f"front's: from {TARGETS[0]:.0%} short for the easiest to {TARGETS[-1]:.2%} short for the hardest."
    )
    method_text = (
        "Optimizers are ranked by the area under their curve below, over the logarithm of the evaluations. "
        "Evaluations are compared as geometric means, on the targets that either optimizer reaches. A miss counts as "
        "the budget, which flatters whoever misses. An optimizer is ranked only where it ran on every instance. "
        "The runtimes of those that are not marked as this study's are shipped with gameopt."
    )
    tables = [build_ranking_table(group, ranking) for group, ranking in rankings.items()]
    return [targets_text, method_text, _build_distributions_figure(rankings), *tables]
