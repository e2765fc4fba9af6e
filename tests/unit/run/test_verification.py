"""An exact run reports only scores that `evaluate` reproduces, and only feasible genomes."""

from pathlib import Path

import numpy as np
import pytest

import gameopt


class RandomScoreProblem(gameopt.Problem):
    scale: float = 1
    space = gameopt.Reals(2)
    objectives = [gameopt.minimize("cost")]

    def setup(self):
        self.generator = np.random.default_rng(0)

    def score(self, X):
        return self.scale * (X.sum(axis=1) + self.generator.normal(0, 0.01, len(X)))


class RandomWinProblem(RandomScoreProblem):
    def score(self, X):
        return self.generator.random(len(X)) < 0.5


class RandomPayoffGame(gameopt.MatchProblem):
    space = gameopt.Reals(1)

    def match_batch(self, A, B):
        return A[:, 0] + np.random.random(len(A)), B[:, 0]


@pytest.mark.parametrize(
    "problem",
    [
        RandomScoreProblem(),
        RandomScoreProblem(scale=1e-12),
        RandomScoreProblem(scale=1e12),
        RandomWinProblem(),
        RandomPayoffGame(),
    ],
)
def test_undeclared_randomness_is_rejected(problem):
    with pytest.raises(gameopt.GameoptError, match=r"declare noisy = True") as error_info:
        gameopt.optimize(problem, "ga", budget=400, seed=1)
    assert not hasattr(error_info.value, "result")


def test_rejected_front_is_not_stored(cli):
    Path("game.py").write_text(
        "import random, gameopt\n"
        "game = gameopt.as_problem(gameopt.Reals(1), [gameopt.minimize('cost')])(lambda x: random.random())"
    )
    assert "declared exact" in cli("run", "game.py:game", "--budget=200", "--out=run").err
    assert not Path("run/front.csv").exists()


def test_scores_that_depend_on_the_batch_are_rejected():
    centered_problem = gameopt.as_problem(gameopt.Reals(1), RandomScoreProblem.objectives, batch=True)(
        lambda X: X - X.mean()
    )
    with pytest.raises(gameopt.GameoptError, match="depends on its batch"):
        gameopt.optimize(centered_problem, "ga", budget=400, seed=1)


def test_single_precision_rounding_is_accepted():
    weights = np.random.default_rng(0).normal(size=(200, 64)).astype(np.float32)

    @gameopt.as_problem(gameopt.Reals(200, -1, 1), RandomScoreProblem.objectives, batch=True)
    def score_network(X):
        return np.tanh(X.astype(np.float32) @ weights / 10).sum(axis=1)

    assert gameopt.optimize(score_network, "ga", budget=300, seed=1).evaluations == 300


def test_verification_costs_at_most_two_percent():
    batch_sizes = []

    @gameopt.as_problem(gameopt.Reals(1), [gameopt.minimize("a"), gameopt.maximize("b")], batch=True)
    def score_linear_front(X):
        batch_sizes.append(len(X))
        return np.hstack([X, X])

    assert len(gameopt.optimize(score_linear_front, "random", budget=1000, seed=1).X) == 1000
    assert sum(batch_sizes) == 1020


class UnconstrainedProblem(gameopt.Problem):
    space = gameopt.Reals(1)
    objectives = [gameopt.maximize("gain")]

    def score(self, X):
        return X[:, 0]


class LooselyConstrainedProblem(UnconstrainedProblem):
    def constraints(self, X):
        return X - 0.31


@pytest.mark.parametrize("surrogate", [UnconstrainedProblem, LooselyConstrainedProblem])
@pytest.mark.parametrize("is_noisy", [True, False])
def test_surrogate_never_yields_an_infeasible_front(surrogate, is_noisy):
    class ExpensiveProblem(UnconstrainedProblem):
        noisy = is_noisy

        def score(self, X):
            return X[:, 0] + (self.rng.normal(0, 0.001, len(X)) if is_noisy else 0)

        def constraints(self, X):
            return X - 0.3

        def stand_in(self, X, real):
            return surrogate()

    result = gameopt.optimize(ExpensiveProblem(), "ga", budget=3000, seed=1)
    assert (result.X <= 0.3).all()
    assert surrogate is LooselyConstrainedProblem or result.X[0, 0] > 0.29
    assert (result.anytime_trace().F < 0.305).all()
