"""Optimizers from functions that contain their own loop."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import differential_evolution

import gameopt

PROBLEM = gameopt.get_problem("benchmark", instance=17)
GLOBAL_RNG_SOURCE = """
import numpy as np

def climb_hill(score, space, n_obj, seed):
    best = np.random.rand(space.n_var)
    while True:
        trials = (best + np.random.normal(0, 0.1, (7, space.n_var))).clip(0, 1)
        best = trials[score(space.from_unit(trials))[:, 0].argmin()]
"""


def run_optuna_nsga2(score, space, n_obj, seed):
    import optuna

    def compute_costs(trial):
        genes = [trial.suggest_float(f"x{gene}", 0, 1) for gene in range(space.n_var)]
        return tuple(score(space.from_unit(np.array(genes))))

    sampler = optuna.samplers.NSGAIISampler(population_size=10, seed=seed)
    optuna.create_study(directions=["minimize"] * n_obj, sampler=sampler).optimize(compute_costs, catch=Exception)


def run_scipy_de(score, space, n_obj, seed):
    bounds = list(zip(space.low, space.high, strict=True))
    differential_evolution(lambda genome: score(genome).sum(), bounds, popsize=2, tol=0, seed=seed)


@pytest.mark.parametrize("function", [pytest.param(run_optuna_nsga2, marks=pytest.mark.slow), run_scipy_de])
def test_library_loop_uses_the_exact_budget_and_is_repeatable(function):
    if function is run_optuna_nsga2:
        pytest.importorskip("optuna")
    result, same_seed_result, other_seed_result = (
        gameopt.optimize(PROBLEM, gameopt.from_loop(function), budget=90, seed=seed) for seed in (1, 1, 2)
    )
    assert (result.evaluations, result.stop_reason, result.optimizer) == (90, "budget spent", function.__name__)
    assert np.array_equal(result.X, same_seed_result.X)
    assert not np.array_equal(result.X, other_seed_result.X)
    assert PROBLEM.evaluate(result.X) == pytest.approx(result.F)


def test_score_returns_costs_and_unwinds_the_function_at_the_budget():
    captured_arrays = []
    threads = []

    def run_loop(score, space, n_obj, seed):
        threads.append(threading.current_thread())
        X = space.sample(4, np.random.default_rng(seed))
        captured_arrays.extend([X, score(X), score(X[0]), score(X[:0])])
        captured_arrays.append(score(np.tile(X, (50, 1))))

    result = gameopt.optimize(PROBLEM, run_loop, budget=20, seed=1)
    X, batch_costs, single_costs, empty_costs = captured_arrays
    assert batch_costs == pytest.approx(PROBLEM.evaluate(X) * [-1, 1])
    assert single_costs.tolist() == batch_costs[0].tolist()
    assert empty_costs.shape == (0, 2)
    assert result.evaluations == 20
    threads[0].join(10)
    assert not threads[0].is_alive()


def test_run_ends_when_the_function_returns():
    result = gameopt.optimize(PROBLEM, lambda score, space, n_obj, seed: score([space.low] * 3), budget=50)
    assert (result.evaluations, result.stop_reason) == (3, "the optimizer has no new genome to try")


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda score: None, r"function of \(score, space"),
        (lambda score, space, n_obj, seed: None, "without calling score"),
        (lambda score, space, n_obj, seed: score(space.high + 1), "outside"),
        (lambda score, space, n_obj, seed: ThreadPoolExecutor(1).submit(score, space.low).result(), "another thread"),
    ],
)
def test_error_in_the_function_propagates_to_the_caller(function, message):
    with pytest.raises(gameopt.GameoptError, match=message):
        gameopt.optimize(PROBLEM, function, budget=10)


def test_coevolving_problem_is_rejected():
    with pytest.raises(gameopt.GameoptError, match="fixed opponents"):
        gameopt.optimize("dollar", run_scipy_de)


@pytest.mark.slow
def test_resumed_run_and_study_equal_a_direct_run_that_uses_the_global_generator(cli):
    Path("search.py").write_text(GLOBAL_RNG_SOURCE)
    initial_state = np.random.get_state()[1].copy()
    expected = gameopt.optimize(PROBLEM, "search.py:climb_hill", budget=200, seed=1)
    arguments = ("--set=instance=17", "--optimizer=search.py:climb_hill", "--budget=60", "--seed=1")
    command = cli("run", "benchmark", *arguments, "--out=run", "--no-report")
    assert command.status == 0, command.err
    resumed_result = gameopt.resume("run", 200, report=False)
    study_config = {"seeds": 1, "budget": 200, "problems": PROBLEM, "optimizers": "search.py:climb_hill"}
    (comparison,) = gameopt.run_study(study_config, "study", workers=1, report=False).comparisons.values()
    for result in (resumed_result, comparison.results["climb_hill"][0]):
        assert np.array_equal(result.X, expected.X)
        assert np.array_equal(result.trace.evaluations, expected.trace.evaluations)
    assert np.array_equal(np.random.get_state()[1], initial_state)


def test_fingerprint_depends_on_the_function():
    functions = (run_scipy_de, run_scipy_de, run_optuna_nsga2)
    fingerprints = {gameopt.toolkit.fingerprint(gameopt.from_loop(function)) for function in functions}
    assert len(fingerprints) == 2
    assert all(fingerprints)
