"""The settings of a user's pymoo algorithm that concern the loop."""

import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.evaluator import Evaluator
from pymoo.termination.default import DefaultMultiObjectiveTermination
from pymoo.util.archive import MultiObjectiveArchive

import gameopt
from tests.support.optimizer_problems import Rescaled
from tests.support.problems import TwoTargets


@pytest.mark.parametrize(
    "setting",
    [
        {"seed": 3},
        {"archive": MultiObjectiveArchive()},
        {"evaluator": Evaluator(callback=print)},
        {"save_history": True},
        {"verbose": True},
        {"return_least_infeasible": True},
    ],
)
def test_setting_without_effect_is_rejected(setting):
    with pytest.raises(gameopt.GameoptError, match=f"cannot take .*{next(iter(setting))}"):
        gameopt.optimize(TwoTargets(), NSGA2(**setting), budget=100)


@pytest.mark.parametrize("termination", [("n_gen", 3), DefaultMultiObjectiveTermination(n_max_gen=3)])
def test_custom_termination_ends_the_run(termination):
    algorithm = NSGA2(pop_size=10)
    algorithm.termination = termination
    result = gameopt.optimize(TwoTargets(), algorithm, budget=100, seed=1)
    assert result.evaluations == 30
    assert "own termination" in result.notes[0]


def test_budget_replaces_a_default_termination():
    constant_problem = Rescaled(factors=(0, 0))
    assert gameopt.optimize(constant_problem, NSGA2(pop_size=4), budget=400, seed=1).evaluations == 400
