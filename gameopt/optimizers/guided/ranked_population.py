"""The exploration population of `guided` with `DiscreteVariation`, which selects by rank (as in Deb et al., 2002).

A grid of costs retains one genome per cell. Recombination of discrete genes needs distinct genomes with equal costs.
"""

from typing import override

import moocore
import numpy as np

from gameopt.core.typing import Array
from gameopt.optimizers.base import Feedback

from .population import GridPopulation


def compute_crowding_distances(costs: Array, ranks: Array) -> Array:
    """Return each row's crowding distance among the rows of equal rank. A front's extremes have infinity."""
    distances = np.zeros(len(costs))
    for column in costs.T:
        order = np.lexsort([column, ranks])
        is_interior = ranks[order[2:]] == ranks[order[:-2]]
        gaps = np.full(len(costs), np.inf)
        gaps[1:-1] = np.where(is_interior, column[order[2:]] - column[order[:-2]], np.inf)
        distances[order] += gaps / (np.ptp(column) or 1)
    return distances


class RankedPopulation(GridPopulation):
    """Orders genomes by violation, Pareto rank and crowding distance, and draws parents by linear ranking."""

    has_improved = False
    """Whether the last batch advanced this population's own front."""

    @override
    def _select_members(self, new_slots: Array, feedback: Feedback) -> int:
        arrays = self.arrays
        candidate_slots = np.concatenate([new_slots, arrays.order[: self.size]])  # A new genome wins a tie.
        costs = arrays.costs[candidate_slots]
        violation = self._violation[candidate_slots]
        is_feasible = violation == 0
        ranks = np.zeros(len(candidate_slots))
        crowding_distances = np.zeros(len(candidate_slots))
        if costs.shape[1] == 1:
            ranks = costs[:, 0]
        elif is_feasible.any():
            ranks[is_feasible] = moocore.pareto_rank(costs[is_feasible])
            crowding_distances[is_feasible] = compute_crowding_distances(costs[is_feasible], ranks[is_feasible])
        order = np.lexsort([-crowding_distances, ranks, violation])
        self.has_improved = self._has_improved_front(costs, violation, len(new_slots))
        arrays.order[: len(candidate_slots)] = candidate_slots[order]
        member_count = min(len(candidate_slots), self._capacity)
        arrays.front_gaps[arrays.order[:member_count]] = -np.log1p(-np.arange(member_count) / member_count)
        return member_count

    @staticmethod
    def _has_improved_front(costs: Array, violation: Array, new_count: int) -> bool:
        """Return whether one of the first `new_count` rows is neither equaled nor dominated by a later row."""
        if violation[new_count:].min(initial=np.inf) > 0:
            return bool(violation.min() < violation[new_count:].min(initial=np.inf))
        feasible_rows = np.flatnonzero(violation == 0)[::-1]  # Of equal rows, moocore retains the first.
        if costs.shape[1] == 1:
            return bool(feasible_rows[costs[feasible_rows, 0].argmin()] < new_count)
        return bool((feasible_rows[moocore.is_nondominated(costs[feasible_rows])] < new_count).any())
