"""One role of a game that has a separate population for each player."""

from collections.abc import Sequence
from typing import Any, Self, override

from pydantic import SkipValidation

from gameopt.core.capabilities import get_hook
from gameopt.core.problem import Problem
from gameopt.core.typing import Array

from .problem import MatchProblem


class RoleProblem(Problem):
    """A role as a separate problem. It scores genomes against the game's fixed opponents."""

    game: SkipValidation[MatchProblem]
    role: int
    is_coevolving: bool
    """True for the view that the role's optimizer receives, and False for the role's reference problem."""

    @classmethod
    def from_game(cls, game: MatchProblem, role: int, *, is_coevolving: bool) -> Self:
        """Create the problem for the role with the index `role` in `game`."""
        return cls(game=game, role=role, is_coevolving=is_coevolving)  # type: ignore[call-arg]

    @override
    def setup(self) -> None:
        game = self._wrapped = self.game
        self.name = game.name
        self.version = game.version
        self.space = game.spaces[self.role]
        self.objectives = game.objectives
        self.reference_point = game.reference_point
        self.noisy = game.noisy
        self.coevolving = self.is_coevolving
        self.default_pop_size = game.default_pop_size
        self.default_measure = game.default_measure

    @property
    @override
    def options(self) -> dict[str, Any]:
        return self.game.options

    @property
    @override
    def libraries(self) -> Sequence[str]:
        return self.game.libraries

    @override
    def score(self, X: Array) -> Array:
        return get_hook(self.game, "score_field")(X, self.role)

    @override
    def yardstick(self) -> Problem | None:
        return self.game.role_yardstick(self.role) if self.coevolving else None

    @override
    def gene_labels(self) -> list[str]:
        return self.game.role_labels(self.role)


def create_population_views(problem: Problem) -> list[Problem]:
    """Return the problem that each population's optimizer receives: one for each role, or else `problem` itself."""
    if not (isinstance(problem, MatchProblem) and problem.roles):
        return [problem]
    return [RoleProblem.from_game(problem, role, is_coevolving=True) for role in range(len(problem.roles))]
