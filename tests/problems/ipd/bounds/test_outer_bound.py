"""The outer bound, compared with enumerated fronts."""

import numpy as np
import pytest

from gameopt_problems.ipd import IPD


def test_default_bound_has_the_expected_endpoints():
    bound = IPD().bound()
    assert bound[0, 0] == pytest.approx(478.37, abs=0.005)
    assert bound[-1, 1] == pytest.approx(116.6875)


@pytest.mark.parametrize("options", [{}, {"noise": 0.1}, {"end_chance": 0.1, "opponents": "classic23"}])
def test_no_genome_exceeds_the_bound(options):
    problem = IPD(memory=1, rounds=30, **options)
    bound = problem.bound()
    front = problem.known_front()
    for own_weight in np.linspace(0, 1, 37):
        direction = [own_weight, own_weight - 1]
        assert (front @ direction).max() <= (bound @ direction).max() + 1e-9


def test_bound_is_tight_against_one_memoryless_opponent():
    problem = IPD(memory=1, opponents=["random"], noise=0.1)
    assert problem.bound() == pytest.approx(problem.known_front())
