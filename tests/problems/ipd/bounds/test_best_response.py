"""Exploitability, compared with an exhaustive game-tree search."""

import numpy as np
import pytest

import gameopt
from gameopt import Mixture
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.bounds import best_response
from tests.support.reference.reference_ipd import build_genome_rule, play_match


def search_best_response(problem, rules, joint_probability, own_moves=(), opponent_moves=()):
    """Return the best response's remaining score. `joint_probability[i]` is P(`rules[i]`, move history)."""
    if len(own_moves) == problem.rounds or not joint_probability.any():
        return 0
    defection_probabilities = np.abs(
        np.array([float(rule(opponent_moves, own_moves)) for rule in rules]) - problem.noise
    )
    move_values = [0, 0]
    for own_move, opponent_move in np.ndindex(2, 2):
        next_joint_probability = joint_probability * (
            defection_probabilities if opponent_move else 1 - defection_probabilities
        )
        payoff = problem.payoffs[2 * own_move + opponent_move] * (1 - problem.end_chance) ** len(own_moves)
        future_value = search_best_response(
            problem, rules, next_joint_probability, (*own_moves, own_move), (*opponent_moves, opponent_move)
        )
        move_values[own_move] += next_joint_probability.sum() * payoff + future_value
    return max(move_values) - problem.noise * abs(move_values[0] - move_values[1])


@pytest.mark.parametrize("options", [{}, {"end_chance": 0.2}, {"noise": 0.1}, {"payoffs": (3e-9, -1e-9, 4e-9, 0)}])
@pytest.mark.parametrize("memory", [1, 2, 3])
@pytest.mark.parametrize("genome_count", [1, 6])
def test_exploitability_equals_exhaustive_search(options, memory, genome_count, monkeypatch):
    rounds = 4 if "noise" in options else 7
    problem = IPD(opponents="population", memory=memory, rounds=rounds, **options)
    rng = np.random.default_rng(memory)
    X = problem.space.sample(genome_count, rng)
    weights = rng.dirichlet(np.ones(genome_count))
    rules = [build_genome_rule(genome, memory) for genome in X]
    payoff_matrix = [
        [play_match(row_rule, column_rule, rounds, **options)[0] for column_rule in rules] for row_rule in rules
    ]
    expected = search_best_response(problem, rules, weights) - weights @ payoff_matrix @ weights
    tolerance = 1e-10 * problem.payoffs[0]
    for max_states in (best_response.MAX_STATES, 1):
        monkeypatch.setattr(best_response, "MAX_STATES", max_states)
        gain, is_exact = problem.reply_gain(Mixture(X, weights))
        assert is_exact == (genome_count == 1 or (max_states > 1 and not problem.noise))
        assert gain == pytest.approx(expected, abs=tolerance) if is_exact else gain >= expected - tolerance


@pytest.mark.parametrize(("genome", "expected"), [("DDDDDD", 0), ("CCDDCC", 2), ("CCCCCC", 300)])
def test_exploitability_of_classic_strategies(genome, expected):
    problem = IPD(opponents="population", memory=1)
    assert problem.exploitability(Mixture(np.array([list(genome)]) == "D", np.ones(1))) == expected


def test_exploitability_requires_coevolving_opponents():
    assert IPD(opponents="population").default_measure == "exploitability"
    assert IPD(opponents="hall", noise=0.01).default_measure == "cross_play"
    assert IPD().default_measure == IPD(hall_of_fame=5).default_measure == ""
    assert not IPD().has_exploitability
    assert not IPD(hall_of_fame=5).held_out().coevolving
    with pytest.raises(gameopt.GameoptError, match="exploitability needs opponents='population'"):
        IPD().exploitability(Mixture(np.zeros((1, 70)), np.ones(1)))


@pytest.mark.slow
@pytest.mark.parametrize("settings", ["opponents=hall", "opponents=extra7 hall_of_fame=5"])
def test_run_with_hall_of_fame_reports_exact_exploitability(cli, settings):
    set_arguments = [f"--set={setting}" for setting in [*settings.split(), "rounds=20", "memory=1"]]
    assert cli("run", "ipd", "--budget=400", "--seed=0", "--out=out", *set_arguments).status == 0
    with open("out/report.html", encoding="utf-8") as report_file:
        assert "gains exactly" in report_file.read()
    for command in ("explain", "tournament"):
        assert cli("ipd", command, "out").status == 0
