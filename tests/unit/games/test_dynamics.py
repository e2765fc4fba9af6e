"""Replicator, logit and Ising dynamics."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

import gameopt
from gameopt import GameoptError, games
from gameopt.games.dynamics.logit import solve_logit_chain
from tests.support.matrix_games import SEEDS


def test_replicator_conserves_the_frequency_product_in_rock_paper_scissors():
    initial_frequencies = np.random.default_rng(0).dirichlet(np.ones(3), 50)
    frequency_products = games.replicator("rock-paper-scissors", initial_frequencies, time=100).shares[0].prod(axis=2)
    assert frequency_products / frequency_products[:, :1] == pytest.approx(1, abs=1e-6)


@pytest.mark.slow
@given(SEEDS)
def test_replicator_trajectories_match_nashpy(seed):
    nashpy = pytest.importorskip("nashpy")
    rng = np.random.default_rng(seed)
    A, B = rng.random((2, 3, 3))
    x, y = rng.dirichlet(np.ones(3), 2)
    symmetric_result = games.replicator(A, x)
    assert symmetric_result.shares[0][0] == pytest.approx(
        nashpy.Game(A).replicator_dynamics(x, symmetric_result.times), abs=1e-5
    )
    asymmetric_result = games.replicator([A, B], x, y)
    expected = nashpy.Game(A, B).asymmetric_replicator_dynamics(x, y, asymmetric_result.times)
    assert np.array(asymmetric_result.shares)[:, 0] == pytest.approx(np.array(expected), abs=1e-5)


def test_fixed_points_and_discrete_steps_match_closed_forms():
    assert games.replicator("chicken", [9, 1], time=60).shares[0][0, -1] == pytest.approx([0.5, 0.5])
    assert games.replicator("prisoners-dilemma", [1, 0]).shares[0][0, -1].tolist() == [1, 0]
    assert games.discrete_replicator("prisoners-dilemma", generations=1).shares[0][0, 1] == pytest.approx([0.4, 0.6])
    row_frequencies, column_frequencies = games.discrete_replicator(
        "battle-of-the-sexes", [1, 1], [1, 3], generations=1
    ).shares
    assert (row_frequencies[0, 1, 0], column_frequencies[0, 1, 0]) == pytest.approx((6 / 13, 0.2))
    with pytest.raises(gameopt.GameoptError, match="negative"):
        games.discrete_replicator("rock-paper-scissors")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"start": [1, -1]}, r"Each row of start must have 2 non-negative shares, not all 0, got \[1, -1\]"),
        ({"other": [1, 1, 1]}, "Each row of other must have 2"),
        ({"start": np.ones((2, 2)), "other": np.ones((3, 2))}, r"equally many rows, or one row, got \[2, 3\]"),
        ({"time": 0}, "got time=0"),
    ],
)
def test_replicator_errors_name_the_parameter(arguments, message):
    with pytest.raises(GameoptError, match=message):
        games.replicator("chicken", **arguments)


@given(SEEDS, st.lists(st.integers(2, 3), min_size=2, max_size=3), st.sampled_from([0, 1, 5000]))
def test_potential_game_has_the_gibbs_distribution(seed, shape, beta):
    rng = np.random.default_rng(seed)
    potentials = rng.normal(size=shape)
    game = games.MatrixGame(
        [potentials + rng.normal(size=shape).take([0], axis=player) for player in range(len(shape))]
    )
    assert games.potential(game) == pytest.approx(potentials - potentials.flat[0])
    assert solve_logit_chain(game, beta) == pytest.approx(softmax(beta * potentials), abs=1e-9)
    assert games.logit_stationary(game, beta) == pytest.approx(softmax(beta * potentials), abs=1e-9)


def test_logit_simulation_matches_the_stationary_distribution_without_a_potential():
    game = games.get_game(np.random.default_rng(0).normal(size=(3, 2, 3, 2)))
    assert games.potential(game) is None
    frequencies = np.zeros(game.shape)
    np.add.at(frequencies, tuple(games.simulate_logit(game, 1.5, 500_000).T), 1 / 500_000)
    assert frequencies == pytest.approx(games.logit_stationary(game, 1.5), abs=0.01)


def test_large_beta_is_stable_up_to_the_limit():
    assert games.logit_stationary("matching-pennies", 1e6) == pytest.approx(np.full((2, 2), 0.25))
    assert games.logit_stationary([[5, 1], [3, 2]], 1e6).tolist() == [[1, 0], [0, 0]]
    with pytest.raises(gameopt.GameoptError, match="beta must be"):
        games.logit_stationary("stag-hunt", 1e300)
    assert games.ising(1e300, 8, 5).settled_order == 1


def test_ising_grid_is_ordered_only_above_the_critical_beta():
    assert round(games.CRITICAL_BETA, 4) == 0.4407
    assert games.ising(0.35).settled_order < 0.15
    assert games.ising(0.5).settled_order == pytest.approx(0.9113, abs=0.005)
    assert games.onsager_order(0.5) == pytest.approx(0.9113, abs=1e-4)
