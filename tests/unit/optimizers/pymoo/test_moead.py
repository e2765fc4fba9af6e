"""MOEA/D has the neighborhoods and the replacement of pymoo, in linear memory."""

import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import gameopt
from gameopt.adapters.scalarization import build_weight_lattice
from gameopt.optimizers.pymoo import moead
from gameopt.optimizers.pymoo.moead import find_nearest_directions
from tests.support.problems import TwoTargets, score_two_targets


@pytest.mark.parametrize("n_obj", [2, 3, 5])
@pytest.mark.parametrize("neighbor_count", [2, 20, 500])
def test_neighborhoods_equal_a_stable_sort_of_all_distances(n_obj, neighbor_count):
    directions = build_weight_lattice(n_obj, 130)
    expected = np.argsort(cdist(directions, directions), axis=1, kind="stable")[:, :neighbor_count]
    assert np.array_equal(find_nearest_directions(directions, neighbor_count), expected)


@pytest.mark.slow
def test_peak_memory_is_below_one_distance_matrix():
    pop_size = 2000
    problem = gameopt.get_problem("pymoo:zdt1", n_var=2)
    gameopt.optimize(problem, "moead", budget=120, seed=1)
    tracemalloc.start()
    try:
        gameopt.optimize(problem, "moead", budget=pop_size + 500, seed=1, pop_size=pop_size)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 8 * pop_size**2 / 3


class ThreeObjectiveProblem(TwoTargets):
    objectives = (*TwoTargets.objectives, gameopt.minimize("sines"))
    reference_point = None

    def score(self, X):
        return np.column_stack([score_two_targets(X), np.sin(3 * X).sum(axis=1).round(1)])


@pytest.mark.parametrize(
    ("problem", "pop_size"),
    [
        (TwoTargets(), 20),
        pytest.param(TwoTargets(genes="bits"), 20, marks=pytest.mark.slow),
        pytest.param(ThreeObjectiveProblem(), 21, marks=pytest.mark.slow),
    ],
)
def test_vectorized_replacement_equals_pymoo(problem, pop_size, monkeypatch):
    monkeypatch.setattr(moead, "_compute_front_ranges", lambda parent_costs, child_costs: 1)  # pymoo does not scale.
    result = gameopt.optimize(problem, "moead", budget=1500, seed=2, pop_size=pop_size)
    monkeypatch.delattr(moead._MOEAD, "_advance")
    expected = gameopt.optimize(problem, "moead", budget=1500, seed=2, pop_size=pop_size)
    assert result.trace.evaluations.tolist() == expected.trace.evaluations.tolist()
    assert (result.X == expected.X).all()
