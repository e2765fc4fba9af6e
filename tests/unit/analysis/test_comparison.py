"""Comparisons use the specified reference front, and depend on neither the unit nor the offset of the scores."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gameopt
from gameopt.analysis import outcome
from gameopt.report.study.text import describe_comparison, format_outcome
from tests.support.comparisons import (
    AFFINE_TRANSFORMS,
    build_coevolving_run,
    build_comparison,
    build_linear_problem,
    build_sphere,
    compare_final_exploitabilities,
    compare_random_searches,
)


@given(st.integers(-60, 60), st.integers(-60, 60), st.sampled_from([None, "a"]))
def test_fronts_and_tests_are_invariant_to_units(first_exponent, second_exponent, metric_name):
    units = np.array([2.0**first_exponent, 2.0**second_exponent])
    unscaled_comparison = compare_random_searches(build_linear_problem(), measure=metric_name)
    scaled_comparison = compare_random_searches(build_linear_problem(units), measure=metric_name)
    assert np.array_equal(unscaled_comparison.fronts["400"][0] * units, scaled_comparison.fronts["400"][0])
    assert [test.p for test in unscaled_comparison.tests] == [test.p for test in scaled_comparison.tests]
    assert np.array_equal(unscaled_comparison.hitting_times["400"], scaled_comparison.hitting_times["400"])
    assert "400 wins" in describe_comparison(scaled_comparison)


def test_known_front_is_the_reference_regardless_of_other_optimizers():
    known_front = [[0.5, 0.0], [1.5, 1.0]]  # The runs dominate it.
    two_optimizer_comparison = compare_random_searches(build_linear_problem(), known_front=known_front)
    single_optimizer_comparison = compare_random_searches(
        build_linear_problem(), budgets=[400], known_front=known_front
    )
    assert two_optimizer_comparison.reference_front.tolist() == known_front
    assert two_optimizer_comparison.reference_point == pytest.approx([1.6, -0.1])
    assert np.array_equal(two_optimizer_comparison.final_values["400"], single_optimizer_comparison.final_values["400"])


@AFFINE_TRANSFORMS
def test_hitting_time_excludes_transient_values_at_the_target(unit, offset):
    curves = [[0.333, 0.001, 0.333, 0.333], [0.333, 0.001, 0.333, 0.001], [0.333, 0.001, 0.001, 0.001]]
    runs = [build_coevolving_run(curve, unit, offset) for curve in curves]
    evaluation_counts = runs[0].measurements["exploitability"][:, 0]
    hitting_times = build_comparison({"a": runs}, target=0.01 * unit).hitting_times["a"]
    assert hitting_times.tolist() == [np.inf, evaluation_counts[3], evaluation_counts[1]]


@AFFINE_TRANSFORMS
@pytest.mark.parametrize("final_value", [0.333, 0.001])
def test_difference_within_margin_is_tie(final_value, unit, offset):
    def compare_with_difference(difference):
        values_by_optimizer = {"a": [final_value] * 8, "b": [final_value + difference] * 8}
        return compare_final_exploitabilities(values_by_optimizer, unit, offset)

    tied_comparison = compare_with_difference(7e-8)
    assert tied_comparison.tests[0].p == 1
    assert tied_comparison.tests[0].superiority == 0.5
    assert format_outcome(tied_comparison) == "all are tied"
    assert format_outcome(compare_with_difference(1e-3)) == "a wins"


def test_penalty_in_first_generation_does_not_widen_margin():
    problem = build_sphere(penalty=1e12)
    results = {
        str(budget): [gameopt.optimize(problem, "random", budget=budget, seed=seed, pop_size=10) for seed in range(6)]
        for budget in (1000, 15_000)
    }
    comparison = build_comparison(results)
    assert comparison.baseline_median > 1e11
    assert comparison.margin < 1e-3
    assert outcome.find_significant_best(comparison) == "15000"
