"""Pareto dominance and the fronts of scored genomes."""

from collections.abc import Sequence

import moocore
import numpy as np

from gameopt.core.errors import GameoptError
from gameopt.core.objectives import Objective, get_cost_signs
from gameopt.core.problem import Problem
from gameopt.core.typing import Array

SCORE_TOLERANCE = 5e-12
"""Scores whose relative difference is below this are equal, so that rounding errors do not affect dominance."""
MAX_ENUMERATED_GENOMES = 2**24
ENUMERATION_BATCH_SIZE = 2**15
MAX_MOOCORE_OBJECTIVES = 255


def _find_weakly_nondominated(costs: Array) -> Array:
    if costs.shape[1] <= MAX_MOOCORE_OBJECTIVES:
        return moocore.is_nondominated(costs, keep_weakly=True)
    return np.array([not (costs[(costs <= row).all(axis=1)] < row).any() for row in costs])


def compute_nondominated_mask(costs: Array) -> Array:
    """Return a mask of the rows of `costs` that no other row dominates. Of equal rows, only the first is selected."""
    if costs.shape[1] == 1 or not len(costs):
        return np.arange(len(costs)) == (costs.argmin() if len(costs) else 0)
    mask = np.zeros(len(costs), dtype=bool)
    candidate_indices = np.flatnonzero(_find_weakly_nondominated(costs))
    sorted_indices = candidate_indices[np.lexsort(costs[candidate_indices].T)]
    mask[sorted_indices] = np.append(True, np.diff(costs[sorted_indices], axis=0).any(axis=1))
    return mask


def _compute_median_magnitude(values: Array) -> float:
    """Return the median of `abs(values)`. With the maximum, one large penalty would merge all other scores."""
    return float(np.median(np.abs(values))) if len(values) else 0.0


def front_rows(F: Array, objectives: Sequence[Objective]) -> Array:
    """Find the rows of `F` that form its Pareto front.

    Args:
        F: (n, n_obj) scores, in the game's own signs. Scores that differ only by rounding errors are equal.
        objectives: The direction of each column.

    Returns:
        Row indices, one per distinct score, sorted from best to worst in the first objective.
    """
    costs = F * get_cost_signs(objectives)
    row_indices = np.flatnonzero(compute_nondominated_mask(costs))
    row_indices = row_indices[np.lexsort(costs[row_indices].T[::-1])]
    ranks = np.empty((len(row_indices), costs.shape[1]))
    for column_index, column_costs in enumerate(costs[row_indices].T):
        sort_indices = np.argsort(column_costs, kind="stable")
        tolerance = SCORE_TOLERANCE * np.maximum(
            np.abs(column_costs[sort_indices]), _compute_median_magnitude(costs[:, column_index])
        )
        ranks[sort_indices, column_index] = np.cumsum(np.diff(column_costs[sort_indices], prepend=-np.inf) > tolerance)
    return row_indices[compute_nondominated_mask(ranks)]


def thinned(rows: Array, at_most: int) -> Array:
    """Subsample `rows` evenly, including the first and the last.

    Args:
        rows: Any array.
        at_most: The maximum number of rows to return.

    Returns:
        The selected rows, in their original order.
    """
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), at_most)).round().astype(int)]


def enumerate_front(problem: Problem) -> tuple[Array, Array]:
    """Compute the true Pareto front of an exact problem by scoring every genome.

    Args:
        problem: A problem with at most 2²⁴ genomes.

    Returns:
        The front's genomes `X` and their scores `F`.

    Raises:
        GameoptError: If `problem` is noisy or coevolving, or has more genomes.

    Example:
        >>> X, F = gameopt.enumerate_front(gameopt.get_problem("ipd", memory=1))
        >>> F[-1].tolist()  # Always defecting minimizes the opponents' score.
        [283.25, 116.6875]
    """
    space = problem.space
    if problem.kind != "exact":
        raise GameoptError(f"Only an exact problem has a true front, but {problem.name} has kind={problem.kind!r}.")
    if space.size > MAX_ENUMERATED_GENOMES:
        raise GameoptError(
            f"{problem.name} has over {MAX_ENUMERATED_GENOMES:,} genomes, too many to enumerate: "
            f"space.size={space.size:.3g}."
        )
    genome_count = int(space.size)
    X = space.enumerate_genomes(0, 0)
    F = np.empty((0, problem.n_obj))
    for start in range(0, genome_count, ENUMERATION_BATCH_SIZE):
        batch = space.enumerate_genomes(start, min(start + ENUMERATION_BATCH_SIZE, genome_count))
        batch = batch[problem.violation(batch) == 0]
        X = np.vstack([X, batch])
        F = np.vstack([F, problem.evaluate(batch)])
        front_indices = front_rows(F, problem.objectives)
        X = X[front_indices]
        F = F[front_indices]
    return X, F


def stack_unique_rows(*batches: Array) -> Array:
    """Stack `batches`, and return the first occurrence of each row, in order."""
    X = np.vstack(batches)
    return X[np.sort(np.unique(X, axis=0, return_index=True)[1])]
