"""Differential evolution's donors and replacement."""

import numpy as np
import pytest
from pymoo.core.problem import Problem as PymooBase

import gameopt
from gameopt.optimizers.pymoo import differential_evolution
from gameopt.optimizers.pymoo.base import create_population
from tests.support.optimizer_problems import ConstrainedTwoTargets
from tests.support.problems import TwoTargets


def test_target_to_best_follows_the_published_formula():
    rng = np.random.default_rng(0)
    X = rng.random((6, 3))
    population = create_population(X).set("rank", [3, 1, 0, 2, 5, 4])
    variant = differential_evolution._TargetToBest(0.7, 1.0)
    trials = variant.do(PymooBase(3, xl=-9, xu=9), population, 6, random_state=rng).get("X")
    for row, trial in enumerate(trials):
        donors = X[row] + 0.7 * (X[2] - X[row]) + 0.7 * (X[:, None] - X)
        ((r1, r2),) = np.argwhere(np.isclose(donors, trial).all(axis=2))
        assert len({row, r1, r2}) == 3


@pytest.mark.parametrize(
    ("problem", "options"),
    [
        pytest.param(TwoTargets(), {}, marks=pytest.mark.slow),
        (ConstrainedTwoTargets(), {"variant": "best/1/bin"}),
        pytest.param(TwoTargets(genes="one real"), {"variant": "best/1/exp"}, marks=pytest.mark.slow),
    ],
)
def test_linear_memory_replacement_equals_pymoo(problem, options, monkeypatch):
    result = gameopt.optimize(problem, "de", budget=1500, seed=2, **options)
    monkeypatch.delattr(differential_evolution._DE, "_advance")
    expected = gameopt.optimize(problem, "de", budget=1500, seed=2, **options)
    assert result.trace.evaluations.tolist() == expected.trace.evaluations.tolist()
    assert (result.X == expected.X).all()
