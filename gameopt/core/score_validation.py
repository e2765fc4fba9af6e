"""Validates the arrays that a game returns, with errors that name the offending genome."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .errors import GameoptError
from .objectives import get_cost_signs
from .spaces import Space
from .typing import Array

if TYPE_CHECKING:
    from .problem import Problem

MAX_GENOME_CHARACTERS = 2000


def describe_genome(space: Space, genome: Array) -> str:
    """Format `genome` for an error message."""
    return f"genome {space.format(genome)[:MAX_GENOME_CHARACTERS]}"


def create_batch_error(problem: Problem, message: str, X: Array, space: Space | None = None) -> GameoptError:
    """Create an error for the entire batch `X`, whose genomes are from `space` or else from `problem.space`."""
    genome_description = describe_genome(space or problem.space, X[0])
    return GameoptError(f"{problem.name} {message} for the batch that starts with {genome_description}")


def _convert_to_table(
    problem: Problem, values: ArrayLike, X: Array, column_count: int, label: str, space: Space | None = None
) -> Array:
    try:
        table = np.array(values, dtype=float)
    except TypeError, ValueError:
        raise create_batch_error(problem, f"returned {label}s that are not a numeric array", X, space) from None
    if column_count == 1 and table.shape == (len(X),):
        return table[:, None]
    if table.shape != (len(X), column_count):
        message = f"returned {label}s of shape {table.shape} instead of {(len(X), column_count)}"
        raise create_batch_error(problem, message, X, space)
    return table


def validate_table(problem: Problem, values: ArrayLike, X: Array, column_count: int, label: str) -> Array:
    """Return `values` as a finite (n, column_count) array. `label` names one value in error messages."""
    table = _convert_to_table(problem, values, X, column_count, label)
    if not np.isfinite(table).all():
        row_index, column_index = np.argwhere(~np.isfinite(table))[0]
        genome_description = describe_genome(problem.space, X[row_index])
        raise GameoptError(
            f"{problem.name} returned {table[row_index, column_index]} as a {label} for {genome_description}"
        )
    return table


def validate_constraint_values(problem: Problem, G: ArrayLike, X: Array) -> Array:
    """Return `G` as a finite (n, k) array."""
    return validate_table(problem, G, X, np.shape(G)[1] if np.ndim(G) == 2 else 1, "constraint value")


def sum_violations(problem: Problem, G: ArrayLike, X: Array) -> Array:
    """Return the sum of the positive constraint values in each row of `G`."""
    return np.maximum(validate_constraint_values(problem, G, X), 0).sum(axis=1)


def validate_scores(
    problem: Problem, F: ArrayLike, X: Array, violation: Array | None = None, space: Space | None = None
) -> Array:
    """Return `F` as an (n, n_obj) array. A non-finite score becomes infinitely bad if its genome is infeasible.

    `violation` is computed if it is needed and not passed. `space` is that of `X`, if it is not `problem.space`.
    """
    scores = _convert_to_table(problem, F, X, problem.n_obj, "score", space)
    is_finite = np.isfinite(scores)
    if np.count_nonzero(is_finite) == scores.size:
        return scores
    is_invalid = ~is_finite
    if problem.has_constraints:
        is_invalid &= ((problem.violation(X) if violation is None else violation) == 0)[:, None]
    if not is_invalid.any():
        return np.where(is_finite, scores, np.inf * get_cost_signs(problem.objectives))
    row_index, column_index = np.argwhere(is_invalid)[0]
    invalid_score = scores[row_index, column_index]
    objective_name = problem.objectives[column_index].name
    genome_description = describe_genome(space or problem.space, X[row_index])
    hint = ". Only a genome that violates a constraint may have an infinite score." if np.isinf(invalid_score) else ""
    raise GameoptError(
        f"{problem.name} returned {invalid_score} as score {objective_name!r} for {genome_description}{hint}"
    )
