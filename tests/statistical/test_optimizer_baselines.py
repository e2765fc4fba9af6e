"""Each wrapped algorithm reaches the solution quality of the unmodified algorithm from its library."""

import importlib

import moocore
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from pymoo.problems.multi.zdt import ZDT1

import gameopt
from tests.support.paths import ROOT

pytestmark = pytest.mark.statistical


@pytest.fixture
def baselines(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("baselines")


@pytest.mark.parametrize(
    ("algorithm", "problem", "budget"),
    [
        ("nsga2", "zdt1", 2000),
        ("nsga2-deap", "zdt1", 2000),
        ("sms-emoa", "dtlz2", 2000),
        ("gde3", "zdt1", 2000),
        ("moead", "dtlz2", 1500),
        ("mo-cmaes", "zdt1", 5000),
        ("ga", "sphere", 2000),
        ("de", "sphere", 2000),
        ("de target-to-best/1/bin", "sphere", 8000),
        ("cmaes", "sphere", 1500),
    ],
)
def test_error_matches_the_library_algorithm(baselines, algorithm, problem, budget):
    assert baselines.is_wrapper_on_par(algorithm, problem, budget, seed_count=2)


@pytest.mark.parametrize(
    ("algorithm", "problem", "budget", "max_error"),
    [("moead", "zdt4", 25_000, 0.02), ("cmaes", "whole-ellipsoid", 8000, 0)],
)
def test_solves_the_problems_that_the_library_algorithm_solves(baselines, algorithm, problem, budget, max_error):
    assert baselines.measure_wrapper_error(algorithm, problem, budget, seed=1) <= max_error


def test_final_nsga2_population_has_the_igd_of_pymoo():
    problem = gameopt.get_problem("pymoo:zdt1")
    F = gameopt.optimize(problem, "nsga2", budget=25_000, seed=1, pop_size=100).population.F
    expected_F = minimize(ZDT1(), NSGA2(pop_size=100), ("n_eval", 25_000), seed=1).pop.get("F")
    assert F.shape == expected_F.shape
    front = problem.known_front()
    assert moocore.igd(F, ref=front) == pytest.approx(moocore.igd(expected_F, ref=front), rel=0.15)
