"""A read-only view of a problem, in which some declarations have other values."""

from collections.abc import Sequence
from typing import Any, override

import numpy as np
from numpy.typing import ArrayLike

from .capabilities import get_hook
from .evaluation import Details
from .problem import Problem
from .typing import Array


class ProblemView(Problem):
    """Forwards scoring, hooks and attributes to `problem` without modifying it. `declarations` take precedence."""

    _wrapped: Problem

    def __init__(self, problem: Problem, /, **declarations: object) -> None:
        self._wrapped = problem
        for name in Problem._declarations:
            if not name.startswith("_"):
                setattr(self, name, declarations.get(name, getattr(problem, name)))
        super().__init__()

    def __getattr__(self, name: str) -> Any:
        """Forward the public attribute `name`, so that an optimizer's operators can read the game's attributes."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._wrapped, name)

    @property
    @override
    def options(self) -> dict[str, Any]:
        return self._wrapped.options

    @property
    @override
    def libraries(self) -> Sequence[str]:
        return self._wrapped.libraries

    @property
    @override
    def has_usage(self) -> bool:
        return self._wrapped.has_usage

    @property
    @override
    def has_stand_in(self) -> bool:
        return self._wrapped.has_stand_in

    @property
    @override
    def has_constraints(self) -> bool:
        return self._wrapped.has_constraints

    @property
    @override
    def proposes_neighbours(self) -> bool:
        return self._wrapped.proposes_neighbours

    @override
    def score(self, X: Array) -> ArrayLike:
        return get_hook(self._wrapped, "score")(X)

    @override
    def score_in_detail(self, X: Array) -> Details:
        return get_hook(self._wrapped, "score_in_detail")(X)

    @override
    def constraints(self, X: Array) -> ArrayLike:
        return get_hook(self._wrapped, "constraints")(X)

    @override
    def stand_in(self, X: Array, real: Details) -> Problem:
        return self._wrapped.stand_in(X, real)

    @override
    def propose_neighbours(self, X: Array, n: int, rng: np.random.Generator) -> ArrayLike:
        return self._wrapped.propose_neighbours(X, n, rng)

    @override
    def matches(self, n_rows: int) -> int:
        return self._wrapped.matches(n_rows)

    @override
    def gene_labels(self) -> list[str]:
        return self._wrapped.gene_labels()
