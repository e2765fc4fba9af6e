"""Learning curves: payoffs over the rounds of a match, and scores over the generations of a run."""

from typing import TYPE_CHECKING

import numpy as np

from gameopt.core.result import Result
from gameopt.core.typing import Array

if TYPE_CHECKING:
    from gameopt.games.learning.learners import Play


def compute_running_mean_payoffs(play: Play, player_index: int) -> Array:
    """Return, for each round of `play`, the mean payoff of the player `player_index` up to that round."""
    payoffs = play.game.payoffs[player_index][tuple(play.moves.T)]
    return np.cumsum(payoffs) / np.arange(1, len(payoffs) + 1)


def compute_reference_progress(result: Result, objective_index: int) -> tuple[Array, Array, Array]:
    """Return each snapshot's evaluation count, and its mean and best reference score in `objective_index`."""
    evaluation_counts, start_indices = np.unique(result.trace.evaluations, return_index=True)
    scores_by_snapshot = np.split(result.trace.F[:, objective_index], start_indices)[1:]
    select_best = np.max if result.judged_on.objectives[objective_index].maximized else np.min
    mean_scores = np.array([scores.mean() for scores in scores_by_snapshot])
    best_scores = np.array([select_best(scores) for scores in scores_by_snapshot])
    return evaluation_counts, mean_scores, best_scores


def argsort_by_mean_frequency(frequencies: Array) -> Array:
    """Return the action indices of the (actions, times) `frequencies`, by descending mean frequency."""
    return np.argsort(-frequencies.mean(axis=1), kind="stable")
