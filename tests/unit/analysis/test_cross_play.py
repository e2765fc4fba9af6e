"""Mean cross-play payoffs, and the classification of a run by its champions' matches."""

import numpy as np
import pytest

import gameopt
from gameopt.analysis.cross_play import compare_champions, compute_mean_payoffs
from gameopt.storage.cross_play import CrossPlay
from tests.support.contests import Lottery, Race

GENERATIONS = np.arange(25.0)
CAPPED_GENERATIONS = np.minimum(GENERATIONS, 5)


def test_mean_payoffs_exclude_opponents_with_same_seed_or_excluded_seed():
    payoffs = np.arange(9.0).reshape(3, 3)
    cross_play = CrossPlay(None, None, np.array([1, 2, 3]), np.arange(3), payoffs, payoffs, None)
    assert compute_mean_payoffs(cross_play, payoffs).tolist() == [1.5, 4, 6.5]
    assert compute_mean_payoffs(cross_play, payoffs, excluded_seed=3).tolist() == [1, 3, 6.5]


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
@pytest.mark.parametrize(
    ("payoffs", "expected"),
    [
        (GENERATIONS[:, None] - GENERATIONS, "progressed"),
        (CAPPED_GENERATIONS[:, None] - CAPPED_GENERATIONS, "progressed and then stalled"),
        (np.sin(GENERATIONS[:, None] - GENERATIONS), "cycled"),
        (np.ones((25, 25)), "stalled"),
    ],
)
def test_progress_class_is_invariant_to_the_unit(payoffs, expected, unit):
    assert compare_champions(unit * payoffs[None, None]).progress_class == expected


@pytest.mark.parametrize(("game", "expected"), [(Lottery, "stalled"), (Race, "progressed")])
def test_progress_requires_genome_dependent_payoffs(game, expected):
    result = gameopt.load_result(gameopt.save(gameopt.optimize(game(), budget=1200, seed=0), report=False))
    assert compare_champions(result.measurements["ciao"]).progress_class == expected
