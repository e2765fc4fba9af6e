"""The games whose results version 0.4.0 stored in this directory."""

import gameopt


class Market(gameopt.MatchProblem):
    roles = {"buyer": gameopt.Reals(1), "seller": gameopt.Reals(2)}
    default_pop_size = 6

    def match(self, buyer, seller):
        return buyer[0] - seller.sum() * buyer[0], seller[0] * buyer[0] - seller[1]


class Noisy(gameopt.Problem):
    space = gameopt.Bits(8)
    objectives = [gameopt.maximize("ones"), gameopt.minimize("head")]
    noisy = True
    default_pop_size = 10

    def score(self, X):
        return X @ ([[1, 1]] * 4 + [[1, 0]] * 4) + self.rng.normal(0, 0.1, (len(X), 2))

    def constraints(self, X):
        return X.sum(axis=1) - 7


class Surrogate(gameopt.Problem):
    space = gameopt.Reals(2)
    objectives = [gameopt.maximize("gain")]
    default_pop_size = 50

    def score(self, X):
        return X.sum(axis=1) + 1


class Expensive(Surrogate):
    def score(self, X):
        return X.sum(axis=1)

    def stand_in(self, X, real):
        return Surrogate()
