"""Figures of the empirical attainment functions of runs with two objectives."""

from collections.abc import Mapping, Sequence
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from gameopt.analysis.attainment import compute_attainment_difference, compute_attainment_surface
from gameopt.core.fronts.pareto import thinned
from gameopt.core.objectives import Objective
from gameopt.core.typing import Array

from .axes import compute_axis_margin
from .comparison import MAX_BANDS
from .labels import format_objective_label
from .style import COLOURS, create_axes, series_style, styled

MAX_MARKERS = 8
GRID_SIZE = 400


def _compute_boundary(surface: Array, worst_corner: Array) -> Array:
    """Return the vertices of the polyline that bounds the region dominated by `surface`, up to `worst_corner`."""
    vertices = np.empty((2 * len(surface) + 1, 2))
    vertices[::2, 0] = np.append(surface[:, 0], worst_corner[0])
    vertices[::2, 1] = np.append(worst_corner[1], surface[:, 1])
    vertices[1::2] = surface
    return vertices


def _compute_bounding_box(fronts: Sequence[Array]) -> tuple[Array, Array]:
    """Return the lower and the upper corner of a box around `fronts`, with a margin."""
    F = np.vstack(fronts)
    margins = np.array([compute_axis_margin(column) for column in F.T])
    return F.min(axis=0) - margins, F.max(axis=0) + margins


@styled
def plot_attainment(
    fronts: Mapping[str, Sequence[Array]], objectives: Sequence[Objective], ax: Axes | None = None
) -> Axes:
    """Plot each optimizer's median attainment surface, in a band between its best and worst attainment surfaces.

    Args:
        fronts: For each optimizer's label, the scores of each run's front.
        objectives: The names and directions of the two columns.
        ax: The axes to draw in. Default: those of a new figure.

    Returns:
        The axes.

    References:
        Fonseca and Fleming (1996), "On the performance assessment and comparison of stochastic multiobjective
        optimizers".
    """
    ax = ax or create_axes()
    lower_corner, upper_corner = _compute_bounding_box([F for run_fronts in fronts.values() for F in run_fronts])
    worst_corner = np.where([objective.maximized for objective in objectives], lower_corner, upper_corner)
    for index, (label, run_fronts) in enumerate(fronts.items()):
        best_boundary, median_boundary, worst_boundary = (
            _compute_boundary(compute_attainment_surface(run_fronts, objectives, run_fraction), worst_corner)
            for run_fraction in (0, 0.5, 1)
        )
        style = series_style(index, label)
        marker_indices = thinned(np.arange(1, len(median_boundary), 2), MAX_MARKERS).tolist()
        ax.plot(*median_boundary.T, linewidth=1.2, markersize=3.5, markevery=marker_indices, label=label, **style)
        if len(fronts) <= MAX_BANDS:
            ax.fill(*np.vstack([best_boundary, worst_boundary[::-1]]).T, color=style["color"], alpha=0.12, linewidth=0)
    ax.set(xlabel=format_objective_label(objectives[0]), ylabel=format_objective_label(objectives[1]))
    return ax


@styled
def plot_attainment_difference(
    first: Sequence[Array],
    second: Sequence[Array],
    objectives: Sequence[Objective],
    ax: Axes | None = None,
    colours: tuple[str, str] = (COLOURS[0], COLOURS[1]),
) -> Axes:
    """Plot, for each point, the fraction of the runs in `first` that attain it minus the fraction in `second`.

    Args:
        first: The scores of each run's front, for one optimizer.
        second: The scores of each run's front, for another optimizer.
        objectives: The names and directions of the two columns.
        ax: The axes to draw in. Default: those of a new figure.
        colours: The colors of the points that `first` and that `second` attains more often.

    Returns:
        The axes.
    """
    ax = ax or create_axes()
    lower_corner, upper_corner = _compute_bounding_box([*first, *second])
    x_grid, y_grid = np.linspace(lower_corner, upper_corner, GRID_SIZE).T
    attainment_difference = compute_attainment_difference(first, second, objectives, x_grid, y_grid)
    colormap = LinearSegmentedColormap.from_list("difference", [colours[1], "white", colours[0]], 255)
    extent = (lower_corner[0], upper_corner[0], lower_corner[1], upper_corner[1])
    ax.imshow(attainment_difference, cmap=colormap, vmin=-1, vmax=1, origin="lower", aspect="auto", extent=extent)
    ax.set_xlabel(fill(format_objective_label(objectives[0]), 36))
    ax.set_ylabel(fill(format_objective_label(objectives[1]), 36))
    return ax
