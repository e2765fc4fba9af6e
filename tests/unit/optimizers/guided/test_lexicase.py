"""Epsilon-lexicase selection."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import gameopt
from gameopt.optimizers.guided.lexicase import LexicasePopulation, _count_wins

SLOT_COUNT = 30
SELECTION_COUNT = 12


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 20))
def test_win_counts_match_the_reference(seed, opponent_count, candidate_count):
    rng = np.random.default_rng(seed)
    case_costs = rng.random((opponent_count, SLOT_COUNT))
    candidate_slots = rng.permutation(SLOT_COUNT)[:candidate_count]
    tolerances = rng.random(SELECTION_COUNT) / 2
    opponent_orders = rng.random((SELECTION_COUNT, opponent_count)).argsort(axis=1)
    expected_winners = []
    for selection, (order, tolerance) in enumerate(zip(opponent_orders, tolerances, strict=True)):
        remaining_slots = candidate_slots
        for opponent in order:
            costs = case_costs[opponent, remaining_slots]
            remaining_slots = remaining_slots[costs <= costs.min() + tolerance]
        expected_winners.append(remaining_slots[selection % len(remaining_slots)])
    win_counts = np.zeros(SLOT_COUNT)
    _count_wins(case_costs, candidate_slots, opponent_orders, tolerances, np.empty_like(candidate_slots), win_counts)
    assert win_counts.tolist() == np.bincount(expected_winners, minlength=SLOT_COUNT).tolist()


def test_best_response_to_one_opponent_survives_with_the_worst_mean():
    opponent_costs = np.array([[0, 9, 9], [3, 3, 3], [4, 4, 4]], dtype=float)[:, :, None]
    population = LexicasePopulation(gameopt.Integers(1, 0, 2), 4, opponent_costs, np.random.default_rng(0))
    feedback = gameopt.Feedback(opponent_costs.mean(axis=1), by_opponent=opponent_costs)
    population.add_candidates(np.arange(3)[:, None], feedback)
    assert sorted(population.get_genomes().ravel()) == [0, 1]
