"""Rest points of the replicator dynamics, and the survival of a strategy."""

import numpy as np
import pytest

import gameopt
from gameopt.games import replicator
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.analysis.population_dynamics import analyze_invasion, find_rest_point
from gameopt_problems.ipd.analysis.tournament import play_tournament, select_front_entrants
from gameopt_problems.ipd.problem import BEST_FRONT_PATH


def test_survival_matches_long_reference_integration():
    problem = IPD()
    X = gameopt.read_genomes(problem, BEST_FRONT_PATH)
    tournament = play_tournament(problem, select_front_entrants(X, 24))
    transient_count = 0
    for entrant_index in range(8):
        entrant_tournament = tournament.select_entrants([entrant_index])
        entrant_fractions = replicator(
            entrant_tournament.payoffs / np.ptp(entrant_tournament.payoffs), time=30_000, points=101
        ).shares[0][0, :, 0]
        invasion = analyze_invasion(entrant_tournament)
        assert invasion.survival == ("yes" if entrant_fractions[-1] >= 0.01 else "no")
        assert invasion.final_fraction == pytest.approx(entrant_fractions[-1], abs=1e-3)
        transient_count += entrant_fractions[1] > 100 * entrant_fractions[-1] and entrant_fractions[1] > 0.001
    assert transient_count  # A short integration would misclassify the transient entrants.


@pytest.mark.parametrize(
    ("payoffs", "expected"),
    [
        ([[0, 3], [1, 2]], [0.5, 0.5]),  # Hawk and dove.
        ([[0, 3], [2, 2]], [1 / 3, 2 / 3]),
        ([[1, 1, 1], [1 + 1e-6] * 3, [0, 0, 0]], [0, 1, 0]),  # Strategy 0 decays at rate 1e-6.
        ([[1, 0], [1, 1]], [0, 1]),  # Strategy 0 decays like 1 / time.
        ([[1, 0, 1], [1 + 1e-4, 1, -1], [0, 0, 0]], [0, 1, 0]),  # Strategy 1 recovers from near extinction.
        ([[0.3, 0.1 + 0.2], [0.3, 0.3]], [0.5, 0.5]),
    ],
)
def test_rest_point_matches_analytic_solution(payoffs, expected):
    assert find_rest_point(np.array(payoffs)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "payoffs",
    [
        [[0, -1, 2], [1, 0, -1], [-2, 1, 0]],  # Closed orbits.
        [[0, -3, 1], [1, 0, -2], [-2, 1, 0]],  # An attracting heteroclinic cycle.
        [[1, 0], [0, 1]],  # The initial point is an unstable rest point.
        [[1, 1, 1], [1 + 1e-9] * 3, [0, 0, 0]],  # Convergence takes longer than END_TIME.
    ],
)
def test_dynamics_without_stable_rest_point_return_none(payoffs):
    assert find_rest_point(np.array(payoffs, dtype=float)) is None
