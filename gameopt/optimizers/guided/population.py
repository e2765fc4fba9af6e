"""The base population of `guided`, which retains one genome per cell of a grid of costs."""

import numpy as np

from gameopt.core.spaces import Bits, Space
from gameopt.core.spaces.base import REAL_GENE
from gameopt.core.typing import Array
from gameopt.optimizers.base import Feedback

from .discrete_variation import DiscreteVariation
from .selection import select_survivors
from .state import CROSSOVER, MATING_POOL_SIZE, RANDOM_STEP, PopulationArrays, PopulationParameters, VariationState
from .variation import generate_children, update_statistics

OPERATOR_STATISTICS_DECAY = 0.9
"""The factor on `operator_statistics` after each batch."""
MATE_DRAW_COUNT = 5
"""Parents from distant regions of a front have children in its middle, so similar mates spread the front faster."""
MIN_INFEASIBILITY_PENALTY = 1e-3
"""The minimum cost penalty of an infeasible genome, as a fraction of the front's range."""


def _allocate_arrays(slot_count: int, n_var: int, n_obj: int) -> PopulationArrays:
    return PopulationArrays(
        X=np.zeros((slot_count, n_var)),
        usage=np.ones((slot_count, n_var)),
        costs=np.zeros((slot_count, n_obj)),
        front_gaps=np.zeros(slot_count),
        improvements=np.zeros(slot_count),
        offspring_counts=np.zeros(slot_count),
        parents=np.zeros(slot_count, np.int64),
        operators=np.zeros(slot_count, np.int64),
        order=np.arange(slot_count),
        cost_ranges=np.ones(n_obj),
        cumulative_parent_weights=np.zeros(slot_count),
        mating_pool=np.zeros(MATING_POOL_SIZE, np.int64),
    )


def _create_variation_state(space: Space) -> VariationState:
    gene_types = space.get_gene_types()
    operator_count = 1 + (RANDOM_STEP if REAL_GENE in gene_types else CROSSOVER)
    return VariationState(
        low=space.low,
        high=space.high,
        gene_types=gene_types,
        step_statistics=np.zeros((2, 2, space.n_var)),
        operator_statistics=np.zeros((2, operator_count)),
        effect_rates=np.zeros((2, space.n_var)),
        cumulative_operator_weights=np.zeros(operator_count),
        cumulative_mutation_weights=np.zeros(space.n_var),
        drifting_genes=np.zeros(space.n_var, np.int64),
    )


class GridPopulation:
    """Members and their children in fixed slots, with each one's distance to the front and offspring count."""

    def __init__(
        self, space: Space, parameters: PopulationParameters, capacity: int, n_obj: int, rng: np.random.Generator
    ) -> None:
        slot_count = 2 * capacity  # The members and one batch.
        self._parameters = parameters
        self._capacity = capacity
        self._rng = rng
        self.arrays = _allocate_arrays(slot_count, space.n_var, n_obj)
        self._variation_state = _create_variation_state(space)
        self._violation = np.zeros(slot_count)
        self._random_state = rng.integers(2**63, size=1, dtype=np.uint64)
        self.size = 0
        self._pending_child_count = 0

    def get_genomes(self) -> Array:
        """Return the members, best first."""
        return self.arrays.X[self.arrays.order[: self.size]]

    def create_children(self, child_count: int, variation: DiscreteVariation | None = None) -> Array:
        """Return `child_count` children, modified by `variation` if set. Pass them to the next `add_candidates`."""
        arrays = self.arrays
        generate_children(arrays, self._variation_state, self._parameters, self.size, child_count, self._random_state)
        self._pending_child_count = child_count
        child_slots = arrays.order[self.size : self.size + child_count]
        children = arrays.X.take(child_slots, axis=0)
        if variation is None:
            return children
        parent_slots = arrays.parents[child_slots]
        mate_slots = self._choose_mates(parent_slots)
        is_crossover = arrays.operators[child_slots] == CROSSOVER
        return variation.vary_children(children, arrays.X[parent_slots], arrays.X[mate_slots], is_crossover)

    def _choose_mates(self, parent_slots: Array) -> Array:
        """Return a mate for each of `parent_slots`: if `n_obj` > 1, the nearest in cost of `MATE_DRAW_COUNT` draws."""
        costs = self.arrays.costs
        draw_count = MATE_DRAW_COUNT if costs.shape[1] > 1 else 1
        candidate_slots = self._rng.choice(self.arrays.mating_pool, (len(parent_slots), draw_count))
        distances = (np.abs(costs[candidate_slots] - costs[parent_slots, None]) / self.arrays.cost_ranges).sum(axis=2)
        distances[candidate_slots == parent_slots[:, None]] = np.inf
        return candidate_slots[np.arange(len(parent_slots)), distances.argmin(axis=1)]

    def rescore(self, feedback: Feedback) -> None:
        """Replace the members' costs by `feedback`, which has a row for each of `get_genomes()`."""
        self._store_feedback(self.arrays.order[: self.size], feedback)
        self.arrays.front_gaps[:] = 0  # Any member may now be on the front.

    def _store_feedback(self, slots: Array, feedback: Feedback) -> None:
        self.arrays.costs[slots] = feedback.costs
        if feedback.usage is not None:
            self.arrays.usage[slots] = feedback.usage
        if feedback.violation is not None:
            self._violation[slots] = feedback.violation

    def _compute_penalized_costs(self, slots: Array) -> Array:
        """Return costs for all slots, in which the infeasible ones of `slots` rank last, by increasing violation."""
        costs = self.arrays.costs
        violation = self._violation[:, None]
        feasible_slots = slots[self._violation[slots] == 0]
        infeasible_slots = slots[self._violation[slots] > 0]
        if not len(infeasible_slots):
            return costs
        worst_costs = costs[feasible_slots].max(axis=0) if len(feasible_slots) else 0
        penalties = MIN_INFEASIBILITY_PENALTY + violation / np.median(violation[infeasible_slots])
        return np.where(violation > 0, worst_costs + self.arrays.cost_ranges * penalties, costs)

    def add_candidates(self, X: Array, feedback: Feedback, first_child_row: int = 0) -> float:
        """Select survivors from the members and `X`, and return the largest improvement of `X` on the previous front.

        The children from the last `create_children` are the rows of `X` from `first_child_row` on.
        """
        arrays = self.arrays
        if not self.size:
            arrays.cost_ranges[:] = feedback.ranges()
        free_slots = arrays.order[self.size : self.size + len(X)]
        # Rotate the slots, so that the children return to those that hold their parents and operators.
        shift = len(X) - first_child_row
        slots = np.concatenate([free_slots[shift:], free_slots[:shift]])
        arrays.X[slots] = X
        arrays.offspring_counts[slots] = 0
        self._store_feedback(slots, feedback)
        self.size = self._select_members(slots, feedback)
        self._variation_state.step_statistics[:] *= self._parameters.statistics_decay
        self._variation_state.operator_statistics[:] *= OPERATOR_STATISTICS_DECAY
        child_slots = slots[first_child_row : first_child_row + self._pending_child_count]
        update_statistics(arrays, self._variation_state, self._parameters, child_slots)
        self._pending_child_count = 0
        return float(arrays.improvements[slots].max())

    def _select_members(self, new_slots: Array, feedback: Feedback) -> int:
        """Move the survivors among the members and `new_slots` to the start of `order`, and return their number."""
        arrays = self.arrays
        if feedback.violation is not None:
            arrays = arrays._replace(costs=self._compute_penalized_costs(arrays.order[: self.size + len(new_slots)]))
            arrays.front_gaps[:] = 0
        return select_survivors(arrays, self._parameters, self.size, len(new_slots), self._capacity)


def compile_variation_kernel() -> None:
    """Compile `generate_children`, whose signature is the same for every space."""
    parameters = PopulationParameters(cell_size=1.0)
    population = GridPopulation(Bits(1), parameters, capacity=1, n_obj=1, rng=np.random.default_rng(0))
    population.size = 1
    population.create_children(1)
