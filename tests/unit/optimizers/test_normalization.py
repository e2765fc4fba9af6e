"""Every optimizer is invariant to the scale of each objective."""

import numpy as np
import pytest

import gameopt
from gameopt.plugins.registry import list_plugin_names
from tests.support.optimizer_problems import Rescaled


class ConstrainedRescaledProblem(Rescaled):
    def constraints(self, X):
        return (X[:, :1] - 0.3) * self.factors[0] ** 2


class CoevolvingRescaledProblem(Rescaled):
    kind = "relative"


@pytest.mark.parametrize(
    ("name", "options"), [*((name, {}) for name in list_plugin_names("optimizer")), ("de", {"sweep": 3})]
)
@pytest.mark.parametrize(
    ("problem_class", "problem_options"),
    [
        (Rescaled, {}),
        pytest.param(Rescaled, {"has_flat_start": True}, marks=pytest.mark.slow),
        pytest.param(ConstrainedRescaledProblem, {}, marks=pytest.mark.slow),
        pytest.param(CoevolvingRescaledProblem, {}, marks=pytest.mark.slow),
    ],
)
def test_scaling_an_objective_changes_no_genome(name, options, problem_class, problem_options):
    def collect_genomes(*factors):
        problem = problem_class(genes="probabilities", factors=factors, **problem_options)
        gameopt.optimize(problem, name, budget=250, seed=1, **options)
        return np.vstack(problem.batches)

    if problem_class is ConstrainedRescaledProblem and name in ("moead", "mo-cmaes", "evolsim"):
        with pytest.raises(gameopt.GameoptError, match="constraints"):
            collect_genomes(1, 1)
        return
    expected = collect_genomes(1, 1)
    assert np.array_equal(collect_genomes(2.0**-40, 2.0**40), expected)
    assert np.array_equal(collect_genomes(2.0**40, 2.0**-140), expected)
