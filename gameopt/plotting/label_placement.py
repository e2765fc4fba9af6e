"""Greedy placement of point labels, which minimizes overlap and ambiguity.

Lengths are in typographic points, and a box is (left, bottom, right, top).
"""

from collections.abc import Sequence
from typing import NamedTuple, override

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.text import Annotation

from gameopt.core.typing import Array

from .style import get_font_size, get_foreground_color, styled

# A candidate position is one of these distances from the labeled point, in one of the directions.
_RADII = (3.5, 10, 16, 24, 34, 48, 66)
_DIRECTION_COUNT = 16
_DISTANCES = np.repeat(_RADII, _DIRECTION_COUNT)
_IS_ADJACENT = _DISTANCES.min() == _DISTANCES
_ANGLES = np.tile(np.linspace(0, 2 * np.pi, _DIRECTION_COUNT, endpoint=False), len(_RADII))
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_MIN_DISTANCE_RATIO = 2.5
"""A label needs a leader line unless every other labeled point is this many times as far from it as its own."""
_MARKER_RADIUS = 2.5
_NEIGHBORHOOD_RADIUS = 40
_LABEL_PADDING = 1.5
_LEADER_SAMPLE_FRACTIONS = np.linspace(0.15, 1, 10)[:, None]
_OVERLAP_COST = 1000
_CROSSING_COST = 60
_LEADER_COST = 12
_COVERED_POINT_COST = 6
_MAX_COVERED_POINTS = 20


class _Placement(NamedTuple):
    """The center of a label, and the end of its leader line if it needs one."""

    center: Array
    leader_end: Array | None


def _compute_distances(boxes: Array, points: Array) -> Array:
    """Return the distance from each of `boxes` to each of `points`, with shape (boxes, points). It is 0 inside."""
    dx = np.maximum(boxes[:, None, 0] - points[:, 0], points[:, 0] - boxes[:, None, 2]).clip(min=0)
    dy = np.maximum(boxes[:, None, 1] - points[:, 1], points[:, 1] - boxes[:, None, 3]).clip(min=0)
    return np.sqrt(dx**2 + dy**2)


def _count_overlaps(boxes: Array, other_boxes: Array) -> Array:
    """Return, for each of `boxes`, the number of `other_boxes` that it overlaps."""
    is_separated = (boxes[:, None, :2] > other_boxes[:, 2:]) | (boxes[:, None, 2:] < other_boxes[:, :2])
    return (~is_separated.any(axis=2)).sum(axis=1)


class _CandidatePositions:
    """The candidate positions of the label of `anchor`, with the costs that do not depend on other labels."""

    def __init__(
        self, anchor: Array, label_size: Array, other_anchors: Array, obstacles: Array, axes_box: Array
    ) -> None:
        self.leader_ends = anchor + _DISTANCES[:, None] * _DIRECTIONS
        self.centers = self.leader_ends + np.clip(3 * _DIRECTIONS, -1, 1) * label_size / 2
        self.boxes = np.hstack([self.centers - label_size / 2, self.centers + label_size / 2])
        self.leader_samples = anchor + _LEADER_SAMPLE_FRACTIONS * (self.leader_ends - anchor)[:, None]
        clearance = _compute_distances(self.boxes, other_anchors).min(axis=1, initial=np.inf)
        self.needs_leader = ~_IS_ADJACENT | (clearance < _MIN_DISTANCE_RATIO * _DISTANCES)
        is_outside = (self.boxes[:, :2] < axes_box[:2]).any(axis=1) | (self.boxes[:, 2:] > axes_box[2:]).any(axis=1)
        is_leader_too_short = self.needs_leader & _IS_ADJACENT
        neighbors = other_anchors[np.linalg.norm(other_anchors - anchor, axis=1) < _RADII[-1]]
        touches_neighbor = np.linalg.norm(self.leader_samples[:, :, None] - neighbors, axis=3) < _MARKER_RADIUS
        crossed_anchor_counts = touches_neighbor.any(axis=1).sum(axis=1)
        covered_point_counts = (_compute_distances(self.boxes, obstacles) < 1).sum(axis=1)
        self.costs = (
            _OVERLAP_COST * (is_outside.astype(int) + (clearance < _MARKER_RADIUS))
            + _CROSSING_COST * (crossed_anchor_counts + (clearance < 2 * _MARKER_RADIUS))
            + _COVERED_POINT_COST * covered_point_counts.clip(max=_MAX_COVERED_POINTS)
            + _LEADER_COST * self.needs_leader
            + np.where(is_leader_too_short, np.inf, _DISTANCES)
        )

    def find_min_cost_index(self, occupied_boxes: Array, leader_samples: Array) -> int:
        """Return the index of the best candidate, given other labels' `occupied_boxes` and `leader_samples`."""
        is_crossed = (_compute_distances(self.boxes, leader_samples) == 0).any(axis=1)
        is_sample_covered = (_compute_distances(occupied_boxes, self.leader_samples.reshape(-1, 2)) == 0).any(axis=0)
        crosses_label = is_sample_covered.reshape(len(_DISTANCES), -1).any(axis=1)
        conflict_scores = _count_overlaps(self.boxes, occupied_boxes) + (is_crossed.astype(int) + crosses_label) / 4
        return int(np.argmin(self.costs + _OVERLAP_COST * conflict_scores))


def _compute_placements(anchors: Array, label_sizes: Array, obstacles: Array, axes_box: Array) -> list[_Placement]:
    """Return a placement for the label of each of `anchors`, choosing first for those with the most neighbors."""
    neighbor_counts = (np.linalg.norm(anchors[:, None] - anchors, axis=2) < _NEIGHBORHOOD_RADIUS).sum(axis=1)
    occupied_boxes = np.empty((0, 4))
    leader_samples = np.empty((0, 2))
    placements = {}
    for index in np.argsort(-neighbor_counts, kind="stable").tolist():
        candidates = _CandidatePositions(
            anchors[index], label_sizes[index], np.delete(anchors, index, 0), obstacles, axes_box
        )
        best_index = candidates.find_min_cost_index(occupied_boxes, leader_samples)
        occupied_boxes = np.vstack([occupied_boxes, candidates.boxes[best_index]])
        leader_samples = np.vstack([leader_samples, candidates.leader_samples[best_index]])
        leader_end = candidates.leader_ends[best_index] if candidates.needs_leader[best_index] else None
        placements[index] = _Placement(candidates.centers[best_index], leader_end)
    return [placements[index] for index in range(len(anchors))]


class _LabelLayout(Artist):
    """An invisible artist that positions labels just before they are drawn, when the layout and limits are final."""

    zorder = -np.inf

    def __init__(
        self, ax: Axes, labels: list[Annotation], leader_lines: LineCollection, points: Array, obstacles: Array
    ) -> None:
        super().__init__()
        self.set_in_layout(False)
        self._ax = ax
        self._labels = labels
        self._leader_lines = leader_lines
        self._points = points
        self._obstacles = obstacles
        self._last_geometry = np.empty(0)

    @override
    def draw(self, renderer: RendererBase) -> None:
        to_pixels = self._ax.transData
        pixels_per_point = np.asarray(renderer.points_to_pixels(1))
        anchors = to_pixels.transform(self._points) / pixels_per_point
        axes_box = self._ax.bbox.extents / pixels_per_point
        geometry = np.append(anchors, axes_box).round(1)
        if np.array_equal(geometry, self._last_geometry):
            return
        self._last_geometry = geometry
        visible_rows = np.flatnonzero(_compute_distances(axes_box[None], anchors)[0] == 0)
        for row, label in enumerate(self._labels):
            label.set_visible(row in visible_rows)
        pixel_sizes = np.array([self._labels[row].get_window_extent(renderer).size for row in visible_rows])
        label_sizes = pixel_sizes / pixels_per_point + _LABEL_PADDING
        obstacles = to_pixels.transform(self._obstacles) / pixels_per_point
        placements = _compute_placements(anchors[visible_rows], label_sizes, obstacles, axes_box)
        segments = []
        for row, (center, leader_end) in zip(visible_rows.tolist(), placements, strict=True):
            self._labels[row].set_position(center - anchors[row])
            if leader_end is not None:
                segments.append([self._points[row], to_pixels.inverted().transform(leader_end * pixels_per_point)])
        self._leader_lines.set_segments(segments)


@styled
def label_points(ax: Axes, points: Array, names: Sequence[str], avoid: Array | None = None) -> None:
    """Label each of `points` with its name, adding a leader line where the label would be ambiguous.

    Args:
        ax: The axes that show the points.
        points: The points in data coordinates, with shape (n, 2).
        names: A name for each point.
        avoid: Other points that the labels should not cover.
    """
    points = np.asarray(points, dtype=float).reshape(-1, 2)
    font_size = 0.8 * get_font_size()
    labels = [
        ax.annotate(
            name,
            (x, y),
            (0, 0),
            fontsize=font_size,
            textcoords="offset points",
            ha="center",
            va="center",
            in_layout=False,
            zorder=6,
        )
        for name, (x, y) in zip(names, points, strict=True)
    ]
    leader_lines = LineCollection([], colors=get_foreground_color(), linewidths=0.5, alpha=0.7, zorder=3.5)
    ax.add_collection(leader_lines, autolim=False)
    ax.add_artist(_LabelLayout(ax, labels, leader_lines, points, np.empty((0, 2)) if avoid is None else avoid))
