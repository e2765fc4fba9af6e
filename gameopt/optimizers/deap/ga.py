"""A simple generational genetic algorithm, from DEAP."""

from typing import Annotated, override

from deap import tools
from pydantic import Field

from gameopt.adapters.deap.individual import Individual
from gameopt.core.problem import Problem
from gameopt.optimizers.single_objective import SingleObjective

from .base import DeapGenetic


class GA(SingleObjective, DeapGenetic):
    """A generational genetic algorithm with tournaments and elitism, from DEAP."""

    tournament_size: Annotated[int, Field(ge=1, le=1000, description="Candidates in each parent tournament.")] = 3
    elites: Annotated[int, Field(ge=0, description="The number of best parents that compete with the offspring.")] = 1

    @override
    def refusal(self, problem: Problem) -> str | None:
        if self.elites > (self.pop_size or 0):
            return f"elites={self.elites} exceeds pop_size={self.pop_size}"
        return super().refusal(problem)

    @override
    def select_parents(self, population: list[Individual]) -> list[Individual]:
        return tools.selTournament(population, len(population), self.tournament_size)

    @override
    def select_survivors(self, population: list[Individual], offspring: list[Individual]) -> list[Individual]:
        return tools.selBest(offspring + tools.selBest(population, self.elites), len(offspring))
