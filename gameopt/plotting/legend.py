"""Legends that fit below a figure, or inside the user's axes."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.container import Container
from matplotlib.legend import Legend

from .literal_text import restore_user_markup
from .style import ManagedFigure, get_font_size, styled

_AUTOMATIC_LABEL_PREFIXES = ("_child", "_nolegend", "_container")
_FONT_SCALES = (1, 0.85, 0.7, 0.55, 0.4)
_MAX_AXES_FRACTION = 0.9
_CHARACTERS_PER_INCH_AT_ONE_POINT = 120
_HANDLE_CHARACTERS = 7
"""The width of a legend entry's handle and padding, in characters."""

type _HandlesByLabel = dict[str, Any]
"""Artists and containers by label. matplotlib's annotations omit the containers that its legends accept."""


def _collect_handles(axes: Sequence[Axes]) -> _HandlesByLabel:
    # matplotlib's get_legend_handles_labels would drop a user's label that starts with an underscore.
    handles: list[Artist | Container] = []
    for ax in axes:
        handles += [*ax.lines, *ax.collections, *ax.patches, *ax.containers]
    return {
        label: handle
        for handle in handles
        if (label := str(handle.get_label() or "")) and not label.startswith(_AUTOMATIC_LABEL_PREFIXES)
    }


def _add_axes_legend(ax: Axes, handles: _HandlesByLabel, max_columns: int, font_size: float) -> Legend:
    """Add the legend with the largest font, and then the fewest columns, that fits into `ax`."""
    for font_scale, column_count in product(_FONT_SCALES, range(1, min(max_columns, len(handles)) + 1)):
        legend = ax.legend(handles.values(), handles.keys(), ncols=column_count, fontsize=font_scale * font_size)
        if (np.array(legend.get_window_extent().size) < _MAX_AXES_FRACTION * np.array(ax.bbox.size)).all():
            break
    return legend


def _add_figure_legend(figure: ManagedFigure, handles: _HandlesByLabel, max_columns: int, font_size: float) -> Legend:
    """Replace the legends of `figure` with one below it, in as many columns as fit its width."""
    figure.legends.clear()
    column_character_count = max(len(line) for label in handles for line in label.split("\n")) + _HANDLE_CHARACTERS
    figure_character_count = figure.get_figwidth() * _CHARACTERS_PER_INCH_AT_ONE_POINT / font_size
    column_count = max(1, min(max_columns, int(figure_character_count // column_character_count)))
    return figure.legend(handles.values(), handles.keys(), loc="outside lower center", ncols=column_count)


@styled
def legend_below(ax: Axes, columns: int = 4) -> None:
    """Add one legend for all subplots below a figure from `new_figure`. In any other figure, add it inside `ax`.

    Args:
        ax: One of the figure's axes.
        columns: The maximum number of columns in the legend.
    """
    figure = ax.figure
    handles = _collect_handles(figure.axes if isinstance(figure, ManagedFigure) else [ax])
    if not handles:
        return
    font_size = get_font_size("legend.fontsize")
    if isinstance(figure, ManagedFigure):
        legend = _add_figure_legend(figure, handles, columns, font_size)
    else:
        legend = _add_axes_legend(ax, handles, columns, font_size)
    restore_user_markup(legend.get_texts(), handles.values())
