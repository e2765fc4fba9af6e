"""Parallel coordinates: a vertical axis for each objective, and a polyline for each point of a front."""

from collections.abc import Mapping, Sequence
from functools import partial
from textwrap import fill
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from gameopt.core.fronts.pareto import SCORE_TOLERANCE, thinned
from gameopt.core.objectives import Objective
from gameopt.core.typing import Array

from .style import POINTS_PER_INCH, get_font_size

MAX_LINES = 300
MAX_LABELED_AXES = 40
_MIN_HORIZONTAL_CHARACTERS = 7
"""Labels are rotated if fewer characters than this fit between two axes."""
_CHARACTER_WIDTH = 0.62
"""The width of a character, as a fraction of the font size."""


def _format_values(values: Array, tolerance: float) -> list[str]:
    """Format `values` with the fewest significant digits (3 to 12) whose error is at most `tolerance`."""
    for digit_count in range(3, 13):
        texts = [f"{float(f'{value:.{digit_count}g}') + 0.0:.{max(digit_count, 6)}g}" for value in values]
        if np.allclose(np.array(texts, dtype=float), values, rtol=0, atol=tolerance):
            break
    return texts


class ParallelCoordinates:
    """Vertical axes in `ax` that span the scores `pooled_F`, each with its best value at the top."""

    def __init__(self, ax: Axes, objectives: Sequence[Objective], pooled_F: Array) -> None:
        self.ax = ax
        self._objectives = objectives
        is_maximized = np.array([objective.maximized for objective in objectives])
        self._best_scores = np.where(is_maximized, pooled_F.max(axis=0), pooled_F.min(axis=0))
        self._worst_scores = np.where(is_maximized, pooled_F.min(axis=0), pooled_F.max(axis=0))
        self._has_range = np.abs(self._best_scores - self._worst_scores) > SCORE_TOLERANCE * np.abs(self._best_scores)
        self._draw_axes()

    def normalize_scores(self, F: Array) -> Array:
        """Return the heights of `F`: 0 for the worst score and 1 for the best, or for a constant objective."""
        score_ranges = np.where(self._has_range, self._best_scores - self._worst_scores, 1)
        return np.where(self._has_range, (F - self._worst_scores) / score_ranges, 1)

    def draw_front(self, F: Array, label: str, style: Mapping[str, Any]) -> Line2D:
        """Draw `F` as one NaN-separated line, which is much faster than a line for each point."""
        heights = self.normalize_scores(F)
        if len(F) > MAX_LINES:
            row_indices = np.union1d(thinned(np.argsort(heights[:, 0]), MAX_LINES), heights.argmax(axis=0))
            heights = heights[row_indices]
            label = f"{label} ({len(row_indices)} of {len(F):,} shown)"
        x = np.tile(np.append(np.arange(len(self._objectives)), np.nan), len(heights))
        y = np.column_stack([heights, np.full(len(heights), np.nan)]).ravel()
        opacity = np.clip(5 / np.sqrt(len(heights) + 1), 0.35, 0.9)
        return self.ax.plot(x, y, linewidth=0.7, markersize=3, alpha=opacity, label=label, **style)[0]

    def _draw_axes(self) -> None:
        ax = self.ax
        n_obj = len(self._objectives)
        labeled_columns = thinned(np.arange(n_obj), MAX_LABELED_AXES)
        font_size = get_font_size("xtick.labelsize")
        axis_spacing = ax.bbox.width * POINTS_PER_INCH / ax.figure.dpi / len(labeled_columns)
        character_count = int(axis_spacing / (_CHARACTER_WIDTH * font_size))
        rotate_labels = character_count < _MIN_HORIZONTAL_CHARACTERS
        labels = [
            fill(self._objectives[column].name, 20 if rotate_labels else character_count) for column in labeled_columns
        ]
        ax.set_xticks(labeled_columns, labels, rotation=90 if rotate_labels else 0)
        ax.set_yticks([0, 1], ["worst", "best"])
        margin = 0.2 if rotate_labels else 0.09
        ax.set(xlim=(-0.5, n_obj - 0.5), ylim=(-margin, 1 + margin))
        ax.vlines(labeled_columns, 0, 1, color=mpl.rcParams["axes.edgecolor"], linewidth=0.8, zorder=2.5)
        ax.grid(False)
        for column in labeled_columns:
            self._draw_tick_labels(column, 0.85 * font_size, rotate_labels)

    def _draw_tick_labels(self, column: int, font_size: float, rotate_labels: bool) -> None:
        """Label both ends of the axis of `column` and, unless `rotate_labels`, round values between them."""
        add_label = partial(self.ax.annotate, textcoords="offset points", size=font_size, zorder=7)
        add_end_label = partial(add_label, ha="center", rotation=90 if rotate_labels else 0)
        best_score = self._best_scores[column]
        worst_score = self._worst_scores[column]
        if not self._has_range[column]:
            add_end_label(f"{best_score + 0.0:.6g}", (column, 1), (0, 5), va="bottom")
            return
        ticks = np.asarray(
            MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(min(best_score, worst_score), max(best_score, worst_score))
        )
        best_text, worst_text, *tick_texts = _format_values(
            np.append([best_score, worst_score], ticks), abs(best_score - worst_score) / 200
        )
        add_end_label(best_text, (column, 1), (0, 5), va="bottom")
        add_end_label(worst_text, (column, 0), (0, -5), va="top")
        if rotate_labels:
            return
        background_style = {"facecolor": self.ax.get_facecolor(), "edgecolor": "none", "alpha": 0.8, "pad": 0.8}
        for height, text in zip((ticks - worst_score) / (best_score - worst_score), tick_texts, strict=True):
            if 0.05 < height < 0.95:
                add_label(text, (column, height), (4, 0), va="center", bbox=background_style)
