"""The weighted subset of opponents, and the surrogate that uses it."""

import numpy as np
import pytest

from gameopt_problems.ipd.surrogate.opponent_subset import fit_sparse_weights
from tests.support.ipd_analyses import create_large_surrogate, sample_genomes


@pytest.fixture(autouse=True)
def small_subset_budget(monkeypatch):
    monkeypatch.setattr("gameopt_problems.ipd.surrogate.problem.SUBSET_COST_BUDGET", 300)


def test_lowest_cost_duplicate_opponent_gets_the_total_weight():
    rng = np.random.default_rng(0)
    scores = np.repeat(rng.random((200, 3, 2)), [10, 5, 5], axis=1)
    costs = rng.uniform(2, 3, 20)
    costs[[4, 12, 19]] = 1
    weights = fit_sparse_weights(scores, np.ones(20), costs, 3, np.zeros(200))
    assert np.flatnonzero(weights).tolist() == [4, 12, 19]
    assert weights[[4, 12, 19]] == pytest.approx([0.5, 0.25, 0.25], abs=0.02)


def test_constant_scores_return_the_normalized_weights():
    weights = fit_sparse_weights(np.ones((5, 2, 1)), np.array([1, 3]), np.ones(2), 1, np.zeros(5))
    assert weights.tolist() == [0.25, 0.75]


def test_subset_is_invariant_under_payoff_scaling():
    surrogates = [
        create_large_surrogate(noise=0.05, payoffs=np.multiply((3, 0, 5, 1), payoff_scale).tolist())
        for payoff_scale in (1, 1e-9)
    ]
    X = sample_genomes(surrogates[0], 100)
    original_opponents, scaled_opponents = (
        surrogate.stand_in(X, surrogate.details(X)).scorer.field for surrogate in surrogates
    )
    assert original_opponents.names == scaled_opponents.names
    assert original_opponents.weights == pytest.approx(scaled_opponents.weights)


def test_subset_preserves_worst_case_and_size():
    surrogate = create_large_surrogate(objectives=["own", "worst_case", "size"])
    X = sample_genomes(surrogate, 60)
    subset_surrogate = surrogate.stand_in(X, surrogate.details(X))
    assert subset_surrogate.evaluate(X)[:, 1:] == pytest.approx(surrogate.evaluate(X)[:, 1:])
