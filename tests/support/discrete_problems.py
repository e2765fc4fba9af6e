"""Combinatorial problems in which every gene affects the score, and spaces that a run can exhaust."""

import numpy as np

import gameopt


def build_knapsack(objective_count, **hooks):
    profits, weights = np.random.default_rng(21).integers(10, 101, (2, 80, 2))
    objectives = [gameopt.maximize(f"profit{index}") for index in range(objective_count)]
    hooks["constraints"] = lambda X: X @ weights - weights.sum(axis=0) / 2
    return gameopt.as_problem(gameopt.Bits(80), objectives, batch=True, **hooks)(
        lambda X: X @ profits[:, :objective_count]
    )


def build_nk_landscape():
    rng = np.random.default_rng(22)
    gene_indices = np.arange(40)
    neighborhood_indices = np.column_stack([gene_indices, rng.integers(40, size=(40, 3))])
    fitness_tables = rng.random((40, 16))
    return gameopt.as_problem(gameopt.Bits(40), [gameopt.maximize("fitness")], batch=True)(
        lambda X: fitness_tables[gene_indices, X[:, neighborhood_indices] @ [1, 2, 4, 8]].mean(axis=1)
    )


def build_set_cover():
    incidence_matrix = (np.random.default_rng(23).random((60, 60)) < 0.08) | np.eye(60, dtype=bool)
    return gameopt.as_problem(
        gameopt.Bits(60),
        [gameopt.maximize("unused")],
        batch=True,
        constraints=lambda X: (~(X @ incidence_matrix)).sum(axis=1),
    )(lambda X: (~X).sum(axis=1))


def build_tour():
    city_coordinates = np.random.default_rng(24).random((16, 2))
    distances = np.linalg.norm(city_coordinates[:, None] - city_coordinates, axis=-1)
    return gameopt.as_problem(gameopt.Permutation(16), [gameopt.maximize("speed")], batch=True)(
        lambda X: 1 / distances[X, np.roll(X, 1, axis=1)].sum(axis=1)
    )


DISCRETE_PROBLEMS = {
    "knapsack": lambda: build_knapsack(1),
    "two-objective knapsack": lambda: build_knapsack(2),
    "knapsack with usage": lambda: build_knapsack(1, usage=lambda X: np.ones(X.shape)),
    "nk": build_nk_landscape,
    "set cover": build_set_cover,
    "tour": build_tour,
}

SMALL_SPACES = {
    "single": gameopt.Integers(2, 3, 3),
    "bits": gameopt.Bits(7),
    "integers": gameopt.Integers(2, [0, -3], [4, 3]),
    "choice": gameopt.Choice(["a", "b", "c"], 2),
    "permutation": gameopt.Permutation(5),
    "mixed": gameopt.Mixed(flags=gameopt.Bits(2), order=gameopt.Permutation(3), style=gameopt.Choice([1, 2, 3])),
}
