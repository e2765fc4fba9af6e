"""Small problems for the tests of run policies."""

from pathlib import Path

import gameopt
from tests.support.problems import TwoTargets

COUNTING_GAME_SOURCE = """
import numpy as np
import gameopt

class Game(gameopt.Problem):
    space = gameopt.Bits(30)
    objectives = [gameopt.maximize("ones"), gameopt.maximize("pairs")]

    def score(self, X):
        with open("count", "a") as file:
            file.write("." * len(X))
        return np.column_stack([X.sum(axis=1), (X[:, 1:] != X[:, :-1]).sum(axis=1)])
"""


def pop_score_count():
    """Return and reset the number of genomes that a game has counted in the file `count`."""
    score_count = Path("count").stat().st_size
    Path("count").write_text("")
    return score_count


class PureNoise(gameopt.Problem):
    """Every genome's true score is 0. Each call pops `scheduled_errors`, and raises the item unless it is None."""

    space = gameopt.Reals(2)
    kind = "sampled"
    objectives = (gameopt.maximize("a"), gameopt.maximize("b"))
    reference_point = (-1, -1)
    scheduled_errors = None

    def score(self, X):
        if self.scheduled_errors and (error := self.scheduled_errors.pop()):
            raise error
        return self.rng.normal(size=(len(X), 2))


class NoisyTwoTargets(TwoTargets):
    kind = "sampled"

    def score(self, X):
        return super().score(X) + self.rng.normal(0, 1, (len(X), 2))


class BiasedOneMax(gameopt.Problem):
    """OneMax plus 100, so that none of its scores can be mistaken for a true score."""

    space = gameopt.Bits(30)
    objectives = [gameopt.maximize("ones")]

    def score(self, X):
        return X.sum(axis=1) + 100.0


class ExpensiveOneMax(gameopt.Problem):
    """OneMax with Gaussian noise, whose surrogate is `BiasedOneMax`."""

    noise: float = 0

    space = gameopt.Bits(30)
    objectives = [gameopt.maximize("ones")]

    def setup(self):
        self.noisy = self.noise > 0
        self.score_count = 0
        self.training_batches = []

    def score(self, X):
        self.score_count += len(X)
        return X.sum(axis=1) + (self.rng.normal(0, self.noise, len(X)) if self.noisy else 0)

    def stand_in(self, X, real):
        self.training_batches.append((X, real.F))
        return BiasedOneMax()


def create_mode_problems():
    """Return a problem for each evaluation mode. A worker cannot import the classes of "noisy" and "roles"."""

    class NoisySumProblem(gameopt.Problem):
        space = gameopt.Reals(2)
        objectives = [gameopt.maximize("f")]
        noisy = True

        def score_one(self, x):
            return x.sum() + self.rng.normal()

    class NoisyRolesGame(gameopt.MatchProblem):
        roles = {"a": gameopt.Reals(1), "b": gameopt.Bits(2)}
        noisy = True

        def match(self, a, b):
            payoff = float(self.rng.random() < a[0] / (1 + b.sum()))
            return payoff, 1 - payoff

        def field(self):
            return {"a": [[0.5]], "b": [[0, 1]]}

    return {
        "noisy": NoisySumProblem(),
        "roles": NoisyRolesGame(hall_of_fame=2),
        "exact": TwoTargets(),
        "hall of fame": gameopt.get_problem("smm", hall_of_fame=2),
    }
