"""Interactive fronts: the data that templates/explorer.js draws."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NotRequired, TypedDict

import numpy as np

from gameopt.core.fronts.pareto import SCORE_TOLERANCE, thinned
from gameopt.core.objectives import Objective, get_cost_signs
from gameopt.core.typing import Array
from gameopt.plotting.labels import format_objective_label
from gameopt.plotting.style import series_style

MAX_POINTS = 3000
CHARACTERS_PER_POINT = 300
"""Genomes are never truncated, so a front whose genomes are longer than this shows fewer points."""


@dataclass(frozen=True)
class Series:
    """One front. `genomes` and `origins` are empty, or have an entry for each row of `F`."""

    label: str
    F: Array
    genomes: Sequence[object] | Array = ()
    origins: Sequence[str] = ()
    """The location of each point, such as "row 3 of front.csv". The default is the point's row of `F`."""
    format_genome: Callable[[Any], str] = str
    """Converts an entry of `genomes` to text."""
    standard_errors: Array | None = None

    def select_rows(self, objectives: Sequence[Objective], max_points: int) -> list[int]:
        """Return the indices of up to `max_points` evenly spaced finite rows of `F`, and of each objective's best."""
        finite_rows = np.flatnonzero(np.isfinite(self.F).all(axis=1))
        if not len(finite_rows):
            return []
        max_genome_length = 0
        if len(self.genomes):
            max_genome_length = max(len(self.format_genome(self.genomes[row])) for row in thinned(finite_rows, 3))
        max_row_count = max_points * CHARACTERS_PER_POINT // max(max_genome_length, CHARACTERS_PER_POINT)
        costs = self.F[finite_rows] * get_cost_signs(objectives)
        sorted_rows = finite_rows[np.argsort(costs[:, 0], kind="stable")]
        return np.union1d(thinned(sorted_rows, max_row_count), finite_rows[costs.argmin(axis=0)]).tolist()


class Mark(NamedTuple):
    """A point that is highlighted and labeled. Both indices start at 0."""

    series_index: int
    row: int
    label: str


class _PointData(TypedDict):
    origin: str
    scores: list[float]
    errors: NotRequired[list[float]]
    genome: NotRequired[str]
    rules: NotRequired[str]
    mark: NotRequired[str]


class _SeriesData(TypedDict):
    label: str
    color: str
    marker: str
    points: list[_PointData]


class _ExplorerData(TypedDict):
    objectives: list[dict[str, str]]
    series: list[_SeriesData]
    score_tolerance: float


class Explorer(NamedTuple):
    """A report item that shows fronts interactively. `data` is embedded in the page as JSON."""

    caption: str
    data: _ExplorerData

    @property
    def has_plot(self) -> bool:
        """Whether `data` has more than one point. A single point is rendered without a plot."""
        return sum(len(series["points"]) for series in self.data["series"]) > 1


def _build_point(
    series: Series, row: int, mark_label: str | None, get_rules: Callable[[str], str] | None
) -> _PointData:
    point: _PointData = {
        "origin": series.origins[row] if len(series.origins) else f"row {row + 1}",
        "scores": series.F[row].tolist(),
    }
    if series.standard_errors is not None and np.isfinite(series.standard_errors[row]).all():
        point["errors"] = series.standard_errors[row].tolist()
    if len(series.genomes):
        point["genome"] = series.format_genome(series.genomes[row])
        point["rules"] = get_rules(point["genome"]) if get_rules else ""
    if mark_label is not None:
        point["mark"] = mark_label
    return point


def _describe_omitted_points(point_counts: Mapping[str, tuple[int, int]]) -> str:
    """Describe the subsampled fronts, or return "". `point_counts` maps a label to (displayed, total)."""
    phrases = [
        f"{displayed_count:,} of the {total_count:,} points of {label}"
        for label, (displayed_count, total_count) in point_counts.items()
        if displayed_count < total_count
    ]
    if not phrases:
        return ""
    return (
        f"Points are left out. Shown are {', '.join(phrases)}. "
        "They are spread evenly over the order of the first objective, and include the best in each."
    )


def build_explorer(
    fronts: Sequence[Series],
    objectives: Sequence[Objective],
    marks: Sequence[Mark] = (),
    caption: str = "",
    get_rules: Callable[[str], str] | None = None,
    max_points: int = MAX_POINTS,
) -> Explorer:
    """Build an explorer of `fronts`, for `write_page` or `render_explorer_page`.

    Args:
        fronts: The fronts, each with one column per objective.
        objectives: The names, labels and directions of the columns.
        marks: The points to highlight, such as the knee. The first is pinned when the page opens.
        caption: A description of the fronts. A sentence is appended if points are omitted.
        get_rules: Returns the rule text of a formatted genome, or "".
        max_points: The approximate maximum number of points that are shown of each front.
    """
    series_data: list[_SeriesData] = []
    point_counts = {}
    for series_index, series in enumerate(fronts):
        mark_labels = {int(mark.row): mark.label for mark in marks if mark.series_index == series_index}
        row_indices = sorted({*series.select_rows(objectives, max_points), *mark_labels})
        point_counts[series.label] = len(row_indices), len(series.F)
        style = series_style(series_index, series.label)
        points = [_build_point(series, row, mark_labels.get(row), get_rules) for row in row_indices]
        series_data.append(
            {"label": series.label, "color": style["color"], "marker": str(style["marker"]), "points": points}
        )
    axis_data = [{"name": objective.name, "title": format_objective_label(objective)} for objective in objectives]
    caption = f"{caption} {_describe_omitted_points(point_counts)}".strip()
    return Explorer(caption, {"objectives": axis_data, "series": series_data, "score_tolerance": SCORE_TOLERANCE})
