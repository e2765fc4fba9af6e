"""The indicators of fronts whose values are known."""

import numpy as np
import pytest

import gameopt
from gameopt.core.fronts.indicators import compute_igd_plus, compute_padded_nadir
from tests.support.problems import TwoTargets


def test_hypervolume_equals_the_sum_of_rectangles():
    objectives = TwoTargets.objectives
    assert gameopt.hypervolume([[3, 2], [2, 1], [-1, 0]], objectives, (0, 4)) == 3 * 2 + 2 * 1
    with pytest.raises(gameopt.GameoptError, match="finite"):
        gameopt.hypervolume([[np.nan, 1]], objectives, (0, 4))


def test_epsilon_with_more_than_255_objectives():
    F = np.random.default_rng(0).random((4, 300))
    objectives = [gameopt.minimize(f"f{index}") for index in range(300)]
    differences = F[:2, None] - F[2:]
    assert gameopt.epsilon(F[:2], objectives, F[2:]) == differences.max(axis=2).min(axis=0).max()


def test_igd_plus_counts_only_the_objectives_that_are_worse():
    assert compute_igd_plus([[0, 4]], TwoTargets.objectives, [[3, 0], [-5, 3]]) == (5 + 1) / 2


def test_padded_nadir_is_a_tenth_of_the_range_beyond_the_worst_scores():
    assert compute_padded_nadir(np.array([[0, 10], [20, 40]]), TwoTargets.objectives).tolist() == [-2, 43]
