"""Multi-criteria decision making: the selection of one point of a Pareto front."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from gameopt.core.errors import GameoptError
from gameopt.core.fronts.pareto import SCORE_TOLERANCE, front_rows
from gameopt.core.fronts.score_arrays import to_score_matrix, validate_objectives
from gameopt.core.objectives import Objective, get_cost_signs
from gameopt.core.typing import Array

LOSS_TOLERANCE = 1e-9
"""Losses that differ by less are tied, so that rounding errors in other units select the same point."""
MIN_KNEE_GAIN = 0.01
"""A knee's total loss must be this much below that of the extreme points, or it may be noise on a linear front."""


def _compute_normalized_losses(F: ArrayLike, objectives: Sequence[Objective]) -> tuple[Array, Array]:
    """Return the nondominated rows of `F`, and their scores scaled from 0 at the best to 1 at the worst."""
    F = to_score_matrix(F, validate_objectives(objectives))
    if not len(F):
        raise GameoptError(f"F is empty, with shape {F.shape}. Selecting a point requires at least one row of scores.")
    front_indices = front_rows(F, objectives)
    costs = F[front_indices] * get_cost_signs(objectives)
    cost_ranges = np.ptp(costs, axis=0)
    is_varying = cost_ranges > SCORE_TOLERANCE * np.abs(costs).max(axis=0)
    return front_indices, (costs - costs.min(axis=0)) / np.where(is_varying, cost_ranges, np.inf)


def _select_lexicographic_minimum(row_indices: Array, *criteria: Array) -> int:
    """Return the element of `row_indices` that minimizes `criteria[0]`. Each further criterion breaks ties."""
    tied_indices = np.arange(len(row_indices))
    for criterion_values in criteria:
        tied_indices = tied_indices[
            criterion_values[tied_indices] <= criterion_values[tied_indices].min() + LOSS_TOLERANCE
        ]
    return int(row_indices[tied_indices[0]])


def _validate_weights(weights: Sequence[float], objectives: Sequence[Objective]) -> Array:
    """Return `weights` as an array, or raise `GameoptError` if they are invalid for `objectives`."""
    try:
        weight_values = np.array(weights, dtype=float)
    except TypeError, ValueError:
        weight_values = np.empty(0)
    if weight_values.shape != (len(objectives),) or not (
        np.isfinite(weight_values).all() and weight_values.min() >= 0 and weight_values.any()
    ):
        objective_names = ", ".join(objective.name for objective in objectives)
        raise GameoptError(
            f"weights must have one weight each for {objective_names}, "
            f"none negative and at least one above 0, got {weights!r}."
        )
    return weight_values


def knee(F: ArrayLike, objectives: Sequence[Objective]) -> int:
    """Find the knee of a front: the point where a further gain in one objective starts to cost more in the others.

    Dominated rows are ignored, and each objective is scaled to a loss from 0 at the front's best to 1 at its worst.
    The knee minimizes the sum of losses. In two objectives that is the point farthest from the line through the
    front's extreme points, on its better side. A linear or concave front has no such point, and then the most balanced
    point is returned: the one that minimizes the largest loss. Ties go to the more balanced point, and then to the one
    that is better in the earlier objective, so the result depends on neither the units nor the order of the rows.

    Args:
        F: One row of scores per point, without negation. The columns of a data frame are selected by name.
        objectives: One objective for each column, such as `result.objectives`.

    Returns:
        A zero-based row index of `F`. Among equal rows, the first.

    Raises:
        GameoptError: If `F` is empty, is not finite, or does not match `objectives`.

    Example:
        >>> gameopt.knee([[0, 10], [1, 2], [5, 1], [10, 0]], [gameopt.minimize("cost"), gameopt.minimize("time")])
        1
    """
    front_indices, losses = _compute_normalized_losses(F, objectives)
    total_losses = losses.sum(axis=1)
    max_losses = losses.max(axis=1)
    extreme_point_losses = total_losses[max_losses >= max_losses.max() - LOSS_TOLERANCE]
    if extreme_point_losses.min() - total_losses.min() > MIN_KNEE_GAIN + LOSS_TOLERANCE:
        return _select_lexicographic_minimum(front_indices, total_losses, max_losses, *losses.T)
    return _select_lexicographic_minimum(front_indices, max_losses, total_losses, *losses.T)


def compromise(F: ArrayLike, objectives: Sequence[Objective], weights: Sequence[float]) -> int:
    """Find the point of a front that minimizes the largest weighted loss.

    Losses are scaled as for `knee`, so the weights need no units. Unlike a weighted sum, this weighted Chebyshev
    distance can also select the interior points of a linear or concave front.

    Args:
        F: One row of scores per point, without negation. The columns of a data frame are selected by name.
        objectives: One objective for each column, such as `result.objectives`.
        weights: The importance of each objective. Only the ratios of the weights affect the result.

    Returns:
        A zero-based row index of `F`.

    Raises:
        GameoptError: If `F` is invalid as for `knee`, or `weights` are not one nonnegative number per objective with
            at least one above 0.
    """
    front_indices, losses = _compute_normalized_losses(F, objectives)
    weight_values = _validate_weights(weights, objectives)
    weighted_losses = losses * (weight_values / weight_values.max())
    criteria = (weighted_losses.max(axis=1), weighted_losses.sum(axis=1), losses.sum(axis=1), *losses.T)
    return _select_lexicographic_minimum(front_indices, *criteria)
