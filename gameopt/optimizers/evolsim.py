"""The genetic algorithm of evol-sim (Kuan and Salecha, 2020), for rows of probabilities."""

from collections.abc import Iterator
from typing import Annotated, Literal, override

import numpy as np
from pydantic import Field

from gameopt.core.problem import Problem
from gameopt.core.spaces import Probabilities
from gameopt.core.typing import Array

from .base import Feedback, PopSize
from .single_objective import SingleObjective

TRANSFERS_PER_BLOCK = 20_000
SELECTION_UNIFORMS_PER_GENOME = 4
"""The uniform variates per genome for shuffling the survivors and children, and for parent selection."""


class Evolsim(SingleObjective):
    """evol-sim's genetic algorithm, whose mutation transfers probability mass within a row."""

    pop_size: PopSize = 10
    parents: Annotated[
        Literal["truncation", "roulette", "uniform"], Field(description="The parent selection method.")
    ] = "uniform"
    survival: Annotated[Literal["truncation", "uniform"], Field(description="The survivor selection method.")] = (
        "truncation"
    )
    overlap: Annotated[bool, Field(description="Whether children compete with the population for survival.")] = True
    step: Annotated[float, Field(gt=0, le=1, description="The standard deviation of a probability transfer.")] = 0.03

    version = 2
    compiles = True

    @override
    def refusal(self, problem: Problem) -> str | None:
        if not isinstance(problem.space, Probabilities) or problem.space.is_restricted:
            return "its mutation needs rows of probabilities with no further restriction"
        return "it does not handle constraints" if problem.has_constraints else super().refusal(problem)

    @override
    def start(self, problem: Problem, rng: np.random.Generator) -> None:
        from .evolsim_kernel import Selection, advance_generation  # numba is slow to import.

        space = problem.space
        assert isinstance(space, Probabilities)
        pop_size = self.pop_size or 0
        self._children: Array = space.normalize(self.first_population(problem, pop_size, rng)).reshape(pop_size, -1)
        self._survivors = np.empty((0, space.n_var))
        self._survivor_costs = np.empty((0, 1))
        self._child_count = pop_size // 2
        self._survivor_count = pop_size if self.overlap else pop_size - self._child_count
        parent_selection = Selection[self.parents.upper()].value
        self._kernel_settings = (space.length, parent_selection, self.survival == "uniform", self.overlap)
        self._random_numbers = self._generate_random_numbers(rng, pop_size, self._child_count * space.n_var)
        self._advance_generation = advance_generation
        self.ends_on_survivors = self.overlap  # Children join the population only once they have survived.

    def _generate_random_numbers(
        self, rng: np.random.Generator, pop_size: int, transfer_count: int
    ) -> Iterator[tuple[Array, Array]]:
        """Yield each generation's uniform variates and transfer amounts, drawn in blocks to amortize `rng` calls."""
        generation_count = max(1, TRANSFERS_PER_BLOCK // transfer_count)
        uniform_count = transfer_count + SELECTION_UNIFORMS_PER_GENOME * pop_size
        while True:
            transfer_amounts = np.abs(rng.normal(0, self.step, (generation_count, transfer_count)))
            yield from zip(rng.random((generation_count, uniform_count)), transfer_amounts, strict=True)

    @override
    def ask(self) -> Array:
        return self._children

    @override
    def survivors(self) -> Array | None:
        return self._survivors if len(self._survivors) else None

    @override
    def rescore(self, feedback: Feedback) -> None:
        self._survivor_costs = feedback.costs

    @override
    def tell(self, feedback: Feedback) -> None:
        X = np.empty((self._survivor_count + self._child_count, self._survivors.shape[1]))
        costs = np.concatenate([self._survivor_costs, feedback.costs])
        self._survivor_costs = np.empty((self._survivor_count, 1))
        uniforms, transfer_amounts = next(self._random_numbers)
        self._advance_generation(
            self._survivors,
            self._children,
            costs,
            uniforms,
            transfer_amounts,
            *self._kernel_settings,
            X,
            self._survivor_costs,
        )
        self._survivors = X[: self._survivor_count]
        self._children = X[self._survivor_count :]
