"""Validates the attributes that a problem declares, and derives the dependent ones."""

from functools import singledispatch
from typing import TYPE_CHECKING

from .errors import GameoptError, unknown_name
from .objectives import Objective
from .spaces import Space

if TYPE_CHECKING:
    from .problem import Problem

_EVALUATION_MODES = ("exact", "sampled", "relative")
"""The values of `Problem.kind`."""


def _validate_objectives(problem: Problem) -> None:
    class_name = type(problem).__name__
    objectives = getattr(problem, "objectives", ())
    is_sequence = isinstance(objectives, list | tuple)
    if not (is_sequence and objectives and all(isinstance(objective, Objective) for objective in objectives)):
        raise GameoptError(
            f'{class_name} needs a list such as `objectives = [gameopt.maximize("wins")]`, '
            f"but has objectives={objectives!r:.80}."
        )
    objective_names = [objective.name for objective in objectives]
    if len(set(objective_names)) < len(objective_names):
        duplicate_name = max(objective_names, key=objective_names.count)
        raise GameoptError(f"{class_name} has two objectives with one name, {duplicate_name!r}.")


@singledispatch
def finalize_declarations(problem: Problem) -> None:
    """Validate the space and the objectives of `problem`, and make `kind`, `noisy` and `coevolving` consistent."""
    class_name = type(problem).__name__
    if not isinstance(getattr(problem, "space", None), Space):
        raise GameoptError(
            f"{class_name} needs a space, such as `space = gameopt.Reals(5, 0, 1)`, "
            f"but has space={getattr(problem, 'space', None)!r:.80}."
        )
    _validate_objectives(problem)
    for name, expected_count in (("n_var", problem.space.n_var), ("n_obj", len(problem.objectives))):
        if (actual_count := getattr(problem, name)) != expected_count:
            raise GameoptError(
                f"{class_name} has {name}={actual_count!r}, but gameopt needs {name}={expected_count}. Rename it."
            )
    if problem.kind not in _EVALUATION_MODES:
        raise unknown_name("kind", problem.kind, _EVALUATION_MODES)
    problem.noisy = problem.noisy or problem.kind == "sampled"
    problem.coevolving = problem.coevolving or problem.kind == "relative"
    problem.kind = "relative" if problem.coevolving else "sampled" if problem.noisy else "exact"
    if problem.reference_point is not None and len(problem.reference_point) != problem.n_obj:
        raise GameoptError(
            f"The reference_point of {class_name} needs one number per objective ({problem.n_obj}), "
            f"but got {len(problem.reference_point)}."
        )
