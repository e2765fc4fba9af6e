"""Figures of Pareto fronts with any number of objectives."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from textwrap import fill
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.typing import ColorType

from gameopt.core.errors import GameoptError
from gameopt.core.fronts.pareto import thinned
from gameopt.core.fronts.score_arrays import to_score_matrix, validate_objectives
from gameopt.core.objectives import Objective, get_cost_signs
from gameopt.core.result import Result
from gameopt.core.typing import Array

from .label_placement import label_points
from .labels import format_objective_label
from .legend import legend_below
from .parallel_coordinates import ParallelCoordinates
from .series import assign_style_index
from .style import (
    COLOURS,
    POINTS_PER_INCH,
    create_axes,
    get_font_size,
    get_foreground_color,
    new_figure,
    series_style,
    styled,
)

MAX_VECTOR_POINTS = 20_000
"""Larger fronts are rasterized in PDF and SVG files, so that viewers can still open them."""
_MARK_STYLES = (("o", "-"), ("s", "--"), ("D", ":"))
"""The marker and the line style of each group of marked points."""
_FRONT_TAG = "_gameopt_front"
"""The attribute that identifies a line as a front from `plot_fronts`."""


class _Projection(NamedTuple):
    """Axes, and the objective columns that they show."""

    ax: Axes
    columns: list[int]


class _MarkGroup(NamedTuple):
    """Marked points with one legend entry. Each has a row of `F`, and its front's index and color."""

    label: str
    F: Array
    front_indices: list[int]
    colors: list[ColorType]


def _create_3d_projections(objectives: Sequence[Objective], width: float, height: float) -> list[_Projection]:
    """Create 3D axes, and 2D axes for each pair of the three `objectives`, because 3D axes show no exact values."""
    figure, axes = new_figure(width, height, 2, 2)
    axes[0, 1].remove()
    # A front's normal is the diagonal from the worst corner to the best. The camera azimuth follows it.
    x_sign, y_sign, z_sign = get_cost_signs(objectives)
    azimuth = np.degrees(np.arctan2(y_sign * z_sign, x_sign * z_sign)) - 10
    return [
        _Projection(figure.add_subplot(axes[0, 1].get_subplotspec(), projection="3d", azim=azimuth), [0, 1, 2]),
        _Projection(axes[0, 0], [0, 1]),
        _Projection(axes[1, 0], [0, 2]),
        _Projection(axes[1, 1], [1, 2]),
    ]


def _create_projections(objectives: Sequence[Objective], front_count: int) -> list[_Projection]:
    """Create a figure sized for `objectives`, `front_count` and the font size, and return its projections."""
    n_obj = len(objectives)
    font_scale = max(1, mpl.rcParams["font.size"] / 12)
    width, height = mpl.rcParams["figure.figsize"]
    if n_obj == 3:
        return _create_3d_projections(objectives, 1.15 * font_scale * width, 1.45 * font_scale * height)
    if n_obj == 1:
        height = font_scale * (1.3 + 0.4 * front_count)
    if n_obj > 6:
        width = max(width, min(0.75 * font_scale * n_obj, 14))
        height *= 1.25
    return [_Projection(create_axes(width, height), list(range(n_obj)))]


def _label_axes(projection: _Projection, objectives: Sequence[Objective], use_short_labels: bool) -> None:
    """Label each axis of `projection` from `objectives`. If `use_short_labels` is true, use only their names."""
    ax = projection.ax
    is_3d = ax.name == "3d"
    character_width = 0.55 * get_font_size("axes.labelsize") * ax.figure.dpi / POINTS_PER_INCH
    axis_lengths = [0.6 * ax.bbox.width] * 3 if is_3d else ax.bbox.size
    for axis_name, column, axis_length in zip("xyz", projection.columns, axis_lengths, strict=False):
        text = objectives[column].name if use_short_labels else format_objective_label(objectives[column])
        max_line_length = max(18, int(0.9 * axis_length / character_width))
        lines = [text] if len(text) <= max_line_length else re.split(r" (?=\(\w+ is better\)$)", text)
        ax.set(**{f"{axis_name}label": "\n".join(fill(line, max_line_length) for line in lines)})
        if is_3d:
            axis = getattr(ax, f"{axis_name}axis")
            axis.set_major_locator(MaxNLocator(4))
            axis.labelpad += get_font_size("xtick.labelsize")  # Slanted tick labels extend further.
    if is_3d:
        ax.set_box_aspect(None, zoom=0.82)  # type: ignore[call-arg]  # Axes3D has no type annotations.


def _choose_styles(front_names: list[str], ax: Axes | None, colors: Sequence[ColorType] | None) -> list[dict[str, Any]]:
    """Return the style of each front in `front_names`.

    If the user supplied `ax`, its color cycle applies, and the markers differ from those of fronts already in it.
    """
    existing_front_count = sum(hasattr(line, _FRONT_TAG) for line in ax.lines) if ax else 0
    styles = [series_style(index, name) for index, name in enumerate(front_names, existing_front_count)]
    if colors is not None:
        if isinstance(colors, str) or len(colors) != len(front_names) or not all(map(is_color_like, colors)):
            raise GameoptError(
                f"colors must be a list with one matplotlib color for each of the fronts {front_names}, got {colors!r}."
            )
        return [style | {"color": color} for style, color in zip(styles, colors, strict=True)]
    for name, style in zip(front_names, styles, strict=True):
        if ax and assign_style_index(name) is None:
            del style["color"]
    return styles


def _draw_points(projections: list[_Projection], F: Array, front_indices: Array, **style: Any) -> Line2D:
    """Draw `F` in all `projections`, and return its line in the first. With one objective, y is `front_indices`."""
    style |= {"linestyle": "none", "rasterized": len(F) > MAX_VECTOR_POINTS}
    lines = []
    for ax, columns in projections:
        coordinates = (F[:, 0], front_indices) if len(columns) == 1 else F[:, columns].T
        lines += ax.plot(*coordinates, **style)
    return lines[0]


def _draw_marks(
    projections: list[_Projection], parallel_axes: ParallelCoordinates | None, group: _MarkGroup, group_index: int
) -> None:
    """Highlight the points of `group`, in `parallel_axes` if it is not None and otherwise in `projections`."""
    marker, line_style = _MARK_STYLES[group_index % len(_MARK_STYLES)]
    style: dict[str, Any] = {
        "marker": marker,
        "markerfacecolor": "none",
        "markeredgewidth": 1.3,
        "color": get_foreground_color(),
        "label": group.label,
        "zorder": 5,
    }
    if parallel_axes is None:
        marker_size = 2 * mpl.rcParams["lines.markersize"]
        _draw_points(projections, group.F, np.array(group.front_indices), markersize=marker_size, **style)
        return
    for heights, color in zip(parallel_axes.normalize_scores(group.F), group.colors, strict=True):
        parallel_axes.ax.plot(heights, color=color, linewidth=4.5, linestyle="-", marker="", zorder=4)
        parallel_axes.ax.plot(heights, linewidth=1.3, linestyle=line_style, markersize=8, **style)


@styled
def plot_fronts(
    fronts: Mapping[str, object],
    objectives: Sequence[Objective],
    ax: Axes | None = None,
    *,
    colors: Sequence[ColorType] | None = None,
    marks: Mapping[str, Mapping[str, int]] | None = None,
) -> Axes:
    """Plot `fronts` without a legend. `gameopt.plot` also reads fronts from files, and adds a legend.

    Up to three objectives are drawn as points. More objectives, and three in 2D axes, are drawn as parallel
    coordinates.

    Args:
        fronts: For each name, an array with a row of scores per point, or a data frame with a column per objective.
        objectives: The names, labels and directions of the columns.
        ax: The axes to draw in. Default: those of a new figure.
        colors: A matplotlib color for each front.
        marks: The points to highlight: for each legend label, a row index for each front's name.

    Returns:
        The axes. For a new figure with three objectives, these are the 3D axes.

    Raises:
        GameoptError: If a front does not match `objectives`, `colors` does not have one color per front, or `ax`
            is 3D and there are not three objectives.
    """
    n_obj = len(validate_objectives(objectives))
    scores_by_front = {
        str(name): to_score_matrix(front, objectives, f"The front {name!r}") for name, front in fronts.items()
    }
    front_names = list(scores_by_front)
    styles = _choose_styles(front_names, ax, colors)
    projections = [_Projection(ax, list(range(n_obj)))] if ax else _create_projections(objectives, len(scores_by_front))
    ax = projections[0].ax
    if ax.name == "3d" and n_obj != 3:
        raise GameoptError(f"ax with projection={ax.name!r} requires 3 objectives, got len(objectives)={n_obj}.")
    parallel_axes = None
    if n_obj > 2 and ax.name != "3d":
        pooled_F = np.vstack([np.empty((0, n_obj)), *scores_by_front.values()])
        if not len(pooled_F):
            return ax
        parallel_axes = ParallelCoordinates(ax, objectives, pooled_F)
    fill_style = {"markerfacecolor": "none", "markeredgewidth": 0.7} if len(scores_by_front) > 1 else {}
    front_colors = []
    for index, ((name, F), style) in enumerate(zip(scores_by_front.items(), styles, strict=True)):
        if parallel_axes:
            line = parallel_axes.draw_front(F, name, style)
        else:
            marker_size = mpl.rcParams["lines.markersize"] * (0.5 if len(F) > 50 else 5 / 6)
            point_style = style | fill_style | {"markersize": marker_size, "label": name, "zorder": 3}
            line = _draw_points(projections, F, np.full(len(F), index), **point_style)
        setattr(line, _FRONT_TAG, True)
        front_colors.append(line.get_color())
    for group_index, (label, rows_by_front) in enumerate((marks or {}).items()):
        front_indices = [front_names.index(name) for name in rows_by_front]
        marked_F = np.array([scores_by_front[name][row] for name, row in rows_by_front.items()])
        mark_group = _MarkGroup(label, marked_F, front_indices, [front_colors[index] for index in front_indices])
        _draw_marks(projections, parallel_axes, mark_group, group_index)
    if parallel_axes is None:
        for projection in projections:
            _label_axes(projection, objectives, use_short_labels=len(projections) > 1 and projection.ax.name == "3d")
    if n_obj == 1:
        ax.set_yticks(range(len(front_names)), [fill(name, 30) for name in front_names])
        ax.set_ylim(len(front_names) - 0.5, -0.5)
    return ax


@styled
def plot_front(
    result: Result,
    ax: Axes | None = None,
    *,
    bound: Array | None = None,
    known: Array | None = None,
    known_label: str = "Best-known front",
    landmarks: Mapping[str, Array] | None = None,
) -> Axes:
    """Plot a run's front. With two objectives, also plot the first population, `bound`, `known` and `landmarks`.

    Args:
        result: The run.
        ax: The axes to draw in. Default: those of a new figure.
        bound: The vertices of an outer bound on the scores of all strategies.
        known: The scores of a true or best-known front.
        known_label: The legend label of `known`.
        landmarks: The scores of classic strategies, by name.

    Returns:
        The axes.
    """
    point_count_text = "1 point" if len(result.F) == 1 else f"{len(result.F):,} points"
    ax = plot_fronts({f"Front ({point_count_text})": result.F}, result.objectives, ax)
    if len(result.objectives) != 2:
        legend_below(ax)
        return ax
    if result.standard_errors is not None:
        x_errors, y_errors = result.standard_errors.T
        x, y = result.F.T
        ax.errorbar(x, y, xerr=x_errors, yerr=y_errors, fmt="none", linewidth=0.7, label="Standard error")
    if not result.problem.coevolving:  # A coevolving run's first population was scored against other opponents.
        ax.plot(*result.first_F.T, "+", color="#999999", markersize=3.5, markeredgewidth=0.6, label="First population")
    obstacles = [result.F]
    if known is not None:
        ax.plot(*known.T, ".", color=COLOURS[4], markersize=9, zorder=2, label=known_label)
    if bound is not None:
        marker = "_" if len(bound) == 1 else ""
        ax.plot(*bound.T, "--", color=get_foreground_color(), linewidth=0.9, marker=marker, label="Outer bound")
        obstacles += [np.linspace(start, end, 20) for start, end in pairwise(bound)]
    if landmarks:
        points = np.array(list(landmarks.values()))
        ax.plot(*points.T, "D", color=COLOURS[1], markersize=4, zorder=4, label="Classic strategies")
    legend_below(ax, 5)
    if landmarks:
        label_points(ax, points, list(landmarks), np.vstack([*obstacles, thinned(result.first_F, 60)]))
    return ax
