"""The conclusions from a comparison, and their description."""

import pytest

import gameopt
from gameopt.analysis import outcome
from gameopt.report.study.text import describe_comparison
from tests.support.comparisons import (
    build_comparison,
    build_linear_problem,
    compare_final_exploitabilities,
    compare_random_searches,
)


@pytest.mark.parametrize(
    ("declarations", "expected"),
    [
        ({"constraints": lambda X: X + 1}, "no run found a feasible"),
        ({"reference_point": (-1, 5)}, "no run passes the reference point (a -1, b 5)"),
    ],
)
def test_description_of_a_tie_states_its_cause(declarations, expected):
    comparison = compare_random_searches(build_linear_problem(**declarations))
    assert outcome.are_all_runs_tied(comparison)
    assert expected in describe_comparison(comparison)


def test_tied_medians_have_no_unique_best_optimizer():
    comparison = compare_final_exploitabilities({"a": [0.1] * 6, "b": [0.1] * 5 + [0.2], "c": [0.3] * 6})
    assert outcome.list_best_optimizers(comparison) == ["a", "b"]
    assert outcome.find_significant_best(comparison) is None
    assert "a and b are tied" in describe_comparison(comparison)
    assert "comes first" not in describe_comparison(comparison)


def test_best_median_with_low_superiority_is_not_ranked_first():
    values_by_optimizer = {"a": [0.10, 0.11, 0.12, 0.30, 0.31], "b": [0.01, 0.02, 0.13, 0.14, 0.15]}
    comparison = compare_final_exploitabilities(values_by_optimizer)
    assert [test.second for test in outcome.list_inconclusive_tests(comparison)] == ["b"]
    assert "a has a median exploitability of 0.1200" in describe_comparison(comparison)
    assert "comes first" not in describe_comparison(comparison)


@pytest.mark.parametrize(
    ("options", "metric_name", "expected"),
    [
        ({}, None, "ga optimized only a, but is ranked on 2 objectives."),
        ({"weights": [1, 1]}, None, "ga optimized only one weighted sum, but is ranked on 2 objectives."),
        ({}, "b", "ga optimized only a, but is ranked on b."),
        ({}, "a", None),
        ({"sweep": 2}, None, None),
    ],
)
def test_description_names_optimizer_that_is_ranked_on_other_objectives(options, metric_name, expected):
    objectives = [gameopt.minimize("a"), gameopt.minimize("b")]
    problem = gameopt.as_problem(gameopt.Reals(2), objectives, batch=True)(lambda X: X)
    results = {
        "ga": [gameopt.optimize(problem, "ga", budget=60, seed=1, **options)],
        "random": [gameopt.optimize(problem, "random", budget=60, seed=2)],
    }
    comparison = build_comparison(results, measure=metric_name)
    description = describe_comparison(comparison)
    assert expected in description if expected else "optimized only" not in description
    assert outcome.build_convergence(comparison, results["ga"][0]).metric.name == comparison.measure
