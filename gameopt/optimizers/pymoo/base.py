"""Drives a built-in pymoo algorithm through ask and tell."""

from operator import attrgetter
from typing import override

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.individual import Individual
from pymoo.core.population import Population
from pymoo.core.problem import Problem as PymooBase
from pymoo.core.termination import NoTermination

from gameopt.adapters.pymoo.export import get_variable_type, reset_ideal_point
from gameopt.adapters.pymoo.operators import SpaceSampling
from gameopt.core.problem import Problem
from gameopt.core.typing import Array
from gameopt.optimizers.base import Feedback, Optimizer
from gameopt.optimizers.global_rng import draw_library_seed
from gameopt.optimizers.single_objective import SingleObjective

_INDIVIDUAL_CONFIG = Individual.default_config()
_ZERO_VIOLATION = np.zeros(1)


def create_population(X: Array) -> Population:
    """Return `Population.new(X=X)`, with one shared configuration instead of three dictionaries per genome."""
    population = np.empty(len(X), dtype=object)
    for row, genome in enumerate(X):
        population[row] = individual = Individual(_INDIVIDUAL_CONFIG)
        individual.X = genome
    return population.view(Population)


def _assign_costs(population: Population, feedback: Feedback) -> None:
    violations = [_ZERO_VIOLATION] * len(population) if feedback.violation is None else feedback.violation[:, None]
    for individual, costs, violation in zip(population, feedback.costs, violations, strict=True):
        individual.F = costs
        individual.CV = violation
        if feedback.violation is not None:
            individual.G = violation


def gather_attribute(population: Population, name: str) -> Array:
    """Return `population.get(name)`, without its slow lookup of where each individual stores the attribute."""
    return np.array(list(map(attrgetter(name), population)))


class NoOptimumMixin:
    """Disables the optimum of a pymoo algorithm. List it before that algorithm among the bases."""

    def _set_optimum(self, **kwargs: object) -> None:
        """Skip updating `opt`, which takes 20% of the runtime. The run tracks the Pareto front itself."""


class PymooOptimizer(Optimizer):
    """Base of the built-in optimizers that wrap a pymoo algorithm."""

    is_continuous = False
    """Whether the algorithm needs real genes. It then searches the unit cube, which maps onto any space."""

    def build_algorithm(self, problem: Problem) -> Algorithm:
        """Return a new pymoo algorithm for `problem`."""
        raise NotImplementedError

    @override
    def start(self, problem: Problem, rng: np.random.Generator) -> None:
        space = self._space = problem.space
        self._algorithm = self.build_algorithm(problem)
        # The built-in operators read only the dimensions and bounds, and the run does the scoring.
        problem_stub = PymooBase(
            n_var=space.n_var,
            n_obj=1 if isinstance(self, SingleObjective) else problem.n_obj,
            n_ieq_constr=int(problem.has_constraints),
            xl=0.0 if self.is_continuous else space.low,
            xu=1.0 if self.is_continuous else space.high,
            vtype=float if self.is_continuous else get_variable_type(space),
        )
        initialization = self._algorithm.initialization
        if self.is_continuous:
            X = self.first_population(problem, self._algorithm.pop_size, rng)
            initialization.sampling = space.to_unit(X, rng)
        elif sampler := self._initial_sampler:
            # The operators expect the dtype that the algorithm's own sampling produces.
            dtype = gather_attribute(initialization.do(problem_stub, 2, seed=0), "X").dtype
            initialization.sampling = SpaceSampling(lambda genome_count, rng: sampler(genome_count, rng).astype(dtype))
        self._algorithm.setup(problem_stub, termination=NoTermination(), seed=draw_library_seed(rng))

    def _decode_genomes(self, population: Population | None) -> Array | None:
        if population is None or not len(population):
            return None
        X = gather_attribute(population, "X")
        return self._space.from_unit(X) if self.is_continuous else self._space.check(self._space.nearest(X))

    @override
    def ask(self) -> Array | None:
        self._offspring = self._algorithm.ask()
        return self._decode_genomes(self._offspring)

    @override
    def tell(self, feedback: Feedback) -> None:
        _assign_costs(self._offspring, feedback)
        self._algorithm.evaluator.n_eval += len(feedback.costs)
        self._algorithm.tell(infills=self._offspring)

    @override
    def survivors(self) -> Array | None:
        return self._decode_genomes(self._algorithm.pop)

    @override
    def rescore(self, feedback: Feedback) -> None:
        _assign_costs(self._algorithm.pop, feedback)
        reset_ideal_point(self._algorithm, feedback.costs)
