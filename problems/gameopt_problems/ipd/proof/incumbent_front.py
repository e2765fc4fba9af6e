"""The incumbent front: the best scores so far, which a node's upper bounds must exceed, or it is pruned.

Both objectives are gains here, which are maximized. The points are sorted by decreasing first gain, between two
sentinels. Corner `i` is the local nadir point between points `i` and `i + 1`.
"""

import numpy as np

from gameopt import Array, compiled

from .relaxation import DIRECTIONS


def add_sentinels(gains: Array, floor: float) -> Array:
    """Return the sorted front `gains` with sentinels. `floor` must be below every score by at least their range."""
    return np.vstack([[np.inf, floor], gains, [floor, np.inf]])


@compiled(forceinline=True)
def _compute_corner_gap(front: Array, corner: int, upper_bounds: Array) -> float:
    """Return the largest amount by which a point within `upper_bounds` can exceed `corner` in both gains."""
    first_gain = front[corner + 1, 0]
    second_gain = front[corner, 1]
    gap = np.inf
    for lane in range(len(DIRECTIONS)):
        gap = min(gap, upper_bounds[lane] - DIRECTIONS[lane, 0] * first_gain - DIRECTIONS[lane, 1] * second_gain)
    return gap


@compiled(nogil=True)
def compute_gaps(front: Array, upper_bounds: Array) -> Array:
    """Return, for each row of `upper_bounds`, the maximum gap over the corners of `front`."""
    gaps = np.empty(len(upper_bounds))
    for row in range(len(upper_bounds)):
        row_bounds = upper_bounds[row]
        gap = -np.inf
        for corner in range(len(front) - 1):
            gap = max(gap, _compute_corner_gap(front, corner, row_bounds))
        gaps[row] = gap
    return gaps


@compiled()
def shrink_corner_range(front: Array, upper_bounds: Array, tolerance: float, corners: Array) -> bool:
    """Remove corners with a gap <= `tolerance` from both ends of the range `corners`. Return whether any remain."""
    while corners[0] < corners[1] and _compute_corner_gap(front, corners[0], upper_bounds) <= tolerance:
        corners[0] += 1
    while corners[0] < corners[1] and _compute_corner_gap(front, corners[1] - 1, upper_bounds) <= tolerance:
        corners[1] -= 1
    return corners[0] < corners[1]


@compiled()
def insert_point(front: Array, first_gain: float, second_gain: float) -> Array:
    """Return a copy of `front` with a new non-dominated point, and without the points that it dominates."""
    merged_front = np.empty((len(front) + 1, 2))
    point_count = 0
    is_inserted = False
    for point in range(len(front)):
        if not is_inserted and front[point, 0] <= first_gain:
            merged_front[point_count, 0] = first_gain
            merged_front[point_count, 1] = second_gain
            point_count += 1
            is_inserted = True
        if front[point, 0] > first_gain or front[point, 1] > second_gain:
            merged_front[point_count, 0] = front[point, 0]
            merged_front[point_count, 1] = front[point, 1]
            point_count += 1
    return merged_front[:point_count]
