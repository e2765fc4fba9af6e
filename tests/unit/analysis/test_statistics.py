"""The statistical tests agree with SciPy and with worked examples."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gameopt.analysis.statistics import (
    FriedmanResult,
    apply_holm_correction,
    compute_median_interval,
    compute_time_to_target,
    run_friedman_test,
    run_pairwise_tests,
)


def test_holm_correction_matches_worked_example():
    assert apply_holm_correction(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@given(st.integers(0, 10**6), st.integers(2, 6), st.integers(2, 6))
def test_small_sample_p_value_matches_scipy_permutation_test(seed, first_sample_size, second_sample_size):
    values = np.random.default_rng(seed).integers(0, 5, first_sample_size + second_sample_size).astype(float)
    first_sample, second_sample = np.split(values, [first_sample_size])
    (test,) = run_pairwise_tests({"a": first_sample * (1 + 1e-13), "b": second_sample})
    assert test.p == pytest.approx(
        stats.mannwhitneyu(first_sample, second_sample, method=stats.PermutationMethod()).pvalue
    )
    assert test.superiority == pytest.approx((np.sign(first_sample[:, None] - second_sample).mean() + 1) / 2)


def test_large_sample_p_value_matches_scipy():
    first_sample, second_sample = np.random.default_rng(0).integers(0, 6, (2, 30)) + np.array([[1.0], [0.0]])
    first_sample[0] = -np.inf
    (test,) = run_pairwise_tests({"a": first_sample, "b": second_sample})
    assert test.p == pytest.approx(stats.mannwhitneyu(first_sample, second_sample).pvalue)


def test_median_interval_uses_order_statistics_and_requires_six_values():
    assert compute_median_interval(np.arange(1.0, 11)) == (2, 9)
    assert np.isnan(compute_median_interval(np.arange(5.0))).all()


def test_friedman_test_matches_scipy_and_published_critical_difference():
    values = np.random.default_rng(0).normal(size=(14, 4))
    result = run_friedman_test(values)
    assert result.p == pytest.approx(stats.friedmanchisquare(*values.T).pvalue)
    assert result.critical_difference == pytest.approx(1.25, abs=0.005)  # Demšar (2006).
    assert run_friedman_test(np.array([[3.0, 1, 2]] * 2)).mean_ranks.tolist() == [1, 3, 2]
    assert np.isnan(run_friedman_test(np.ones((3, 3))).p)


def test_two_optimizers_use_sign_test_that_excludes_ties():
    values = np.array([[1.0, 0]] * 5 + [[1.0, 1]] * 3)
    assert run_friedman_test(values).p == pytest.approx(2 / 2**5)


def test_critical_difference_separates_cliques():
    result = FriedmanResult(mean_ranks=np.array([2.0, 1.0, 4.0, 3.0]), p=0.01, critical_difference=2.0)
    assert result.find_best_indices().tolist() == [1]
    assert result.find_significantly_worse().tolist() == [2]
    assert result.find_cliques() == [(1, 3), (2, 4)]


def test_expected_running_time_includes_unsuccessful_runs():
    assert compute_time_to_target(np.array([10, np.inf, np.inf]), np.full(3, 100)) == (np.inf, 210)
