"""Nonparametric tests, effect sizes and confidence intervals. Higher values are better."""

from collections.abc import Callable, Mapping
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np
from scipy import stats

from gameopt.core.typing import Array

from .rounding import FLOAT_ERROR, merge_ties, round_to_zero

ALPHA = 0.05
MAX_PERMUTATIONS = 20_000
MAX_DIFFERENCES = 10**7
MAX_FLOAT_DIVISOR = 10**300


class PairTest(NamedTuple):
    """The test of two samples. The field names are the columns of tests.csv."""

    first: str
    second: str
    p: float
    p_holm: float
    superiority: float
    """Vargha and Delaney's A: the probability that a run of `first` beats one of `second`, with ties as half."""
    shift: float
    """The Hodges–Lehmann estimate of `first` minus `second`. `low` and `high` bound its 95% confidence interval."""
    low: float
    high: float
    least_p: float
    """The smallest corrected p-value that the sample sizes allow."""


class FriedmanResult(NamedTuple):
    """Friedman's test of several optimizers on several problems, with Nemenyi's critical difference."""

    mean_ranks: Array
    p: float
    """NaN if all optimizers are tied on every problem."""
    critical_difference: float

    def find_best_indices(self) -> Array:
        """Return the indices of the optimizers with the best mean rank."""
        return np.flatnonzero(self.mean_ranks == self.mean_ranks.min())

    def find_significantly_worse(self) -> Array:
        """Return the indices of the optimizers whose mean rank is significantly worse than the best."""
        exceeds_critical_difference = self.mean_ranks - self.mean_ranks.min() > self.critical_difference
        return np.flatnonzero(exceeds_critical_difference & (self.p < ALPHA))

    def find_cliques(self) -> list[tuple[float, float]]:
        """Return the first and last mean rank of each maximal group that Nemenyi's test does not separate."""
        ranks = np.sort(self.mean_ranks)
        end_indices = np.searchsorted(ranks, ranks + self.critical_difference, side="right") - 1
        return [
            (ranks[start_index], ranks[end_index])
            for start_index, end_index in enumerate(end_indices)
            if end_index > start_index and (not start_index or end_index > end_indices[start_index - 1])
        ]


def compute_median_interval(values: Array) -> tuple[float, float]:
    """Return a confidence interval of at least 95% for the median, from order statistics. NaN for under 6 `values`."""
    lower_rank = int(stats.binom.ppf(ALPHA / 2, len(values), 0.5))
    sorted_values = np.sort(values)
    return (sorted_values[lower_rank - 1], sorted_values[-lower_rank]) if lower_rank else (np.nan, np.nan)


def apply_holm_correction(p_values: Array) -> Array:
    """Return `p_values`, corrected for multiple comparisons by Holm's step-down method."""
    sorted_indices = np.argsort(p_values, kind="stable")
    corrected_p_values = np.empty(len(p_values))
    corrected_p_values[sorted_indices] = np.minimum(
        np.maximum.accumulate(p_values[sorted_indices] * np.arange(len(p_values), 0, -1)), 1
    )
    return corrected_p_values


def _count_net_wins(values: Array, margin: float) -> Array:
    """Return the win count minus the loss count of each of `values`. A difference of at most `margin` is a tie."""
    sorted_values = np.sort(values)
    win_counts = np.searchsorted(sorted_values, values - margin, side="left")
    loss_counts = len(values) - np.searchsorted(sorted_values, values + margin, side="right")
    return win_counts - loss_counts


def _compute_permutation_p(net_wins: Array, first_count: int) -> float:
    """Return the two-sided p-value of `net_wins[:first_count]`. With margin 0, this is the Mann–Whitney test."""
    total_count = len(net_wins)
    observed_sum = net_wins[:first_count].sum()
    if not net_wins.any():
        return 1.0
    if comb(total_count, first_count) <= MAX_PERMUTATIONS:  # Exact, also with ties.
        permutation_sums = net_wins[np.array(list(combinations(range(total_count), first_count)))].sum(axis=1)
        return min(1.0, 2 * min((permutation_sums <= observed_sum).mean(), (permutation_sums >= observed_sum).mean()))
    variance = first_count * (total_count - first_count) / (total_count - 1) * np.square(net_wins, dtype=float).mean()
    return min(1.0, float(2 * stats.norm.sf((abs(observed_sum) - 1) / variance**0.5)))


def _estimate_shift(first_sample: Array, second_sample: Array) -> tuple[float, float, float]:
    """Return the Hodges–Lehmann estimate of `first_sample` minus `second_sample`, and its 95% confidence interval."""
    pair_count = len(first_sample) * len(second_sample)
    if pair_count > MAX_DIFFERENCES or not np.isfinite(np.append(first_sample, second_sample)).all():
        return np.nan, np.nan, np.nan
    differences = np.sort(np.subtract.outer(first_sample, second_sample), axis=None)
    standard_deviation = (pair_count * (len(first_sample) + len(second_sample) + 1) / 12) ** 0.5
    lower_rank = int(pair_count / 2 + 0.5 - stats.norm.ppf(1 - ALPHA / 2) * standard_deviation)
    lower_bound, upper_bound = (
        (differences[lower_rank - 1], differences[-lower_rank]) if lower_rank > 0 else (np.nan, np.nan)
    )
    # The two middle differences may cancel.
    shift = round_to_zero(np.median(differences), FLOAT_ERROR * np.median(np.abs(first_sample)))
    return float(shift), lower_bound, upper_bound


def run_pairwise_tests(
    samples: Mapping[str, Array], compute_additional_p: Callable[[str, str], float] | None = None, margin: float = 0
) -> list[PairTest]:
    """Run two-sided Mann–Whitney tests of all pairs of `samples`, with Holm's correction.

    Values that differ by at most `margin` are tied. A pair's p-value is at least `compute_additional_p` of its keys.
    """
    label_pairs = list(combinations(samples, 2))
    tests = []
    for first_label, second_label in label_pairs:
        pooled_values = merge_ties(np.append(samples[first_label], samples[second_label]))
        first_sample, second_sample = np.split(pooled_values, [len(samples[first_label])])
        first_count = len(first_sample)
        net_wins = _count_net_wins(pooled_values, margin)
        superiority = 0.5 + net_wins[:first_count].sum() / (2 * first_count * len(second_sample))
        min_p = min(1.0, 2 * len(label_pairs) / min(comb(len(pooled_values), first_count), MAX_FLOAT_DIVISOR))
        additional_p = compute_additional_p(first_label, second_label) if compute_additional_p else 0
        p = max(_compute_permutation_p(net_wins, first_count), additional_p)
        shift, lower_bound, upper_bound = _estimate_shift(first_sample, second_sample)
        tests.append(
            PairTest(first_label, second_label, p, np.nan, superiority, shift, lower_bound, upper_bound, min_p)
        )
    corrected_p_values = apply_holm_correction(np.array([test.p for test in tests]))
    return [test._replace(p_holm=float(p)) for test, p in zip(tests, corrected_p_values, strict=True)]


def run_friedman_test(values: Array) -> FriedmanResult:
    """Run Friedman's test on the (problems, optimizers) `values`, and compute Nemenyi's critical difference."""
    problem_count, optimizer_count = values.shape
    ranks = np.array([stats.rankdata(-merge_ties(row)) for row in values])
    if not np.ptp(ranks):
        p = np.nan
    elif optimizer_count == 2:  # The sign test is the exact form for two optimizers.
        win_count = int((ranks[:, 0] == 1).sum())
        untied_count = int((ranks[:, 0] != ranks[:, 1]).sum())
        p = stats.binomtest(win_count, untied_count).pvalue
    else:
        p = stats.friedmanchisquare(*ranks.T).pvalue
    quantile = stats.studentized_range.ppf(1 - ALPHA, optimizer_count, np.inf)
    critical_difference = quantile * (optimizer_count * (optimizer_count + 1) / (12 * problem_count)) ** 0.5
    return FriedmanResult(ranks.mean(axis=0), float(p), float(critical_difference))


def compute_time_to_target(hitting_times: Array, evaluation_counts: Array) -> tuple[float, float]:
    """Return the median of `hitting_times` and the expected running time.

    An unsuccessful run has an infinite hitting time, and adds its entry of `evaluation_counts` to the expected time.
    """
    is_successful = np.isfinite(hitting_times)
    total_evaluations = np.where(is_successful, hitting_times, evaluation_counts).sum()
    expected_time = total_evaluations / is_successful.sum() if is_successful.any() else np.inf
    return float(np.median(hitting_times)), float(expected_time)
