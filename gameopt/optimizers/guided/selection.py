"""Survivor selection on a grid of costs. Only the loops are compiled, to limit compilation time."""

import numpy as np

from gameopt.core.typing import Array
from gameopt.parallel.jit import compiled

from .state import PopulationArrays, PopulationParameters

OFFSPRING_COUNT_INHERITANCE = 0.8
"""A cell's member inherits this fraction of the offspring count of a genome that it displaces."""
HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
HASH_TABLE_FACTOR = 4
"""The number of hash table entries per candidate."""
EMPTY_BUCKET = -1
INITIAL_GAP = -1e300
DEGENERATE_RANGE = 0.1
"""A front whose range is below this fraction of the previous one counts as a single point."""
MIN_COST_RANGE = 1e-100


@compiled(nogil=True, fastmath=True, _nrt=False)
def _update_front_gaps(costs: Array, is_reference: Array, margins: Array, gaps: Array) -> None:
    """Raise each of `gaps` to the largest margin by which a column in `is_reference` is lower in every cost.

    `costs` is shaped (n_obj, n), and `margins` is a buffer of length n.
    """
    for reference_index in range(len(is_reference)):
        if not is_reference[reference_index]:
            continue
        for objective in range(len(costs)):
            reference_cost = costs[objective, reference_index]
            for column in range(len(margins)):
                difference = costs[objective, column] - reference_cost
                margins[column] = difference if objective == 0 or difference < margins[column] else margins[column]
        for column in range(len(margins)):
            gaps[column] = margins[column] if margins[column] > gaps[column] else gaps[column]


@compiled(nogil=True, error_model="numpy", _nrt=False)
def _select_best_per_cell(
    ranked_slots: Array, cell_hashes: Array, offspring_counts: Array, order: Array, buckets: Array, capacity: int
) -> int:
    """Put the first slot of each cell, up to `capacity`, at the start of `order`, and return their number.

    `cell_hashes` has an entry for each of `ranked_slots`. `buckets` is an empty hash table with linear probing.
    """
    member_count = 0
    free_index = len(ranked_slots)
    bucket_count = np.uint64(len(buckets))
    for rank in range(len(ranked_slots)):
        slot = ranked_slots[rank]
        bucket = cell_hashes[rank] % bucket_count
        while buckets[bucket] >= 0 and cell_hashes[buckets[bucket]] != cell_hashes[rank]:
            bucket = (bucket + np.uint64(1)) % bucket_count
        if buckets[bucket] < 0 and member_count < capacity:
            buckets[bucket] = rank
            order[member_count] = slot
            member_count += 1
            continue
        inherited_count = OFFSPRING_COUNT_INHERITANCE * offspring_counts[slot]
        if buckets[bucket] >= 0 and offspring_counts[ranked_slots[buckets[bucket]]] < inherited_count:
            offspring_counts[ranked_slots[buckets[bucket]]] = inherited_count
        free_index -= 1
        order[free_index] = slot
    return member_count


def _update_cost_ranges(scaled_costs: Array, is_on_front: Array, cost_ranges: Array) -> None:
    """Set `cost_ranges` to the front's range or, if that is a single point, to the median distance from the best."""
    cost_bounds = zip(scaled_costs.min(axis=1).tolist(), scaled_costs[:, is_on_front].max(axis=1).tolist(), strict=True)
    for objective, (min_cost, max_cost) in enumerate(cost_bounds):
        relative_range = max_cost - min_cost
        if relative_range < DEGENERATE_RANGE:
            median_index = len(is_on_front) // 2
            relative_range = max(
                relative_range, np.partition(scaled_costs[objective], median_index)[median_index] - min_cost
            )
        if relative_range * cost_ranges[objective] > MIN_COST_RANGE:
            cost_ranges[objective] *= relative_range


def _hash_cells(scaled_costs: Array, cell_size: float) -> Array:
    """Return a hash of the grid cell of each column of `scaled_costs`."""
    hashes = np.zeros(scaled_costs.shape[1], np.uint64)
    for coordinates in np.floor(scaled_costs / cell_size).view(np.uint64):
        hashes = (hashes + coordinates) * HASH_FACTOR
        hashes ^= hashes >> np.uint64(32)
    return hashes


def select_survivors(
    arrays: PopulationArrays, parameters: PopulationParameters, member_count: int, new_count: int, capacity: int
) -> int:
    """Retain the best genome of each grid cell, and of those the `capacity` nearest to the front. Return their number.

    The `new_count` new genomes follow the members in `arrays.order`. They win ties, so unused genes drift.
    """
    slots = np.concatenate([arrays.order[member_count : member_count + new_count], arrays.order[:member_count]])
    scaled_costs = arrays.costs.T.take(slots, axis=1) / arrays.cost_ranges[:, None]
    # The added sum keeps weakly dominated genomes off the front.
    augmented_costs = scaled_costs + parameters.tradeoff_weight * scaled_costs.sum(axis=0)
    margins = np.empty(len(slots))
    gaps = np.full(len(slots), INITIAL_GAP)

    # Compare with the previous front, and then with the new genomes that it does not dominate.
    is_reference = arrays.front_gaps.take(slots) <= 0
    is_reference[:new_count] = False
    _update_front_gaps(augmented_costs, is_reference, margins, gaps)
    arrays.improvements[slots[:new_count]] = -gaps[:new_count]
    is_reference[:new_count] = gaps[:new_count] <= 0
    is_reference[new_count:] = False
    _update_front_gaps(augmented_costs, is_reference, margins, gaps)
    arrays.front_gaps[slots] = np.maximum(gaps, 0)

    ranking = gaps.argsort(kind="stable")
    cell_hashes = _hash_cells(scaled_costs, parameters.cell_size)
    buckets = np.full(HASH_TABLE_FACTOR * len(slots) + 1, EMPTY_BUCKET)
    survivor_count = _select_best_per_cell(
        slots[ranking], cell_hashes[ranking], arrays.offspring_counts, arrays.order, buckets, capacity
    )
    _update_cost_ranges(scaled_costs, gaps <= 0, arrays.cost_ranges)
    return int(survivor_count)
