"""Construction of machines, and the classic strategies."""

import numpy as np
import pytest

from gameopt import GameoptError
from gameopt.games import Machine, classic_strategy
from tests.support.matrix_games import DILEMMA


def test_from_branches_pads_short_transitions_with_probability_zero():
    machine = Machine.from_branches([(1, 1.0)], [0.25, 1], [[(0, 0.5), (1, 0.5)], *[[(1, 1.0)]] * 7])
    assert machine.start.tolist() == [0, 1]
    assert machine.play.tolist() == [[0.75, 0.25], [0, 1]]
    assert machine.successor[0, 0].tolist() == [[0, 1], [1, 1]]
    assert machine.probability[0, 0].tolist() == [[0.5, 0.5], [1, 0]]


def test_mean_active_state_count_averages_over_the_rounds():
    assert classic_strategy("tit-for-tat", DILEMMA, 4).compute_mean_active_state_count(4) == (1 + 2 + 2 + 2) / 4


def test_two_action_strategy_is_unknown_in_a_larger_game():
    with pytest.raises(GameoptError, match="gradual"):
        classic_strategy("gradual", np.eye(3), 10)
