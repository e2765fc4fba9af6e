"""MOEA/D (Zhang and Li, 2007), in pymoo's batched form."""

from typing import Annotated, override

import moocore
import numpy as np
from pydantic import Field
from pymoo.algorithms.moo.moead import ParallelMOEAD, default_decomp
from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population
from pymoo.core.problem import Problem as PymooBase
from scipy.spatial.distance import cdist

from gameopt.adapters.scalarization import build_weight_lattice
from gameopt.core.problem import Problem
from gameopt.core.typing import Array

from .base import NoOptimumMixin, gather_attribute
from .genetic import PymooGenetic
from .mating import NeighborMating

MAX_DIRECTIONS = 10_000
BATCHES_PER_GENERATION = 5
MIN_BATCH_SIZE = 10
DIRECTIONS_PER_DEFAULT_NEIGHBOR = 5
MAX_DEFAULT_NEIGHBORS = 20
IDEAL_TOLERANCE = 0.3
"""A cost this close to the ideal, as a fraction of the population's median distance, counts as ideal in scaling."""


def _compute_front_ranges(parent_costs: Array, child_costs: Array) -> Array:
    """Return each cost's range on the front, from costs that are measured from the ideal point.

    A genome that is marginally better in one cost and far worse in another must not widen the second range.
    """
    costs = np.vstack([parent_costs, child_costs])
    rounded_costs = np.where(costs < IDEAL_TOLERANCE * np.median(parent_costs, axis=0), 0, costs)
    cost_ranges = moocore.filter_dominated(rounded_costs).max(axis=0)
    cost_ranges = np.where(cost_ranges > 0, cost_ranges, costs.max(axis=0))
    return np.where(cost_ranges > 0, cost_ranges, 1)


def find_nearest_directions(directions: Array, neighbor_count: int) -> Array:
    """Return the indices of the `neighbor_count` nearest directions for each direction, with ties in index order."""
    neighbor_count = min(neighbor_count, len(directions))
    neighbor_indices = np.empty((len(directions), neighbor_count), dtype=np.intp)
    for index, direction in enumerate(directions):
        distances = cdist(direction[None], directions)[0]
        candidate_indices = np.flatnonzero(distances <= np.partition(distances, neighbor_count - 1)[neighbor_count - 1])
        neighbor_indices[index] = candidate_indices[
            np.argsort(distances[candidate_indices], kind="stable")[:neighbor_count]
        ]
    return neighbor_indices


class _MOEAD(NoOptimumMixin, ParallelMOEAD):
    @override
    def _setup(self, problem: PymooBase, **kwargs: object) -> None:
        """Compute pymoo's neighborhoods in linear memory. pymoo sorts the full distance matrix."""
        self.neighbors = find_nearest_directions(self.ref_dirs, self.n_neighbors)
        self.decomposition = default_decomp(problem)

    @override
    def _advance(self, infills: Population, **kwargs: object) -> None:
        """Replace parents as pymoo does, on scaled costs. Each parent is scalarized once, not once per child."""
        F = gather_attribute(infills, "F")
        neighborhoods = self.neighbors[self.indices]
        self.ideal: Array = np.minimum(self.ideal, F.min(axis=0))
        parent_costs = gather_attribute(self.pop, "F") - self.ideal
        child_costs = F - self.ideal
        cost_ranges = _compute_front_ranges(parent_costs, child_costs)
        incumbent_values = self._scalarize_costs(parent_costs / cost_ranges, self.ref_dirs)
        child_values = np.column_stack(
            [self._scalarize_costs(child_costs / cost_ranges, self.ref_dirs[column]) for column in neighborhoods.T]
        )
        for child, neighborhood, neighborhood_values in zip(infills, neighborhoods, child_values, strict=True):
            is_better = neighborhood_values < incumbent_values[neighborhood]
            replaced_rows = neighborhood[is_better]
            incumbent_values[replaced_rows] = neighborhood_values[is_better]
            self.pop[replaced_rows] = child

    def _scalarize_costs(self, costs: Array, directions: Array) -> Array:
        """Return the decomposition value of each row of `costs` for the same row of `directions`."""
        origin = np.zeros(costs.shape[1])
        return self.decomposition.do(costs, weights=directions, _type="one_to_one", ideal_point=origin)


class MOEAD(PymooGenetic):
    """MOEA/D, with one genome per reference direction, from pymoo."""

    neighbours: Annotated[
        int | None, Field(ge=2, description="The neighborhood size. Default: pop_size / 5, at most 20.")
    ] = None

    version = 2

    @override
    def defaults(self, problem: Problem) -> dict[str, object]:
        pop_size = self.pop_size or problem.default_pop_size
        neighbor_count = max(2, min(MAX_DEFAULT_NEIGHBORS, pop_size // DIRECTIONS_PER_DEFAULT_NEIGHBOR))
        return super().defaults(problem) | {"neighbours": neighbor_count}

    @override
    def refusal(self, problem: Problem) -> str | None:
        if problem.n_obj == 1:
            return "it needs two or more objectives"
        if problem.has_constraints:
            return "pymoo's MOEA/D does not handle constraints"
        if not problem.n_obj <= (self.pop_size or 0) <= MAX_DIRECTIONS:
            return f"it needs a pop_size from {problem.n_obj} to {MAX_DIRECTIONS:,}, got pop_size={self.pop_size}"
        return super().refusal(problem)

    @override
    def build_algorithm(self, problem: Problem) -> Algorithm:
        directions = build_weight_lattice(problem.n_obj, self.pop_size or 0)
        operators = self._create_operators(problem)
        # In the published algorithm a child replaces its neighbors immediately, which small batches approximate.
        # On a coevolving problem each batch also scores the survivors again, so one batch is cheaper.
        batch_size = len(directions)
        if not problem.coevolving:
            batch_size = min(batch_size, max(MIN_BATCH_SIZE, batch_size // BATCHES_PER_GENERATION))
        return _MOEAD(
            directions,
            n_neighbors=self.neighbours,
            n_offsprings=batch_size,
            sampling=operators["sampling"],
            mating=NeighborMating(problem.space, operators["crossover"], operators["mutation"]),
        )
