"""The contract that every optimizer satisfies on every space."""

import os
import random
from itertools import product

import numpy as np
import pytest

import gameopt
from gameopt.plugins.registry import list_plugin_names
from tests.support.problems import SPACES, TwoTargets, compute_reference_front, score_two_targets

OPTIMIZERS = list_plugin_names("optimizer")
GENERAL_OPTIMIZERS = [name for name in OPTIMIZERS if name != "evolsim"]


def get_global_random_states():
    return random.getstate(), repr(np.random.get_state())


@pytest.mark.parametrize(("name", "genes"), [*product(GENERAL_OPTIMIZERS, SPACES), ("evolsim", "probabilities")])
def test_run_is_isolated_repeatable_and_returns_the_front_of_all_scores(name, genes):
    random.seed(5)
    np.random.seed(5)
    np.random.randn()
    initial_states = get_global_random_states()
    problem = TwoTargets(genes=genes)
    batches = []
    result = gameopt.optimize(problem, name, budget=137, seed=0, callback=lambda batch: batches.append(batch.X))
    assert get_global_random_states() == initial_states
    assert os.listdir() == []

    scored_X = np.vstack(batches)
    assert (np.vstack(problem.batches[: len(batches)]) == scored_X).all()
    assert result.evaluations == len(scored_X) == result.history.evaluations[-1]
    assert len(scored_X) == 137 or (genes == "one bit" and "no new genome" in result.stop_reason)
    assert (score_two_targets(result.X) == result.F).all()
    expected_front = compute_reference_front(score_two_targets(scored_X), np.array([-1, 1]))
    assert (np.abs(expected_front[:, None] - result.F).min(axis=1) < 1e-8).any(axis=1).all()
    assert {tuple(row) for row in result.F} <= {tuple(row) for row in expected_front}

    random.seed(6)
    np.random.seed(6)
    second_problem = TwoTargets(genes=genes)
    gameopt.optimize(second_problem, name, budget=137, seed=0)
    assert (np.vstack(second_problem.batches) == np.vstack(problem.batches)).all()


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_budget_of_one_scores_a_genome_that_depends_on_the_seed(name):
    results = [gameopt.optimize(TwoTargets(genes="probabilities"), name, budget=1, seed=seed) for seed in (0, 1)]
    assert [result.evaluations for result in results] == [1, 1]
    assert (results[0].X != results[1].X).any()


@pytest.mark.parametrize(
    "genes", ["reals", *(pytest.param(genes, marks=pytest.mark.slow) for genes in ("bits", "integers"))]
)
@pytest.mark.parametrize("name", sorted(set(GENERAL_OPTIMIZERS) - {"random"}))
def test_maximized_objective_approaches_its_optimum(name, genes):
    problem = TwoTargets(genes=genes)
    result = gameopt.optimize(problem, name, budget=3000, seed=1, pop_size=30)
    score_range = (problem.space.high - problem.space.low).sum()
    assert result.best("total")[1][0] >= problem.space.high.sum() - 0.03 * score_range


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("nsga", {}, "Did you mean 'nsga2'"),
        ("nsga2", {"popsize": 20}, "Did you mean 'pop_size'"),
        ("ga", {"objective": "totl"}, "Did you mean 'total'"),
        ("ga", {"weights": [1]}, "1 weights for 2 objectives"),
        ("ga", {"weights": [1, 1], "sweep": 3}, "only one"),
        ("ga", {"elites": 11}, "elites=11 exceeds pop_size=10"),
        ("moead", {"pop_size": 10_001}, "got pop_size=10001"),
        ("random", {"budget": 0}, "budget"),
        ("random", {"seed": -1}, "seed"),
    ],
)
def test_invalid_argument_raises(name, options, message):
    with pytest.raises(gameopt.GameoptError, match=message):
        gameopt.optimize(TwoTargets(), name, **options)


@pytest.mark.parametrize(
    ("corrupt_scores", "message"),
    [
        (lambda F: F * [1, np.nan], "nan as score 'head' for genome [01]{12}"),
        (lambda F: F + np.inf, "inf as score 'total' for genome [01]{12}"),
        (lambda F: F.T, r"shape \(2, 10\).* \(10, 2\).* genome [01]{12}"),
        (lambda F: None, "shape"),
    ],
)
def test_error_for_invalid_scores_names_the_genome(corrupt_scores, message):
    class InvalidScoreProblem(TwoTargets):
        def score(self, X):
            return corrupt_scores(score_two_targets(X))

    with pytest.raises(gameopt.GameoptError, match=message):
        gameopt.optimize(InvalidScoreProblem(genes="bits"), "nsga2", budget=50, seed=0)


def test_interrupted_run_returns_its_current_front():
    def interrupt_run(evaluation_count):
        if evaluation_count >= 50:
            raise KeyboardInterrupt

    with pytest.raises(gameopt.Interrupted) as error_info:
        gameopt.optimize(TwoTargets(), "nsga2", budget=1000, seed=3, progress=interrupt_run)
    result = error_info.value.result
    assert (result.evaluations, result.stop_reason) == (50, "interrupted")
    assert (result.F == gameopt.optimize(TwoTargets(), "nsga2", budget=50, seed=3).F).all()


@pytest.mark.slow
def test_trace_lists_each_score_that_was_nondominated_on_arrival():
    problem = TwoTargets(genes="integers")
    result = gameopt.optimize(problem, "random", budget=9000, seed=0)
    costs = score_two_targets(np.vstack(problem.batches)[: result.evaluations]) * [-1, 1]
    expected = [row + 1 for row in range(len(costs)) if not (costs[:row] <= costs[row]).all(axis=1).any()]
    assert result.trace.evaluations.tolist() == expected
