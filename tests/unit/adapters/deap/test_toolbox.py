"""DEAP scripts on the result of `to_deap`."""

import pickle
import random

import numpy as np
import pytest
from deap import algorithms, tools

import gameopt
from tests.support.problems import SPACES, TwoTargets, score_two_targets


@pytest.mark.parametrize("genes", SPACES)
@pytest.mark.parametrize("script", ["eaSimple", pytest.param("eaMuPlusLambda", marks=pytest.mark.slow)])
def test_script_scores_one_batch_per_generation_in_the_signs_of_the_game(genes, script):
    random.seed(1)
    problem = TwoTargets(genes=genes)
    toolbox = gameopt.to_deap(problem)
    front = tools.ParetoFront()
    size_arguments = {"mu": 30, "lambda_": 30} if script == "eaMuPlusLambda" else {}
    getattr(algorithms, script)(
        toolbox.population(n=30),
        toolbox,
        **size_arguments,
        cxpb=0.6,
        mutpb=0.3,
        ngen=20,
        halloffame=front,
        verbose=False,
    )
    assert len(problem.batches) <= 21
    expected = list(map(tuple, score_two_targets(np.array(list(front)))))
    assert [individual.fitness.values for individual in front] == expected
    assert front[0].fitness.values[0] >= score_two_targets(problem.batches[0])[:, 0].max()
    assert toolbox.evaluate(front[0]) == front[0].fitness.values


def test_ea_simple_has_selection_pressure():
    random.seed(2)
    toolbox = gameopt.to_deap(gameopt.get_problem("ipd"))
    population, _ = algorithms.eaSimple(toolbox.population(n=60), toolbox, 0.9, 0.5, 30, verbose=False)
    assert np.mean([individual.fitness.values[1] for individual in population]) < 250


def test_individual_round_trips_through_pickle():
    toolbox = gameopt.to_deap(TwoTargets())
    individual = toolbox.individual()
    individual.fitness.values = toolbox.evaluate(individual)
    unpickled_individual = pickle.loads(pickle.dumps(individual))
    assert (unpickled_individual, unpickled_individual.fitness.values) == (individual, individual.fitness.values)
