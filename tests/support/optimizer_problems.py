"""Variants of `TwoTargets` for the tests of optimizers and adapters."""

import numpy as np

from tests.support.problems import TwoTargets, score_two_targets


class ConstrainedTwoTargets(TwoTargets):
    def constraints(self, X):
        return X[:, :2] - 0.1


class Rescaled(TwoTargets):
    """Scores with plateaus and ties, times `factors`. With `has_flat_start`, "head" is constant for two batches."""

    factors: tuple[float, float] = (1, 1)
    has_flat_start: bool = False
    reference_point = None

    def score(self, X):
        F = super().score(X).round(2)
        if self.has_flat_start and len(self.batches) < 3:
            F[:, 1] = 3
        return F * self.factors


class Deteriorating(TwoTargets):
    """Each batch's scores are offset by 100 more than the previous batch's, so a score identifies its batch."""

    kind = "relative"
    min_rows = 3

    def score(self, X):
        super().score(X)
        return self.compute_current_scores(X)

    def compute_current_scores(self, X):
        return score_two_targets(np.array(X)) + np.array([-100, 100]) * len(self.batches)
