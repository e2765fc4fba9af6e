"""An infeasible genome may have an infinite or undefined score, as after a failed simulation."""

import re
from pathlib import Path

import numpy as np
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2

import gameopt
from gameopt.optimizers.base import replace_infinite_costs
from tests.support.pymoo_examples import Simulation

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

OPTIMIZERS = ["cmaes", "de", "ga", "gde3", "guided", "nsga2", "nsga2-deap", "random", "sms-emoa", NSGA2]


class HarvestProblem(gameopt.Problem):
    space = gameopt.Reals(2)
    objectives = (gameopt.maximize("yield"), gameopt.minimize("effort"))

    def score(self, X):
        F = np.column_stack([X.sum(axis=1), X[:, 1] ** 2])
        if self.kind != "exact":
            F += self.rng.normal(0, 0.01, F.shape)
        return np.where(X[:, :1] > 0.5, np.nan, F)

    def constraints(self, X):
        return X[:, 0] - 0.5


class NoisyHarvestProblem(HarvestProblem):
    kind = "sampled"


class RelativeHarvestProblem(HarvestProblem):
    kind = "relative"


def assert_text_has_only_finite_numbers(path):
    text = re.sub(r"<script.*?</script>|base64,[^\"')]*", "", Path(path).read_text(encoding="utf-8"), flags=re.DOTALL)
    assert not re.findall(r".{0,60}\b(?:nan|inf)\b.{0,30}", text, flags=re.IGNORECASE)


def test_infinite_costs_become_the_worst_finite_cost_of_their_column():
    costs = np.array([[-3, np.inf, np.inf], [np.inf, 2, np.inf], [-5, 1, np.inf]])
    assert replace_infinite_costs(costs).tolist() == [[-3, 2, 0], [-3, 2, 0], [-5, 1, 0]]


@pytest.mark.parametrize(
    ("optimizer", "options"),
    [*((name, {}) for name in OPTIMIZERS), ("de", {"sweep": 3}), ("ga", {"weights": [1, 0.1]})],
)
@pytest.mark.parametrize("limit", [0.6, 0.02])
@pytest.mark.slow
def test_every_optimizer_finds_feasible_genomes(optimizer, options, limit):
    problem = Simulation(n_obj=2, limit=limit)
    result = gameopt.optimize(problem, optimizer, budget=600, seed=1, pop_size=20, **options)
    assert (result.X[:, 0] <= limit).all()
    assert np.isfinite(result.F).all()
    assert result.F[:, 0].min() < 1.2


@pytest.mark.parametrize("problem", [HarvestProblem, NoisyHarvestProblem, RelativeHarvestProblem])
@pytest.mark.parametrize("optimizer", ["guided", "nsga2", "cmaes", NSGA2])
def test_native_problem_with_a_maximized_objective_has_finite_front(problem, optimizer):
    result = gameopt.optimize(problem, optimizer, budget=600, seed=1, pop_size=20)
    assert np.isfinite(result.F).all()
    assert result.F[:, 0].max() > 1


def test_gene_effects_skip_infinite_scores():
    effects = gameopt.gene_effects(HarvestProblem(), [[0.45, 0.5], [0.9, 0.5]])
    assert effects[:, :, 0] == pytest.approx(np.array([[0.1, 0.1], [0, 0]]))


def test_one_objective_of_an_exported_problem_stays_infinite():
    assert gameopt.to_pymoo(HarvestProblem(), objective="effort").evaluate(np.array([0.9, 0.5]))[0] == np.inf


def test_check_accepts_infinite_scores():
    assert gameopt.check(HarvestProblem) is None


def test_history_averages_the_finite_scores_of_each_generation():
    batches = []
    result = gameopt.optimize(HarvestProblem, "random", budget=60, seed=1, pop_size=20, callback=batches.append)
    assert not any(np.isfinite(batch.F).all() for batch in batches)
    assert np.allclose(result.history.mean, [np.ma.masked_invalid(batch.F).mean(axis=0) for batch in batches])


@pytest.mark.parametrize(
    "problem", [Simulation(limit=0.02), Simulation(n_obj=2), NoisyHarvestProblem, RelativeHarvestProblem], ids=range(4)
)
@pytest.mark.slow
def test_result_is_stored_and_reported(problem):
    result = gameopt.optimize(problem, "nsga2", budget=400, seed=1, pop_size=20)
    gameopt.save(result, "run")
    loaded_result = gameopt.load_result("run")
    assert np.array_equal(loaded_result.F, result.F)
    assert np.array_equal(loaded_result.history.mean, result.history.mean)
    assert_text_has_only_finite_numbers("run/report.html")


@pytest.mark.parametrize("problem", [Simulation(), Simulation(n_obj=2), NoisyHarvestProblem], ids=range(3))
@pytest.mark.slow
def test_study_has_finite_metrics(problem):
    optimizers = [{"name": name, "pop_size": 20} for name in ("nsga2", "random")]
    definition = {"seeds": 2, "budget": 300, "problems": [{"name": problem}], "optimizers": optimizers}
    study = gameopt.run_study(definition, "study", workers=1)
    assert not study.failures
    assert all(np.isfinite(value) for row in study.runs for key, value in row.items() if key.startswith("best_"))
    assert_text_has_only_finite_numbers("study/report.html")
