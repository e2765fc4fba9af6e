"""Knockout analysis: the loss in score when a single gene is changed."""

import numpy as np

from gameopt import Array
from gameopt_problems.ipd.exact_field import ExactField
from gameopt_problems.ipd.match_settings import RELATIVE_TOLERANCE
from gameopt_problems.ipd.time_limits import check_time_estimate

MAX_BATCH_GENES = 2_000_000


def compute_knockout_losses(exact_opponents: ExactField, X: Array, usage: Array, max_seconds: float) -> Array:
    """Return each gene's mean loss over its knockout values, of shape (len(X), n_var, preserved objectives).

    A gene whose `usage` is 0 has the loss 0 and is not evaluated. Raise `TimeEstimateError` if the estimated time
    exceeds `max_seconds`.
    """
    knockout_values = np.array([exact_opponents.rule_set.get_knockout_values(genome) for genome in X])
    is_changed = knockout_values != X[:, None]
    indices = np.nonzero(is_changed & (usage[:, None] > 0))
    mutant_count = len(indices[0])
    check_time_estimate("The knock-out loss", mutant_count * exact_opponents.seconds_per_genome, max_seconds)
    original_scores = exact_opponents.compute_scores(X)
    total_losses = np.zeros((*X.shape, len(exact_opponents.preserved_columns)))
    batch_size = max(1, MAX_BATCH_GENES // X.shape[1])
    for start in range(0, mutant_count, batch_size):
        rows, variants, genes = (index[start : start + batch_size] for index in indices)
        mutants = X[rows]
        mutants[np.arange(len(rows)), genes] = knockout_values[rows, variants, genes]
        np.add.at(
            total_losses,
            (rows, genes),
            exact_opponents.compute_losses(original_scores[rows], exact_opponents.compute_scores(mutants)),
        )
    losses = total_losses / np.maximum(is_changed.sum(axis=1), 1)[:, :, None]
    return np.where(np.abs(losses) > RELATIVE_TOLERANCE * exact_opponents.score_ranges, losses, 0.0)
