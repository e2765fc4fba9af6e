"""Validates the scores that users pass as arrays or data frames."""

import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from gameopt.core.errors import MAX_LISTED_NAMES, GameoptError
from gameopt.core.objectives import Objective
from gameopt.core.typing import Array


def _normalize_name(name: object) -> str:
    return " ".join(str(name).lstrip("'").replace("_", " ").casefold().split())


def find_columns(header: Sequence[object], name: str) -> list[int]:
    """Return the indices of `name` in `header`. Without an exact match, ignore case and spacing."""
    exact_matches = [index for index, cell in enumerate(header) if cell == name]
    if not exact_matches:
        return [index for index, cell in enumerate(header) if _normalize_name(cell) == _normalize_name(name)]
    # gameopt's files prefix an objective with score_ if a gene has the same name.
    return [index for index, cell in enumerate(header) if cell == f"score_{name}"] or exact_matches


def validate_objectives(objectives: object) -> tuple[Objective, ...]:
    """Return `objectives` as a tuple. Raise `GameoptError` unless it is a nonempty sequence of `Objective`."""
    if isinstance(objectives, Sequence) and objectives and all(isinstance(item, Objective) for item in objectives):
        return tuple(objectives)
    raise GameoptError(
        'The objectives must be a list such as [gameopt.maximize("gain"), gameopt.minimize("risk")], '
        f"but got {reprlib.repr(objectives)}."
    )


def to_score_matrix(scores: Any, objectives: Sequence[Objective], subject: str = "F") -> Array:
    """Convert `scores` to a finite (n, n_obj) array. Select the columns of a data frame by the objectives' names.

    `subject` is the name of `scores` in error messages.
    """
    objective_names = [objective.name for objective in objectives]
    n_obj = len(objective_names)
    if hasattr(scores, "columns"):
        header = list(scores.columns)
        matching_columns = [find_columns(header, name) for name in objective_names]
        if any(len(column_indices) != 1 for column_indices in matching_columns):
            column_listing = ", ".join(map(str, header[:MAX_LISTED_NAMES]))
            raise GameoptError(
                f"{subject} needs one column each named {', '.join(objective_names)}. It has: {column_listing}."
            )
        scores = scores[[header[column_indices[0]] for column_indices in matching_columns]]
    try:
        F = np.asarray(scores, dtype=float)
    except TypeError, ValueError:
        raise GameoptError(
            f"{subject} needs a row of {n_obj} numbers per point, but got {reprlib.repr(scores)}."
        ) from None
    is_single_column = F.ndim == 1 == n_obj
    if F.size and not is_single_column and (F.ndim > 2 or F.shape[-1:] != (n_obj,)):
        raise GameoptError(f"{subject} needs a row of {n_obj} scores per point, not shape {F.shape}.")
    F = F.reshape(-1, n_obj)
    if len(invalid_row_indices := np.flatnonzero(~np.isfinite(F).all(axis=1))):
        raise GameoptError(
            f"{subject} has a missing or infinite score in row {invalid_row_indices[0]}, counting from 0."
        )
    return F
