"""An exact run reports its optimizer's last population with the cached scores."""

import numpy as np
import pytest

import gameopt
from gameopt.plugins.registry import list_plugin_names
from tests.support.problems import TwoTargets, score_two_targets

FIXED_SIZE_OPTIMIZERS = ("nsga2", "ga", "de", "gde3", "moead", "mo-cmaes", "evolsim")
OPTIMIZERS = [
    name if name in ("nsga2", "random") else pytest.param(name, marks=pytest.mark.slow)
    for name in list_plugin_names("optimizer")
]


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_population_has_correct_scores_after_cache_eviction(optimizer):
    problem = TwoTargets(genes="probabilities")
    population = gameopt.optimize(problem, optimizer, budget=4500, seed=0, pop_size=50).population
    assert np.array_equal(score_two_targets(population.X), population.F)
    assert len(population.X) >= 4
    assert optimizer not in FIXED_SIZE_OPTIMIZERS or len(population.X) == 50
