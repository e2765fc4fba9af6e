"""Learning rules in repeated play."""

import numpy as np
import pytest
from hypothesis import given
from scipy.special import softmax

from gameopt import GameoptError, games
from gameopt.games import Encounter, Learner, get_game, memory_one
from tests.support.matrix_games import DILEMMA, RATIONAL_RULES, SEEDS, find_best_response, generate_small_game


@given(SEEDS)
def test_fictitious_play_matches_the_reference_implementation(seed):
    game = generate_small_game(seed)
    tables = game.two_tables("")
    expected = [[], []]
    for _ in range(60):
        actions = [find_best_response(tables[player], expected[1 - player]) for player in (0, 1)]
        for player, action in enumerate(actions):
            expected[player].append(action)
    assert games.learn(game, "fictitious-play", "fictitious-play", 60).moves.T.tolist() == expected
    cell_count = tables[0].size
    rational_actions = games.learn(game, RATIONAL_RULES[0], RATIONAL_RULES[0], cell_count + 60).moves
    assert rational_actions[:cell_count].tolist() == [list(cell) for cell in np.ndindex(game.shape)]
    assert rational_actions[cell_count:].T.tolist() == expected


@pytest.mark.parametrize("learner", ["regret-matching", "rational-regret-matching", "fictitious-play"])
def test_self_play_converges_to_the_equilibrium_of_a_zero_sum_game(learner):
    table = np.array([[4, 1], [2, 3]])
    row_frequencies, column_frequencies = games.learn([table, 5 - table], learner, learner, 200_000).frequencies
    assert (row_frequencies[0], column_frequencies[0]) == pytest.approx((0.25, 0.5), abs=0.02)


def test_regret_matching_samples_in_proportion_to_positive_regret():
    game = [[[0, 0], [1, 1], [3, 3]], np.zeros((3, 2))]
    actions = np.array([games.learn(game, "regret-matching", "always:1", 2, seed).moves[:, 0] for seed in range(1500)])
    assert np.bincount(actions[:, 0]) / 1500 == pytest.approx([1 / 3] * 3, abs=0.04)
    assert np.bincount(actions[actions[:, 0] == 0, 1]) / (actions[:, 0] == 0).sum() == pytest.approx(
        [0, 0.25, 0.75], abs=0.06
    )


def test_punishment_is_recomputed_when_a_cell_is_observed():
    # While the third column is unobserved it counts as the lowest payoff, so it is the minimax action.
    moves = games.learn([[[5, 5, 5], [3, 2, 9]], np.ones((2, 3))], "always:2", RATIONAL_RULES[0], 50).moves
    assert set(moves[5:, 1]) <= {0, 1}
    assert set(moves[:5, 1]) == {0, 1, 2}


def test_boltzmann_converges_to_the_logit_response():
    table = np.array([[3, 1], [4, 0]])
    learner = Learner(rule="boltzmann", rate=0.001, beta=1.5)
    row_frequencies, column_frequencies = games.learn(table, learner, learner, 600_000).frequencies
    assert row_frequencies == pytest.approx(softmax(1.5 * table @ column_frequencies), abs=0.02)


def test_boltzmann_does_not_overflow_with_a_large_beta():
    learner = Learner(rule="boltzmann", beta=1e99)
    assert np.isfinite(games.learn("chicken", learner, learner).values).all()


def test_q_learning_plays_the_best_response_except_when_exploring():
    actions = games.learn("chicken", "q-learning", "always:swerve", 200_000).moves
    assert actions[-20_000:, 0].mean() == pytest.approx(0.95, abs=0.01)


def test_encounter_rejects_a_stochastic_machine():
    with pytest.raises(GameoptError, match="must be deterministic"):
        Encounter(get_game(DILEMMA), memory_one([0.5] * 4, 1), Learner(rule="fictitious-play"))
