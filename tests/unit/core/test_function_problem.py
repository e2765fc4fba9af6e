"""`as_problem` converts a function to a problem."""

import numpy as np
import pytest

import gameopt

SPACE = gameopt.Bits(4)
OBJECTIVES = [gameopt.maximize("value")]


def test_misspelled_keyword_is_rejected():
    with pytest.raises(gameopt.GameoptError, match="Did you mean 'constraints'"):
        gameopt.as_problem(SPACE, OBJECTIVES, constraint=lambda X: X.sum(axis=1) - 2)


def test_rng_parameter_makes_the_problem_noisy_and_seeded():
    problem = gameopt.as_problem(SPACE, OBJECTIVES)(lambda x, rng: x.sum() + rng.random())
    assert problem.noisy
    assert problem.evaluate("1011", seed=5).tolist() == [[3 + np.random.default_rng(5).random()]]
