"""The solution quality of `guided`."""

import numpy as np
import pytest

import gameopt
from gameopt.core.fronts.indicators import compute_igd_plus
from gameopt_problems.ipd import IPD
from tests.support.discrete_problems import DISCRETE_PROBLEMS

pytestmark = pytest.mark.statistical


def test_default_ipd_run_exceeds_the_hypervolume_plateau_of_nsga2():
    problem = IPD()
    results = [gameopt.optimize(problem, budget=48_000, seed=seed) for seed in range(5)]
    assert {result.optimizer for result in results} == {"guided"}
    assert np.median([gameopt.hypervolume(result.F, problem.objectives, (250, 400)) for result in results]) >= 47_700


def test_finds_both_extremes_of_a_true_front():
    problem = IPD(memory=2, rounds=30, opponents="extra7")
    result = gameopt.optimize(problem, "guided", budget=30_000, seed=0)
    assert result.F[[0, -1]] == pytest.approx(problem.known_front()[[0, -1]])


def test_escapes_the_local_fronts_of_zdt4():
    problem = gameopt.get_problem("pymoo:zdt4")
    fronts = [gameopt.optimize(problem, "guided", budget=25_000, seed=seed).F for seed in range(5)]
    # The nearest local front is at distance 0.12.
    assert np.median([compute_igd_plus(F, problem.objectives, problem.known_front()) for F in fronts]) < 0.02


def compute_median_hypervolume(problem, optimizer):
    fronts = [gameopt.optimize(problem, optimizer, budget=8000, seed=seed).F for seed in range(3)]
    return np.median([gameopt.hypervolume(F, problem.objectives, [0] * problem.n_obj) for F in fronts])


@pytest.mark.parametrize("name", DISCRETE_PROBLEMS)
def test_hypervolume_on_discrete_problems_matches_nsga2(name):
    problem = DISCRETE_PROBLEMS[name]()
    assert compute_median_hypervolume(problem, "guided") >= 0.97 * compute_median_hypervolume(problem, "nsga2")
