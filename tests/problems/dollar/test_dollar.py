"""The dollar problem."""

from dataclasses import replace

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gameopt
from gameopt.core.result import ProblemRecord
from gameopt.plugins.installed import find_installed_problem
from gameopt_problems.dollar import Dollar
from gameopt_problems.dollar.rules import build_reference_bidders
from tests.support.reference import reference_dollar
from tests.support.reference.reference_dollar import build_constant_bidder


def test_scores_match_the_recorded_reference_values(reference_scores):
    reference_cases = reference_scores("dollar")
    assert len(reference_cases) == 2
    for case in reference_cases:
        assert Dollar(**case["options"]).evaluate(case["X"]) == pytest.approx(np.array(case["F"]), abs=1e-9, rel=0)


@given(
    seed=st.integers(0, 10**6),
    players=st.integers(2, 5),
    hidden=st.integers(1, 6),
    rounds=st.integers(1, 8),
    subsidy=st.sampled_from([0, 0.1, 0.4]),
)
def test_kernel_matches_the_reference_implementation(seed, **options):
    problem = Dollar(**options)
    rng = np.random.default_rng(seed)
    X = (problem.space.initial(6, rng) * 3 + problem.space.sample(6, rng)) / 4
    assert problem.evaluate(X) == pytest.approx(reference_dollar.score_round_robin(X, **options), abs=1e-9)


def test_scores_match_the_published_examples():
    problem = Dollar(subsidy=0.05)
    assert problem.evaluate([build_constant_bidder(bid) for bid in (0.33, 0.36, 0.35)])[:, 0] == pytest.approx(
        [0.33, 0.36, 0.35]
    )
    assert not problem.evaluate([build_constant_bidder(bid) for bid in (0.30, 0.72, 0.02)])[:, 0].any()
    assert Dollar().evaluate([build_constant_bidder(1 / 3)] * 3) == pytest.approx(np.array([[1 / 3, 0]] * 3))


def test_large_round_robin_is_independent_of_the_thread_count():
    problem = Dollar(rounds=1)
    X = problem.space.initial(26, np.random.default_rng(0))
    scores = problem.evaluate(X)
    thread_count = numba.get_num_threads()
    assert scores == pytest.approx(reference_dollar.score_round_robin(X, rounds=1))
    numba.set_num_threads(1)
    try:
        assert (problem.evaluate(X) == scores).all()
    finally:
        numba.set_num_threads(thread_count)
    assert problem.matches(36) == 7140


def test_sampled_matches_are_seeded_and_approximate_the_round_robin():
    problem = Dollar(matches_each=2000)
    X = problem.space.initial(100, np.random.default_rng(0))
    assert problem.matches(100) == 2000 * 34
    assert (problem.evaluate(X) == problem.evaluate(X)).all()
    assert (problem.evaluate(X, seed=1) != problem.evaluate(X, seed=2)).any()
    assert problem.evaluate(X) == pytest.approx(Dollar().evaluate(X), abs=0.015)


def test_reference_problem_matches_a_manual_calculation():
    reference_problem = Dollar().yardstick()
    reactive_bids = reference_dollar.match(
        [build_constant_bidder(0.3), *[build_reference_bidders(reference_problem.rules)["reactive"]] * 2]
    )
    assert reactive_bids[:3, 1] == pytest.approx([1 / 4, 5 / 12, 1 / 4])
    # A bid of 0.3 is paid in self-play, against `fair` and `meek`, in 8 of 15 rounds against `reactive`,
    # and never against `greedy`.
    assert reference_problem.evaluate(build_constant_bidder(0.3))[0, 0] == pytest.approx(
        0.3 * (4 + 1 + 0 + 1 + 8 / 15) / 8
    )


@pytest.mark.parametrize(
    ("bid", "subsidy", "expected_gain"),
    [(1 / 3, 0, 0), (0.3, 0, 0.1), (0.34, 0, 1 / 3), (0.9, 0, 1 / 3), (1 / 3, 0.1, 0.1), (1.1 / 3, 0.1, 0)],
)
def test_exploitability_of_constant_bidders_matches_a_manual_calculation(bid, subsidy, expected_gain):
    pure_strategy = gameopt.Mixture(build_constant_bidder(bid)[None], np.ones(1))
    assert Dollar(subsidy=subsidy).exploitability(pure_strategy) == pytest.approx(expected_gain, abs=1 / 2000)


def test_exploitability_matches_the_reference_implementation():
    problem = Dollar(rounds=3)
    rng = np.random.default_rng(0)
    X = rng.uniform(-0.1, 0.1, (2, 33)) + np.array([build_constant_bidder(0.15), build_constant_bidder(0.25)])
    weights = np.array([0.3, 0.7])

    def compute_payoff(network):
        match_bids = [reference_dollar.match([network, opponent, opponent], rounds=3) for opponent in X]
        return weights @ [
            np.mean([round_bids[0] * reference_dollar.is_paid(round_bids, 0) for round_bids in bids])
            for bids in match_bids
        ]

    max_payoff = max(compute_payoff(build_constant_bidder(bid)) for bid in np.arange(1, 800) / 800)
    assert max_payoff > 1 / 3
    expected_gain = max_payoff - weights @ [compute_payoff(x) for x in X]
    assert problem.exploitability(gameopt.Mixture(X, weights)) == pytest.approx(expected_gain, abs=1 / 800)


@pytest.mark.parametrize("players", [2, 3, 10, 100])
def test_initial_populations_are_paid_in_most_matches(players):
    problem = Dollar(players=players, rounds=1)
    X = problem.space.initial(40 * players, np.random.default_rng(0))
    assert np.mean([problem.play(group)[1].all() for group in np.split(X, 40)]) > 0.5


def test_record_without_first_bids_resolves_to_the_problem():
    record = ProblemRecord.from_problem(Dollar(subsidy=0.1))
    legacy_options = {name: value for name, value in record.options.items() if name != "first_bids"}
    assert find_installed_problem(replace(record, options=legacy_options)).subsidy == 0.1


def test_wrong_batch_shapes_are_rejected():
    with pytest.raises(gameopt.GameoptError, match="at least 3 to make a match, but got 2"):
        Dollar().evaluate(np.zeros((2, 33)))
    with pytest.raises(gameopt.GameoptError, match="33 genes, but got 30"):
        Dollar().evaluate(np.zeros((4, 30)))
    with pytest.raises(gameopt.GameoptError, match="networks must have 3 genomes, or 1 for self-play, got 2"):
        Dollar().play(np.zeros((2, 33)))
