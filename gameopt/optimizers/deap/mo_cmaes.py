"""MO-CMA-ES with improved step size adaptation (Voss, Hansen and Igel, 2010), from DEAP."""

from typing import override

import numpy as np
from deap.cma import StrategyMultiObjective

from gameopt.adapters.deap.individual import Individual
from gameopt.core.problem import Problem
from gameopt.core.typing import Array
from gameopt.optimizers.base import Feedback, Optimizer, PopSize, StepSize
from gameopt.optimizers.global_rng import IsolatedRandomState
from gameopt.optimizers.hypervolume_selection import get_hypervolume_incompatibility, select_by_hypervolume
from gameopt.parallel.blas import limit_blas_threads

from .base import assign_fitness

MAX_COVARIANCE_ENTRIES = 10**8
BOUND_PENALTY = 1e-6
"""The factor on the squared distance from the unit cube, relative to each cost's range. The paper's is absolute."""
MIN_PENALTY_SCALE = 1e-290
REFERENCE_MARGIN = 1.0
MAX_SIGMA = 1.0


class _ScaleInvariantStrategy(StrategyMultiObjective):
    @override
    def _select(self, candidates: list[Individual]) -> tuple[list[Individual], list[Individual]]:
        """Split `candidates` into selected and rejected by hypervolume, with a scale-invariant reference point."""
        costs = -np.array([individual.fitness.wvalues for individual in candidates])
        selected_rows = select_by_hypervolume(costs, self.mu, REFERENCE_MARGIN)
        rejected_rows = np.setdiff1d(np.arange(len(candidates)), selected_rows)
        return [candidates[row] for row in selected_rows], [candidates[row] for row in rejected_rows]


class MOCMAES(Optimizer):
    """Multi-objective CMA-ES, from DEAP."""

    pop_size: PopSize = None
    sigma: StepSize = 0.2

    version = 2

    @override
    def refusal(self, problem: Problem) -> str | None:
        if problem.has_constraints:
            return "DEAP's MO-CMA-ES does not handle constraints"
        if (self.pop_size or 0) * problem.n_var**2 > MAX_COVARIANCE_ENTRIES:
            return (
                f"its covariance matrices would have over {MAX_COVARIANCE_ENTRIES:,} entries "
                f"for pop_size={self.pop_size} and n_var={problem.n_var}"
            )
        return get_hypervolume_incompatibility(problem, self.pop_size)

    @override
    def start(self, problem: Problem, rng: np.random.Generator) -> None:
        self._space = problem.space
        self._random_state = IsolatedRandomState(rng)
        self._fitness_weights = (-1.0,) * problem.n_obj
        points = self._space.to_unit(self.first_population(problem, self.pop_size or 0, rng), rng)
        self._offspring = [self._create_individual(point) for point in self._space.scale_from_start_box(points)]
        self._strategy: _ScaleInvariantStrategy | None = None

    def _create_individual(self, point: Array) -> Individual:
        return Individual(point.tolist(), self._fitness_weights)

    def _to_unit_coordinates(self, individuals: list[Individual]) -> Array:
        return self._space.scale_to_start_box(np.array(individuals))

    def _decode_genomes(self, individuals: list[Individual]) -> Array:
        """Return the clipped genomes of `individuals`. Reflection would rarely reach optima on the bounds."""
        return self._space.from_unit(self._to_unit_coordinates(individuals).clip(0, 1))

    def _assign_penalized_fitness(self, individuals: list[Individual], feedback: Feedback) -> None:
        points = self._to_unit_coordinates(individuals)
        squared_distances = np.square(points - points.clip(0, 1)).sum(axis=1, keepdims=True)
        # A constant cost still needs a nonzero penalty, or the search would drift out of bounds.
        constant_scales = np.maximum(BOUND_PENALTY * np.abs(feedback.costs).min(axis=0), MIN_PENALTY_SCALE)
        cost_ranges = np.ptp(feedback.costs, axis=0)
        penalties = BOUND_PENALTY * np.where(cost_ranges > 0, cost_ranges, constant_scales) * squared_distances
        assign_fitness(individuals, Feedback(feedback.costs + penalties))

    @override
    def ask(self) -> Array:
        if self._strategy:
            with self._random_state, limit_blas_threads():
                self._offspring = self._strategy.generate(self._create_individual)
        return self._decode_genomes(self._offspring)

    @override
    def tell(self, feedback: Feedback) -> None:
        self._assign_penalized_fitness(self._offspring, feedback)
        if self._strategy is None:
            self._strategy = _ScaleInvariantStrategy(
                self._offspring, self.sigma, mu=self.pop_size, lambda_=self.pop_size
            )
            return
        with limit_blas_threads():
            self._strategy.update(self._offspring)
        # On a plateau every step counts as a success, and step sizes would grow until they overflow.
        self._strategy.sigmas = [min(sigma, MAX_SIGMA) for sigma in self._strategy.sigmas]

    @override
    def survivors(self) -> Array | None:
        return self._decode_genomes(self._strategy.parents) if self._strategy else None

    @override
    def rescore(self, feedback: Feedback) -> None:
        assert self._strategy
        self._assign_penalized_fitness(self._strategy.parents, feedback)
