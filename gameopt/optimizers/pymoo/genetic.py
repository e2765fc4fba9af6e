"""Base of the built-in pymoo algorithms that use crossover and mutation."""

from typing import Annotated, override

from pydantic import Field
from pymoo.core.duplicate import NoDuplicateElimination

from gameopt.adapters.pymoo.operators import GeneticOperators, create_operators, get_default_crossover_name
from gameopt.core.problem import Problem
from gameopt.optimizers.base import CrossoverRate, MutationRate, PopSize

from .base import PymooOptimizer
from .mating import ArrayMating


class PymooGenetic(PymooOptimizer):
    """A pymoo algorithm with the crossover and the mutation of the problem's space."""

    pop_size: PopSize = None
    crossover: Annotated[
        str | None, Field(description="uniform, one-point, two-point or sbx. Default: the space's default.")
    ] = None
    crossover_rate: CrossoverRate = 0.9
    mutation_rate: MutationRate = None

    @override
    def defaults(self, problem: Problem) -> dict[str, object]:
        return super().defaults(problem) | {"crossover": get_default_crossover_name(problem.space)}

    @override
    def refusal(self, problem: Problem) -> str | None:
        self._create_operators(problem)  # Raises for an invalid crossover.
        return None

    def _create_operators(self, problem: Problem) -> GeneticOperators:
        return create_operators(problem.space, self.crossover, self.crossover_rate, self.mutation_rate)

    def _create_tournament_arguments(self, problem: Problem) -> dict[str, object]:
        """Create the constructor arguments of an algorithm that selects parents by binary tournament."""
        operators = self._create_operators(problem)
        return {
            "pop_size": self.pop_size,
            "sampling": operators["sampling"],
            "mating": ArrayMating(problem, operators["crossover"], operators["mutation"]),
            "eliminate_duplicates": NoDuplicateElimination(),  # ArrayMating removes duplicates.
        }
