"""The quality indicators agree with their definitions and with moocore."""

import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gameopt
from gameopt.core.fronts.indicators import compute_igd_plus, epsilon


@given(st.integers(0, 10**6))
def test_igd_plus_and_epsilon_match_their_definitions(seed):
    objectives = (gameopt.maximize("gain"), gameopt.minimize("risk"))
    F, reference_front = np.random.default_rng(seed).normal(size=(2, 6, 2))
    deficits = (F[:, None] - reference_front) * [-1, 1]
    expected_igd_plus = np.linalg.norm(deficits.clip(0), axis=2).min(axis=0).mean()
    assert compute_igd_plus(F, objectives, reference_front) == pytest.approx(expected_igd_plus)
    assert epsilon(F, objectives, reference_front) == pytest.approx(deficits.max(axis=2).min(axis=0).max())


@pytest.mark.parametrize("n_obj", [5, 8])
def test_many_objective_hypervolume_matches_moocore_in_any_units(n_obj):
    rng = np.random.default_rng(0)
    objectives = [gameopt.minimize(f"f{index}") for index in range(n_obj)]
    F = rng.dirichlet(np.ones(n_obj), 40)
    units = 10.0 ** rng.integers(-6, 6, n_obj)
    volume = gameopt.hypervolume(F * units, objectives, 1.1 * units) / units.prod()
    assert volume == pytest.approx(moocore.hypervolume(F, ref=1.1), rel=1e-9)
