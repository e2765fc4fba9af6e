"""Eviction from a full hall of fame."""

import numpy as np
import pytest

from gameopt.coevolution.hall_of_fame import HallOfFame
from tests.support.problems import RockPaperScissors


def test_full_hall_retains_its_equilibrium():
    hall = HallOfFame(RockPaperScissors(hall_of_fame=4))
    for genome in [*np.eye(3), *np.eye(3), [1, 1, 0], [0, 1, 1]]:
        hall.add_champions([np.array(genome, float)])
    assert RockPaperScissors().exploitability(*hall.get_mixtures()) == pytest.approx(0, abs=1e-9)
    assert hall.score_genomes(np.eye(3), 0) == pytest.approx(np.zeros((3, 1)), abs=1e-9)


def test_uniform_hall_spans_the_entire_run():
    hall = HallOfFame(RockPaperScissors(hall_of_fame=5, hall_weights="uniform"))
    for generation in range(101):
        hall.add_champions([np.array([generation / 100, 1, 0])])
    (mixture,) = hall.get_mixtures()
    assert mixture.weights.tolist() == [0.2] * 5
    assert mixture.X[[0, -1], 0].tolist() == [0, 1]
    assert np.diff(mixture.X[:, 0]).max() <= 0.5
