"""Rationality ratios, and the guarantee of rational learners."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gameopt
from gameopt import games
from tests.support.matrix_games import RATIONAL_RULES, SEEDS, generate_small_game


@pytest.mark.parametrize("excess_ratio", [1, 3, 10])
def test_counterexample_exploits_only_learners_that_do_not_punish(excess_ratio):
    for learner in ("fictitious-play", "regret-matching"):
        assert games.rationality_ratio(f"counterexample-{excess_ratio}", "always:2", learner) == pytest.approx(
            excess_ratio + 1, rel=0.01
        )
    for learner in RATIONAL_RULES:
        assert games.rationality_ratio(f"counterexample-{excess_ratio}", "always:2", learner) < 1


def test_guarantee_fails_in_battle():
    guarantee = games.guarantee("battle", "fictitious-play")
    assert (guarantee.self_play, guarantee.minimax, guarantee.holds) == (1.5, pytest.approx(2.5), False)


@pytest.mark.parametrize("learner", ["regret-matching", "fictitious-play", *RATIONAL_RULES])
def test_zero_sum_game_is_a_tie_for_every_seed_and_player(learner):
    for seed, player_index, game in product(range(4), (0, 1), ("matching-pennies", "rock-paper-scissors")):
        guarantee = games.guarantee(game, learner, player_index, seed=seed)
        assert guarantee.holds and "as a tie" in guarantee.verdict
        assert ("covers only" in guarantee.verdict) == (learner not in RATIONAL_RULES)


@pytest.mark.parametrize("rounds", [1, 2, 4, 9])
def test_guarantee_is_undecided_after_a_short_match(rounds):
    for learner in ("fictitious-play", RATIONAL_RULES[0]):
        guarantee = games.guarantee("battle", learner, rounds=rounds)
        assert guarantee.holds is None
        assert "undecided" in guarantee.verdict and "holds" not in guarantee.verdict


@pytest.mark.parametrize("learner", ["regret-matching", "fictitious-play", *RATIONAL_RULES])
def test_absorbing_outcome_distinguishes_a_tie_from_a_small_margin(learner):
    assert games.guarantee("prisoners-dilemma", learner).state == "tie"
    assert games.guarantee([[[2.000001, 2], [1, 0]], [[1, 0], [1, 0]]], learner).state == "holds"


@given(SEEDS, st.sampled_from(["regret-matching", "fictitious-play", *RATIONAL_RULES]), st.integers(1, 200))
def test_longer_match_never_contradicts_a_decided_guarantee(seed, learner, rounds):
    short_match_holds, long_match_holds = (
        games.guarantee(generate_small_game(seed), learner, rounds=match_rounds).holds
        for match_rounds in (rounds, 5000)
    )
    assert short_match_holds is None or long_match_holds is None or short_match_holds == long_match_holds


def test_q_learners_have_options_but_no_guarantee(cli):
    assert "No guarantee covers boltzmann" in cli("learn", "chicken", "boltzmann", "--set=beta=3").out
    assert "neither is playing" in cli("learn", "chicken", "fictitious-play", "--set=beta=3").err


def test_rationality_ratio_requires_positive_payoffs(cli):
    with pytest.raises(gameopt.GameoptError, match="above 0"):
        games.rationality_ratio("matching-pennies", "always:1", "fictitious-play")
    assert "undefined" in cli("learn", "matching-pennies", "regret-matching", "--plot=out.pdf").out
    assert "condition fails" in cli("learn", "battle").out
