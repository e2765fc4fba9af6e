"""Seeded random instances of classic combinatorial problems. None of them reports gene usage."""

from collections.abc import Callable
from functools import partial

import numpy as np

import gameopt
from gameopt import Array, Problem


def build_problem(
    space: gameopt.Space,
    score: Callable[[Array], Array],
    objective_count: int = 1,
    constraints: Callable[[Array], Array] | None = None,
) -> Problem:
    """Return a problem that maximizes each column of `score`. Feasible scores must be positive."""
    objectives = [gameopt.maximize(f"value{index + 1}") for index in range(objective_count)]
    hooks = {"constraints": constraints} if constraints else {}
    return gameopt.as_problem(space, objectives, batch=True, **hooks)(score)


def build_knapsack(item_count: int, rng: np.random.Generator, objective_count: int = 1, max_copies: int = 1) -> Problem:
    """Return a knapsack with two capacities, each half of the total weight."""
    profits = rng.integers(10, 101, (item_count, objective_count))
    weights = rng.integers(10, 101, (item_count, 2))
    capacities = max_copies * weights.sum(axis=0) / 2
    space = gameopt.Bits(item_count) if max_copies == 1 else gameopt.Integers(item_count, 0, max_copies)
    return build_problem(space, lambda X: X @ profits, objective_count, lambda X: X @ weights - capacities)


def build_nk_landscape(bit_count: int, rng: np.random.Generator, objective_count: int = 1, k: int = 4) -> Problem:
    """Return an NK landscape in which each bit interacts with `k` other random bits."""
    gene_indices = np.arange(bit_count)
    neighbor_indices = np.array(
        [[gene, *rng.choice(np.delete(gene_indices, gene), k, replace=False)] for gene in gene_indices]
    )
    contribution_tables = rng.random((bit_count, 2 ** (k + 1), objective_count))
    bit_weights = 2 ** np.arange(k + 1)
    return build_problem(
        gameopt.Bits(bit_count),
        lambda X: contribution_tables[gene_indices, X[:, neighbor_indices] @ bit_weights].mean(1),
        objective_count,
    )


def build_set_cover(set_count: int, rng: np.random.Generator, max_cost: int = 100) -> Problem:
    """Return a set cover with `set_count` sets and as many elements. The score is the reciprocal of the cost."""
    incidence_matrix = rng.random((set_count, set_count)) < 0.06
    incidence_matrix[rng.integers(set_count, size=set_count), np.arange(set_count)] = True
    costs = rng.integers(1, max_cost + 1, set_count)

    def count_uncovered_elements(X: Array) -> Array:
        return (~(X @ incidence_matrix)).sum(axis=1)

    return build_problem(
        gameopt.Bits(set_count), lambda X: 1 / np.maximum(X @ costs, 1), constraints=count_uncovered_elements
    )


def build_assignment(job_count: int, rng: np.random.Generator) -> Problem:
    """Return a generalized assignment of `job_count` jobs to five agents with capacities."""
    profits, loads = rng.integers(5, 26, (2, job_count, 5))
    job_indices = np.arange(job_count)

    def compute_overload(X: Array) -> Array:
        return ((X[:, :, None] == np.arange(5)) * loads).sum(axis=1) - 0.8 * loads.sum(axis=0) / 5

    return build_problem(
        gameopt.Choice(range(5), job_count), lambda X: profits[job_indices, X].sum(1), 1, compute_overload
    )


def build_tour(city_count: int, rng: np.random.Generator, objective_count: int = 1) -> Problem:
    """Return a Euclidean traveling salesman problem. A score is the reciprocal of a tour's length."""
    city_coordinates = rng.random((city_count, objective_count, 2))
    distances = np.linalg.norm(city_coordinates[:, None] - city_coordinates, axis=-1)
    space = gameopt.Permutation(city_count)
    return build_problem(space, lambda X: 1 / distances[X, np.roll(X, 1, axis=1)].sum(axis=1), objective_count)


def build_quadratic_assignment(site_count: int, rng: np.random.Generator) -> Problem:
    """Return a quadratic assignment with sparse flows. The score is the reciprocal of the cost."""
    site_coordinates = rng.random((site_count, 2))
    distances = np.linalg.norm(site_coordinates[:, None] - site_coordinates, axis=-1)
    source_indices, target_indices = rng.integers(site_count, size=(2, 3 * site_count))
    return build_problem(
        gameopt.Permutation(site_count), lambda X: 1 / distances[X[:, source_indices], X[:, target_indices]].sum(axis=1)
    )


def build_mixed_knapsack(item_count: int, rng: np.random.Generator) -> Problem:
    """Return a knapsack with two objectives, in which five further items are divisible."""
    profits, weights = rng.integers(10, 101, (2, item_count + 5, 2))
    space = gameopt.Mixed(items=gameopt.Bits(item_count), fractions=gameopt.Reals(5))
    return build_problem(space, lambda X: X @ profits, 2, lambda X: X @ weights - weights.sum(axis=0) / 2)


FAMILIES = {
    "Knapsack": (build_knapsack, 100),
    "Knapsack, 2 objectives": (partial(build_knapsack, objective_count=2), 100),
    "NK, K = 4": (build_nk_landscape, 60),
    "NK, K = 2, 2 objectives": (partial(build_nk_landscape, objective_count=2, k=2), 60),
    "Set cover": (build_set_cover, 100),
    "Set cover, unit costs": (partial(build_set_cover, max_cost=1), 100),
    "Integer knapsack": (partial(build_knapsack, max_copies=7), 40),
    "Generalized assignment": (build_assignment, 40),
    "Traveling salesman": (build_tour, 30),
    "Traveling salesman, 2 objectives": (partial(build_tour, objective_count=2), 30),
    "Quadratic assignment": (build_quadratic_assignment, 20),
    "Mixed knapsack, 2 objectives": (build_mixed_knapsack, 60),
}
"""Each family's builder, and the size at which `guided` was tuned on instance 0."""
