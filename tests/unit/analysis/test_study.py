"""The tables of a stored run that is loaded as a study."""

import moocore
import numpy as np
import pytest

import gameopt
from tests.support.comparisons import build_linear_problem


def run_and_load_study(problem):
    result = gameopt.optimize(problem, "random", budget=20, seed=1)
    return result, gameopt.load_study(gameopt.save(result, report=False))


def test_single_run_is_measured_against_the_known_front():
    known_front = np.array([[0.0, 0.0], [1.0, 1.0]])
    result, study = run_and_load_study(build_linear_problem(known_front=lambda: known_front))
    (row,) = study.runs
    assert row["igd_plus"] == pytest.approx(moocore.igd_plus(result.F, ref=known_front, maximise=[False, True]))


def test_single_run_without_known_front_has_no_distance_indicators():
    result = gameopt.optimize(build_linear_problem(), budget=20, seed=1)
    (row,) = gameopt.load_study(gameopt.save(result, report=False)).runs
    assert np.isnan([row["igd_plus"], row["epsilon"]]).all()


def test_tables_contain_the_scores_and_the_final_metric():
    result, study = run_and_load_study(build_linear_problem(reference_point=(3, -2)))
    expected_volume = moocore.hypervolume(result.F, ref=[3, -2], maximise=[False, True])
    assert [[row["a"], row["b"]] for row in study.fronts()] == result.F.tolist()
    assert study.median(result.problem.name, "random", "hypervolume") == pytest.approx(expected_volume)
    assert study.anytime()[-1]["value"] == pytest.approx(expected_volume)
    assert list(study.anytime()[-1]) == ["problem", "optimizer", "seed", "measure", "evaluations", "value"]
    assert study.tests() == []
    assert study.overall is None
