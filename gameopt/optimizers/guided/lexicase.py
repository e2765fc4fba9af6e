"""The population of `guided` that selects by one opponent at a time.

This is epsilon-lexicase selection (La Cava, Spector and Danai, 2016). It retains a genome that is the best response to
a few opponents, even if its mean cost is poor. Such genomes are intermediates to one that distinguishes all opponents.
"""

from typing import override

import numpy as np

from gameopt.core.spaces import Space
from gameopt.core.typing import Array
from gameopt.optimizers.base import Feedback
from gameopt.parallel.jit import compiled

from .population import GridPopulation
from .state import PopulationParameters

LEXICASE_PARAMETERS = PopulationParameters(
    cell_size=0.004, temperature=0.7, offspring_count_scale=np.inf, drift_rate=0.3, crossover_rate=0.2
)
SELECTION_COUNT = 96
"""The number of lexicase selections per batch."""
TOLERANCES = np.geomspace(0.01, 0.1, SELECTION_COUNT)
"""Each selection's epsilon, as a fraction of the range of the costs. Probing an opponent has a small cost."""
ORDER_COUNT = 4 * SELECTION_COUNT
"""The number of precomputed random orders of the opponents."""
MAX_ORDER_LENGTH = 64


@compiled(nogil=True, error_model="numpy", _nrt=False)
def _count_wins(
    case_costs: Array,
    candidate_slots: Array,
    opponent_orders: Array,
    tolerances: Array,
    slot_buffer: Array,
    win_counts: Array,
) -> None:
    """Run one lexicase selection among `candidate_slots` per row of `opponent_orders`, and update `win_counts`.

    `case_costs` is shaped (opponents, slots). `slot_buffer` has the length of `candidate_slots`.
    """
    for selection_index in range(len(opponent_orders)):
        remaining_slots = candidate_slots
        remaining_count = len(candidate_slots)
        for step in range(opponent_orders.shape[1]):
            opponent_index = np.uint64(opponent_orders[selection_index, step])
            min_cost = np.inf
            for index in range(remaining_count):
                cost = case_costs[opponent_index, np.uint64(remaining_slots[index])]
                min_cost = cost if cost < min_cost else min_cost
            retained_count = 0
            for index in range(remaining_count):
                slot = remaining_slots[index]
                slot_buffer[np.uint64(retained_count)] = slot
                retained_count += case_costs[opponent_index, np.uint64(slot)] <= min_cost + tolerances[selection_index]
            remaining_slots = slot_buffer
            remaining_count = retained_count
            if remaining_count == 1:
                break
        win_counts[remaining_slots[selection_index % remaining_count]] += 1


class LexicasePopulation(GridPopulation):
    """A population of the winners of the last lexicase selections, whose parent weights increase with win count."""

    def __init__(self, space: Space, capacity: int, opponent_costs: Array, rng: np.random.Generator) -> None:
        """Create an empty population. `opponent_costs` is `Feedback.by_opponent` of a batch, and sets the scale."""
        super().__init__(space, LEXICASE_PARAMETERS, max(capacity, SELECTION_COUNT), opponent_costs.shape[2], rng)
        self._reset_opponents(opponent_costs)

    def _reset_opponents(self, opponent_costs: Array) -> None:
        opponent_count = opponent_costs.shape[1]
        slot_count = len(self.arrays.order)
        cost_ranges = np.ptp(opponent_costs, axis=(0, 1))
        self._objective_weights = 1 / np.where(cost_ranges > 0, cost_ranges, np.inf)
        self._case_costs = np.zeros((opponent_count, slot_count))
        self._behavior_hashes = np.zeros(slot_count)
        self._hash_weights = self._rng.random(opponent_count)
        self._orders = self._rng.random((ORDER_COUNT, opponent_count)).argsort(axis=1)[:, :MAX_ORDER_LENGTH].copy()

    @override
    def _store_feedback(self, slots: Array, feedback: Feedback) -> None:
        assert feedback.by_opponent is not None
        super()._store_feedback(slots, feedback)
        objective_weights = self._objective_weights
        case_costs = (feedback.by_opponent.reshape(-1, len(objective_weights)) @ objective_weights).reshape(
            len(slots), -1
        )
        self._case_costs[:, slots] = case_costs.T
        self._behavior_hashes[slots] = np.floor(case_costs / LEXICASE_PARAMETERS.cell_size) @ self._hash_weights

    @override
    def rescore(self, feedback: Feedback) -> None:
        """Replace the members' costs by `feedback`, which may have other opponents."""
        assert feedback.by_opponent is not None
        self._reset_opponents(feedback.by_opponent)
        super().rescore(feedback)

    @override
    def _select_members(self, new_slots: Array, feedback: Feedback) -> int:
        # Among genomes with the same behavior, a new one is the candidate, so unused genes drift.
        slots = np.concatenate([new_slots, self.arrays.order[: self.size]])
        candidate_slots = slots[np.unique(self._behavior_hashes[slots], return_index=True)[1]]
        opponent_orders = self._orders.take(self._rng.integers(len(self._orders), size=SELECTION_COUNT), axis=0)
        win_counts = self.arrays.improvements  # `update_statistics` reads them as operator rewards.
        win_counts[:] = 0
        _count_wins(
            self._case_costs, candidate_slots, opponent_orders, TOLERANCES, np.empty_like(candidate_slots), win_counts
        )
        self.arrays.order[:] = (win_counts == 0).argsort(kind="stable")
        winner_slots = win_counts.nonzero()[0]
        self.arrays.front_gaps[winner_slots] = -np.log(win_counts[winner_slots])
        return len(winner_slots)
