"""Figures with one column per gene."""

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gameopt.core.typing import Array

from .style import COLOURS, create_axes, get_font_size, get_foreground_color, new_figure, styled

MAX_NARROW_FIGURE_GENES = 40
MAX_LABELS = 72
DEFAULT_BLOCK_COUNT = 16
MAX_BARS = 1100
# The colors are discontinuous at 0, so that the sign of a small value is visible. Blue is darker, for grayscale.
DIVERGING_COLORMAP = LinearSegmentedColormap.from_list(
    "two-sided",
    [(0, "#00204a"), (0.25, "#0072B2"), (0.495, "#c9e2f3"), (0.5, "white"), (0.505, "#fdeccb"), (1, "#e07b00")],
    1001,
).with_extremes(bad="#dddddd")


def gene_figure(genes: int, height: float, rows: int = 1) -> tuple[Figure, list[Axes]]:
    """Create a figure with `rows` stacked subplots, 5.6 inches wide for up to 40 `genes` and 8 inches for more.

    Args:
        genes: The number of genes on the x axis.
        height: The figure's height in inches.
        rows: The number of subplots.

    Returns:
        The figure, and a list of its axes from top to bottom.
    """
    figure, axes = new_figure(5.6 if genes <= MAX_NARROW_FIGURE_GENES else 8, height, rows, squeeze=False)
    return figure, list(axes.flat)


def _build_equal_blocks(labels: Sequence[str]) -> dict[int, str]:
    """Split `labels` into equal blocks. Map each block's first index to the labels of its first and last gene."""
    block_size = -(-len(labels) // DEFAULT_BLOCK_COUNT)
    return {
        start_index: f"{labels[start_index]} to\n{labels[start_index : start_index + block_size][-1]}"
        for start_index in range(0, len(labels), block_size)
    }


def gene_axis(
    ax: Axes, labels: Sequence[str], blocks: Mapping[int, str] | None = None, above: Sequence[Axes] = ()
) -> None:
    """Label the x axis with each of `labels` or, if `blocks` is set or there are over 72 genes, with block names.

    Args:
        ax: Axes in which gene i is at x = i.
        labels: Each gene's name.
        blocks: The name of each block, by the index of its first gene. Default: equal blocks, named by their first
            and last gene.
        above: Other subplots of the same genes, which also get the lines between the blocks.
    """
    ax.set_xlim(-0.6, len(labels) - 0.4)
    is_dense = not blocks and MAX_NARROW_FIGURE_GENES < len(labels) <= MAX_LABELS
    font_size = get_font_size("xtick.labelsize") * (6 if is_dense else 8) / 9
    if blocks is None and len(labels) <= MAX_LABELS:
        ax.set_xticks(range(len(labels)), labels, rotation=90, size=font_size)
        return
    if blocks is None:
        blocks = _build_equal_blocks(labels)
    block_edges = np.array([*blocks, len(labels)]) - 0.5
    ax.set_xticks((block_edges[:-1] + block_edges[1:]) / 2, list(blocks.values()), rotation=90, size=font_size)
    ax.tick_params(axis="x", length=0)
    for subplot in (*above, ax):
        subplot.vlines(block_edges, 0, 1, transform=subplot.get_xaxis_transform(), color="#cccccc", linewidth=0.4)


@styled
def plot_gene_bars(
    values: Array, labels: Sequence[str], quantity: str, ax: Axes | None = None, groups: dict[str, Array] | None = None
) -> Axes:
    """Plot one bar per gene.

    Args:
        values: A number for each gene.
        labels: The gene names. If it is empty, the x axis has no labels.
        quantity: The label of the y axis.
        ax: The axes to draw in. Default: those of a new figure.
        groups: For each legend label, a mask of the genes that are drawn in one color.

    Returns:
        The axes.
    """
    ax = ax or gene_figure(len(values), 3)[1][0]
    styles: tuple[dict[str, Any], ...] = (
        {"facecolor": COLOURS[0], "linewidth": 0},
        {"facecolor": COLOURS[4], "edgecolor": get_foreground_color(), "linewidth": 0.4},
        {"facecolor": "#bbbbbb", "linewidth": 0},
    )
    for index, (name, mask) in enumerate((groups or {"": np.ones(len(values), dtype=bool)}).items()):
        style = styles[index % len(styles)]
        label = name or None
        if len(values) > MAX_BARS:  # Thousands of rectangles would take minutes to draw.
            heights = np.where(mask, values, 0)
            ax.plot(heights, drawstyle="steps-mid", linewidth=0.5, color=style["facecolor"], label=label)
        else:  # One collection is drawn many times faster than a patch for each bar.
            gene_indices = np.flatnonzero(mask & (values != 0))
            x = gene_indices[:, None] + [-0.4, -0.4, 0.4, 0.4]
            y = values[gene_indices, None] * [0, 1, 1, 0]
            vertices: Any = np.stack([x, y], axis=2)  # The annotation of PolyCollection omits arrays.
            bars = PolyCollection(vertices, label=label, **style)
            ax.add_collection(bars).sticky_edges.y.append(0)
    ax.autoscale_view()
    ax.set(xticks=[], xlim=(-0.6, len(values) - 0.4))
    if len(labels):
        gene_axis(ax, labels)
    ax.set_ylabel(fill(quantity, 20))
    return ax


@styled
def plot_gene_map(
    values: Array, labels: Sequence[str], quantity: str | None, ax: Axes | None = None, top: float | None = None
) -> Axes:
    """Plot a heat map of `values`, on a square-root scale so that small values are visible.

    Args:
        values: Nonnegative numbers, with shape (rows, genes).
        labels: The gene names.
        quantity: The label of the color bar, or None for no color bar.
        ax: The axes to draw in. Default: those of a new figure.
        top: The value of the darkest color. Default: the maximum of `values`.

    Returns:
        The axes.
    """
    ax = ax or create_axes(8, 4)
    norm = PowerNorm(0.5, 0, top or values.max() or 1)
    image = ax.imshow(values, aspect="auto", cmap="magma_r", norm=norm, interpolation="none")
    gene_axis(ax, labels)
    if quantity:
        ax.figure.colorbar(image, ax=ax, label=quantity, pad=0.01)
    return ax


@styled
def plot_two_sided_map(
    values: Array, sides: Sequence[str], quantity: str, ax: Axes, extent: tuple[float, float], top: float | None = None
) -> Axes:
    """Plot a heat map of `values` with one hue for each sign, on a square-root scale.

    Args:
        values: Numbers with shape (rows, genes). NaN is gray.
        sides: The labels of negative values and of positive values.
        quantity: The label of the color bar.
        ax: The axes to draw in.
        extent: The y values of the bottom and the top. The rows are evenly spaced between them, the first at the top.
        top: The magnitude of the darkest colors. Default: the maximum magnitude in `values`.

    Returns:
        The axes.
    """
    top = top or np.abs(np.nan_to_num(values)).max() or 1
    x_min = -0.5
    x_max = values.shape[1] - 0.5
    signed_roots = np.sign(values) * np.sqrt(np.abs(values) / top)
    image = ax.imshow(
        signed_roots,
        aspect="auto",
        cmap=DIVERGING_COLORMAP,
        vmin=-1,
        vmax=1,
        extent=(x_min, x_max, *extent),
        interpolation="none",
    )
    ax.set(xticks=[], xlim=(x_min - 0.1, x_max + 0.1))
    max_tick = max(tick for tick in MaxNLocator(4).tick_values(0, top) if tick <= top)
    tick_positions = np.sqrt(max_tick / top) * np.array([-1, -0.5, 0, 0.5, 1])
    tick_labels = [
        f"{max_tick:g} {sides[0]}",
        f"{max_tick / 4:g}",
        "0",
        f"{max_tick / 4:g}",
        f"{max_tick:g} {sides[1]}",
    ]
    colorbar = ax.figure.colorbar(image, cax=ax.inset_axes((1.01, 0, 0.018, 1)), label=quantity)
    colorbar.set_ticks(tick_positions.tolist(), labels=tick_labels)
    return ax
