"""Two symmetric games for cross-play: one with deterministic payoffs, and one with purely random payoffs."""

import numpy as np

import gameopt


class Race(gameopt.MatchProblem):
    """A deterministic zero-sum game whose payoff is the difference between the players' gene sums."""

    space = gameopt.Reals(20)
    symmetric = True

    def match_batch(self, A, B):
        difference = (A - B).sum(axis=1)
        return np.column_stack([difference, -difference])


class Lottery(Race):
    """A noisy game in which each player wins with probability 0.5, independently of the genomes."""

    space = gameopt.Reals(1)
    noisy = True

    def match_batch(self, A, B):
        is_first_winner = self.rng.random(len(A)) < 0.5
        return np.column_stack([is_first_winner, ~is_first_winner])

    def yardstick(self):
        return None
