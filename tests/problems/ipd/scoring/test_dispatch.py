"""The kernels, compared with each other and with the general scorer for machine pairs."""

import numpy as np
import pytest

from gameopt.games import Machine, explore
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.scoring import dispatch
from gameopt_problems.ipd.scoring.dispatch import KernelDispatcher
from gameopt_problems.ipd.scoring.machine_pairs import play_machine_pairs
from gameopt_problems.ipd.strategies.classics import build_classic_machine
from tests.support.reference.reference_strategies import parametrize_encodings, parametrize_noise


def sample_machine(state_count, rng):
    """Return a random stochastic machine with `2 * state_count` states, in pairs of equivalent states."""
    defection_probabilities = np.tile(rng.choice([0, 1, 0.3], state_count), 2)
    successor = np.tile(rng.integers(state_count, size=(state_count, 2, 2, 2)), (2, 1, 1, 1))
    successor += state_count * rng.integers(2, size=successor.shape)
    probability = np.tile(rng.dirichlet([1, 1], (state_count, 2, 2)), (2, 1, 1, 1))
    start = rng.dirichlet(np.ones(2 * state_count))
    return Machine(
        start, np.column_stack([1 - defection_probabilities, defection_probabilities]), successor, probability
    )


def build_edge_case_machines(match_settings):
    """Return edge-case machines: counters, a move change in round 50, a cycle, and more states than a lane group."""
    rng = np.random.default_rng(5)
    return [
        explore(
            0,
            lambda defection_surplus: 0.9 if defection_surplus > 0 else 0.1,
            lambda defection_surplus, _, opponent_move: defection_surplus + 2 * opponent_move - 1,
            match_settings.horizon,
        ),
        explore(
            0,
            lambda round_index: round_index == 50,
            lambda round_index, *_: min(round_index + 1, 51),
            match_settings.horizon,
        ),
        explore(
            0,
            lambda round_index: round_index / 6,
            lambda round_index, *_: (round_index + 1) % 7,
            match_settings.horizon,
        ),
        build_classic_machine("soft-majority", match_settings),
        build_classic_machine("spiteful", match_settings),
        sample_machine(2, rng),
        sample_machine(35, rng),
    ]


@parametrize_encodings
@parametrize_noise
def test_long_matches_equal_machine_pair_matches(encoding_options, match_options):
    problem = IPD(**encoding_options, **match_options, rounds=41, opponents="classic23")
    match_settings = problem.conditions
    X = problem.space.sample(3, np.random.default_rng(1))
    machines = list(map(problem.encoding.build_machine, X))
    assert problem.outcomes(X) == pytest.approx(play_machine_pairs(machines, problem.roster.machines, match_settings))
    payoff_matrix = play_machine_pairs(machines, machines, match_settings) @ match_settings.own_payoffs
    assert problem.self_play(X) == pytest.approx(payoff_matrix.diagonal())
    F = problem.with_options(opponents="population").evaluate(X)
    assert F[:, 0] == pytest.approx((payoff_matrix.sum(axis=1) - payoff_matrix.diagonal()) / 2)


@parametrize_encodings
@pytest.mark.parametrize(
    "match_options",
    [{"rounds": 1}, {"rounds": 83}, {"rounds": 70, "end_chance": 0.02}, {"rounds": 61, "noise": 0.05}],
    ids=str,
)
def test_kernel_optimizations_are_exact_and_independent_of_the_batch(encoding_options, match_options):
    problem = IPD(**encoding_options, **match_options)
    match_settings = problem.conditions
    encoding = problem.encoding
    machines = build_edge_case_machines(match_settings)
    weights = np.ones(len(machines))
    X = problem.space.sample(11, np.random.default_rng(6))
    if not problem.space.whole:
        X[1] = X[1] ** 30 + 1e-9 * (1 - X[1])  # Nearly deterministic, so its matches converge late or never.
    dispatcher = KernelDispatcher(machines, weights, match_settings, encoding, minimize=True)
    result = dispatcher.play_matches(X, usage=True, outcomes=True)
    expected = play_machine_pairs(list(map(encoding.build_machine, X[:2])), machines, match_settings)
    np.testing.assert_allclose(result.outcomes[:2], expected, rtol=0, atol=1e-12 * match_settings.horizon)
    unminimized_result = KernelDispatcher(machines, weights, match_settings, encoding).play_matches(X, usage=True)
    np.testing.assert_allclose(result.usage, unminimized_result.usage, rtol=0, atol=1e-11 * match_settings.horizon)
    assert ((result.usage > 0) == (unminimized_result.usage > 0)).all()
    for single_genome_values, batch_values in zip(
        dispatcher.play_matches(X[2:3], usage=True, outcomes=True), result, strict=True
    ):
        assert (single_genome_values[0] == batch_values[2]).all()


@pytest.mark.parametrize("options", [{"noise": 0.03, "memory": 2}, {"end_chance": 0.02}, {"memory": 1}, {"memory": 4}])
def test_network_kernel_equals_chain_kernel(options, monkeypatch):
    options |= {"opponents": "classic23", "rounds": 60}
    X = IPD(**options).space.sample(11, np.random.default_rng(3))
    network_details = IPD(**options).details(X)
    monkeypatch.setattr(dispatch, "MAX_NETWORK_NODES", 0)
    for network_values, chain_values in zip(network_details, IPD(**options).details(X), strict=True):
        assert network_values == pytest.approx(chain_values, abs=1e-10)


@pytest.mark.slow
def test_smm_match_does_not_converge_while_its_support_grows():
    state_count = 24
    probability_rows = np.zeros((1 + 2 * state_count, state_count))
    probability_rows[:, 0] = 1
    for state in range(state_count - 1):
        probability_rows[1 + state, state + 1] = 1e-6
    problem = IPD(strategy="smm", states=state_count, opponents=["always-cooperate"], objectives=["own", "size"])
    assert problem.evaluate(probability_rows.reshape(1, -1))[0, 1] == state_count
