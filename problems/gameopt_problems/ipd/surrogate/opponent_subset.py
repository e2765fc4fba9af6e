"""Selects a reweighted subset of opponents that approximates the ranking of good genomes by the full set."""

import numpy as np
from scipy.optimize import nnls

from gameopt import Array

RIDGE_PENALTY = 0.03
"""Regularizes each weight toward its original value, because future genomes are more diverse than the sample."""
SECONDARY_OBJECTIVE_WEIGHT = 0.3
"""The weight in the fit of each objective but the first, whose weight is 1."""
GAP_OFFSET_QUANTILE = 0.25
MAX_ITERATIONS = 150
"""Each iteration adds at most one opponent."""
MAX_NNLS_ITERATIONS = 10**5


def _build_design_matrix(scores_by_opponent: Array, gaps: Array) -> Array:
    """Return the centered and weighted scores, with a column for each opponent."""
    genome_weights = 1 / (gaps + (np.quantile(gaps, GAP_OFFSET_QUANTILE) or gaps.max() or 1))
    centered_scores = (
        scores_by_opponent - np.average(scores_by_opponent, axis=0, weights=genome_weights)
    ) * genome_weights[:, None, None]
    norms = np.linalg.norm(centered_scores, axis=(0, 1))
    centered_scores *= np.where(np.arange(len(norms)), SECONDARY_OBJECTIVE_WEIGHT, 1) / np.where(
        norms > 0, norms, np.inf
    )
    return centered_scores.swapaxes(1, 2).reshape(-1, scores_by_opponent.shape[1])


def fit_sparse_weights(scores_by_opponent: Array, weights: Array, costs: Array, budget: float, gaps: Array) -> Array:
    """Return sparse opponent weights by orthogonal matching pursuit.

    The weighted scores approximate the differences between the genomes' mean scores, most accurately for the best.

    Args:
        by_opponent: The scores, of shape (genomes, opponents, objectives).
        weights: The opponents' original weights.
        costs: Each opponent's cost.
        budget: Selection stops when the costs of the opponents with a positive weight reach this sum.
        gaps: Each genome's distance from the best score.
    """
    weights = weights / weights.sum()
    design_matrix = _build_design_matrix(scores_by_opponent, gaps)
    ridge_penalties = RIDGE_PENALTY * (design_matrix**2).sum(axis=0)
    target = design_matrix @ weights
    orthogonalized_matrix = design_matrix.copy()
    selected_indices = np.empty(0, int)
    coefficients = np.empty(0)
    for _ in range(MAX_ITERATIONS):
        correlations = np.maximum(
            (target - design_matrix[:, selected_indices] @ coefficients) @ design_matrix + ridge_penalties * weights, 0
        )
        correlations[selected_indices] = 0
        if costs[selected_indices].sum() >= budget or not correlations.any():
            break
        best_index = np.argmax(
            correlations**2 / ((orthogonalized_matrix**2).sum(axis=0) + ridge_penalties + 1e-300) / costs
        )
        direction = (
            orthogonalized_matrix[:, best_index]
            / ((orthogonalized_matrix[:, best_index] ** 2).sum() + ridge_penalties[best_index]) ** 0.5
        )
        orthogonalized_matrix -= np.outer(direction, direction @ orthogonalized_matrix)
        selected_indices = np.append(selected_indices, best_index)
        penalties = np.sqrt(ridge_penalties[selected_indices])
        system = np.vstack([design_matrix[:, selected_indices], np.diag(penalties)])
        coefficients = nnls(
            system, np.append(target, penalties * weights[selected_indices]), maxiter=MAX_NNLS_ITERATIONS
        )[0]
        is_positive = coefficients > 0
        selected_indices = selected_indices[is_positive]
        coefficients = coefficients[is_positive]
    return np.bincount(selected_indices, coefficients, len(weights)) if len(selected_indices) else weights
