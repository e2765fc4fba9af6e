"""Optimizers on spaces that a run can exhaust."""

from itertools import product

import numpy as np
import pytest

import gameopt
from gameopt.optimizers.pymoo.mating import ArrayMating
from gameopt.plugins.registry import list_plugin_names
from tests.support.discrete_problems import SMALL_SPACES


class OneHotSpace(gameopt.Bits):
    def repair(self, X):
        return np.arange(self.n_var) == X.argmax(axis=1)[:, None]


DEDUPLICATING_OPTIMIZERS = ["guided", "nsga2", "sms-emoa"]
EXHAUSTED_STOP_REASON = "the optimizer has no new genome to try"


def build_problem(genome_space, evaluation_mode="exact", is_constrained=False):
    """Return a problem with two objectives, and the list to which it appends each scored genome."""
    scored_genomes = []

    class SmallSpaceProblem(gameopt.Problem):
        space = genome_space
        objectives = [gameopt.maximize("weighted"), gameopt.minimize("distance")]
        kind = evaluation_mode

        def score(self, X):
            scored_genomes.extend(map(tuple, X.tolist()))
            F = np.column_stack([X @ np.arange(1.0, X.shape[1] + 1), np.square(X - 0.25).sum(axis=1)])
            if self.noisy:
                return F + self.rng.normal(size=F.shape)
            return F - F.mean(axis=0) if self.coevolving else F

    class ConstrainedProblem(SmallSpaceProblem):
        def constraints(self, X):
            return X[:, -1] - self.space.low[-1]

    return (ConstrainedProblem if is_constrained else SmallSpaceProblem)(), scored_genomes


@pytest.mark.parametrize("is_constrained", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("optimizer", "space_name"), list(product(DEDUPLICATING_OPTIMIZERS, SMALL_SPACES)))
def test_exact_run_stops_only_after_scoring_every_genome(optimizer, space_name, is_constrained):
    space = SMALL_SPACES[space_name]
    problem, scored_genomes = build_problem(space, is_constrained=is_constrained)
    result = gameopt.optimize(problem, optimizer, seed=2)
    assert result.stop_reason == EXHAUSTED_STOP_REASON
    assert len(set(scored_genomes)) == space.size
    assert result.evaluations <= (space.size if optimizer == "guided" else 2 * space.size + 100)


@pytest.mark.parametrize("optimizer", DEDUPLICATING_OPTIMIZERS)
def test_restricted_space_is_exhausted(optimizer):
    problem, scored_genomes = build_problem(OneHotSpace(12))
    assert gameopt.optimize(problem, optimizer, seed=0).stop_reason == EXHAUSTED_STOP_REASON
    assert len(set(scored_genomes)) == 12


@pytest.mark.parametrize("evaluation_mode", ["sampled", pytest.param("relative", marks=pytest.mark.slow)])
@pytest.mark.parametrize(("optimizer", "space_name"), list(product(DEDUPLICATING_OPTIMIZERS, ["single", "mixed"])))
def test_inexact_run_uses_its_budget(optimizer, space_name, evaluation_mode):
    problem, _ = build_problem(SMALL_SPACES[space_name], evaluation_mode)
    assert gameopt.optimize(problem, optimizer, budget=1000, seed=2).evaluations > 800


@pytest.mark.parametrize(
    "optimizer", sorted(set(list_plugin_names("optimizer")) - {"evolsim", *DEDUPLICATING_OPTIMIZERS})
)
def test_other_optimizers_use_their_budget(optimizer):
    problem, _ = build_problem(SMALL_SPACES["choice"])
    result = gameopt.optimize(problem, optimizer, budget=300, seed=2)
    assert (result.evaluations, result.stop_reason) == (300, "budget spent")
    assert result.F[:, 0].max() == 6  # The optimum: both genes have their last value.


@pytest.mark.parametrize("evaluation_mode", ["exact", "sampled"])
@pytest.mark.parametrize("space_name", ["integers", "permutation"])
def test_mating_work_is_proportional_to_evaluations(monkeypatch, space_name, evaluation_mode):
    child_counts = []
    create_children = ArrayMating._create_children

    def count_children(mating, problem, parents, rng):
        child_counts.append(2 * parents.shape[1])
        return create_children(mating, problem, parents, rng)

    monkeypatch.setattr(ArrayMating, "_create_children", count_children)
    problem, _ = build_problem(SMALL_SPACES[space_name], evaluation_mode)
    result = gameopt.optimize(problem, "nsga2", budget=500, seed=2)
    assert 0 < sum(child_counts) <= 10 * result.evaluations


@pytest.mark.parametrize("optimizer", ["guided", "nsga2"])
def test_surrogate_is_refitted_after_its_space_is_exhausted(optimizer):
    sample_counts = []

    class SurrogateProblem(gameopt.Problem):
        space = gameopt.Bits(5)
        objectives = [gameopt.maximize("ones")]

        def score(self, X):
            return X.sum(axis=1)

    class ExpensiveProblem(SurrogateProblem):
        def stand_in(self, X, real):
            sample_counts.append(len(X))
            return SurrogateProblem()

    gameopt.optimize(ExpensiveProblem(), optimizer, budget=3000, seed=0)
    assert len(sample_counts) > 1
