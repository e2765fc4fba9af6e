"""Empirical attainment functions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gameopt import maximize, minimize
from gameopt.analysis.attainment import compute_attainment, compute_attainment_surface, has_same_attainment

OBJECTIVES = (maximize("gain"), minimize("risk"))
GRID = np.arange(8.0)


def compute_attained_mask(F):
    return np.array([[((F[:, 0] >= x) & (F[:, 1] <= y)).any() for x in GRID] for y in GRID])


@given(st.integers(0, 10**6), st.integers(1, 7), st.sampled_from([0, 0.5, 1]))
def test_attainment_matches_brute_force_count(seed, run_count, run_fraction):
    rng = np.random.default_rng(seed)
    fronts = [rng.integers(0, 8, (rng.integers(0, 5), 2)) + 0.0 for _ in range(run_count)]
    expected = np.mean([compute_attained_mask(F) for F in fronts], axis=0)
    assert compute_attainment(fronts, OBJECTIVES, GRID, GRID) == pytest.approx(expected)
    surface = compute_attainment_surface(fronts, OBJECTIVES, run_fraction)
    assert (compute_attained_mask(surface) == (expected >= max(run_fraction, 1e-9))).all()


def test_same_attainment_depends_on_frequencies_and_not_on_run_counts():
    front_a, front_b = np.array([[[1.0, 1.0]], [[2.0, 2.0]]])
    assert has_same_attainment([front_a, front_b], [front_b, front_a, front_a, front_b], OBJECTIVES)
    assert not has_same_attainment([front_a, front_b], [front_a, front_a, front_b], OBJECTIVES)
