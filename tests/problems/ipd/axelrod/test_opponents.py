"""Axelrod players as the opponents of a problem."""

from typing import override

import numpy as np
import pytest

import gameopt
from gameopt_problems.ipd import IPD, to_axelrod
from tests.support.ipd_analyses import compute_standard_errors, sample_final_scores, sample_genomes

pytestmark = pytest.mark.axelrod


def play_in_axelrod(axl, genome, opponent, match_count=1, **match_options):
    return sample_final_scores(axl.Match((to_axelrod(genome), opponent), seed=1, **match_options), match_count)


def test_scores_against_every_converted_player_match_axelrod(axl):
    problem = IPD(opponents="axelrod:exact", rounds=30)
    assert len(problem.roster.names) >= 60
    assert "axelrod:SecondByMikkelson" not in problem.roster.names
    genome = sample_genomes(problem, 1, seed=0)[0]
    scores_by_opponent = problem.details(genome).by_opponent[0]
    for name, machine, scores in zip(problem.roster.names, problem.roster.machines, scores_by_opponent, strict=True):
        player = getattr(axl, name.removeprefix("axelrod:"))()
        samples = play_in_axelrod(axl, genome, player, 1 if machine.deterministic else 150, turns=30)
        tolerance = 1e-9 if machine.deterministic else 4.5 * compute_standard_errors(samples) + 0.5
        assert (np.abs(samples.mean(axis=0) - scores) <= tolerance).all(), name


@pytest.mark.parametrize(
    "name", ["Alternator", "EvolvedFSM4", "EvolvedHMM5", "PSOGambler2_2_2", "EvolvedLookerUp2_2_2"]
)
def test_noisy_scores_against_converted_players_match_axelrod(axl, name):
    problem = IPD(opponents=getattr(axl, name)(), rounds=25, noise=0.1, memory=2)
    genome = sample_genomes(problem, 1)[0]
    samples = play_in_axelrod(axl, genome, getattr(axl, name)(), 800, turns=25, noise=0.1)
    assert problem.kind == "exact"
    assert (np.abs(samples.mean(axis=0) - problem.evaluate(genome)[0]) < 4 * compute_standard_errors(samples)).all()


def test_players_without_a_machine_are_simulated(axl):
    class CustomCycler(axl.Cycler):
        name = "Custom cycler"

        @override
        def strategy(self, opponent):
            return axl.Action.D if len(self.history) == 19 else super().strategy(opponent)

    players = [CustomCycler(), axl.EvolvedANN(), axl.GoByMajority(5), axl.Cycler("CDD")]
    problem = IPD(opponents=players, rounds=20, payoffs=(4, 0, 7, 1))
    X = sample_genomes(problem, 3, seed=0)
    game = axl.Game(r=4, s=0, t=7, p=1)
    expected_scores = [
        [play_in_axelrod(axl, genome, player, turns=20, game=game)[0] for player in players] for genome in X
    ]
    assert problem.kind == "exact"
    assert len(problem.roster.players) >= 2
    assert problem.evaluate(X) == pytest.approx(np.mean(expected_scores, axis=1))
    assert problem.usage(X)[:, :64].sum(axis=1) == pytest.approx(80)
    result = gameopt.optimize(problem, budget=120, seed=0)
    assert gameopt.write_report(gameopt.save(result)).exists()


def test_all_group_is_the_short_run_time_players(axl, monkeypatch):
    from gameopt_problems.ipd.axelrod import opponents

    monkeypatch.setattr(opponents, "_convert_library_player", lambda *_: None)
    opponent_names = [name for name, _ in opponents.resolve_opponents({"name": "axelrod:all"}, IPD().conditions)]
    assert opponent_names == [f"axelrod:{cls.__name__}" for cls in axl.short_run_time_strategies]


def test_axelrod_tournament_scores_a_genome_like_the_equivalent_player(axl):
    from gameopt_problems.ipd.axelrod.opponents import play_axelrod_tournament

    opponent_names = ["axelrod:TitForTat", "axelrod:Defector"]
    scores_by_name = dict(play_axelrod_tournament("CCDDCC", opponent_names, IPD(rounds=10).conditions, repetitions=1))
    assert len(scores_by_name) == 8
    assert scores_by_name["evolved"] == pytest.approx(scores_by_name["TitForTat"])


def test_players_with_iterators_are_serialized_for_workers(axl):
    class CustomCycler(axl.Cycler):
        @override
        def strategy(self, opponent):
            return axl.Action.D if len(self.history) == 4 else super().strategy(opponent)

    opponents = ["axelrod:MetaMajorityMemoryOne", CustomCycler("CCD"), {"player": axl.Cycler("CDD"), "weight": 2}]
    serial_result, parallel_result = (
        gameopt.optimize(IPD(opponents=opponents, rounds=5), budget=40, seed=0, workers=worker_count)
        for worker_count in (1, 2)
    )
    assert np.array_equal(serial_result.F, parallel_result.F)
