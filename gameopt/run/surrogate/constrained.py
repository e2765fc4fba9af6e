"""Applies the true problem's constraints to a surrogate that declares none."""

from typing import override

from numpy.typing import ArrayLike

from gameopt.core.problem import Problem
from gameopt.core.problem_view import ProblemView
from gameopt.core.typing import Array


class ConstrainedSurrogate(ProblemView):
    """The scores and hooks of `surrogate`, with the constraints of `problem`."""

    def __init__(self, surrogate: Problem, problem: Problem) -> None:
        self._problem = problem
        super().__init__(surrogate)

    @property
    @override
    def has_constraints(self) -> bool:
        return True

    @override
    def constraints(self, X: Array) -> ArrayLike:
        return self._problem.constraints(X)
