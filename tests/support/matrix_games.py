"""Games and reference rules for the tests of matrix games."""

import numpy as np
from hypothesis import strategies as st

from gameopt import games

SEEDS = st.integers(0, 10**6)
DILEMMA = [[3, 0], [5, 1]]
RATIONAL_RULES = ["rational-fictitious-play", "rational-regret-matching"]


def generate_small_game(seed):
    """Return a game with 2 or 3 actions per player, and integer payoffs from 1 to 5."""
    rng = np.random.default_rng(seed)
    return games.get_game(rng.integers(1, 6, (2, *rng.integers(2, 4, 2))))


def find_best_response(payoff_table, opponent_actions):
    """Return the first row index of `payoff_table` with the maximum total against `opponent_actions`."""
    return int(np.argmax(payoff_table[:, opponent_actions].sum(axis=1)))
