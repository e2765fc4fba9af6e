"""The options `objective`, `weights` and `sweep`."""

import pytest

import gameopt
from tests.support.problems import TwoTargets


@pytest.mark.parametrize("name", ["ga", *(pytest.param(name, marks=pytest.mark.slow) for name in ("cmaes", "de"))])
def test_each_scalarization_reaches_its_optimum(name):
    def compute_front(**options):
        return gameopt.optimize(TwoTargets(), name, budget=6000, seed=2, pop_size=20, **options).F

    assert compute_front(objective="head")[:, 1].min() < 0.01
    # total - head has the maximum 6.5, where the first two genes are 0.5.
    assert (compute_front(weights=[1, 1]) @ [1, -1]).max() > 6.4
    sweep_front = compute_front(sweep=3)
    assert sweep_front[:, 0].max() > 11.5
    assert sweep_front[:, 1].min() < 0.05
