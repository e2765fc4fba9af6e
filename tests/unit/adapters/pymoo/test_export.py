"""pymoo scripts on the result of `to_pymoo`."""

import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize

import gameopt
from tests.support.adapter_scripts import (
    MULTIOBJECTIVE_ALGORITHMS,
    SINGLE_OBJECTIVE_ALGORITHMS,
    create_pymoo_problem_and_algorithm,
)
from tests.support.optimizer_problems import Deteriorating
from tests.support.problems import SPACES, TwoTargets, score_two_targets


@pytest.mark.parametrize("uses_operators", [True, pytest.param(False, marks=pytest.mark.slow)])
@pytest.mark.parametrize("genes", SPACES)
def test_minimize_returns_the_negated_scores_of_its_genomes(genes, uses_operators):
    pymoo_problem = gameopt.to_pymoo(TwoTargets(genes=genes))
    operators = pymoo_problem.operators() if uses_operators else {}
    result = minimize(pymoo_problem, NSGA2(pop_size=20, **operators), ("n_gen", 15), seed=1)
    expected = score_two_targets(pymoo_problem.genomes(result.X))
    assert (pymoo_problem.scores(result.F) == expected).all()
    assert (result.F[:, 0] == -expected[:, 0]).all()


@pytest.mark.parametrize("genes", ["reals", pytest.param("bits", marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", [*SINGLE_OBJECTIVE_ALGORITHMS, *MULTIOBJECTIVE_ALGORITHMS])
def test_coevolving_algorithm_holds_no_stale_score(name, genes):
    problem = Deteriorating(genes=genes)
    pymoo_problem, algorithm = create_pymoo_problem_and_algorithm(problem, name)

    def assert_current_scores(algorithm):
        for population in (algorithm.pop, algorithm.opt):
            expected = problem.compute_current_scores(pymoo_problem.genomes(population.get("X")))[
                :, : pymoo_problem.n_obj
            ]
            assert (pymoo_problem.scores(population.get("F")) == expected).all()
        if name == "MOEAD":
            assert (algorithm.pop.get("F") - algorithm.ideal).max() < 50
        if name == "NSGA3":
            assert (algorithm.pop.get("F") - algorithm.survival.norm.ideal_point).max() < 50

    minimize(pymoo_problem, algorithm, ("n_gen", 6), seed=1, callback=assert_current_scores)
    assert len(problem.batches) >= 6


def test_coevolving_ask_and_tell_requires_the_algorithm_argument():
    pymoo_problem = gameopt.to_pymoo(Deteriorating())
    algorithm = NSGA2(10).setup(pymoo_problem, seed=1)
    algorithm.tell(algorithm.evaluator.eval(pymoo_problem, algorithm.ask()))
    with pytest.raises(gameopt.GameoptError, match="algorithm=algorithm"):
        algorithm.evaluator.eval(pymoo_problem, algorithm.ask())
