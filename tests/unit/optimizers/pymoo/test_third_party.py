"""A pymoo algorithm on a pymoo problem produces the same populations as in pymoo's `minimize`."""

from pathlib import Path
from typing import override

import numpy as np
import pytest
from pymoo.core.callback import Callback
from pymoo.optimize import minimize

import gameopt
from gameopt.adapters.pymoo.import_problem import FromPymoo
from tests.support.pymoo_examples import (
    EXAMPLES,
    Beam,
    Portfolio,
    Schedule,
    create_epsilon_handling,
    create_permutation_ga,
)

BUDGET = 120
DEFAULT_EXAMPLES = {"survival", "bits", "permutation", "mixed", "epsilon", "simplex", "infinite front"}
EXAMPLE_SOURCE = """
from tests.support.pymoo_examples import GA, Portfolio, WeightRepair

problem = Portfolio()
algorithm = GA(pop_size={}, repair=WeightRepair())
"""


class PopulationLog(Callback):
    def __init__(self):
        super().__init__()
        self.populations = []

    @override
    def notify(self, algorithm):
        self.seed = algorithm.seed
        self.populations.append([values.tolist() for values in algorithm.pop.get("X", "F", "G", "H", "CV")])


def run_example(name, **settings):
    problem, algorithm = EXAMPLES[name]()
    algorithm.callback = PopulationLog()
    return gameopt.optimize(problem, algorithm, **{"budget": BUDGET, "seed": 1} | settings), algorithm.callback


def get_only_result(directory):
    ((results,),) = (comparison.results.values() for comparison in gameopt.load_study(directory).comparisons.values())
    return results[0]


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "name", [name if name in DEFAULT_EXAMPLES else pytest.param(name, marks=pytest.mark.slow) for name in EXAMPLES]
)
def test_populations_equal_those_of_minimize(name, seed):
    result, log = run_example(name, seed=seed)
    problem, algorithm = EXAMPLES[name]()
    termination = algorithm.termination if name == "epsilon" else ("n_gen", len(log.populations))
    expected_log = PopulationLog()
    minimize(problem, algorithm, termination, seed=log.seed, callback=expected_log)
    assert result.evaluations == BUDGET
    assert len(log.populations) >= 5
    assert log.populations == expected_log.populations[: len(log.populations)]


@pytest.mark.parametrize("name", ["survival", "random keys", "mixed", "penalty", "adaptive"])
@pytest.mark.slow
def test_workers_do_not_change_the_populations(name):
    assert run_example(name, workers=2)[1].populations == run_example(name)[1].populations


@pytest.mark.parametrize("name", ["survival", "random keys", "mixed", "as objective", "epsilon", "infinite front"])
@pytest.mark.slow
def test_extended_run_equals_uninterrupted_run(name):
    problem, algorithm = EXAMPLES[name]()
    study_config = {"seeds": 1, "problems": [{"name": problem}], "optimizers": [{"name": algorithm}]}
    for budget, directory in ((55, "extended"), (BUDGET, "extended"), (BUDGET, "uninterrupted")):
        assert not gameopt.run_study(study_config | {"budget": budget}, directory, workers=1, report=False).failures
    extended_result, expected = (get_only_result(directory) for directory in ("extended", "uninterrupted"))
    assert extended_result.evaluations == BUDGET
    assert np.array_equal(extended_result.X, expected.X)
    assert np.array_equal(extended_result.history.mean, expected.history.mean)


def test_algorithm_sampling_fills_the_population_after_initial_genomes():
    initial_genomes = [[6, 5, 4, 3, 2, 1, 0], [0, 2, 4, 6, 1, 3, 5]]
    algorithm = create_permutation_ga()
    algorithm.callback = log = PopulationLog()
    gameopt.optimize(Schedule(), algorithm, budget=50, seed=1, initial=initial_genomes)
    first_population = log.populations[0][0]
    assert len(first_population) == 10
    assert all(genome in first_population for genome in initial_genomes)


def test_repeated_initial_genomes_do_not_shrink_the_population():
    sampled_genomes = run_example("survival")[1].populations[0][0]
    log = run_example("survival", initial=sampled_genomes[:3] * 2)[1]
    assert sorted(log.populations[0][0]) == sorted(sampled_genomes)


def test_initial_genomes_become_mixed_variables():
    expected_variables = {"is_hollow": True, "alloy": "zinc", "grade": 10, "ribs": 3, "width": 1.0}
    result, log = run_example("mixed", initial=[[1, 2, 1, 3, 1.0]])
    assert expected_variables in log.populations[0][0]
    assert result.F[0, 0] == Beam().evaluate(np.array([expected_variables]))[0][0, 0] == 2


def test_epsilon_reaches_zero_under_an_evaluation_limit():
    tolerances = []
    algorithm = create_epsilon_handling(("n_eval", 100))
    algorithm.callback = lambda algorithm: tolerances.append(algorithm.adapted_config["cv_eps"])
    assert gameopt.optimize(Portfolio(), algorithm, budget=500, seed=1).evaluations == 100
    assert tolerances[1] > tolerances[3] > tolerances[-1] == 0


@pytest.mark.slow
def test_algorithm_object_resumes_unless_it_has_changed(cli):
    Path("example.py").write_text(EXAMPLE_SOURCE.format(10))
    arguments = ["run", "example.py:problem", "--optimizer", "example.py:algorithm", "--seed", 1, "--no-report"]
    assert cli(*arguments, "--budget", 55, "--out", "extended").status == 0
    assert cli(*arguments, "--budget", BUDGET, "--out", "uninterrupted").status == 0
    assert cli("resume", "extended", "--budget", BUDGET).status == 0
    assert Path("extended/front.csv").read_text() == Path("uninterrupted/front.csv").read_text()
    Path("example.py").write_text(EXAMPLE_SOURCE.format(200))
    assert "changed" in cli("resume", "extended", "--budget", 2 * BUDGET).err


@pytest.mark.slow
def test_extended_run_does_not_compute_recorded_outputs_again(cli, monkeypatch):
    algorithm = "pymoo.algorithms.moo.nsga2:NSGA2"
    assert cli("run", "pymoo:bnh", "--optimizer", algorithm, "--budget", 2000, "--seed", 1, "--out", "run").status == 0
    batch_sizes = []
    evaluate = FromPymoo._evaluate_in_pymoo

    def record_batch_size(self, X):
        batch_sizes.append(len(X))
        return evaluate(self, X)

    monkeypatch.setattr(FromPymoo, "_evaluate_in_pymoo", record_batch_size)
    assert cli("resume", "run", "--budget", 2100).status == 0
    assert gameopt.load_result("run").evaluations == 2100
    assert 100 <= sum(batch_sizes) < 1000
