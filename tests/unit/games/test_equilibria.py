"""Enumeration of and search for Nash equilibria."""

import json
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gameopt import GameoptError, games
from gameopt.games.equilibria.equilibrium import select_equilibria
from tests.support.matrix_games import SEEDS


def flatten_equilibria(equilibria):
    return sorted((np.concatenate(equilibrium.strategies).round(7) + 0).tolist() for equilibrium in equilibria)


@pytest.mark.slow
@given(SEEDS, st.integers(1, 5), st.integers(1, 5), st.booleans())
def test_equilibria_match_pygambit(seed, row_count, column_count, is_degenerate):
    pygambit = pytest.importorskip("pygambit")
    payoffs = np.random.default_rng(seed).integers(0, 3 if is_degenerate else 10**6, (2, row_count, column_count))
    gambit_game = pygambit.Game.from_arrays(*payoffs)
    profiles = sorted(
        [round(float(profile[strategy]), 7) for player in gambit_game.players for strategy in player.strategies]
        for profile in pygambit.nash.enummixed_solve(gambit_game).equilibria
    )
    expected = [profile for profile, _ in groupby(profiles)]  # pygambit lists duplicates in a degenerate game.
    game = games.get_game(payoffs / 10)
    solution = games.solve(game)
    assert solution.complete
    assert flatten_equilibria(solution.equilibria) == expected
    for label in range(row_count + column_count):
        assert game.payoffs_and_regrets(games.lemke_howson(game, label)[0])[1].max() < 1e-6


@pytest.mark.parametrize(
    ("game", "equilibrium_count", "degeneracy"),
    [
        ("stag-hunt", 3, "nondegenerate"),
        ([[[3e9, 0], [0, 2e9]], [[2e9, 0], [0, 3e9]]], 3, "nondegenerate"),
        (np.diag(1e-9 ** np.arange(7)), 127, "nondegenerate"),
        ([[[1, 2, 3]], [[5, 7, 6]]], 1, "nondegenerate"),
        ([[[1], [2], [2]], [[5], [7], [6]]], 2, "degenerate"),
        ([[4]], 1, "nondegenerate"),
        (np.zeros((2, 3, 4)), 12, "degenerate"),
        ([[[3, 3], [2, 5], [0, 6]], [[3, 3], [2, 6], [3, 1]]], 3, "degenerate"),
    ],
)
def test_enumeration_is_complete_and_reports_degeneracy(game, equilibrium_count, degeneracy):
    solution = games.solve(game)
    assert (len(solution.equilibria), solution.complete) == (equilibrium_count, True)
    assert f"This game is {degeneracy}" in solution.note


def test_von_stengels_game_has_75_equilibria():
    row_payoffs = [
        [9504, -660, 19976, -20526, 1776, -8976],
        [-111771, 31680, -130944, 168124, -8514, 52764],
        [397584, -113850, 451176, -586476, 29216, -178761],
        [171204, -45936, 208626, -263076, 14124, -84436],
        [1303104, -453420, 1227336, -1718376, 72336, -461736],
        [737154, -227040, 774576, -1039236, 48081, -300036],
    ]
    column_payoffs = [
        [72336, 48081, 29216, 14124, 1776, -8514],
        [-461736, -300036, -178761, -84436, -8976, 52764],
        [1227336, 774576, 451176, 208626, 19976, -130944],
        [-1718376, -1039236, -586476, -263076, -20526, 168124],
        [1303104, 737154, 397584, 171204, 9504, -111771],
        [-453420, -227040, -113850, -45936, -660, 31680],
    ]
    assert len(games.solve([row_payoffs, column_payoffs]).equilibria) == 75


def test_enumeration_of_a_2x40_game_in_which_every_action_is_a_best_response():
    # The columns estimate the row mixture under a quadratic loss, and alternate which row is the best response.
    estimates = np.linspace(0, 1, 40)
    signs = (-1) ** np.arange(40)
    solution = games.solve([[signs, -signs], [-((1 - estimates) ** 2), -(estimates**2)]])
    assert solution.complete
    mixed_probabilities = sorted(
        equilibrium.strategies[0][0] for equilibrium in solution.equilibria if equilibrium.strategies[0].all()
    )
    assert mixed_probabilities == pytest.approx((estimates[1:] + estimates[:-1]) / 2)


def test_large_constant_sum_game_is_solved_in_any_unit():
    table = np.random.default_rng(0).uniform(-5, 5, (160, 160))
    (original_equilibrium,) = games.solve([table, -table]).equilibria
    (rescaled_equilibrium,) = games.solve([1e-12 * table, 7e12 - 1e12 * table]).equilibria
    assert original_equilibrium.payoffs[0] == pytest.approx(0.0283374624)
    assert flatten_equilibria([original_equilibrium]) == flatten_equilibria([rescaled_equilibrium])


def test_large_payoff_outside_the_support_does_not_widen_the_tolerance():
    game = games.get_game([[3, 1, 0], [4, 2, 0], [-1e15, -1e15, -1]])
    cooperate_strategy, defect_strategy, _ = np.eye(3)
    assert flatten_equilibria(select_equilibria(game, [[cooperate_strategy] * 2, [defect_strategy] * 2])) == [
        [0, 1, 0, 0, 1, 0]
    ]


def test_search_solves_large_games_and_three_player_games():
    large_game_solution = games.solve("random-40")
    assert "too large to enumerate" in large_game_solution.note
    assert (
        large_game_solution.equilibria
        and max(equilibrium.regret for equilibrium in large_game_solution.equilibria) < 1e-9
    )
    action_1, action_2, action_3 = np.indices((2, 2, 2))
    (unique_equilibrium,) = games.solve(
        [action_1 == action_2, action_2 == action_3, action_3 != action_1]
    ).equilibria  # Jordan's three-player matching pennies.
    assert np.concatenate(unique_equilibrium.strategies) == pytest.approx(0.5)


def test_lemke_howson_raises_beyond_max_pivots():
    with pytest.raises(GameoptError, match="max_pivots=1"):
        games.lemke_howson(games.get_game("matching-pennies"), max_pivots=1)


def test_nash_command_prints_equilibria_as_json(cli):
    equilibria = json.loads(cli("nash", "[[3,1],[4,2]]", "--json", "--plot=out.png").out)
    assert equilibria == [{"strategies": [[0, 1], [0, 1]], "payoffs": [2, 2], "regret": 0}]
    assert Path("out.png").stat().st_size
    assert "rows of equal length" in cli("nash", "[[3,1],[4]]").err
