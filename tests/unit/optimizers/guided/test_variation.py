"""Variation that is directed by gene usage."""

import numpy as np
import pytest

import gameopt
from gameopt.optimizers.guided.optimizer import ELITE_PARAMETERS, EXPLORATION_PARAMETERS
from gameopt.optimizers.guided.population import GridPopulation
from gameopt_problems.ipd import IPD

BATCH_SIZE = 32


@pytest.mark.parametrize("parameters", [EXPLORATION_PARAMETERS, ELITE_PARAMETERS])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"opponents": ["tit-for-tat", "pavlov"]},
        pytest.param({"noise": 0.02, "rounds": 20}, marks=pytest.mark.slow),
    ],
)
def test_every_child_differs_from_its_parent_in_a_used_gene(parameters, options):
    problem = IPD(**options)
    rng = np.random.default_rng(0)
    population = GridPopulation(problem.space, parameters, 40, 2, rng)
    arrays = population.arrays
    X = problem.space.sample(BATCH_SIZE, rng)
    for _ in range(30):
        F, usage, _ = problem.details(X)
        population.add_candidates(X, gameopt.Feedback(F * [-1, 1], usage=usage))
        X = population.create_children(BATCH_SIZE).astype(bool)
        child_slots = arrays.order[population.size : population.size + BATCH_SIZE]
        parents = arrays.X[arrays.parents[child_slots]].astype(bool)
        assert ((parents != X) & (problem.usage(parents) > 0)).any(axis=1).all()
