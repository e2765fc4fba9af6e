"""pymoo's mating step on arrays. pymoo's `Mating` is slow, because it processes one `Individual` at a time."""

from math import ceil
from typing import override

import numpy as np
from pymoo.core.crossover import Crossover
from pymoo.core.infill import InfillCriterion
from pymoo.core.mutation import Mutation
from pymoo.core.population import Population
from pymoo.core.problem import Problem as PymooBase
from pymoo.core.variable import get

from gameopt.core.problem import Problem
from gameopt.core.spaces import Space
from gameopt.core.typing import Array
from gameopt.optimizers.genome_history import SMALL_SPACE_SIZE, GenomeHistory

from .base import create_population, gather_attribute

MAX_CHILDREN_PER_OFFSPRING = 4
"""Limits the mating in a small or restricted space, where nearly every child can be a duplicate."""
EXTRA_PAIR_COUNT = 4
"""Additional matings per iteration, to compensate for a few duplicates."""


def select_by_tournament(
    F: Array, violation: Array, crowding_distances: Array, tournament_count: int, rng: np.random.Generator
) -> Array:
    """Return the winners' indices in `tournament_count` binary tournaments by violation, dominance and crowding."""
    candidate_rows = np.concatenate([rng.permutation(len(F)) for _ in range(ceil(2 * tournament_count / len(F)))])
    first_rows, second_rows = candidate_rows[: 2 * tournament_count].reshape(tournament_count, 2).T
    # Positive where the first candidate is better, and negative where the second is.
    comparison = (F[first_rows] < F[second_rows]).any(axis=1).astype(int) - (F[second_rows] < F[first_rows]).any(axis=1)
    crowding_comparison = (crowding_distances[first_rows] > crowding_distances[second_rows]).astype(int) - (
        crowding_distances[second_rows] > crowding_distances[first_rows]
    )
    comparison = np.where(comparison != 0, comparison, crowding_comparison)
    comparison = np.where(
        violation[first_rows] + violation[second_rows] > 0,
        np.sign(violation[second_rows] - violation[first_rows]),
        comparison,
    )
    is_first_winner: Array = np.where(comparison != 0, comparison > 0, rng.random(tournament_count) < 0.5)
    return np.asarray(np.where(is_first_winner, first_rows, second_rows))


class _ArrayVariation(InfillCriterion):
    """pymoo's crossover and mutation, applied to arrays of parents."""

    def __init__(self, space: Space, crossover: Crossover, mutation: Mutation) -> None:
        super().__init__()
        self.space = space
        self.crossover = crossover
        self.mutation = mutation

    def _create_children(self, problem: PymooBase, parents: Array, rng: np.random.Generator) -> Array:
        """Return two consecutive children for each pair in `parents`, which is shaped (2, pairs, n_var)."""
        is_crossed = rng.random(parents.shape[1]) < get(self.crossover.prob)
        children = np.where(is_crossed[:, None], self.crossover._do(problem, parents, random_state=rng), parents)
        children = self.mutation._do(problem, children.swapaxes(0, 1).reshape(-1, problem.n_var), random_state=rng)
        return self.space.nearest(children).astype(self.space.dtype, copy=False)


class ArrayMating(_ArrayVariation):
    """Binary tournaments, pymoo's crossover and mutation, and no offspring that is already in the population.

    If mating yields too few such offspring, an exact problem with a small space gets genomes that were never scored,
    and the search ends when none is left. A noisy or coevolving problem gets duplicates, whose scores are informative.
    """

    def __init__(self, problem: Problem, crossover: Crossover, mutation: Mutation) -> None:
        super().__init__(problem.space, crossover, mutation)
        self._is_exact = problem.kind == "exact"
        self._is_exhaustible = self.space.size <= SMALL_SPACE_SIZE or self.space.is_restricted
        self._history = GenomeHistory(self.space) if self._is_exact and self._is_exhaustible else None

    @override
    def do(
        self,
        problem: PymooBase,
        pop: Population,
        n_offsprings: int,
        random_state: np.random.Generator,
        **kwargs: object,
    ) -> Population:
        X: Array = gather_attribute(pop, "X").astype(self.space.dtype)
        F = gather_attribute(pop, "F")
        violation = gather_attribute(pop, "CV")[:, 0]
        crowding_distances = np.array([individual.data.get("crowding") or 0.0 for individual in pop])
        seen_genomes = set(map(np.ndarray.tobytes, X))
        offspring: list[Array] = []
        child_count = 0
        max_child_count = MAX_CHILDREN_PER_OFFSPRING * n_offsprings if self._is_exhaustible else np.inf
        for _ in range(self.n_max_iterations):
            pair_count = (n_offsprings - len(offspring) + 1) // 2 + EXTRA_PAIR_COUNT
            winner_rows = select_by_tournament(F, violation, crowding_distances, 2 * pair_count, random_state)
            for child in self._create_children(problem, X[winner_rows.reshape(pair_count, 2).T], random_state):
                if (genome_bytes := child.tobytes()) not in seen_genomes:
                    seen_genomes.add(genome_bytes)
                    offspring.append(child)
            child_count += 2 * pair_count
            if len(offspring) >= n_offsprings or child_count >= max_child_count:
                break
        children = np.array(offspring[:n_offsprings], X.dtype).reshape(-1, self.space.n_var)
        return create_population(self._complete_offspring(children, X, n_offsprings, random_state))

    def _complete_offspring(
        self, children: Array, population: Array, offspring_count: int, rng: np.random.Generator
    ) -> Array:
        """Return `children`, padded to `offspring_count` rows if the evaluation mode and the space allow it."""
        if not self._is_exact and len(children) < offspring_count:
            return np.vstack(
                [children, population[rng.permutation(len(population))[: offspring_count - len(children)]]]
            )
        if self._history is None:
            return children
        self._history.add_genomes(population)
        is_new = self._history.add_genomes(children)
        if len(children) == offspring_count:
            return children
        return np.vstack([children[is_new], self._history.sample_new_genomes(offspring_count - is_new.sum(), rng)])


class NeighborMating(_ArrayVariation):
    """Two consecutive children for each pair of `parents`.

    pymoo's batched MOEA/D reads them in that order. Its own mating lists all first children and then all second ones,
    so each direction would receive the children of other directions' parents.
    """

    @override
    def do(
        self,
        problem: PymooBase,
        pop: Population,
        n_offsprings: int,
        *,
        parents: Array,
        random_state: np.random.Generator,
        **kwargs: object,
    ) -> Population:
        parent_X: Array = np.array([gather_attribute(column, "X") for column in parents.T], dtype=self.space.dtype)
        return create_population(self._create_children(problem, parent_X, random_state))
