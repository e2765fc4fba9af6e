"""Converted and learned machines against Axelrod's players."""

import numpy as np
import pytest

from gameopt_problems.ipd import IPD
from tests.support.ipd_analyses import compute_standard_errors, create_match_settings, sample_final_scores

pytestmark = pytest.mark.axelrod
NOISY_MATCH = create_match_settings()


@pytest.fixture
def axelrod_machines(axl):
    from gameopt_problems.ipd import axelrod_machines

    return axelrod_machines


@pytest.fixture
def matches_player_behavior(axl):
    from tests.support.reference.reference_replay import matches_player_behavior

    return matches_player_behavior


@pytest.mark.parametrize(("rounds", "noise"), [(200, 0.05), (40, 0)])
def test_every_cached_machine_matches_its_player(axl, axelrod_machines, matches_player_behavior, rounds, noise):
    match_settings = create_match_settings(rounds, noise)
    players = [getattr(axl, name)() for name in axelrod_machines.load_cache()]
    player_machine_pairs = [
        (player, machine)
        for player in players
        if (machine := axelrod_machines.get_learned_machine(player, match_settings))
    ]
    assert len(player_machine_pairs) >= 80
    assert [
        player
        for player, machine in player_machine_pairs
        if not matches_player_behavior(player, machine, match_settings, 2)
    ] == []


@pytest.mark.parametrize(
    ("name", "arguments", "similar_name"),
    [
        ("Retaliate", (), "Grudger"),
        ("Alexei", (), "TitForTat"),
        ("Grumpy", ("Nice", 11), "Grumpy"),
        ("ForgetfulFoolMeOnce", (0.1,), "ForgetfulFoolMeOnce"),
        ("RemorsefulProber", (0.15,), "RemorsefulProber"),
    ],
)
def test_reference_replay_rejects_a_similar_players_machine(
    axl, axelrod_machines, matches_player_behavior, name, arguments, similar_name
):
    machine = axelrod_machines.machine_of(getattr(axl, similar_name)(), NOISY_MATCH)
    assert not matches_player_behavior(getattr(axl, name)(*arguments), machine, NOISY_MATCH, 30)


def test_unlearnable_configured_and_subclassed_players_have_no_machine(axl, axelrod_machines):
    for player in (axl.Retaliate(), axl.Grumpy(grumpy_threshold=3), type("Appeaser", (axl.Appeaser,), {})()):
        assert axelrod_machines.machine_of(player, NOISY_MATCH) is None


@pytest.mark.parametrize(
    "match_settings",
    [
        create_match_settings(37),
        create_match_settings(260, noise=0),
        create_match_settings(60, end_chance=0.1),
        create_match_settings(20, noise=0, payoffs=(4, 0, 7, 1)),
    ],
)
@pytest.mark.parametrize("name", ["Alexei", "BackStabber", "ThueMorse", "FirstByFeld"])
def test_machine_matches_player_under_other_settings(
    axl, axelrod_machines, matches_player_behavior, name, match_settings
):
    player = getattr(axl, name)()
    assert matches_player_behavior(player, axelrod_machines.machine_of(player, match_settings), match_settings, 6)


def test_cache_is_ignored_for_another_axelrod_version(axl, axelrod_machines, monkeypatch):
    monkeypatch.setattr(axl.Appeaser, "strategy", lambda self, opponent: axl.Action.D)
    monkeypatch.setattr(axl, "__version__", "99")
    assert axelrod_machines.machine_of(axl.Appeaser(), NOISY_MATCH).play.tolist() == [[0, 1]]


def test_exact_group_contains_no_learned_machines(axl, axelrod_machines):
    opponent_names = IPD(opponents="axelrod:exact", rounds=5).roster.names
    assert len(opponent_names) == 70
    assert "axelrod:Appeaser" not in opponent_names
    players = [axl.Appeaser(), axl.EvolvedFSM16(), axl.EvolvedANN()]
    assert [axelrod_machines.is_learned(player, NOISY_MATCH) for player in players] == [True, False, False]


def test_replay_rejects_an_incorrect_conversion(axl, axelrod_machines, monkeypatch):
    match_settings = IPD().conditions
    assert axelrod_machines.machine_of(axl.Grudger(), match_settings)
    monkeypatch.setitem(axelrod_machines._CLASSIC_NAMES, "Grudger", "hard-tit-for-tat")
    assert axelrod_machines.machine_of(axl.Grudger(), match_settings) is None


@pytest.mark.parametrize("name", ["RemorsefulProber", "ForgetfulFoolMeOnce", "Michaelos", "AverageCopier"])
def test_noisy_scores_against_learned_machines_match_axelrod(axl, name):
    problem = IPD(opponents=[f"axelrod:{name}"], rounds=20, noise=0.1, memory=1)
    samples = sample_final_scores(axl.Match((axl.TitForTat(), getattr(axl, name)()), turns=20, noise=0.1, seed=1), 300)
    expected = problem.evaluate(problem.space.check("CCDDCC"))[0]
    assert problem.roster.machines
    assert (np.abs(samples.mean(axis=0) - expected) < 4 * compute_standard_errors(samples)).all()
