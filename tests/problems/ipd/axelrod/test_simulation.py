"""Scores and runs against the players that Axelrod simulates."""

import random
from typing import override

import cloudpickle
import numpy as np
import pytest

import gameopt
from gameopt_problems.ipd import IPD
from tests.support.ipd_analyses import compute_standard_errors, play_library_player, sample_genomes

pytestmark = [pytest.mark.axelrod, pytest.mark.usefixtures("axl")]
SIMULATION_MODULE = "gameopt_problems.ipd.axelrod.simulation"
DETERMINISTIC_PLAYERS = ["axelrod:EvolvedANN", "axelrod:MathConstantHunter", "axelrod:EventualCycleHunter"]
STOCHASTIC_PLAYERS = ["axelrod:RiskyQLearner", "axelrod:MemoryDecay"]


@pytest.mark.parametrize("options", [{"memory": 1}, {"strategy": "fsm", "states": 3}])
def test_simulated_and_cached_deterministic_matches_equal_axelrod(options, monkeypatch):
    problem = IPD(opponents=DETERMINISTIC_PLAYERS, rounds=25, **options)
    assert (problem.kind, len(problem.roster.players)) == ("exact", 3)
    X = sample_genomes(problem, 40, seed=0)
    simulated_details = [problem.details(genome) for genome in X]
    expected = [[play_library_player(problem, genome, name)[0] for name in problem.roster.names] for genome in X]
    assert np.array_equal([details.by_opponent[0] for details in simulated_details], expected)
    monkeypatch.setattr(f"{SIMULATION_MODULE}.play_match", None)
    cached_details = problem.details(X)
    assert np.array_equal(cached_details.by_opponent, expected)
    assert np.array_equal(cached_details.usage, [details.usage[0] for details in simulated_details])


@pytest.mark.parametrize("options", [{"noise": 0.1}, {"strategy": "gambler"}, {"strategy": "smm", "states": 3}])
def test_mean_of_stochastic_matches_equals_axelrod(options):
    problem = IPD(opponents=[DETERMINISTIC_PLAYERS[1], STOCHASTIC_PLAYERS[0]], rounds=15, **options)
    X = np.repeat(sample_genomes(problem, 1, seed=0), 300, axis=0)
    scores_by_opponent = problem.details(X, seed=0).by_opponent
    assert problem.kind == "sampled"
    for opponent_index, name in enumerate(problem.roster.names):
        actual = scores_by_opponent[:, opponent_index]
        expected = play_library_player(problem, X[0], name, 300)
        standard_errors = np.hypot(compute_standard_errors(expected), compute_standard_errors(actual))
        assert (np.abs(expected.mean(axis=0) - actual.mean(axis=0)) < 4 * standard_errors).all()


def test_stochastic_player_with_deterministic_classifier_is_sampled(axl):
    class InstanceRngPlayer(axl.Cooperator):
        @override
        def strategy(self, opponent):
            return self._random.random_choice(0.999)

    class GlobalRngPlayer(axl.Cooperator):
        @override
        def strategy(self, opponent):
            return random.choice([axl.Action.C, axl.Action.D])

    for player_class in (InstanceRngPlayer, GlobalRngPlayer):
        assert IPD(opponents=player_class(), rounds=20).kind == "sampled"


def test_scores_do_not_depend_on_the_process_or_task_order(monkeypatch):
    task_results = []

    def run_pickled_in_reverse(function, tasks):
        task_results.extend(function(*cloudpickle.loads(cloudpickle.dumps(task))) for task in tasks[::-1])
        return task_results[::-1]

    problem = IPD(opponents=STOCHASTIC_PLAYERS + DETERMINISTIC_PLAYERS, rounds=20, noise=0.05)
    X = sample_genomes(problem, 3, seed=0)
    monkeypatch.setattr(f"{SIMULATION_MODULE}.PROCESS_STARTUP_SECONDS", np.inf)
    expected = problem.evaluate(X, seed=0)
    monkeypatch.setattr(f"{SIMULATION_MODULE}.PROCESS_STARTUP_SECONDS", -1)
    monkeypatch.setattr(f"{SIMULATION_MODULE}.in_processes", run_pickled_in_reverse)
    assert np.array_equal(problem.evaluate(X, seed=0), expected)
    assert len(task_results) == len(problem.roster.players)
    assert gameopt.toolkit.in_processes(pow, [(2, exponent) for exponent in range(5)]) == [1, 2, 4, 8, 16]


def test_surrogate_is_exact_for_players_that_are_small_machines(axl):
    class CustomTitForTat(axl.TitForTat):
        @override
        def strategy(self, opponent):
            return super().strategy(opponent)

    class CustomGrudger(axl.Grudger):
        @override
        def strategy(self, opponent):
            return super().strategy(opponent)

    problem = IPD(opponents=[CustomTitForTat(), {"player": CustomGrudger(), "weight": 3}, "pavlov"], rounds=30)
    training_X, test_X = np.split(sample_genomes(problem, 60, seed=0), [20])
    surrogate = problem.stand_in(training_X, problem.details(training_X))
    assert (len(problem.roster.players), surrogate.scorer.field.players) == (2, [])
    assert surrogate.evaluate(test_X) == pytest.approx(problem.evaluate(test_X))


def test_run_does_not_depend_on_earlier_runs_of_the_problem():
    problem = IPD(opponents=[*STOCHASTIC_PLAYERS, "soft-majority"], rounds=20, noise=0.05, strategy="fsm", states=3)
    first_result, _, repeated_result = (gameopt.optimize(problem, budget=1600, seed=seed) for seed in (0, 1, 0))
    assert np.array_equal(first_result.X, repeated_result.X)
    assert np.array_equal(first_result.F, repeated_result.F)


def test_stored_run_with_simulated_players_is_resumed_and_reported(axl, tmp_path):
    problem = IPD(opponents=[*STOCHASTIC_PLAYERS, "tit-for-tat"], rounds=10, strategy="fsm", states=2)
    run_directory = gameopt.save(gameopt.optimize(problem, budget=150, seed=0), tmp_path / "run", report=False)
    stored_result = gameopt.load_result(run_directory)
    assert stored_result.versions["axelrod"] == axl.__version__
    assert stored_result.measurements["by_opponent"].mean(axis=1) == pytest.approx(stored_result.F)
    resumed_result = gameopt.resume(run_directory, 300, report=False)
    assert np.array_equal(resumed_result.F, gameopt.optimize(problem, budget=300, seed=0).F)
    assert gameopt.write_report(run_directory).exists()


def test_study_with_a_surrogate_stores_usage_and_scores_by_opponent(tmp_path):
    problem_config = {"name": "ipd", "rounds": 10, "opponents": ["pavlov", "axelrod:MemoryDecay"]}
    study_config = {"seeds": 2, "budget": 200, "problems": [problem_config], "optimizers": [{"name": "guided"}]}
    study = gameopt.run_study(study_config, tmp_path / "out", workers=1, report=False)
    (comparison,) = study.comparisons.values()
    runs = [run for runs in comparison.results.values() for run in runs]
    assert len(runs) == 2
    assert all({"by_opponent", "usage"} <= run.measurements.keys() for run in runs)
