"""The problem attributes that `ProblemProxy` exposes to a pymoo algorithm, and its incompatibility errors."""

from typing import override

import numpy as np
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.soo.nonconvex.direct import DIRECT
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.random_search import RandomSearch
from pymoo.constraints.as_obj import ConstraintsAsObjective
from pymoo.constraints.as_penalty import ConstraintsAsPenalty
from pymoo.core.mixed import MixedVariableGA
from pymoo.core.problem import ElementwiseProblem
from pymoo.core.repair import Repair
from pymoo.core.variable import Choice
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from pymoo.problems.dyn import TimeSimulation
from pymoo.problems.dynamic.df import DF1

import gameopt
from tests.support.pymoo_examples import Beam, Portfolio, create_epsilon_handling


class AllocationProblem(gameopt.Problem):
    total: float = 0.5
    data = np.array([1, 2, 4])
    space = gameopt.Reals(3)
    objectives = (gameopt.minimize("risk"),)

    def score(self, X):
        assert np.allclose(X.sum(axis=1), self.total)
        return X**2 @ self.data


class FunctionRepair(Repair):
    def __init__(self, function):
        super().__init__()
        self.function = function

    @override
    def _do(self, problem, X, **kwargs):
        return self.function(problem, X)


def normalize_sum(problem, X):
    assert problem.data.tolist() == [1, 2, 4]
    return X / X.sum(axis=1, keepdims=True) * problem.total


def test_operators_read_the_attributes_of_a_native_problem():
    algorithm = GA(pop_size=20, repair=FunctionRepair(normalize_sum))
    expected = pytest.approx(0.7**2 * 4 / 7, rel=0.01)
    assert gameopt.optimize(AllocationProblem(total=0.7), algorithm, budget=400, seed=1).F[0, 0] == expected
    assert minimize(gameopt.to_pymoo(AllocationProblem(total=0.7)), algorithm, ("n_gen", 20), seed=1).F[0] == expected


def test_mixed_variable_ga_solves_a_native_problem():
    space = gameopt.Mixed(
        mask=gameopt.Bits(2),
        count=gameopt.Integers(1, 0, 9),
        size=gameopt.Reals(1),
        style=gameopt.Choice(["a", 2, None]),
    )
    optimum = [1, 0, 7, 0.25, 1]
    problem = gameopt.as_problem(space, [gameopt.minimize("f")], batch=True)(lambda X: np.abs(X - optimum).sum(axis=1))
    result = gameopt.optimize(problem, MixedVariableGA, budget=500, seed=1, pop_size=20)
    assert result.X[0] == pytest.approx(optimum, abs=0.02)


@pytest.mark.parametrize("options", [[1, "1.5", 2.5], [None, "a", 3], [min, max, sum]])
def test_each_option_of_a_choice_reaches_the_problem(options):
    class SingleChoiceProblem(ElementwiseProblem):
        def __init__(self):
            super().__init__(vars={"option": Choice(options=options)})

        @override
        def _evaluate(self, x, out):
            received_indices.add(options.index(x["option"]))
            out["F"] = 0

    received_indices = set()
    gameopt.optimize(SingleChoiceProblem(), MixedVariableGA(pop_size=20), budget=20, seed=1)
    assert received_indices == {0, 1, 2}


@pytest.mark.parametrize("algorithm", [GA, GA(pop_size=20)])
def test_array_operators_run_on_mixed_variables(algorithm):
    assert gameopt.optimize(Beam(), algorithm, budget=600, seed=1).F[0, 0] < 2.5


def test_callback_reads_attributes_that_the_problem_rebinds():
    class CountingPortfolio(Portfolio):
        call_count = 0

        @override
        def _evaluate(self, x, out):
            self.call_count += 1
            super()._evaluate(x, out)

    call_counts = []
    algorithm = GA(pop_size=10, callback=lambda algorithm: call_counts.append(algorithm.problem.call_count))
    gameopt.optimize(CountingPortfolio(), algorithm, budget=30, seed=1)
    assert call_counts == [10, 20, 30]


def test_constraint_wrappers_do_not_inherit_the_constrained_front():
    penalized_result = gameopt.optimize(ConstraintsAsPenalty(get_problem("g1"), penalty=0.01), "de", budget=500, seed=1)
    assert penalized_result.F[0, 0] < get_problem("g1").pareto_front()[0, 0]
    assert penalized_result.source.known_front() is None
    assert gameopt.from_pymoo(ConstraintsAsObjective(get_problem("g1"))).known_front() is None


class SubsetProblem(ElementwiseProblem):
    def __init__(self, **settings):
        super().__init__(n_var=5, xl=0, xu=1, **settings)

    @override
    def _evaluate(self, x, out, *args, **kwargs):
        out["F"] = kwargs["algorithm"].n_gen if self.requires_kwargs else np.arange(5)[x].sum()


@pytest.mark.parametrize(
    ("problem", "algorithm", "reason"),
    [
        (Portfolio(), create_epsilon_handling(None), "cannot take .*length of the run"),
        (Portfolio(), GA(repair=FunctionRepair(lambda problem, X: problem.evaluate(X))), "cannot take .*by itself"),
        (
            AllocationProblem(),
            GA(repair=FunctionRepair(lambda problem, X: problem.score(X))),
            "cannot take .*by itself",
        ),
        (Portfolio(), GA(repair=FunctionRepair(lambda problem, X: X + 1)), "cannot take .*outside 0 to 1"),
        (Portfolio(), GA(repair=FunctionRepair(lambda problem, X: problem.typo)), "cannot take .*'typo'"),
        (DF1(), NSGA2(callback=TimeSimulation()), "sets problem.tau"),
        (SubsetProblem(), GA(sampling=BinaryRandomSampling()), "vtype=int or bool"),
        (SubsetProblem(requires_kwargs=True), GA(), "passes no `algorithm`"),
    ],
)
def test_error_names_the_cause(problem, algorithm, reason):
    with pytest.raises(gameopt.GameoptError, match=reason):
        gameopt.optimize(problem, algorithm, budget=300, seed=1)


@pytest.mark.parametrize(("algorithm", "note_count"), [(DIRECT(), 1), (RandomSearch(), 0)])
def test_note_records_initial_genomes_that_the_algorithm_cannot_use(algorithm, note_count):
    result = gameopt.optimize(get_problem("sphere", n_var=2), algorithm, budget=30, seed=1, initial=[[0.5, 0.5]])
    assert result.F[0, 0] == 0
    assert sum("initial genomes" in note for note in result.notes) == note_count
