"""Problems validate their declarations, their input and their scores."""

import numpy as np
import pytest

import gameopt
from tests.support.problems import TwoTargets


def test_score_cannot_modify_the_callers_array():
    class InputMutatingProblem(TwoTargets):
        def score(self, X):
            X *= 0
            return X[:, :2]

    X = np.ones((2, 4))
    InputMutatingProblem().evaluate(X)
    assert X.all()


@pytest.mark.parametrize(
    ("declarations", "message"),
    [
        ({"space": None}, "needs a space"),
        ({"objectives": []}, "needs a list"),
        ({"objectives": [gameopt.maximize("f"), gameopt.minimize("f")]}, "two objectives with one name, 'f'"),
        ({"kind": "sampeld"}, "Did you mean 'sampled'"),
        ({"reference_point": (0, 0)}, r"one number per objective \(1\), but got 2"),
    ],
)
def test_invalid_declaration_is_rejected(declarations, message):
    default_declarations = {"space": gameopt.Reals(1), "objectives": [gameopt.maximize("f")]}
    with pytest.raises(gameopt.GameoptError, match=message):
        type("Game", (gameopt.Problem,), default_declarations | declarations)()


def test_only_an_infeasible_genome_may_have_an_infinite_score():
    class ConstrainedProblem(TwoTargets):
        def score(self, X):
            return np.full((len(X), 2), np.inf)

        def constraints(self, X):
            return X[:, :2] - 1

    assert ConstrainedProblem().violation([[2, 3, 0, 0], [1, 0, 0, 0]]).tolist() == [3, 0]
    assert ConstrainedProblem().evaluate([2, 3, 0, 0]).tolist() == [[-np.inf, np.inf]]
    with pytest.raises(gameopt.GameoptError, match="inf as score 'total' for genome 1 0 0 0"):
        ConstrainedProblem().evaluate([1, 0, 0, 0])
