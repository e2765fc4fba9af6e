"""Every optimizer outperforms random search on permutations and on mixed genomes."""

import numpy as np
import pytest

import gameopt
from gameopt.plugins.registry import list_plugin_names

pytestmark = pytest.mark.statistical

OPTIMIZERS = sorted(set(list_plugin_names("optimizer")) - {"evolsim", "random"})
MIXED_SPACE = gameopt.Mixed(
    order=gameopt.Permutation(8), speed=gameopt.Reals(3), style=gameopt.Choice(list("abcde"), 4)
)


def compute_tour_cost(X):
    """Return the length of a closed tour through points on a line, minus the minimum length."""
    return np.abs(X - np.roll(X, 1, axis=1)).sum(axis=1) - 2 * (X.shape[1] - 1)


def compute_mixed_cost(X):
    """Return a sum of one term for each component of `MIXED_SPACE`."""
    squared_errors = np.square(X[:, 8:11] - 0.3).sum(axis=1)
    mismatch_counts = (X[:, 11:] != [1, 4, 0, 2]).sum(axis=1)
    return compute_tour_cost(X[:, :8]) / 4 + 5 * squared_errors + mismatch_counts


def compute_mean_best_cost(problem, optimizer):
    results = [gameopt.optimize(problem, optimizer, budget=1500, seed=seed, pop_size=20) for seed in range(2)]
    return np.mean([result.F.min() for result in results])


@pytest.mark.parametrize(
    ("space", "compute_cost"),
    [(gameopt.Permutation(14), compute_tour_cost), (MIXED_SPACE, compute_mixed_cost)],
    ids=["permutation", "mixed"],
)
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_optimizer_outperforms_random_search(optimizer, space, compute_cost):
    objectives = [gameopt.minimize("cost"), gameopt.minimize("duplicate_cost")]
    problem = gameopt.as_problem(space, objectives, batch=True)(lambda X: np.column_stack([compute_cost(X)] * 2))
    assert compute_mean_best_cost(problem, optimizer) < compute_mean_best_cost(problem, "random")
