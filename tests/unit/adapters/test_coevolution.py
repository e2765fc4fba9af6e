"""The scoring of coevolving games that the pymoo and DEAP adapters share."""

import random

import numpy as np
import pytest
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.optimize import minimize

import gameopt
from tests.support.adapter_scripts import DEAP_SCRIPTS, create_pymoo_problem_and_algorithm, run_deap_script


def compute_deap_scores(problem, script, generation_count):
    random.seed(1)
    population = run_deap_script(script, gameopt.to_deap(problem), generation_count)
    return [individual.fitness.values for individual in population]


@pytest.mark.parametrize("game", ["dollar", pytest.param("smm", marks=pytest.mark.slow)])
def test_scripts_on_builtin_games_are_repeatable(game):
    problem = gameopt.get_problem(game)
    for name in ["NSGA2", "GA", "CMAES"]:
        pymoo_problem, algorithm = create_pymoo_problem_and_algorithm(problem, name)
        first_costs, second_costs = (minimize(pymoo_problem, algorithm, ("n_gen", 3), seed=1).F for _ in range(2))
        assert np.array_equal(first_costs, second_costs)
    for script in DEAP_SCRIPTS:
        assert compute_deap_scores(problem, script, 3) == compute_deap_scores(problem, script, 3)


class SumDifferenceGame(gameopt.MatchProblem):
    space = gameopt.Reals(2)
    objectives = (gameopt.maximize("difference"),)

    def match(self, a, b):
        return a.sum() - b.sum(), b.sum() - a.sum()


@pytest.mark.parametrize("library", ["pymoo", "deap"])
def test_hall_of_fame_affects_the_scores(library):
    def compute_final_scores(hall_size):
        problem = SumDifferenceGame(hall_of_fame=hall_size)
        if library == "pymoo":
            return minimize(gameopt.to_pymoo(problem), GA(10), ("n_gen", 4), seed=1).pop.get("F").tolist()
        return compute_deap_scores(problem, "eaSimple", 4)

    assert not np.allclose(compute_final_scores(5), compute_final_scores(0))
