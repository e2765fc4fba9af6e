"""The quality of ipd's opponent models, opponent subsets and guided mutations, relative to random baselines."""

import numpy as np
import pytest

import gameopt
from gameopt.games import explore
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.surrogate.baum_welch import HiddenMarkovModel, fit_hmm
from gameopt_problems.ipd.surrogate.problem import SurrogateProblem
from gameopt_problems.ipd.surrogate.sampled_matches import sample_events
from tests.support.ipd_analyses import (
    WEIGHTED_OPPONENTS,
    compute_scores_per_round,
    create_large_surrogate,
    sample_genomes,
)

pytestmark = pytest.mark.statistical


@pytest.fixture
def small_subset_budget(monkeypatch):
    monkeypatch.setattr("gameopt_problems.ipd.surrogate.problem.SUBSET_COST_BUDGET", 300)


@pytest.mark.parametrize("objective", ["own", "opponent", "difference"])
def test_guided_mutations_improve_more_than_random_mutations(objective):
    problem = IPD(strategy="fsm", states=6, noise=0.05, rounds=80, opponents=WEIGHTED_OPPONENTS, objectives=[objective])
    X = sample_genomes(problem, 20, seed=0)
    guided_mutants = SurrogateProblem(problem, problem.scorer).propose_neighbours(X, 24, np.random.default_rng(1))
    random_mutants = np.repeat(X[:, None], 24, axis=1)
    is_mutated = np.random.default_rng(2).random(random_mutants.shape) < 2 / problem.n_var
    random_mutants[is_mutated] = sample_genomes(problem, 480, seed=3).reshape(random_mutants.shape)[is_mutated]
    sign = 1 if problem.objectives[0].maximized else -1

    def compute_mean_improvement(mutants):
        gains = sign * (problem.evaluate(np.vstack(mutants)).reshape(20, 24) - problem.evaluate(X))
        return np.maximum(gains, 0).mean()

    assert compute_mean_improvement(guided_mutants) > 1.5 * compute_mean_improvement(random_mutants)


@pytest.mark.parametrize("noise", [0, 0.05])
def test_model_of_a_counter_predicts_scores_of_held_out_genomes(noise):
    problem = IPD(strategy="fsm", states=4, noise=noise, rounds=60)
    rng = np.random.default_rng(0)
    majority_machine = explore(0, lambda balance: balance < 0, lambda balance, _, move: balance + 1 - 2 * move, 60)
    training_machines = problem.encoding.build_machines(problem.space.sample(300, rng))
    events = sample_events(majority_machine, training_machines, problem.conditions, rng)
    X = problem.space.sample(100, rng)
    expected = compute_scores_per_round(problem, majority_machine, X)

    def compute_relative_error(model):
        return (compute_scores_per_round(problem, model.to_machine(), X) - expected).std() / expected.std()

    assert compute_relative_error(fit_hmm(events, fit_hmm(events, None, rng), rng)) < 0.3
    assert compute_relative_error(HiddenMarkovModel.sample_initial(rng)) > 0.8
    assert compute_relative_error(fit_hmm(rng.integers(8, size=events.shape, dtype=np.uint8), None, rng)) > 0.8


@pytest.mark.parametrize("noise", [0, 0.05])
def test_fitted_subset_predicts_held_out_scores_better_than_random_subsets(small_subset_budget, noise):
    surrogate = create_large_surrogate(noise=noise)
    training_X, test_X = np.split(sample_genomes(surrogate, 400), 2)
    subset_surrogate = surrogate.stand_in(training_X, surrogate.details(training_X))
    subset_size = len(subset_surrogate.scorer.field.names)
    assert (surrogate.has_stand_in, subset_surrogate.has_stand_in) == (True, False)
    assert subset_size < 15
    F, _, scores_by_opponent = surrogate.details(test_X)
    rng = np.random.default_rng(2)
    random_errors = [
        (scores_by_opponent[:, rng.choice(151, subset_size), 0].mean(axis=1) - F[:, 0]).std() for _ in range(20)
    ]
    assert (subset_surrogate.evaluate(test_X) - F)[:, 0].std() < 0.5 * np.median(random_errors)


@pytest.mark.parametrize(
    "options", [{"noise": 0.05}, {"objectives": ["self_play", "own"]}, {"strategy": "smm"}, {"objectives": ["size"]}]
)
def test_run_on_subsets_improves_on_its_initial_population(small_subset_budget, options):
    surrogate = create_large_surrogate(**options)
    result = gameopt.optimize(surrogate, "guided", budget=3500, seed=0)
    assert pytest.approx(surrogate.evaluate(result.X)) == result.F
    sign = 1 if surrogate.objectives[0].maximized else -1
    assert sign * result.F[0, 0] > np.median(sign * result.first_F[:, 0])
