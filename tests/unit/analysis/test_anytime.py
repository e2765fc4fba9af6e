"""A run's metric as a function of its evaluations or seconds."""

from types import SimpleNamespace

import numpy as np
import pytest

from gameopt.analysis.anytime import Trajectory, build_time_grid
from gameopt.core.result import Trace

TRACE = Trace(np.array([10, 10, 20, 30]), np.array([[1.0], [5.0], [2.0], [6.0]]))


def build_trajectory(is_coevolving):
    history = SimpleNamespace(evaluations=np.array([10, 20, 30]), seconds=np.array([1.0, 2.0, 3.0]))
    run = SimpleNamespace(history=history, evaluations=30, seconds=3.0, coevolution=is_coevolving)
    return Trajectory(run, TRACE, lambda F: F.max(initial=-np.inf), is_cumulative=not is_coevolving)


@pytest.mark.parametrize(
    ("is_coevolving", "expected"), [(False, [np.nan, -np.inf, 5, 5, 6, 6]), (True, [np.nan, np.nan, 5, 2, 6, 6])]
)
def test_value_includes_earlier_rows_only_if_cumulative(is_coevolving, expected):
    trajectory = build_trajectory(is_coevolving)
    np.testing.assert_array_equal(
        [trajectory.compute_value_at(evaluation_count) for evaluation_count in (0, 9, 10, 25, 30, 99)], expected
    )


def test_curve_in_seconds_uses_the_last_completed_generation():
    curve = build_trajectory(is_coevolving=True).compute_curve(np.array([0.5, 1.0, 2.5, 9.0]), "seconds")
    np.testing.assert_array_equal(curve, [np.nan, 5, 2, 6])


@pytest.mark.parametrize(("is_coevolving", "target", "expected"), [(False, 5, 10), (True, 5, 30), (False, 7, np.inf)])
def test_hitting_time_is_when_the_run_stays_at_the_target(is_coevolving, target, expected):
    assert build_trajectory(is_coevolving).find_hitting_time(lambda value: value >= target) == expected


def test_evaluation_grid_has_distinct_integers_that_span_the_runs():
    grid = build_time_grid([build_trajectory(is_coevolving=False).run], "evaluations")
    assert grid.tolist() == list(range(10, 31))
