"""The noisy policy. tests/statistical/test_final_selection.py tests its estimates for bias."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gameopt
from gameopt.plugins.registry import list_plugin_names
from tests.support.run_problems import NoisyTwoTargets, PureNoise


@pytest.mark.parametrize("budget", [1, 2, 7, 41, pytest.param(1500, marks=pytest.mark.slow)])
@pytest.mark.parametrize("optimizer", list_plugin_names("optimizer"))
def test_run_exhausts_budget_and_is_reproducible(optimizer, budget):
    problem = NoisyTwoTargets(genes="probabilities")
    result = gameopt.optimize(problem, optimizer, budget=budget, seed=0)
    assert result.evaluations == sum(map(len, problem.batches)) == budget
    assert result.standard_errors.shape == result.F.shape
    repeated_result = gameopt.optimize(NoisyTwoTargets(genes="probabilities"), optimizer, budget=budget, seed=0)
    assert (repeated_result.F == result.F).all()


def test_longer_run_reproduces_checkpoints_of_shorter_run():
    shorter_result, longer_result = (
        gameopt.optimize(PureNoise(), "random", budget=budget, seed=0) for budget in (1000, 2000)
    )
    intermediate_scores = shorter_result.checkpoints.F[shorter_result.checkpoints.evaluations < 800]
    assert len(intermediate_scores) >= 2
    assert np.array_equal(longer_result.checkpoints.F[: len(intermediate_scores)], intermediate_scores)


def test_threads_require_spawned_generators():
    class ThreadedProblem(PureNoise):
        spawns_generators: bool

        def score(self, X):
            generators = self.rng.spawn(len(X)) if self.spawns_generators else [None] * len(X)
            with ThreadPoolExecutor(2) as pool:
                return list(pool.map(lambda generator: (generator or self.rng).random(2), generators))

    X = np.zeros((5, 2))
    assert (
        ThreadedProblem(spawns_generators=True).evaluate(X, 1) == ThreadedProblem(spawns_generators=True).evaluate(X, 1)
    ).all()
    with pytest.raises(gameopt.GameoptError, match="another thread"):
        ThreadedProblem(spawns_generators=False).evaluate(X, 1)
