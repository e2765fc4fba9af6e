"""Array allocation for the kernel. Each row of a `schedule` holds an index into `X` for each player."""

import numpy as np

from gameopt import Array

from .kernel import play_schedule
from .rules import Rules

_NO_TRACE = np.empty((0, 0, 0))


def score_matches(X: Array, schedule: Array, rules: Rules, trace: Array = _NO_TRACE) -> Array:
    """Return each player's mean payoff and its match's mean spread, with shape (matches, players, 2)."""
    scores = np.empty((*schedule.shape, 2))
    play_schedule(X, np.ascontiguousarray(schedule), rules, scores, trace)
    return scores


def record_bids(X: Array, schedule: Array, rules: Rules) -> tuple[Array, Array]:
    """Return the bids, with shape (matches, rounds, players), and whether each round was paid."""
    trace = np.empty((len(schedule), rules.rounds, rules.player_count + 1))
    score_matches(X, schedule, rules, trace)
    return trace[..., :-1], trace[..., -1] == 1
