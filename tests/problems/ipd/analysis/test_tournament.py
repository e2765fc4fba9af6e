"""Round robins of genomes, machines and fixed opponents."""

import pytest

import gameopt
from gameopt.games import memory_one
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.analysis.tournament import play_tournament
from gameopt_problems.ipd.scoring.machine_pairs import play_machine_pairs, play_round_robin
from tests.support.ipd_analyses import sample_table_texts


def test_round_robin_equals_pairwise_matches_and_scorer():
    genomes = sample_table_texts(4)
    problem = IPD(opponents=[*genomes, "classic23"], rounds=30)
    machines = problem.roster.machines
    match_settings = problem.conditions
    payoffs = play_round_robin(machines, match_settings)
    assert payoffs == pytest.approx(play_machine_pairs(machines, machines, match_settings) @ match_settings.own_payoffs)
    assert payoffs[:4] == pytest.approx(problem.details(genomes).by_opponent[:, :, 0])


def test_machine_entrant_has_the_payoffs_of_the_equivalent_genome():
    problem = IPD(memory=1)
    machine_tournament = play_tournament(problem, {"a": memory_one([1, 0, 1, 0], 1), "b": "DDCDCC"})
    genome_tournament = play_tournament(problem, {"a": "CCDDCC", "b": "DDCDCC"})
    assert machine_tournament.payoffs == pytest.approx(genome_tournament.payoffs)


def test_selected_entrants_equal_a_tournament_of_that_subset():
    problem = IPD(memory=1, rounds=10)
    actual = play_tournament(problem, {"a": "CCDDCC", "b": "DDCDCC"}).select_entrants([1])
    expected = play_tournament(problem, {"b": "DDCDCC"})
    assert (actual.names, actual.entrant_count) == (expected.names, 1)
    assert actual.payoffs == pytest.approx(expected.payoffs)


def test_too_many_opponents_are_rejected():
    with pytest.raises(gameopt.GameoptError, match="at most 5,000 opponents"):
        play_tournament(IPD(opponents=["pavlov"] * 5001))


def test_single_player_requires_self_play():
    with pytest.raises(gameopt.GameoptError, match="at least 2 players, got 1"):
        play_tournament(IPD(opponents=["pavlov"]), self_play=False)
