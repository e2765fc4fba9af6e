"""Scores and gene usage, compared with the reference implementation and with stored values."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gameopt
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.match_settings import build_history_labels
from tests.support.reference.reference_ipd import RULES, build_genome_rule, get_history_index, play_match
from tests.support.reference.reference_strategies import build_reference_rule, parametrize_encodings, parametrize_noise

TIT_FOR_TAT = "CCDD" * 16 + "C" * 6
STOCHASTIC_OPPONENTS = {"random", "naive-prober", "remorseful-prober"}
FAST_OPPONENTS = {"tit-for-tat", "soft-majority", "remorseful-prober"}
"""The property tests are marked slow for all other opponents."""


def parametrize_opponents(opponent_names):
    opponent_params = [
        pytest.param(name, marks=() if name in FAST_OPPONENTS else pytest.mark.slow) for name in sorted(opponent_names)
    ]
    return pytest.mark.parametrize("opponent", opponent_params)


def assert_equals_reference(opponent, seed, memory, **match_options):
    problem = IPD(memory=memory, opponents=[opponent], **match_options)
    genome = problem.space.sample(1, np.random.default_rng(seed))[0]
    expected_usage = np.append(np.zeros(4**memory), np.ones(2 * memory))

    def count_lookup(own_moves, opponent_moves, weight):
        expected_usage[get_history_index(genome, memory, own_moves, opponent_moves)] += weight

    expected = play_match(build_genome_rule(genome, memory), RULES[opponent], callback=count_lookup, **match_options)
    details = problem.details(genome)
    assert problem.evaluate(genome)[0] == pytest.approx(expected, abs=1e-10)
    assert details.by_opponent[0, 0] == pytest.approx(expected, abs=1e-10)
    assert details.usage[0] == pytest.approx(expected_usage, abs=1e-10)


def test_scores_and_usage_equal_stored_values(reference_scores):
    reference_cases = reference_scores("ipd")
    assert len(reference_cases) == 20
    for case in reference_cases:
        problem = gameopt.get_problem("ipd", **case["options"])
        assert problem.evaluate(case["X"]) == pytest.approx(np.array(case["F"]), abs=1e-9, rel=0)
        table_usage = problem.usage(case["X"])[:, : 4**problem.memory]
        assert table_usage == pytest.approx(np.array(case["usage"]), abs=1e-9, rel=0)


def test_scores_equal_published_values():
    assert IPD().evaluate("D" * 70).tolist() == [[283.25, 116.6875]]
    assert build_history_labels(3)[43] == "SSP"
    problem = IPD(opponents=["tit-for-tat"], noise=0.01, rounds=100_000)
    assert problem.evaluate(TIT_FOR_TAT)[0] / 100_000 == pytest.approx([2.25, 2.25], abs=1e-3)


@parametrize_opponents(RULES)
@given(
    seed=st.integers(0, 10**6),
    memory=st.integers(1, 5),
    rounds=st.integers(1, 5),
    noise=st.sampled_from([0, 0.1, 0.5, 1]),
    end_chance=st.sampled_from([0, 0.2, 1]),
    payoffs=st.tuples(*[st.integers(-5, 9)] * 4),
)
def test_short_table_matches_equal_the_reference(opponent, seed, memory, **match_options):
    assert_equals_reference(opponent, seed, memory, **match_options)


@parametrize_opponents(RULES.keys() - STOCHASTIC_OPPONENTS)
@given(
    seed=st.integers(0, 10**6),
    memory=st.integers(1, 5),
    rounds=st.integers(1, 200),
    end_chance=st.sampled_from([0, 0.01, 0.4]),
)
def test_cycle_detection_equals_the_reference(opponent, seed, memory, **match_options):
    assert_equals_reference(opponent, seed, memory, **match_options)


@parametrize_encodings
@parametrize_noise
def test_every_encoding_equals_the_reference(encoding_options, match_options):
    problem = IPD(**encoding_options, **match_options, rounds=4)
    X = problem.space.sample(9, np.random.default_rng(0))
    F, _, scores_by_opponent = problem.details(X)
    rule = build_reference_rule(problem, X[-1])
    expected = np.array([play_match(rule, RULES[name], 4, **match_options) for name in problem.roster.names])
    assert scores_by_opponent[-1] == pytest.approx(expected)
    assert F[-1] == pytest.approx(expected.mean(axis=0))
    assert problem.evaluate(X) == pytest.approx(F)
    assert problem.self_play(X)[-1] == pytest.approx(play_match(rule, rule, 4, **match_options)[0])


@pytest.mark.parametrize("noise", [0, 0.05])
def test_scores_are_independent_of_batch_and_thread_count(noise):
    problem = IPD(noise=noise, rounds=40, opponents="classic23")
    X = problem.space.sample(203, np.random.default_rng(0))
    F = problem.evaluate(X)
    thread_count = numba.get_num_threads()
    numba.set_num_threads(1)
    try:
        assert (problem.evaluate(X) == F).all()
    finally:
        numba.set_num_threads(thread_count)
    assert (np.vstack([problem.evaluate(x) for x in X[:20]]) == F[:20]).all()
    assert (problem.details(X).F == F).all()


def test_flipping_unused_bits_preserves_scores():
    problem = IPD(opponents=["tit-for-tat", "naive-prober", "soft-majority"])
    X = problem.space.sample(50, np.random.default_rng(1))
    is_unused = problem.usage(X) == 0
    assert is_unused.any()
    assert (problem.evaluate(X ^ is_unused) == problem.evaluate(X)).all()


@parametrize_encodings
@pytest.mark.parametrize("objectives", [["own", "opponent"], ["self_play", "fixation"]])
def test_resampling_unused_genes_preserves_scores(encoding_options, objectives):
    problem = IPD(**encoding_options, opponents=["always-defect"], rounds=9, objectives=objectives)
    rng = np.random.default_rng(2)
    X = np.round(problem.space.sample(30, rng)).astype(problem.space.dtype)
    F, usage, _ = problem.details(X)
    assert (usage == 0).any()
    assert problem.evaluate(np.where(usage > 0, X, problem.space.sample(30, rng))) == pytest.approx(F)


@parametrize_encodings
@parametrize_noise
def test_self_play_usage_equals_usage_against_an_identical_genome(encoding_options, match_options):
    problem = IPD(**encoding_options, **match_options, rounds=12, opponents="population")
    X = problem.space.sample(1, np.random.default_rng(3))
    _, usage = problem.scorer.score_self_play(X)
    assert usage[0] == pytest.approx(problem.usage(np.vstack([X, X]))[0])


def test_binary_gambler_scores_equal_table_scores():
    X = IPD().space.sample(20, np.random.default_rng(4))
    assert IPD(strategy="gambler").evaluate(X) == pytest.approx(IPD().evaluate(X))
