"""The scores of machines agree across the built-in problems."""

import numpy as np
import pytest

from gameopt.games import Machine, minimised
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.analysis.population_dynamics import analyze_invasion
from gameopt_problems.ipd.analysis.tournament import play_tournament
from gameopt_problems.ipd.match_settings import MatchSettings
from gameopt_problems.ipd.scoring.dispatch import KernelDispatcher
from gameopt_problems.ipd.scoring.machine_pairs import play_machine_pairs
from gameopt_problems.ipd.strategies.classics import build_table_machine
from gameopt_problems.ipd.strategies.encodings import LookUpTable
from gameopt_problems.smm import SMM
from tests.support.matrix_games import DILEMMA


@pytest.mark.parametrize("states", [2, 5])
def test_ipd_and_smm_score_a_stochastic_moore_machine_equally(states):
    problem = SMM(game=DILEMMA, states=states, rounds=9)
    match_settings = MatchSettings((3, 0, 5, 1), 9, 0, 0)
    X = problem.space.sample(2, np.random.default_rng(states))
    row_machine, column_machine = (problem.machine(x, problem.sides[0]) for x in X)
    assert play_machine_pairs([row_machine], [column_machine], match_settings)[
        0, 0
    ] @ match_settings.both_payoffs / 9 == pytest.approx(problem.evaluate(X)[0])


@pytest.mark.parametrize("noise", [0, 0.1])
def test_random_initial_state_scores_the_mean_over_initial_states(noise):
    rng = np.random.default_rng(0)
    match_settings = MatchSettings((3, 0, 5, 1), 12, noise, 0)
    probability_rows = rng.dirichlet([1] * 3, 7)
    X = rng.random((3, 20)) < 0.5
    machines = [
        Machine.from_rows(np.vstack([start_distribution, probability_rows[1:]]), 2) for start_distribution in np.eye(3)
    ]
    expected = (
        probability_rows[0]
        @ play_machine_pairs([build_table_machine(x, 2) for x in X], machines, match_settings)
        @ match_settings.both_payoffs
    )
    assert KernelDispatcher(
        [Machine.from_rows(probability_rows, 2)], np.ones(1), match_settings, LookUpTable(2)
    ).play_matches(X).totals == pytest.approx(expected)


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("strategy", ["table", "gambler", "fsm", "smm"])
def test_minimization_preserves_ipd_scores(strategy, noise):
    size_options = {"memory": 2} if strategy in ("table", "gambler") else {"states": 6}
    problem = IPD(strategy=strategy, noise=noise, rounds=12, **size_options)
    X = problem.space.sample(6, np.random.default_rng(0))
    for genome in X if problem.space.whole else np.where(X > 0.7, 1, np.where(X < 0.6, 0, 0.5)):
        machine = problem.encoding.build_machine(genome)
        minimal_machine = minimised(machine, noisy=bool(noise))[0]
        original_outcomes, minimized_outcomes = play_machine_pairs(
            [machine, minimal_machine], problem.roster.machines, problem.conditions
        )
        assert minimized_outcomes == pytest.approx(original_outcomes)


def test_replicator_dynamics_identify_invaders_of_ipd_strategies():
    problem = IPD(memory=1, opponents=["always-defect", "always-cooperate", "tit-for-tat"])
    cooperator, reciprocator, defector = (
        analyze_invasion(play_tournament(problem, {"it": genome})) for genome in ["CCCCCC", "CCDDCC", "DDDDDD"]
    )
    assert (cooperator.invaders, reciprocator.invaders, defector.invaders) == (["always-defect"], [], [])
    assert reciprocator.neutral_opponents == ["always-cooperate", "tit-for-tat"]
    assert defector.final_fraction < 0.001 < 0.3 < reciprocator.final_fraction
