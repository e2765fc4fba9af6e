"""The hypervolume is exact for small fronts, and otherwise within its stated error."""

import moocore
import numpy as np
import pytest

import gameopt
from gameopt.core.fronts.hypervolume import RELATIVE_ERROR_BOUND, estimate_union_volume
from gameopt.core.fronts.indicators import is_hypervolume_exact
from gameopt.report.study.text import describe_comparison


def build_objectives(n_obj):
    return [gameopt.minimize(f"f{index}") for index in range(n_obj)]


@pytest.mark.parametrize(("n_obj", "point_count"), [(5, 300), (6, 20), (10, 15), (14, 12), (20, 12), (31, 8)])
def test_small_front_is_exact(n_obj, point_count):
    F = np.random.default_rng(0).random((point_count, n_obj))
    actual_volume = gameopt.hypervolume(F, build_objectives(n_obj), [1] * n_obj)
    assert actual_volume == pytest.approx(moocore.hypervolume(F, ref=1), rel=1e-10, abs=0)


@pytest.mark.parametrize(
    ("n_obj", "is_exact"), [(16, True), (32, False), pytest.param(100, False, marks=pytest.mark.slow)]
)
def test_hypervolume_matches_closed_form_in_any_unit(n_obj, is_exact):
    """Each box is the unit cube, doubled along one axis, so the union has volume 1 + n_obj."""
    units = 10.0 ** np.random.default_rng(0).integers(-6, 7, n_obj)
    arguments = (-(1 + np.eye(n_obj)) * units, build_objectives(n_obj), np.zeros(n_obj))
    assert is_hypervolume_exact(*arguments) == is_exact
    actual_volume = gameopt.hypervolume(*arguments) / units.prod()
    assert actual_volume == pytest.approx(1 + n_obj, rel=1e-9 if is_exact else RELATIVE_ERROR_BOUND)


@pytest.mark.parametrize(("n_obj", "point_count"), [(5, 300), (10, 15), (20, 12)])
def test_estimate_is_within_bound_and_ignores_row_order(n_obj, point_count):
    rng = np.random.default_rng(1)
    for sides in (rng.random((point_count, n_obj)), 1.1 - rng.dirichlet(np.ones(n_obj), point_count)):
        estimate = estimate_union_volume(sides)
        assert estimate == pytest.approx(moocore.hypervolume(-sides, ref=0), rel=RELATIVE_ERROR_BOUND, abs=0)
        assert estimate_union_volume(sides[::-1]) == estimate


def test_dominated_rows_do_not_count_toward_cost():
    F = np.vstack([np.zeros(12), np.random.default_rng(0).random((500, 12))])
    assert gameopt.hypervolume(F, build_objectives(12), [2] * 12) == 2**12


@pytest.mark.parametrize(
    ("n_obj", "unit", "metric"), [(32, 1, "hypervolume"), (32, 1e-20, "igd_plus"), (256, 1e6, "igd_plus")]
)
@pytest.mark.slow
def test_study_with_many_objectives_finishes(n_obj, unit, metric):
    problem = gameopt.as_problem(gameopt.Reals(n_obj), build_objectives(n_obj), batch=True)(lambda X: X * unit)
    study_definition = {"problems": [problem], "optimizers": ["random"], "seeds": 2, "budget": 20 if n_obj == 32 else 4}
    study = gameopt.run_study(study_definition, "out", workers=1, report=False)
    (comparison,) = study.comparisons.values()
    assert comparison.measure == metric
    assert (comparison.final_values["random"] > 0).all()
    assert ("estimated to within 1%" in describe_comparison(comparison)) == (metric == "hypervolume")
    assert np.isnan(study.runs[0]["hypervolume"]) == (metric != "hypervolume")
