"""Survivor selection by hypervolume contribution, for SMS-EMOA and MO-CMA-ES."""

import heapq

import moocore
import numpy as np

from gameopt.core.problem import Problem
from gameopt.core.typing import Array

MAX_POP_SIZES = {4: 2000, 5: 1000, 6: 400}
"""The maximum `pop_size` by `n_obj`. With a larger population, one generation would take minutes."""
MAX_SWEEP_OBJECTIVES = 3
"""Up to this many objectives, moocore computes all contributions in one sweep."""


def get_hypervolume_incompatibility(problem: Problem, pop_size: int | None) -> str | None:
    """Return why selection by hypervolume is not possible for `problem` and `pop_size`, or None if it is."""
    if problem.n_obj == 1:
        return "it needs two or more objectives"
    if problem.n_obj > max(MAX_POP_SIZES):
        return f"hypervolume selection is too slow in more than {max(MAX_POP_SIZES)} objectives, got {problem.n_obj}"
    max_pop_size = MAX_POP_SIZES.get(problem.n_obj)
    if max_pop_size and (pop_size or 0) > max_pop_size:
        return (
            f"hypervolume selection is too slow for a pop_size above {max_pop_size:,} in {problem.n_obj} objectives, "
            f"got pop_size={pop_size}"
        )
    return None


def _compute_contribution(point: Array, other_points: Array, reference_point: Array) -> float:
    """Return the volume that only `point` dominates. Few of `other_points` stay nondominated when clipped to it."""
    clipped_points = moocore.filter_dominated(np.maximum(other_points, point))
    return float(np.prod(reference_point - point) - moocore.hypervolume(clipped_points, ref=reference_point))


def _truncate_front(front: Array, survivor_count: int, reference_point: Array) -> Array:
    """Return the `survivor_count` row indices that remain after repeatedly removing the smallest contribution."""
    rows = np.arange(len(front))
    if front.shape[1] <= MAX_SWEEP_OBJECTIVES:
        while len(rows) > survivor_count:
            rows = np.delete(rows, moocore.hv_contributions(front[rows], ref=reference_point).argmin())
        return rows
    # Removing a row can only increase the other contributions, so an old value is a lower bound.
    lower_bounds = [(-np.inf, row) for row in range(len(front))]
    while len(rows) > survivor_count:
        _, row = heapq.heappop(lower_bounds)
        other_rows = rows[rows != row]
        heap_entry = (_compute_contribution(front[row], front[other_rows], reference_point), row)
        if heap_entry < lower_bounds[0]:
            rows = other_rows
        else:
            heapq.heappush(lower_bounds, heap_entry)
    return rows


def select_by_hypervolume(costs: Array, survivor_count: int, margin: float) -> Array:
    """Return `survivor_count` row indices: complete Pareto fronts, then the next front truncated by hypervolume.

    The reference point is that front's nadir plus `margin` times its range.
    """
    if len(costs) <= survivor_count:
        return np.arange(len(costs))
    ranks = moocore.pareto_rank(costs)
    last_rank = np.sort(ranks)[survivor_count - 1]
    selected_rows = np.flatnonzero(ranks < last_rank)
    front_rows = np.flatnonzero(ranks == last_rank)
    front = costs[front_rows] - costs[front_rows].min(axis=0)
    front_ranges = front.max(axis=0)
    reference_point = np.full(costs.shape[1], 1 + margin)
    retained_indices = _truncate_front(
        front / np.where(front_ranges > 0, front_ranges, 1), survivor_count - len(selected_rows), reference_point
    )
    return np.concatenate([selected_rows, front_rows[retained_indices]])
