"""SMS-EMOA (Beume, Naujoks and Emmerich, 2007), from pymoo, with an entire generation of offspring at a time."""

from typing import override

from pymoo.algorithms.moo import sms
from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population
from pymoo.core.problem import Problem as PymooBase
from pymoo.core.survival import Survival

from gameopt.core.problem import Problem
from gameopt.optimizers.hypervolume_selection import get_hypervolume_incompatibility, select_by_hypervolume

from .base import NoOptimumMixin, gather_attribute
from .genetic import PymooGenetic

REFERENCE_MARGIN = 10.0
"""pymoo's offset of the reference point from the nadir, as a multiple of the front's range."""


class _HypervolumeSurvival(Survival):
    """Replaces pymoo's survival, which recomputes every contribution for each genome that it removes."""

    @override
    def _do(self, problem: PymooBase, pop: Population, *args: object, n_survive: int, **kwargs: object) -> Population:
        return pop[select_by_hypervolume(gather_attribute(pop, "F"), n_survive, REFERENCE_MARGIN)]


class _SMSEMOA(NoOptimumMixin, sms.SMSEMOA):
    pass


class SMSEMOA(PymooGenetic):
    """SMS-EMOA, which selects survivors by hypervolume contribution, from pymoo."""

    version = 3

    @override
    def refusal(self, problem: Problem) -> str | None:
        return get_hypervolume_incompatibility(problem, self.pop_size) or super().refusal(problem)

    @override
    def build_algorithm(self, problem: Problem) -> Algorithm:
        return _SMSEMOA(survival=_HypervolumeSurvival(), **self._create_tournament_arguments(problem))
