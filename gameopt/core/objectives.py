"""The objectives of a problem, and their directions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .errors import GameoptError, unknown_name
from .typing import Array

_DIRECTIONS = ("maximize", "minimize")


@dataclass(frozen=True)
class Objective:
    """One column of the scores. Create it with `maximize` or `minimize`."""

    name: str
    """The identifier in options, tables and files."""
    direction: Literal["maximize", "minimize"]
    """"maximize" or "minimize"."""
    label: str = ""
    """The axis label, with its unit. If it is empty, `name` is used."""

    def __post_init__(self) -> None:
        if self.direction not in _DIRECTIONS:
            raise unknown_name("direction", self.direction, _DIRECTIONS)
        if not isinstance(self.name, str) or not self.name:
            raise GameoptError(f"An objective's name must be a nonempty string, but got {self.name!r}.")

    @property
    def maximized(self) -> bool:
        """Whether higher scores are better."""
        return self.direction == "maximize"


def maximize(name: str, label: str = "") -> Objective:
    """Create an objective in which higher scores are better.

    Args:
        name: The identifier in options, tables and files.
        label: The axis label, with its unit. Default: `name`.

    Returns:
        The objective.

    Raises:
        GameoptError: If `name` is empty.
    """
    return Objective(name, "maximize", label)


def minimize(name: str, label: str = "") -> Objective:
    """Create an objective in which lower scores are better.

    Args:
        name: The identifier in options, tables and files.
        label: The axis label, with its unit. Default: `name`.

    Returns:
        The objective.

    Raises:
        GameoptError: If `name` is empty.
    """
    return Objective(name, "minimize", label)


def get_cost_signs(objectives: Sequence[Objective]) -> Array:
    """Return -1 for each maximized objective and 1 for each minimized one: the factors from scores to costs."""
    return np.array([-1.0 if objective.maximized else 1.0 for objective in objectives])


def get_objective_index(objectives: Sequence[Objective], name: str | None) -> int:
    """Return the index of the objective `name`, or 0 if `name` is None."""
    if name is None:
        return 0
    names = [objective.name for objective in objectives]
    if name not in names:
        raise unknown_name("objective", name, names)
    return names.index(name)
