"""Matches between machines, compared with published results."""

import numpy as np
import pytest

from gameopt.games import memory_one
from gameopt_problems.ipd.match_settings import MatchSettings
from gameopt_problems.ipd.scoring import machine_pairs
from gameopt_problems.ipd.scoring.machine_pairs import play_machine_pairs
from gameopt_problems.ipd.strategies.classics import build_classic_machine


def test_gradual_reproduces_its_published_scores():
    match_settings = MatchSettings((3, 0, 5, 1), 1000, 0, 0)
    opponents = [
        build_classic_machine(name, match_settings) for name in ("always-defect", "periodic-ddc", "periodic-ccd")
    ]
    scores = (
        play_machine_pairs([build_classic_machine("gradual", match_settings)], opponents, match_settings)
        @ match_settings.own_payoffs
    )
    assert scores.tolist() == [[915, 2219, 3472]]


def test_extortion_enforces_the_linear_relation_of_press_and_dyson():
    match_settings = MatchSettings((3, 0, 5, 1), 20_000, 0, 0)
    extortioner = memory_one([11 / 13, 1 / 2, 7 / 26, 0], 1)
    opponents = [build_classic_machine(name, match_settings) for name in ("always-cooperate", "random", "pavlov")]
    own_scores, opponent_scores = (
        play_machine_pairs([extortioner], opponents, match_settings)[0] @ match_settings.both_payoffs
    ).T / match_settings.rounds
    assert own_scores - 1 == pytest.approx(3 * (opponent_scores - 1), abs=2e-3)


def test_outcomes_are_independent_of_the_hash_table_capacity(monkeypatch):
    match_settings = MatchSettings((3, 0, 5, 1), 20, 0.1, 0)
    machines = [build_classic_machine(name, match_settings) for name in ("soft-majority", "gradual")]
    expected = play_machine_pairs(machines, machines, match_settings)
    monkeypatch.setattr(machine_pairs, "INITIAL_CAPACITY", 2)
    assert np.array_equal(play_machine_pairs(machines, machines, match_settings), expected)
