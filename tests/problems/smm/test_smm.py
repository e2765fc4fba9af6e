"""The scores of the smm problem."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gameopt
from gameopt.games import Machine
from gameopt_problems.smm import SMM
from gameopt_problems.smm.rules import Scoring
from gameopt_problems.smm.usage import count_transitions
from tests.support.reference import reference_smm
from tests.support.reference.reference_smm import TIT_FOR_TAT


def test_scores_match_the_recorded_reference_values(reference_scores):
    reference_cases = reference_scores("smm")
    assert len(reference_cases) == 3
    for case in reference_cases:
        assert SMM(**case["options"]).evaluate(case["X"]) == pytest.approx(np.array(case["F"]), abs=1e-9, rel=0)


@pytest.mark.parametrize("scoring", [scoring.value for scoring in Scoring])
@given(
    seed=st.integers(0, 10**6),
    shape=st.sampled_from([(2,), (3,), (2, 2), (2, 3), (3, 1)]),
    extra_states=st.integers(0, 1),
    rounds=st.integers(1, 7),
    genome_count=st.sampled_from([2, 3, 10]),
    zero_fraction=st.sampled_from([0, 0.6]),
)
def test_kernel_matches_the_reference_implementation(
    scoring, seed, shape, extra_states, rounds, genome_count, zero_fraction
):
    rng = np.random.default_rng(seed)
    game = rng.normal(size=(2, *shape) if len(shape) == 2 else shape * 2)
    problem = SMM(game=game, states=max(shape) + extra_states, rounds=rounds, scoring=scoring)
    X = problem.space.sample(genome_count, rng) * (
        rng.random((genome_count, problem.n_var)) >= zero_fraction
    )  # Zeros create cycles and absorbing states.
    expected = reference_smm.score_round_robin(X, problem.game.payoffs, problem.states, rounds, scoring)
    assert problem.evaluate(X) == pytest.approx(expected, abs=1e-9)
    assert problem.with_options(opponents=X[1:].tolist()).evaluate(X[0])[0] == pytest.approx(expected[0], abs=1e-9)
    mean_payoff = (problem.outcome_frequencies(X) * problem.game.payoffs.mean(axis=0)).sum()
    assert mean_payoff == pytest.approx(expected[:, 0].mean())


def test_threaded_round_robin_matches_the_reference_implementation():
    problem = SMM(states=6, rounds=12)
    X = problem.space.sample(21, np.random.default_rng(0))
    assert problem.evaluate(X) == pytest.approx(
        reference_smm.score_round_robin(X, problem.game.payoffs, 6, 12, "exact")
    )


@pytest.mark.parametrize(("scoring", "rounds", "tolerance"), [("exact", 6, 0.01), ("limit", 1500, 0.005)])
def test_three_action_scores_match_simulated_play(scoring, rounds, tolerance):
    problem = SMM(game="rock-paper-scissors", states=4, rounds=rounds, scoring=scoring)
    rng = np.random.default_rng(1)
    X = problem.space.sample(2, rng) ** 4
    row_actions, column_actions = reference_smm.simulate_matches(
        *(reference_smm.decode_machine(x, 4) for x in X), rounds, 600_000 // rounds, rng
    )
    assert problem.evaluate(X)[0, 0] == pytest.approx(
        problem.game.payoffs[0][row_actions, column_actions].mean(), abs=tolerance
    )


def test_limit_scoring_handles_periodic_reducible_and_slowly_mixing_chains():
    def score_tit_for_tat(opponent):
        return SMM(scoring="limit").evaluate([TIT_FOR_TAT, opponent])[0, 0]

    assert score_tit_for_tat([0, 1, *TIT_FOR_TAT[2:]]) == 2.5
    assert score_tit_for_tat([0.25, 0.75, 1, 0, 0, 1, 1, 0, 0, 1]) == pytest.approx(0.25 * 3 + 0.75 * 2)
    assert score_tit_for_tat([1, 0, 1, 1e-200, 0, 1, 1, 1e-200, 0, 1]) == pytest.approx(2)


def test_mean_field_stays_normalized_over_many_rounds():
    problem = SMM(scoring="mean-field", rounds=5000)
    scores = problem.evaluate(problem.space.sample(5, np.random.default_rng(0)))
    assert ((scores > 1) & (scores < 4)).all()


def test_scores_against_classics_match_a_manual_calculation():
    def score_tit_for_tat(opponent):
        return SMM(opponents=opponent, rounds=4).evaluate(TIT_FOR_TAT)[0].tolist()

    assert score_tit_for_tat("always-defect") == [1.75, 2.5]
    assert score_tit_for_tat("cycle") == [2.25, 3]
    assert score_tit_for_tat(["grim", "win-stay-lose-shift"]) == [3, 3]
    assert SMM().yardstick().matches(1) == 8


def test_transition_counts_match_a_manual_calculation():
    always_defect = Machine.from_rows(np.array([[0, 1]] * 5), 2)
    transition_counts = count_transitions(Machine.from_rows(np.reshape(TIT_FOR_TAT, (5, 2)), 2), always_defect, 5)
    assert transition_counts.tolist() == [[1, 0], [0, 0], [0, 0], [0, 1], [0, 3]]


@pytest.mark.parametrize("overlap", [True, False])
@pytest.mark.parametrize("survival", ["truncation", "uniform"])
@pytest.mark.parametrize("parents", ["truncation", "roulette", "uniform"])
def test_evolsim_selects_parents_and_survivors_as_configured(parents, survival, overlap):
    problem = SMM(game="rock-paper-scissors", states=3)
    rng = np.random.default_rng(0)
    optimizer = gameopt.get_optimizer("evolsim", parents=parents, survival=survival, overlap=overlap, step=0.001)
    optimizer.start(problem, rng)
    initial_X = optimizer.ask().copy()
    optimizer.tell(gameopt.Feedback(-(np.arange(10.0) ** 8)[:, None]))
    survivors = optimizer.survivors()
    children = optimizer.ask()
    source_indices = [
        np.abs(genomes[:, None] - initial_X).sum(axis=2).argmin(axis=1) for genomes in (survivors, children)
    ]
    assert (len(survivors), len(children)) == (10 if overlap else 5, 5)
    assert (survivors == initial_X[source_indices[0]]).all()
    assert (children != initial_X[source_indices[1]]).any(axis=1).all()
    assert children.reshape(-1, 3).sum(axis=1) == pytest.approx(1)
    assert (source_indices[0].min() == 5) == (survival == "truncation" and not overlap)
    assert (source_indices[1].min() >= 5) == (parents != "uniform")


def test_invalid_options_and_batches_are_rejected():
    with pytest.raises(gameopt.GameoptError, match="3 actions, so set states to at least 3"):
        SMM(game="rock-paper-scissors")
    with pytest.raises(gameopt.GameoptError, match="at least 2 to make a match"):
        SMM().evaluate(TIT_FOR_TAT)
    with pytest.raises(gameopt.GameoptError, match="evolsim cannot take ipd"):
        gameopt.optimize("ipd", "evolsim")
    with pytest.raises(gameopt.GameoptError, match="scoring='limit' requires states <= 30, got states=31"):
        SMM(scoring="limit", states=31)
