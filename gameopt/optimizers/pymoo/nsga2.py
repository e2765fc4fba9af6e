"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002), from pymoo."""

from typing import override

from pymoo.algorithms.moo import nsga2
from pymoo.core.algorithm import Algorithm
from pymoo.operators.survival.rank_and_crowding import RankAndCrowding

from gameopt.core.problem import Problem

from .base import NoOptimumMixin
from .genetic import PymooGenetic


class _NSGA2(NoOptimumMixin, nsga2.NSGA2):
    pass


class NSGA2(PymooGenetic):
    """NSGA-II, from pymoo."""

    version = 2

    @override
    def build_algorithm(self, problem: Problem) -> Algorithm:
        return _NSGA2(survival=RankAndCrowding(), **self._create_tournament_arguments(problem))
