"""Selection on a grid of costs, against a reference implementation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gameopt
from gameopt.optimizers.guided.optimizer import ELITE_PARAMETERS
from gameopt.optimizers.guided.population import GridPopulation
from gameopt.optimizers.guided.selection import select_survivors

TRADEOFF_WEIGHT = 1e-3


def select_reference_survivors(costs, capacity, cell_size):
    """Return the surviving rows, best first, and each row's gap to the front. The earlier row wins a tie."""
    augmented_costs = costs + TRADEOFF_WEIGHT * costs.sum(axis=1, keepdims=True)
    gaps = [max((row - other_row).min() for other_row in augmented_costs) for row in augmented_costs]
    best_row_by_cell = {}
    for row in sorted(range(len(costs)), key=gaps.__getitem__):
        best_row_by_cell.setdefault(tuple(np.floor(costs[row] / cell_size)), row)
    return list(best_row_by_cell.values())[:capacity], gaps


@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(1, 30), st.sampled_from([0.01, 0.2, 0.6]))
def test_survivors_and_gaps_match_the_reference(seed, n_obj, capacity, cell_size):
    rng = np.random.default_rng(seed)
    batch_size = capacity
    parameters = ELITE_PARAMETERS._replace(cell_size=cell_size, tradeoff_weight=TRADEOFF_WEIGHT)
    arrays = GridPopulation(gameopt.Bits(1), parameters, capacity, n_obj, rng).arrays
    member_count = 0
    for _ in range(3):
        new_slots = arrays.order[member_count : member_count + batch_size]
        arrays.costs[new_slots] = rng.random((batch_size, n_obj))
        slots = np.concatenate([new_slots, arrays.order[:member_count]])
        expected_rows, expected_gaps = select_reference_survivors(arrays.costs[slots], capacity, cell_size)
        arrays.front_gaps[arrays.order[:member_count]] = 0  # As after `rescore`: any member may be on the front.
        arrays.cost_ranges[:] = 1
        member_count = select_survivors(arrays, parameters, member_count, batch_size, capacity)
        member_slots = arrays.order[:member_count]
        assert arrays.front_gaps[slots] == pytest.approx(expected_gaps, abs=1e-12)
        expected_member_gaps = [expected_gaps[row] for row in expected_rows]
        assert sorted(arrays.front_gaps[member_slots]) == pytest.approx(expected_member_gaps, abs=1e-12)
        assert len({tuple(np.floor(row / cell_size)) for row in arrays.costs[member_slots]}) == member_count
        assert sorted(arrays.order) == list(range(capacity + batch_size))
