"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002), from DEAP."""

from typing import override

from deap import tools

from gameopt.adapters.deap.individual import Individual

from .base import DeapGenetic

TOURNAMENT_GROUP_SIZE = 4
"""`selTournamentDCD` selects in multiples of this."""


class DeapNSGA2(DeapGenetic):
    """NSGA-II, from DEAP."""

    @override
    def select_parents(self, population: list[Individual]) -> list[Individual]:
        remainder = len(population) % TOURNAMENT_GROUP_SIZE
        parents = tools.selTournamentDCD(population, len(population) - remainder)
        if remainder:
            parents += tools.selTournamentDCD(population, TOURNAMENT_GROUP_SIZE)
        return parents[: len(population)]

    @override
    def select_survivors(self, population: list[Individual], offspring: list[Individual]) -> list[Individual]:
        is_multiobjective = len(offspring[0].fitness.weights) > 1  # The logarithmic sort needs two objectives.
        return tools.selNSGA2(population + offspring, len(offspring), nd="log" if is_multiobjective else "standard")
