"""The initial genomes of a run: loading them, and seeding a first population with them."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gameopt.coevolution.roles import create_population_views
from gameopt.core.errors import GameoptError
from gameopt.core.fronts.pareto import front_rows, thinned
from gameopt.core.objectives import get_cost_signs
from gameopt.core.problem import Problem
from gameopt.core.result import Result
from gameopt.core.typing import Array
from gameopt.io.genome_files import read_genomes
from gameopt.optimizers.base import Feedback, InitialSampler
from gameopt.storage.store import load_result


@dataclass(frozen=True)
class WarmStart:
    """The genomes that a run evaluates first."""

    genomes: Sequence[Array] = ()
    """One array for each population, or no array."""

    def validate_budget(self, budget: int) -> None:
        """Raise `GameoptError` if `budget` is less than the number of `genomes`."""
        genome_count = sum(map(len, self.genomes))
        if genome_count > budget:
            raise GameoptError(f"budget must be at least {genome_count:,} for the initial genomes, got {budget:,}.")


def _load_population(problem: Problem, initial: Any) -> Array:
    if isinstance(initial, Path) or (isinstance(initial, str) and not problem.space.is_genome_literal(initial)):
        initial = load_result(initial) if os.path.isdir(initial) else read_genomes(problem, initial)
    if isinstance(initial, Result):
        initial = initial.coevolution.X if initial.coevolution else initial.X
    X = problem.space.check(initial)
    if not len(X):
        raise GameoptError(f"initial must contain at least one genome, got an array of shape {X.shape}.")
    return X


def load_warm_start(problem: Problem, initial: object) -> WarmStart:
    """Load `initial`: None, genomes, a result, a results directory, a genome file, or a mapping of those by role."""
    if initial is None:
        return WarmStart()
    roles = getattr(problem, "roles", None)
    if not roles:
        return WarmStart([_load_population(problem, initial)])
    if isinstance(initial, str | Path) and os.path.isdir(initial):
        initial = load_result(initial)
    if isinstance(initial, Result):
        initial = initial.by_role
    if not isinstance(initial, Mapping) or initial.keys() != roles.keys():
        raise GameoptError(
            f"initial must have genomes for each role ({', '.join(roles)}), or be an earlier run with those roles, "
            f"got {list(initial) if isinstance(initial, Mapping) else type(initial).__name__}."
        )
    views = create_population_views(problem)
    return WarmStart([_load_population(view, initial[role]) for role, view in zip(roles, views, strict=True)])


def create_initial_sampler(problem: Problem, X: Array, feedback: Feedback) -> InitialSampler:
    """Return a sampler of initial populations that start with the best genomes of `X`, evenly spaced on their front."""
    ranked_rows = feedback.best_first()
    F = feedback.costs * get_cost_signs(problem.objectives)
    nondominated_rows = ranked_rows[np.isin(ranked_rows, front_rows(F, problem.objectives))]

    def sample_population(
        size: int, rng: np.random.Generator, sample: Callable[[int, np.random.Generator], Array] | None = None
    ) -> Array:
        is_front_too_large = len(nondominated_rows) > size and feedback.violation is None
        rows = thinned(nondominated_rows, size) if is_front_too_large else ranked_rows[:size]
        return np.vstack([X[rows], (sample or problem.space.initial)(size - len(rows), rng)])

    return sample_population
