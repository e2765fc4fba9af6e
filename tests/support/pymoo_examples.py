"""Pairs of a pymoo problem and algorithm, one for each interaction between them that pymoo supports."""

from typing import override

import numpy as np
from pymoo.algorithms.moo.ctaea import CTAEA
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.soo.nonconvex.brkga import BRKGA
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.isres import ISRES
from pymoo.algorithms.soo.nonconvex.nelder import NelderMead
from pymoo.constraints.adaptive import AdaptiveConstraintHandling
from pymoo.constraints.as_obj import ConstraintsAsObjective
from pymoo.constraints.as_penalty import ConstraintsAsPenalty
from pymoo.constraints.eps import AdaptiveEpsilonConstraintHandling
from pymoo.constraints.from_bounds import ConstraintsFromBounds
from pymoo.core.duplicate import ElementwiseDuplicateElimination
from pymoo.core.mixed import MixedVariableGA
from pymoo.core.problem import ElementwiseProblem, Problem
from pymoo.core.repair import Repair
from pymoo.core.survival import Survival
from pymoo.core.variable import Binary, Choice, Integer, Real
from pymoo.operators.crossover.hux import HUX
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling, PermutationRandomSampling
from pymoo.operators.survival.rank_and_crowding import RankAndCrowding
from pymoo.problems import get_problem
from pymoo.problems.single.knapsack import Knapsack
from pymoo.util.ref_dirs import get_reference_directions


class Portfolio(ElementwiseProblem):
    def __init__(self):
        super().__init__(n_var=4, n_ieq_constr=2, n_eq_constr=1, xl=0, xu=1)
        self.capital = 0.8

    def normalize_weights(self, X):
        return X * self.capital / X.sum(axis=1, keepdims=True)

    @override
    def _evaluate(self, x, out, *args, **kwargs):
        out["F"] = x**2 @ [1, 2, 3, 4]
        out["G"] = [x[0] - 0.3, 0.1 - x[3]]
        out["H"] = x.sum() - self.capital
        out["sector"] = "north" if x[0] > x[1] else "south"
        out["exposure"] = x[:2]


class WeightRepair(Repair):
    @override
    def _do(self, problem, X, **kwargs):
        assert isinstance(problem, Portfolio)
        return problem.normalize_weights(X)


class OutputSurvival(Survival):
    """A survival operator that reads the outputs "G", "H", "sector" (text) and "exposure" (array)."""

    def __init__(self):
        super().__init__(filter_infeasible=False)

    @override
    def _do(self, problem, pop, *args, n_survive, **kwargs):
        F, G, H, sector, exposure = pop.get("F", "G", "H", "sector", "exposure")
        penalty = np.maximum(G, 0) @ [5, 9] + H[:, 0] ** 2 + 0.1 * (sector == "south") + 0.1 * exposure[:, 1]
        return pop[np.argsort(F[:, 0] + penalty)[:n_survive]]


class CapacityRepair(Repair):
    @override
    def _do(self, problem, X, **kwargs):
        return X & (np.cumsum(X * problem.W, axis=1) <= problem.C)


class Schedule(ElementwiseProblem):
    """A problem with integer variables whose `_evaluate` asserts that `x` is a permutation."""

    def __init__(self):
        super().__init__(n_var=7, xl=0, xu=6, vtype=int)

    @override
    def _evaluate(self, x, out, *args, **kwargs):
        assert sorted(x) == list(range(7))
        out["F"] = np.abs(np.diff(np.sin(np.arange(7))[x])).sum()


class RandomKeyProblem(ElementwiseProblem):
    def __init__(self):
        super().__init__(n_var=6, xl=0, xu=1)

    @override
    def _evaluate(self, x, out, *args, **kwargs):
        out["order"] = np.argsort(x)
        out["F"] = np.abs(out["order"] - [3, 1, 5, 0, 2, 4]).sum()


class OrderDuplicateElimination(ElementwiseDuplicateElimination):
    @override
    def is_equal(self, a, b):
        return np.array_equal(a.get("order"), b.get("order"))


class Beam(ElementwiseProblem):
    def __init__(self, n_obj=1):
        variables = {
            "is_hollow": Binary(),
            "alloy": Choice(options=["steel", "brass", "zinc"]),
            "grade": Choice(options=[30, 10, 20]),
            "ribs": Integer(bounds=(1, 9)),
            "width": Real(bounds=(-1, 2)),
        }
        super().__init__(vars=variables, n_obj=n_obj, n_ieq_constr=1)

    @override
    def _evaluate(self, x, out, *args, **kwargs):
        cost = x["ribs"] + (x["width"] - 1) ** 2 - x["is_hollow"] - (x["alloy"] == "zinc") + x["grade"] / 10
        out["F"] = [cost, x["width"] / x["ribs"]][: self.n_obj]
        out["G"] = 3 - x["ribs"]


class Simulation(Problem):
    """Fails for x0 > `limit`, where it reports `failed_score` and a multiple of `failed_constraint`."""

    def __init__(self, n_obj=1, limit=0.6, failed_score=np.inf, failed_constraint=1.0):
        super().__init__(n_var=3, n_obj=n_obj, n_ieq_constr=1, xl=0, xu=1)
        self.limit = limit
        self.failed_score = failed_score
        self.failed_constraint = failed_constraint

    @override
    def _evaluate(self, X, out, *args, **kwargs):
        has_failed = X[:, :1] > self.limit
        F = np.column_stack([((X - center) ** 2).sum(axis=1) for center in (0.05, 0.5)[: self.n_obj]])
        out["F"] = np.where(has_failed, self.failed_score, F + 1)
        out["G"] = np.where(has_failed, self.failed_constraint * (1 + X[:, :1]), -1.0)


class ScaledConstraintHandling(AdaptiveConstraintHandling):
    @override
    def _adapt_constraint_handling(self, config, infills=None, **kwargs):
        config["cv_ieq"]["scale"] = np.maximum(infills.get("G").max(axis=0), 1e-3)
        config["cv_eq"]["eps"] = 1 / self.n_gen


def create_epsilon_handling(termination):
    algorithm = AdaptiveEpsilonConstraintHandling(DE(pop_size=10), perc_eps_until=0.5)
    algorithm.termination = termination
    return algorithm


def create_knapsack():
    return Knapsack(12, np.arange(1, 13), np.arange(12) % 5 + 1, 25)


def create_permutation_ga():
    operators = {"crossover": OrderCrossover(), "mutation": InversionMutation()}
    return GA(pop_size=10, sampling=PermutationRandomSampling(), **operators)


def create_knapsack_ga():
    operators = {"crossover": HUX(), "mutation": BitflipMutation(), "repair": CapacityRepair()}
    return GA(pop_size=10, sampling=BinaryRandomSampling(), **operators)


EXAMPLES = {
    "repair": lambda: (Portfolio(), GA(pop_size=10, repair=WeightRepair())),
    "survival": lambda: (Portfolio(), GA(pop_size=10, survival=OutputSurvival())),
    "bits": lambda: (create_knapsack(), create_knapsack_ga()),
    "permutation": lambda: (Schedule(), create_permutation_ga()),
    "random keys": lambda: (RandomKeyProblem(), BRKGA(4, 8, 2, eliminate_duplicates=OrderDuplicateElimination())),
    "mixed": lambda: (Beam(), MixedVariableGA(pop_size=10)),
    "mixed front": lambda: (Beam(n_obj=2), MixedVariableGA(pop_size=10, survival=RankAndCrowding())),
    "penalty": lambda: (ConstraintsAsPenalty(get_problem("g1"), penalty=100), DE(pop_size=10)),
    "as objective": lambda: (ConstraintsAsObjective(Portfolio()), NSGA2(pop_size=10)),
    "from bounds": lambda: (ConstraintsFromBounds(get_problem("g6")), GA(pop_size=10)),
    "adaptive": lambda: (Portfolio(), ScaledConstraintHandling(GA(pop_size=10))),
    "epsilon": lambda: (get_problem("g5"), create_epsilon_handling(("n_gen", 15))),
    "stochastic ranking": lambda: (get_problem("g5"), ISRES(n_offsprings=21)),
    "simplex": lambda: (get_problem("ackley"), NelderMead()),
    "two archives": lambda: (get_problem("bnh"), CTAEA(get_reference_directions("uniform", 2, n_partitions=9))),
    "infinite score": lambda: (Simulation(), ISRES(n_offsprings=21)),
    "infinite front": lambda: (Simulation(n_obj=2, failed_constraint=np.inf), NSGA2(pop_size=10)),
}
