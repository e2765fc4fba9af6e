"""The false-positive rates of the statistical tests and classifications, and the coverage of confidence intervals."""

from collections import Counter

import numpy as np
import pytest

import gameopt
from gameopt.analysis.convergence import Convergence
from gameopt.analysis.cross_play import compute_jackknife_p, compute_mean_payoffs
from gameopt.analysis.progress import classify_progress
from gameopt.analysis.statistics import ALPHA, compute_median_interval, run_pairwise_tests
from gameopt.coevolution.cross_play import compute_cross_play
from gameopt.storage.cross_play import CrossPlay
from tests.support.comparisons import SNAPSHOT_COUNT, build_coevolving_run
from tests.support.contests import Lottery, Race

pytestmark = pytest.mark.statistical

SEED_COUNT = 12


def run_cross_play_tests(payoffs, seeds, first_rows, second_rows):
    """Return the p-values of the rank test alone and with the jackknife, for a square table of `payoffs`."""
    cross_play = CrossPlay(None, None, seeds, np.arange(len(seeds)), payoffs, payoffs, None)
    mean_payoffs = compute_mean_payoffs(cross_play, payoffs)
    samples = {"a": mean_payoffs[first_rows], "b": mean_payoffs[second_rows]}
    jackknife_p = compute_jackknife_p(cross_play, first_rows, second_rows)
    return run_pairwise_tests(samples)[0].p, run_pairwise_tests(samples, lambda *labels: jackknife_p)[0].p_holm


def test_jackknife_controls_false_positives_from_sampled_opponents():
    rng = np.random.default_rng(0)
    seeds = np.tile(np.arange(SEED_COUNT), 3)
    first_rows, second_rows, _ = np.split(np.arange(len(seeds)), 3)
    p_values = []
    for _ in range(300):
        # A coordination game. Two optimizers always find one convention each, and the third a random one.
        conventions = np.concatenate([np.zeros(SEED_COUNT), np.ones(SEED_COUNT), rng.integers(2, size=SEED_COUNT)])
        payoffs = (conventions[:, None] == conventions).astype(float)
        p_values.append(run_cross_play_tests(payoffs, seeds, first_rows, second_rows))
    rank_test_rate, jackknife_rate = np.mean(np.array(p_values) < ALPHA, axis=0)
    assert rank_test_rate > 0.5
    assert jackknife_rate <= 0.07


@pytest.mark.parametrize("game", [Lottery, Race])
def test_cross_play_of_equivalent_optimizers_has_nominal_false_positive_rate(game):
    study_count = 60
    runs = [
        gameopt.optimize(game(), "ga", budget=40, seed=seed, pop_size=8 if seed % 2 and game is Lottery else 4)
        for seed in range(SEED_COUNT * study_count)
    ]
    seeds = np.arange(SEED_COUNT)
    significant_count = 0
    for start in range(0, len(runs), SEED_COUNT):
        players = [[run.mixture] for run in runs[start : start + SEED_COUNT]]
        payoffs = compute_cross_play(game(), players, players, (start,))[0][0]
        significant_count += run_cross_play_tests(payoffs, seeds, seeds[::2], seeds[1::2])[1] < ALPHA
    assert significant_count <= 5


def test_tie_margin_preserves_false_positive_rate():
    samples = np.random.default_rng(0).normal(size=(400, 2, 12))
    p_values = [
        run_pairwise_tests({"a": first_sample, "b": second_sample}, margin=0.5)[0].p
        for first_sample, second_sample in samples
    ]
    assert np.mean(np.array(p_values) < ALPHA) <= 0.07


def test_confidence_intervals_have_nominal_coverage():
    rng = np.random.default_rng(0)
    intervals = np.array([compute_median_interval(rng.normal(size=10)) for _ in range(500)])
    assert ((intervals[:, 0] < 0) & (intervals[:, 1] > 0)).mean() > 0.95
    pairwise_tests = [run_pairwise_tests({"a": rng.normal(1, 1, 12), "b": rng.normal(0, 1, 12)})[0] for _ in range(300)]
    assert 0.92 < np.mean([test.low < 1 < test.high for test in pairwise_tests]) < 0.99


def test_random_curves_are_rarely_classified_as_progress():
    curves = np.random.default_rng(0).uniform(0, 0.333, (300, SNAPSHOT_COUNT))
    class_counts = Counter(
        classify_progress(Convergence(build_coevolving_run(curve))).progress_class for curve in curves
    )
    assert class_counts["converged"] == 0
    assert class_counts["cycled"] >= 0.9 * len(curves)
