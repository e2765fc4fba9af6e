"""The opponents and objectives that `ExactField` provides to the analyses."""

import pytest

from gameopt_problems.ipd.exact_field import ExactField
from tests.support.ipd_analyses import create_small_problem, sample_genomes


def test_scores_start_with_own_and_opponent_and_omit_size():
    problem = create_small_problem("fsm", objectives=["size", "self_play"])
    exact_opponents = ExactField(problem)
    X = sample_genomes(problem, 3)
    assert exact_opponents.objective_names == ["own", "opponent", "self_play"]
    assert exact_opponents.preserved_names == ["own", "self_play"]
    assert exact_opponents.compute_scores(X) == pytest.approx(
        problem.with_options(objectives=exact_opponents.objective_names).evaluate(X)
    )
    assert problem.evaluate(X).shape == (3, 2)


def test_dispatcher_is_shared_with_the_problem():
    problem = create_small_problem("table")
    assert ExactField(problem).scorer.dispatcher is problem.scorer.dispatcher


def test_coevolving_problem_uses_its_reference_opponents():
    exact_opponents = ExactField(create_small_problem("table", opponents="population"))
    reference_problem = create_small_problem("table")
    X = sample_genomes(reference_problem, 3)
    assert (exact_opponents.name, exact_opponents.note) == ("classic16", "")
    assert exact_opponents.compute_scores(X).tolist() == reference_problem.evaluate(X).tolist()
