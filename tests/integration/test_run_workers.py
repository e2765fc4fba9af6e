"""A single run gives the same result in worker processes and on a cluster, and survives their failures."""

import os

import numpy as np
import pytest

import gameopt
from tests.support.run_problems import create_mode_problems

SETTINGS = {"optimizer": "ga", "budget": 60, "seed": 1, "pop_size": 6}


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["noisy", "roles", "exact", "hall of fame"])
def test_result_does_not_depend_on_worker_count(mode):
    problem = create_mode_problems()[mode]
    serial_result, parallel_result = (gameopt.optimize(problem, workers=workers, **SETTINGS) for workers in (None, 3))
    assert np.array_equal(serial_result.X, parallel_result.X)
    assert np.array_equal(serial_result.F, parallel_result.F)
    assert np.array_equal(serial_result.comparable_front()[1], parallel_result.comparable_front()[1])


@pytest.mark.cluster
def test_cluster_result_equals_serial_result():
    distributed = pytest.importorskip("distributed")
    problem = create_mode_problems()["noisy"]
    with distributed.LocalCluster(
        n_workers=2, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        result = gameopt.optimize(problem, scheduler=cluster.scheduler_address, **SETTINGS)
    assert np.array_equal(result.F, gameopt.optimize(problem, **SETTINGS).F)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trigger_failure", "message"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: os._exit(1), "crashed its worker")]
)
def test_worker_failure_names_genome_and_has_partial_result(trigger_failure, message):
    problem = gameopt.as_problem(gameopt.Integers(1, 0, 99), [gameopt.maximize("f")])(
        lambda x: trigger_failure() if x[0] == 77 else x[0]
    )
    with pytest.raises(gameopt.GameoptError, match=f"{message}.* for genome 77$") as error_info:
        gameopt.optimize(problem, "random", budget=5000, seed=0, pop_size=8, workers=2, initial=[[1], [2]])
    assert error_info.value.result.evaluations >= 2
