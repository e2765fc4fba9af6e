"""The verification of learned machines at the end of a run."""

from dataclasses import replace

import numpy as np
import pytest

import gameopt
from gameopt.games import memory_one
from gameopt_problems.ipd import IPD
from tests.support.ipd_analyses import play_library_player

pytestmark = [pytest.mark.axelrod, pytest.mark.usefixtures("axl")]
PROBLEM_OPTIONS = {"opponents": ["axelrod:Bully", "axelrod:TwoTitsForTat", "pavlov"], "rounds": 20, "memory": 1}


@pytest.fixture
def incorrect_machine(axl, monkeypatch):
    """Replace the machine of Bully, which plays the opposite of its opponent's last move, by always-cooperate."""
    from gameopt_problems.ipd.axelrod import opponents

    get_learned_machine = opponents.get_learned_machine

    def get_patched_machine(player, match_settings):
        return (
            memory_one([1, 1, 1, 1], 1)
            if isinstance(player, axl.Bully)
            else get_learned_machine(player, match_settings)
        )

    monkeypatch.setattr(opponents, "get_learned_machine", get_patched_machine)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_correct_machines_pass_verification(noise):
    problem = IPD(**PROBLEM_OPTIONS, noise=noise)
    result = gameopt.optimize(problem, budget=200, seed=0)
    assert "2 learned machines, and none was contradicted" in result.notes[-1]
    assert result.source is problem


@pytest.mark.parametrize("noise", [0, 0.1])
def test_contradicted_machine_is_replaced_by_its_player(incorrect_machine, noise, tmp_path):
    result = gameopt.optimize(IPD(**PROBLEM_OPTIONS, noise=noise), budget=200, seed=0)
    assert "Contradicted: axelrod:Bully." in result.notes[-1]
    player_names = ["Bully", "TwoTitsForTat", "WinStayLoseShift"]
    match_count = 100 if noise else 1
    scores = [
        [play_library_player(result.source, genome, name, match_count) for name in player_names] for genome in result.X
    ]
    tolerance = 5 * result.standard_errors + 1 if noise else 1e-9
    assert (np.abs(result.F - np.mean(scores, axis=(1, 2))) <= tolerance).all()
    assert np.array_equal(result.anytime_trace().F, result.F)
    stored_result = gameopt.load_result(gameopt.save(result, tmp_path / "run", report=False))
    assert len(IPD(**stored_result.problem.options).roster.players) == 1


def test_coevolved_front_is_corrected_on_the_reference_problem(incorrect_machine):
    result = gameopt.optimize(IPD(**PROBLEM_OPTIONS, mix={"field": 1, "population": 1}), budget=200, seed=0)
    X, F = result.comparable_front()
    assert pytest.approx(IPD(**PROBLEM_OPTIONS, real_players=["axelrod:Bully"]).evaluate(X)) == F


def test_incorrect_cooperation_probability_is_contradicted(axl):
    from gameopt_problems.ipd.axelrod.matches import MachineStepper, play_match
    from gameopt_problems.ipd.axelrod.verification import is_contradicted

    match_settings = replace(IPD().conditions, rounds=400)
    stepper = MachineStepper(memory_one([0.5] * 4, 1))
    histories = [play_match(stepper, axl.Random(0.7), match_settings, seed) for seed in range(5)]
    assert [
        is_contradicted(memory_one([cooperation_probability] * 4, cooperation_probability), histories)
        for cooperation_probability in (0.7, 0.6, 1)
    ] == [False, True, True]
