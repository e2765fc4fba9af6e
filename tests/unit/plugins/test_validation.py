"""`gameopt.check` reports each implementation error, and accepts the built-in problems."""

import random

import numpy as np
import pytest

import gameopt
from gameopt.plugins.registry import list_plugin_names
from tests.support.problems import TwoTargets, score_two_targets


@pytest.mark.parametrize(
    ("score", "message"),
    [
        (lambda X: score_two_targets(X).T, "shape"),
        (lambda X: score_two_targets(X).squeeze(), "shape"),
        (lambda X: np.where(X[:, :2] == -2, np.nan, 1), "nan as score .* at the bounds"),
        (lambda X: score_two_targets(X) + random.random(), "hidden randomness .* self.rng"),
        (lambda X: score_two_targets(np.multiply(X, 0.5, out=X)), "modifies its input"),
        (lambda X: score_two_targets(X - X.mean(axis=0)), 'other rows .* kind = "relative"'),
        (lambda X: X[:, 9], r"IndexError.* \(test_validation.py, line \d+\)"),
    ],
)
def test_check_reports_the_implementation_error(score, message):
    with pytest.raises(gameopt.GameoptError, match=f"(?s){message}"):
        gameopt.check(gameopt.as_problem(gameopt.Reals(4, -2, 3), TwoTargets.objectives, batch=True)(score))


def test_check_detects_an_effective_gene_with_zero_usage():
    class IncompleteUsageProblem(TwoTargets):
        def usage(self, X):
            return X * 0 + [1, 1, 1, 0]

    with pytest.raises(gameopt.GameoptError, match="usage 0 changes"):
        gameopt.check(IncompleteUsageProblem)


@pytest.mark.parametrize("name", list_plugin_names("problem"))
@pytest.mark.slow
def test_builtin_problems_pass_the_check(cli, name):
    if name == "openspiel":
        pytest.importorskip("pyspiel")
    assert cli("check", name).out.startswith(f"{name} passes")


def test_check_accepts_noise_whose_draw_count_depends_on_the_batch():
    class NoisyProblem(TwoTargets):
        noisy = True

        def score(self, X):
            self.rng.random(int(100 * np.abs(X).sum()))
            return score_two_targets(X) + self.rng.normal(size=(len(X), 2))

    class BatchDependentProblem(NoisyProblem):
        def score(self, X):
            return super().score(X) + 100 * X.mean()

    gameopt.check(NoisyProblem)
    with pytest.raises(gameopt.GameoptError, match="depends on the other rows"):
        gameopt.check(BatchDependentProblem)
