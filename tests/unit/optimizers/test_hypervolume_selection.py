"""Survivor selection by hypervolume contribution."""

import moocore
import numpy as np
import pytest

import gameopt
from gameopt.optimizers.hypervolume_selection import select_by_hypervolume


def project_to_sphere(X):
    return X / np.linalg.norm(X, axis=1, keepdims=True)


@pytest.mark.parametrize("n_obj", [2, 3, 4, 5, 6])
def test_selection_repeatedly_removes_the_smallest_contribution(n_obj):
    front = project_to_sphere(np.random.default_rng(n_obj).random((24, n_obj)))
    scaled_front = (front - front.min(axis=0)) / np.ptp(front, axis=0)
    rows = list(range(24))
    while len(rows) > 9:
        hypervolumes = [
            moocore.hypervolume(scaled_front[[other_row for other_row in rows if other_row != row]], ref=2)
            for row in rows
        ]
        rows.pop(np.argmax(hypervolumes))
    costs = np.vstack([front, front + 1, np.zeros(n_obj)])
    assert sorted(select_by_hypervolume(costs, 10, margin=1)) == [*rows, 48]


@pytest.mark.parametrize("name", ["sms-emoa", pytest.param("mo-cmaes", marks=pytest.mark.slow)])
def test_population_in_six_objectives_has_more_hypervolume_than_random_samples(name):
    space = gameopt.Reals(6, 0.01, 1)
    objectives = [gameopt.minimize(f"f{index}") for index in range(6)]
    sphere_problem = gameopt.as_problem(space, objectives, batch=True)(project_to_sphere)
    result = gameopt.optimize(sphere_problem, name, budget=300, seed=1, pop_size=100)
    assert result.evaluations == 300

    # Every genome is Pareto optimal, so only the selection can raise the hypervolume of a population.
    rng = np.random.default_rng(0)
    random_volumes = [moocore.hypervolume(project_to_sphere(space.sample(100, rng)), ref=2) for _ in range(10)]
    assert len(result.population.F) == 100
    assert moocore.hypervolume(result.population.F, ref=2) > max(random_volumes)
    with pytest.raises(gameopt.GameoptError, match="pop_size above 400 in 6 objectives"):
        gameopt.optimize(sphere_problem, name, pop_size=401)
