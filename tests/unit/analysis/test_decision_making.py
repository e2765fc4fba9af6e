"""The knee of a front, and the weighted compromise."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymoo.decomposition.asf import ASF

from gameopt import GameoptError, compromise, knee, maximize, minimize

SMALL_FRONTS = st.integers(1, 5).flatmap(
    lambda n_obj: st.lists(st.tuples(*[st.integers(0, 12)] * n_obj), min_size=1, max_size=25)
)


def build_objectives(objective_count):
    return [minimize(f"f{index}") for index in range(objective_count)]


def is_dominated(point, points):
    return any(other_point != point and (np.array(other_point) <= point).all() for other_point in points)


def find_reference_knee(points):
    """Return the knee's index in the integer costs `points`, in exact arithmetic."""
    front = [point for point in points if not is_dominated(point, points)]
    bounds = [(min(column), max(column)) for column in zip(*front, strict=True)]
    losses = {
        point: [Fraction(cost - low, high - low or 1) for cost, (low, high) in zip(point, bounds, strict=True)]
        for point in front
    }
    min_sum_point = min(front, key=lambda point: (sum(losses[point]), max(losses[point]), point))
    min_max_point = min(front, key=lambda point: (max(losses[point]), sum(losses[point]), point))
    extreme_point_loss = min((sum(losses[point]) for point in front if 1 in losses[point]), default=0)
    has_knee = extreme_point_loss - sum(losses[min_sum_point]) > Fraction(1, 100)
    return points.index(min_sum_point if has_knee else min_max_point)


@given(SMALL_FRONTS, st.integers(0, 1000))
def test_knee_matches_reference_for_any_units_signs_and_row_order(points, seed):
    F = np.array(points)
    rng = np.random.default_rng(seed)
    knee_index = knee(F, build_objectives(F.shape[1]))
    assert knee_index == find_reference_knee(points)
    assert type(knee_index) is int
    units = rng.choice([-1, 1], F.shape[1]) * 10 ** rng.uniform(-15, 15, F.shape[1])
    objectives = [(minimize if unit > 0 else maximize)(f"f{index}") for index, unit in enumerate(units)]
    row_permutation = rng.permutation(len(F))
    assert points[row_permutation[knee((F[row_permutation] + 1000) * units, objectives)]] == points[knee_index]


def test_knee_matches_analytic_solutions():
    x = np.linspace(0, 1, 101)
    for y, expected in ((1 - x**0.5, 0.25), ((1 - x) ** 2, 0.5), (1 - x, 0.5), (1 - x**2, 0.62)):
        assert x[knee(np.column_stack([x, y]), build_objectives(2))] == pytest.approx(expected)


def test_two_objective_knee_is_farthest_from_the_line_through_the_extreme_points():
    for seed in range(30):
        x, y = np.sort(np.random.default_rng(seed).random((2, 40)) ** 3)
        F = np.column_stack([x, y[::-1]])
        offsets = F - F[0]
        cross_products = offsets[:, 0] * offsets[-1, 1] - offsets[:, 1] * offsets[-1, 0]
        assert knee(F, build_objectives(2)) == cross_products.argmax()


@pytest.mark.parametrize("exponent", [0.5, 1, 2])
def test_knee_of_symmetric_three_objective_front_is_the_center(exponent):
    simplex = np.array([(x, y, 12 - x - y) for x in range(13) for y in range(13 - x)]) / 12
    assert simplex[knee(simplex ** (1 / exponent), build_objectives(3))] == pytest.approx(1 / 3)


def test_rounding_errors_on_linear_front_create_no_knee():
    x = np.sort(np.append(np.random.default_rng(1).random(200), [0, 1]))
    F = np.column_stack([x, 1 - x]).round(3) * [1, 7]
    assert x[knee(F, build_objectives(2))] == pytest.approx(0.5, abs=0.01)


def test_compromise_matches_pymoo_achievement_function():
    rng = np.random.default_rng(2)
    for n_obj in (2, 3, 6):
        F = rng.dirichlet(np.ones(n_obj), 80) ** 0.5
        weights = rng.random(n_obj)
        expected = ASF().do((F - F.min(axis=0)) / np.ptp(F, axis=0), 1 / weights).argmin()
        assert compromise(F * 10.0 ** np.arange(n_obj), build_objectives(n_obj), 1e-12 * weights) == expected
        assert compromise(F, build_objectives(n_obj), np.eye(n_obj)[1]) == F[:, 1].argmin()


@pytest.mark.parametrize(
    ("select_point", "expected_message"),
    [
        (lambda: knee([], build_objectives(2)), "empty"),
        (lambda: knee([[1, 2], [np.nan, 1]], build_objectives(2)), "row 1"),
        (lambda: knee([[1, 2, 3]], build_objectives(2)), "2 scores"),
        (lambda: knee([[1, 2]], ["min", "max"]), "gameopt.maximize"),
        (lambda: compromise([[1, 2]], build_objectives(2), [1]), r"one weight each.*got \[1\]"),
        (lambda: compromise([[1, 2]], build_objectives(2), [1, -1]), r"negative.*got \[1, -1\]"),
    ],
)
def test_invalid_input_raises_error_with_cause(select_point, expected_message):
    with pytest.raises(GameoptError, match=expected_message):
        select_point()
