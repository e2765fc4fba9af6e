"""A subclass that changes a built-in game's payoffs inherits no metric of the original game."""

import numpy as np
import pytest

import gameopt
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.exact_field import ExactField


@pytest.mark.parametrize("name", ["gan", "openspiel", "smm"])
def test_subclass_with_other_payoffs_is_evaluated_with_the_overridden_payoffs(name):
    if name == "openspiel":
        pytest.importorskip("pyspiel")
    original_problem = gameopt.get_problem(name)

    class DoubledPayoffProblem(type(original_problem)):
        def payoff_table(self, A, B):
            return 2 * super().payoff_table(A, B)

    problem = DoubledPayoffProblem()
    reference_problem = problem.yardstick()
    X = problem.space.sample(3, np.random.default_rng(0))
    expected = 2 * original_problem.against(X, problem.space.check(reference_problem.field())).mean(axis=1)
    assert not problem.has_exploitability and problem.default_measure != "exploitability"
    assert list(reference_problem.objectives) == list(problem.objectives)
    assert reference_problem.evaluate(X) == pytest.approx(expected)


def test_exact_opponents_reject_overridden_scoring():
    class DoubledPayoffs(IPD):
        def score_field(self, X, role=0):
            return 2 * super().score_field(X, role)

    with pytest.raises(gameopt.GameoptError, match="DoubledPayoffs replaces"):
        ExactField(DoubledPayoffs())
