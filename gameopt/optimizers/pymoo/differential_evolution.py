"""Differential evolution (Storn and Price, 1997), from pymoo."""

from typing import Annotated, Literal, override

import numpy as np
from pydantic import Field
from pymoo.algorithms.moo import gde3
from pymoo.algorithms.soo.nonconvex import de
from pymoo.core.algorithm import Algorithm
from pymoo.core.infill import InfillCriterion
from pymoo.core.population import Population
from pymoo.core.problem import Problem as PymooBase
from pymoo.operators.crossover.binx import mut_binomial
from pymoo.operators.repair.bounds_repair import repair_random_init

from gameopt.core.problem import Problem
from gameopt.optimizers.base import PopSize
from gameopt.optimizers.single_objective import SingleObjective

from .base import NoOptimumMixin, PymooOptimizer, create_population, gather_attribute

ScaleFactor = Annotated[float, Field(gt=0, le=2, description="The factor on the difference of two parents.")]
DonorRate = Annotated[float, Field(ge=0, le=1, description="The probability that a gene comes from the donor.")]


class _DE(NoOptimumMixin, de.DE):
    @override
    def _advance(self, infills: Population, **kwargs: object) -> None:
        """Replace parents by better `infills` as pymoo does, but detect duplicates in linear memory."""
        seen_genomes = {parent.X.tobytes() for parent in self.pop}
        for index, (parent, trial) in enumerate(zip(self.pop, infills, strict=True)):
            is_pair_feasible = trial.CV[0] == parent.CV[0] == 0
            is_better = trial.F[0] < parent.F[0] if is_pair_feasible else trial.CV[0] < parent.CV[0]
            if is_better and trial.X.tobytes() not in seen_genomes:
                self.pop[index] = trial
            seen_genomes.add(trial.X.tobytes())
        order = np.lexsort([gather_attribute(self.pop, "F")[:, 0], gather_attribute(self.pop, "CV")[:, 0]])
        self.pop.set("rank", np.argsort(order))


class _TargetToBest(InfillCriterion):
    """Donors x + F (best − x) + F (r1 − r2), as published. pymoo's variant of that name has x + F (best − r1)."""

    def __init__(self, F: float | None, crossover_rate: float) -> None:
        super().__init__()
        self.F = F
        self.CR = crossover_rate

    @override
    def do(
        self,
        problem: PymooBase,
        pop: Population,
        n_offsprings: int,
        random_state: np.random.Generator,
        **kwargs: object,
    ) -> Population:
        X = gather_attribute(pop, "X")
        pop_size = len(pop)
        best_genome = X[pop.get("rank").argmin()]
        # Two distinct nonzero offsets select two other members.
        first_offsets = random_state.integers(1, pop_size, pop_size)
        second_offsets = random_state.integers(1, pop_size - 1, pop_size)
        second_offsets += second_offsets >= first_offsets
        r1 = X[(np.arange(pop_size) + first_offsets) % pop_size]
        r2 = X[(np.arange(pop_size) + second_offsets) % pop_size]
        donors = repair_random_init(
            X + self.F * (best_genome - X + r1 - r2), X, *problem.bounds(), random_state=random_state
        )
        crossover_rates = np.full(pop_size, self.CR)
        is_from_donor = mut_binomial(
            pop_size, problem.n_var, crossover_rates, at_least_once=True, random_state=random_state
        )
        return create_population(np.where(is_from_donor, donors, X))


class _GDE3(NoOptimumMixin, gde3.GDE3):
    pass


class DE(SingleObjective, PymooOptimizer):
    """Differential evolution, from pymoo."""

    pop_size: PopSize = None
    variant: Annotated[
        Literal["rand/1/bin", "rand/1/exp", "best/1/bin", "best/1/exp", "target-to-best/1/bin"],
        Field(description="Base vector, number of differences, and crossover."),
    ] = "rand/1/bin"
    F: Annotated[
        ScaleFactor | None, Field(description="The factor on a difference. Default: 0.5, or 0.4 if coevolving.")
    ] = None
    CR: DonorRate = 0.9

    version = 2
    is_continuous = True

    @override
    def defaults(self, problem: Problem) -> dict[str, object]:
        # Coevolving scores accept some poor trials, and at F = 0.5 the population then diverges.
        return super().defaults(problem) | {"F": 0.4 if problem.coevolving else 0.5}

    @override
    def build_algorithm(self, problem: Problem) -> Algorithm:
        if self.variant == "target-to-best/1/bin":
            return _DE(pop_size=self.pop_size, variant=_TargetToBest(self.F, self.CR))
        # pymoo would add polynomial mutation, which the published algorithm does not have.
        return _DE(pop_size=self.pop_size, variant=f"DE/{self.variant}", F=self.F, CR=self.CR, prob_mut=0.0)


class GDE3(PymooOptimizer):
    """Multi-objective differential evolution (Kukkonen and Lampinen, 2005), from pymoo."""

    pop_size: PopSize = None
    F: ScaleFactor = 0.5
    CR: DonorRate = 0.5

    version = 2
    is_continuous = True

    @override
    def build_algorithm(self, problem: Problem) -> Algorithm:
        return _GDE3(pop_size=self.pop_size, variant="DE/rand/1/bin", F=self.F, CR=self.CR)
