"""Pareto fronts equal those of a pairwise comparison."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gameopt
from gameopt.core.fronts.pareto import compute_nondominated_mask, stack_unique_rows
from tests.support.problems import TwoTargets, compute_reference_front, score_two_targets


@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(1, 40))
def test_front_equals_the_reference_front_despite_rounding_errors(seed, n_obj, row_count):
    rng = np.random.default_rng(seed)
    F = rng.integers(1, 6, (row_count, n_obj)).astype(float)
    signs = rng.choice([-1, 1], n_obj)
    objectives = [(gameopt.maximize if sign < 0 else gameopt.minimize)(f"f{index}") for index, sign in enumerate(signs)]
    rows = gameopt.toolkit.front_rows(
        (F + rng.normal(0, 1e-13, F.shape)) * 10.0 ** rng.integers(-20, 20, n_obj), objectives
    )
    assert sorted(F[rows].tolist()) == sorted(compute_reference_front(F, signs).tolist())


def test_dominance_with_more_than_255_objectives():
    F = np.random.default_rng(0).random((4, 300))
    assert compute_nondominated_mask(np.vstack([F, F[0] + 1, F[1]])).tolist() == [True] * 4 + [False] * 2


def test_enumerated_front_equals_the_reference_front():
    problem = TwoTargets(genes="bits")
    X, F = gameopt.enumerate_front(problem)
    all_F = score_two_targets(np.indices([2] * 12).reshape(12, -1).T)
    assert F.tolist() == compute_reference_front(all_F, np.array([-1, 1])).tolist()
    assert np.array_equal(score_two_targets(X), F)
    with pytest.raises(gameopt.GameoptError, match="too many to enumerate"):
        gameopt.enumerate_front(TwoTargets(genes="reals"))


def test_subsampling_includes_the_first_and_last_rows():
    assert gameopt.toolkit.thinned(np.arange(9), 3).tolist() == [0, 4, 8]
    assert gameopt.toolkit.thinned(np.arange(2), 3).tolist() == [0, 1]


def test_stacking_retains_the_first_occurrence_of_each_row():
    assert stack_unique_rows(np.array([[3], [1]]), np.array([[3], [2], [1]])).tolist() == [[3], [1], [2]]
