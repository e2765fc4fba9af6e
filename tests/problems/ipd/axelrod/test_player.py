"""Genomes and named strategies as Axelrod players."""

import pickle

import numpy as np
import pytest

from gameopt_problems.ipd import IPD, to_axelrod
from gameopt_problems.ipd.strategies.detection import EncodingSpec
from tests.support.ipd_analyses import compute_standard_errors, sample_final_scores, sample_genomes

pytestmark = pytest.mark.axelrod
ENCODING_SPECS = [EncodingSpec("table", 2), EncodingSpec("gambler", 2), EncodingSpec("fsm", 5), EncodingSpec("smm", 3)]


@pytest.mark.parametrize("spec", ENCODING_SPECS)
@pytest.mark.parametrize("noise", [0, 0.15])
def test_mean_of_axelrod_matches_equals_exact_score(axl, spec, noise):
    problem = IPD(**spec.options, opponents="axelrod:EvolvedFSM4", rounds=15, noise=noise)
    genome = sample_genomes(problem, 1, seed=3)[0]
    match = axl.Match((problem.to_axelrod(genome), axl.EvolvedFSM4()), 15, noise=noise, seed=0)
    samples = sample_final_scores(match, 400)
    absolute_errors = np.abs(samples.mean(axis=0) - problem.evaluate(genome)[0])
    assert (absolute_errors <= 4 * compute_standard_errors(samples) + 1e-9).all()


def test_axelrod_fsm_round_trips_through_its_genome(axl):
    problem = IPD(strategy="fsm", states=16, noise=0.1)
    converted_player = problem.to_axelrod(problem.space.check("axelrod:EvolvedFSM16"))
    for seed in range(10):
        actual, expected = (
            axl.Match((player, axl.Random()), 200, noise=0.1, seed=seed)
            for player in (converted_player, axl.EvolvedFSM16())
        )
        assert actual.play() == expected.play()


def test_players_have_unique_names_and_are_reusable_cloneable_and_picklable(axl):
    def play_moves(player):
        return axl.Match((player, axl.Random()), 60, noise=0.1, seed=1).play()

    problems = [IPD(**spec.options) for spec in ENCODING_SPECS]
    players = [problem.to_axelrod(genome) for problem in problems for genome in sample_genomes(problem, 2, seed=3)]
    assert len({player.name for player in players}) == len(players)
    for player in players:
        expected = play_moves(player)
        assert play_moves(player) == expected
        assert play_moves(player.clone()) == expected
        assert play_moves(pickle.loads(pickle.dumps(player))) == expected
    tournament_results = axl.Tournament(players, turns=5, repetitions=1, seed=0).play(progress_bar=False)
    assert sorted(tournament_results.ranked_names) == sorted(map(str, players))
    moran_process = axl.MoranProcess(players[::2], turns=5, seed=0)
    moran_process.play()
    assert moran_process.winning_strategy_name in tournament_results.ranked_names


@pytest.mark.parametrize(
    ("name", "is_stochastic", "memory_depth"),
    [("always-defect", False, 0), ("random", True, 0), ("hard-tit-for-tat", False, 3), ("spiteful", False, np.inf)],
)
def test_classifier_describes_the_strategy(axl, name, is_stochastic, memory_depth):
    player = to_axelrod(name)
    assert axl.Classifiers["stochastic"](player) == is_stochastic
    assert axl.Classifiers["memory_depth"](player) == memory_depth


def test_counting_machine_raises_after_max_turns(axl):
    C, D = axl.Action
    player = IPD(rounds=10).to_axelrod("soft-majority")
    assert axl.Match((player, axl.Defector()), 10).play() == [(C, D)] + [(D, D)] * 9
    with pytest.raises(ValueError, match="at most 10 turns"):
        axl.Match((player, axl.Defector()), 11).play()


def test_table_player_is_restored_from_its_recorded_name(axl):
    options = IPD(opponents=[to_axelrod("CCDDCC")]).options
    assert options["opponents"] == [{"name": "gameopt CCDDCC", "player": ""}]
    assert IPD(**options).evaluate("always-defect").tolist() == [[154, 149]]
