"""The opponents of `ipd` are read from TOML files and from genome files."""

from pathlib import Path

import numpy as np
import pytest

import gameopt
from gameopt_problems.ipd import IPD

OPPONENTS_TOML = """
[[opponents]]
name = "Always Defect"
weight = 3
[[opponents]]
chances = [1, 0, 0, 1]
[[opponents]]
states.calm = { play = "c", on_c = "calm", on_d = "done" }
states.done = { play = "D", on_c = "done", on_d = "done" }
[[opponents]]
pattern = "ddc"
[[opponents]]
genome = "001100"
"""


def write_opponent_file(text):
    Path("opponents.toml").write_text(text)
    return "opponents.toml"


@pytest.mark.slow
def test_weighted_opponents_equal_the_classic_strategies_they_define():
    problem = IPD(opponents=write_opponent_file(OPPONENTS_TOML), noise=0.02, rounds=30)
    reference_problem = problem.with_options(
        opponents=["always-defect"] * 3 + ["pavlov", "spiteful", "periodic-ddc", "tit-for-tat"]
    )
    X = problem.space.sample(9, np.random.default_rng(0))
    Path("opponents.toml").unlink()
    assert IPD(**problem.options).evaluate(X) == pytest.approx(reference_problem.evaluate(X))
    assert problem.bound() == pytest.approx(reference_problem.bound())


@pytest.mark.slow
def test_stored_front_is_loaded_as_fixed_opponents():
    result = gameopt.optimize(IPD(memory=2), "random", budget=300, seed=0)
    problem = IPD(memory=2, opponents=gameopt.save(result, report=False) / "front.csv")
    X = problem.space.sample(1, np.random.default_rng(0))
    round_robin_F = IPD(memory=2, opponents="population").evaluate(np.vstack([X, result.X]))
    assert problem.evaluate(X)[0] == pytest.approx(round_robin_F[0])


@pytest.mark.parametrize(
    ("valid_text", "invalid_text", "message"),
    [
        ("weight", "wieght", "opponent 1: .* Did you mean 'weight'"),
        ("[1, 0, 0, 1]", "[1, 0, 0, 2]", "opponent 2: .* less than or equal to 1"),
        ('on_d = "done" }', 'on_d = "don" }', "opponent 3: Unknown state 'don'"),
        ("ddc", "ddx", "opponent 4: .* not a string of C and D"),
        ("001100", "00110", "opponent 5: .* this one has 5"),
        ('genome = "001100"', 'file = "opponents.toml"', "includes itself"),
    ],
)
def test_invalid_entry_error_names_the_opponent(valid_text, invalid_text, message):
    with pytest.raises(gameopt.GameoptError, match=message):
        IPD(opponents=write_opponent_file(OPPONENTS_TOML.replace(valid_text, invalid_text)))
