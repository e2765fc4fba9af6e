"""Selection by rank and crowding distance."""

import numpy as np
import pytest
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance

from gameopt.optimizers.guided.ranked_population import compute_crowding_distances


def test_crowding_distances_match_pymoo():
    first_costs = np.random.default_rng(0).random(20)
    front = np.column_stack([first_costs, (1 - first_costs) ** 2])
    assert compute_crowding_distances(front, np.zeros(20)) / 2 == pytest.approx(calc_crowding_distance(front))
