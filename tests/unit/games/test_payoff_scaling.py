"""Results are invariant under positive affine transformations of each player's payoffs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameopt import games
from gameopt.games.learning.learners import LEARNERS
from tests.support.matrix_games import SEEDS

SCALES = st.floats(-12, 12).map(lambda exponent: 10**exponent)
# (scale, shift). Only integer payoffs remain exact under a very large shift.
TRANSFORMS = st.tuples(SCALES, st.floats(-100, 100).map(lambda shift: round(shift, 3))) | st.tuples(
    st.just(1), st.sampled_from([-1e12, 1e9, 1e12])
)


def transform_payoffs(payoffs, transforms):
    return np.array([scale * (table + shift) for table, (scale, shift) in zip(payoffs, transforms, strict=True)])


def generate_tied_payoffs(seed):
    rng = np.random.default_rng(seed)
    return rng.integers(0, 5, (2, *rng.integers(1, 5, 2)))


def stack_strategies(solution):
    return np.array([np.concatenate(equilibrium.strategies) for equilibrium in solution.equilibria])


@given(SEEDS, TRANSFORMS, TRANSFORMS)
def test_equilibria_are_invariant(seed, row_transform, column_transform):
    payoffs = generate_tied_payoffs(seed)
    original_solution = games.solve(payoffs)
    transformed_solution = games.solve(transform_payoffs(payoffs, [row_transform, column_transform]))
    assert np.array_equal(stack_strategies(original_solution), stack_strategies(transformed_solution))
    assert original_solution.note == transformed_solution.note


@pytest.mark.slow
@settings(max_examples=3)
@given(SEEDS)
def test_three_player_equilibria_are_invariant(seed):
    payoffs = np.random.default_rng(seed).integers(0, 1000, (3, 2, 2, 2))
    transformed_payoffs = transform_payoffs(payoffs, [(1e-12, 3), (1, 1e12), (1e12, -7)])
    assert stack_strategies(games.solve(transformed_payoffs)) == pytest.approx(stack_strategies(games.solve(payoffs)))


@given(SEEDS, TRANSFORMS, TRANSFORMS, st.sampled_from(sorted(set(LEARNERS) - {"boltzmann"})))
def test_learners_are_invariant(seed, row_transform, column_transform, rule):
    payoffs = generate_tied_payoffs(seed)
    payoff_variants = payoffs, transform_payoffs(payoffs, [row_transform, column_transform])
    # Punishment counts unobserved cells as 0, so by definition it depends on the shift.
    for opponent in (rule,) if rule.startswith("rational") else (rule, "always:1"):
        assert np.array_equal(*(games.learn(game, opponent, rule, 300).moves for game in payoff_variants))
    original_guarantee, transformed_guarantee = (games.guarantee(game, rule, rounds=300) for game in payoff_variants)
    scale, shift = row_transform
    assert original_guarantee.state == transformed_guarantee.state
    assert transformed_guarantee.self_play / scale - shift == pytest.approx(original_guarantee.self_play, abs=1e-3)


@given(SEEDS, SCALES, st.sampled_from([0, -1e12, 1e12]))
def test_dynamics_are_invariant(seed, scale, shift):
    payoffs = generate_tied_payoffs(seed)
    scale = 1 if shift else scale
    transformed_payoffs = transform_payoffs(payoffs, [(scale, shift), (scale, 3)])
    assert (games.potential(payoffs) is None) == (games.potential(transformed_payoffs) is None)
    assert games.logit_stationary(transformed_payoffs, 2 / scale) == pytest.approx(games.logit_stationary(payoffs, 2))
    initial_frequencies = np.ones(payoffs.shape[2])
    trajectories = (
        games.replicator(payoffs, other=initial_frequencies, time=3),
        games.replicator(transformed_payoffs, other=initial_frequencies, time=3 / scale),
    )
    assert trajectories[1].shares[0] == pytest.approx(trajectories[0].shares[0], abs=1e-7)
    learner, scaled_learner = (games.Learner(rule="boltzmann", beta=beta) for beta in (1, 1 / scale))
    assert np.array_equal(
        games.learn(payoffs, learner, learner, 100).moves,
        games.learn(transformed_payoffs, scaled_learner, scaled_learner, 100).moves,
    )
