"""Base of the genetic algorithms from DEAP."""

from typing import override

import numpy as np
from deap import algorithms

from gameopt.adapters.deap.individual import Individual, to_genomes, to_individual
from gameopt.adapters.deap.toolbox import create_variation_toolbox, penalize_infeasible
from gameopt.core.problem import Problem
from gameopt.core.typing import Array
from gameopt.optimizers.base import CrossoverRate, Feedback, MutationRate, Optimizer, PopSize
from gameopt.optimizers.global_rng import IsolatedRandomState
from gameopt.optimizers.single_objective import SingleObjective


def assign_fitness(individuals: list[Individual], feedback: Feedback) -> None:
    """Set the fitness of `individuals`, whose fitness weights are all -1, from `feedback`."""
    weighted_values = -penalize_infeasible(feedback.costs, feedback.violation)
    for individual, values in zip(individuals, weighted_values.tolist(), strict=True):
        individual.fitness.wvalues = tuple(values)


class DeapGenetic(Optimizer):
    """DEAP's variation, with the parent selection and the survivor selection of a subclass."""

    pop_size: PopSize = None
    crossover_rate: CrossoverRate = 0.9
    mutation_rate: MutationRate = None

    version = 2

    def select_parents(self, population: list[Individual]) -> list[Individual]:
        """Return `len(population)` parents."""
        raise NotImplementedError

    def select_survivors(self, population: list[Individual], offspring: list[Individual]) -> list[Individual]:
        """Return the next population, of `len(offspring)` individuals."""
        raise NotImplementedError

    @override
    def start(self, problem: Problem, rng: np.random.Generator) -> None:
        weights = (-1.0,) * (1 if isinstance(self, SingleObjective) else problem.n_obj)
        self._space = problem.space
        self._random_state = IsolatedRandomState(rng)
        self._toolbox = create_variation_toolbox(problem.space, weights, self.mutation_rate)
        self._toolbox.clone = Individual.__deepcopy__
        self._population: list[Individual] = []
        X = self.first_population(problem, self.pop_size or 0, rng)
        self._offspring = [to_individual(genome, weights) for genome in X]

    @override
    def ask(self) -> Array:
        if self._population:
            with self._random_state:
                parents = self.select_parents(self._population)
                self._offspring = algorithms.varAnd(parents, self._toolbox, cxpb=self.crossover_rate, mutpb=1.0)
        return to_genomes(self._space, self._offspring)

    @override
    def tell(self, feedback: Feedback) -> None:
        assign_fitness(self._offspring, feedback)
        self._population = self.select_survivors(self._population, self._offspring)

    @override
    def survivors(self) -> Array | None:
        return to_genomes(self._space, self._population) if self._population else None

    @override
    def rescore(self, feedback: Feedback) -> None:
        assign_fitness(self._population, feedback)
