"""The progress class of a coevolving run follows its metric, for any unit and offset of the payoffs."""

from dataclasses import replace

import numpy as np
import pytest

from gameopt.analysis.convergence import Convergence
from gameopt.analysis.progress import classify_progress
from tests.support.comparisons import AFFINE_TRANSFORMS, CHAMPION_COUNT, SNAPSHOT_COUNT, build_coevolving_run

STEPS = np.arange(SNAPSHOT_COUNT)
GENERATION_DIFFERENCES = np.subtract.outer(np.arange(CHAMPION_COUNT), np.arange(CHAMPION_COUNT))
CYCLIC_PAYOFFS = np.sin(GENERATION_DIFFERENCES)


@AFFINE_TRANSFORMS
@pytest.mark.parametrize(
    ("curve", "ciao", "expected"),
    [
        (np.maximum(0.333 * 0.5**STEPS, 0.005), None, "converged"),
        (np.linspace(0.333, 0.005, SNAPSHOT_COUNT), None, "progressed"),
        (np.maximum(0.333 * 0.5**STEPS, 0.1), None, "progressed and then stalled"),
        ([0.333, *[0.15, 0.005] * 10], None, "progressed with setbacks"),
        ([0.333, 0.005] * 10, None, "cycled"),
        (np.linspace(0.1, 0.333, SNAPSHOT_COUNT), None, "regressed"),
        ([0.333] * SNAPSHOT_COUNT, GENERATION_DIFFERENCES / 100, "stalled"),
        (0.333 * (1 + 0.01 * np.sin(STEPS)), 0.333 * (1 + 0.01 * CYCLIC_PAYOFFS), "stalled"),
        ([0.333] * SNAPSHOT_COUNT, CYCLIC_PAYOFFS / 10, "cycled"),
    ],
)
def test_progress_class_follows_exploitability(curve, ciao, expected, unit, offset):
    run = build_coevolving_run(curve, unit, offset, ciao)
    assert classify_progress(Convergence(run)).progress_class == expected


def test_run_with_one_generation_is_too_short_to_classify():
    run = replace(build_coevolving_run([0.333]), evaluations=10)
    assert classify_progress(Convergence(run)).progress_class == "ended too soon to tell"
