"""A gameopt problem as a DEAP toolbox."""

import random
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from deap import tools
from deap.base import Toolbox

from gameopt.adapters.coevolution import BatchScorer
from gameopt.adapters.mutation_rate import get_default_mutation_rate
from gameopt.adapters.scalarization import Scalarizer
from gameopt.core.problem import Problem
from gameopt.core.spaces import Space
from gameopt.core.typing import Array

from .coevolution import PopulationEvaluator, TrackedIndividual
from .individual import FitnessValues, Individual, to_genomes, to_individual
from .operators import create_crossover, create_mutation, vary_and_repair

INFEASIBLE_COST = 1e140
"""Larger than any game's scores, but small enough for DEAP's statistics to square it."""
LOG_VIOLATION_OFFSET = 1000
"""Makes `LOG_VIOLATION_OFFSET + log(violation)` positive for every positive float `violation`."""
SEED_BITS = 63
TOURNAMENT_SIZE = 3


def penalize_infeasible(costs: Array, violation: Array | None) -> Array:
    """Return `costs` such that feasible genomes rank first, and the others by increasing `violation`."""
    if violation is None:
        return costs
    is_infeasible = violation[:, None] > 0
    log_violation = np.log(np.where(is_infeasible, violation[:, None], 1))  # It separates violations at any scale.
    return np.where(is_infeasible, INFEASIBLE_COST * (LOG_VIOLATION_OFFSET + log_violation), costs)


def _sample_individual(space: Space, weights: FitnessValues) -> Individual:
    """Return a random individual from Python's global generator, which a DEAP script seeds."""
    point = np.array([random.random() for _ in range(space.n_var)])
    return to_individual(space.from_unit(space.scale_to_start_box(point)), weights)


def create_variation_toolbox(space: Space, weights: FitnessValues, mutation_rate: float | None = None) -> Toolbox:
    """Create a toolbox with `individual`, `population`, `clone`, `mate` and `mutate` for `space`."""
    toolbox = Toolbox()
    toolbox.register("individual", _sample_individual, space, weights)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    crossover = create_crossover(space)
    mutation = create_mutation(space)
    if space.is_restricted:
        space.validate_definition()
        crossover = partial(vary_and_repair, space, crossover)
        mutation = partial(vary_and_repair, space, mutation)
    toolbox.register("mate", crossover)
    toolbox.register(
        "mutate", mutation, indpb=get_default_mutation_rate(space) if mutation_rate is None else mutation_rate
    )
    return toolbox


class _FitnessEvaluator:
    """Computes the fitness values of one individual or of a batch."""

    def __init__(self, problem: Problem, scalarizer: Scalarizer) -> None:
        self._problem = problem
        self._scalarizer = scalarizer
        self._batch_scorer = BatchScorer(problem) if problem.coevolving else None

    def __call__(self, individual: Sequence[float]) -> FitnessValues:
        return self.evaluate_batch([individual])[0]

    def evaluate_batch(self, individuals: Sequence[Sequence[float]]) -> list[FitnessValues]:
        """Return the fitness values of `individuals`. Seeds come from Python's global generator."""
        problem = self._problem
        X = to_genomes(problem.space, individuals)
        if self._batch_scorer:
            F = self._batch_scorer.score_batch(X, np.random.default_rng(random.getrandbits(SEED_BITS)))
        else:
            F = problem.evaluate(X, random.getrandbits(SEED_BITS) if problem.noisy else None)
        costs = self._scalarizer.compute_costs(F)
        costs = penalize_infeasible(costs, problem.violation(X) if problem.has_constraints else None)
        return list(map(tuple, (costs * self._scalarizer.signs).tolist()))


def _map_in_batch(function: Callable[..., object], *iterables: Iterable[Any]) -> Sequence[object]:
    """Return `list(map(function, *iterables))`. If `function` is `toolbox.evaluate`, score one batch."""
    if isinstance(function, partial) and isinstance(function.func, _FitnessEvaluator | PopulationEvaluator):
        return function.func.evaluate_batch(list(iterables[0]))
    return list(map(function, *iterables, strict=False))


def _select_nsga2(individuals: list[Individual], k: int) -> list[Individual]:
    """Select `k` individuals as NSGA-II does.

    For `k >= len(individuals)`, as in `eaSimple`, truncation has no selection pressure, so binary tournaments are used.
    """
    survivors = tools.selNSGA2(individuals, k, nd="log" if len(individuals) > 1 else "standard")
    if k < len(individuals):
        return survivors
    fronts = tools.sortLogNondominated(individuals, len(individuals)) if len(individuals) > 1 else [survivors]
    ranked_individuals = [
        (rank, -individual.fitness.crowding_dist, individual)
        for rank, front in enumerate(fronts)
        for individual in front
    ]
    return [min(random.choices(ranked_individuals, k=2), key=lambda entry: entry[:2])[2] for _ in range(k)]


def to_deap(problem: Problem, *, objective: str | None = None, weights: Sequence[float] | None = None) -> Toolbox:
    """Convert `problem` to a DEAP `Toolbox`. Fitness values have the game's signs; fitness weights give directions.

    Args:
        problem: A gameopt problem without roles.
        objective: The name of the only objective to optimize.
        weights: One per objective, in the game's units. The fitness is then the weighted sum, to be maximized.

    Returns:
        A toolbox with `individual`, `population`, `evaluate`, `mate`, `mutate`, `select`, and a `map` that scores a
        generation in one batch.

    Raises:
        GameoptError: If `problem` has roles, or `objective` or `weights` is invalid.

    Example:
        >>> toolbox = gameopt.to_deap(gameopt.get_problem("ipd", memory=1))
        >>> len(toolbox.evaluate(toolbox.individual()))
        2

    References:
        Fortin, De Rainville, Gardner, Parizeau and Gagné (2012), "DEAP: Evolutionary algorithms made easy".
    """
    scalarizer = Scalarizer(problem, objective, weights)
    toolbox = create_variation_toolbox(problem.space, tuple((-scalarizer.signs).tolist()))
    fitness_evaluator = _FitnessEvaluator(problem, scalarizer)
    toolbox.register("evaluate", fitness_evaluator)
    toolbox.register("map", _map_in_batch)
    if problem.coevolving:
        population_evaluator = PopulationEvaluator(fitness_evaluator.evaluate_batch)
        sample_individual = toolbox.individual
        toolbox.register("individual", lambda: TrackedIndividual(sample_individual(), population_evaluator))
        toolbox.register("population", tools.initRepeat, list, toolbox.individual)
        toolbox.register("clone", population_evaluator.clone_individual)
        toolbox.register("evaluate", population_evaluator)
    if len(scalarizer.signs) == 1:
        toolbox.register("select", tools.selTournament, tournsize=TOURNAMENT_SIZE)
    else:
        toolbox.register("select", _select_nsga2)
    return toolbox
