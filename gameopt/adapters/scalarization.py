"""The costs that an algorithm minimizes: every objective, one objective, or weighted sums."""

from collections.abc import Sequence
from itertools import combinations, count
from math import comb

import numpy as np

from gameopt.core.errors import GameoptError
from gameopt.core.objectives import get_cost_signs, get_objective_index
from gameopt.core.problem import Problem
from gameopt.core.typing import Array


def build_weight_lattice(n_obj: int, max_count: int) -> Array:
    """Return the finest simplex lattice (Das and Dennis, 1998) with at most `max_count` rows.

    The rows are in descending lexicographic order, and always include the `n_obj` unit vectors.
    """
    if n_obj == 1:
        return np.ones((1, 1))
    partition_count = next(partitions for partitions in count(1) if comb(partitions + n_obj, n_obj - 1) > max_count)
    position_count = partition_count + n_obj - 1
    separators = np.array(list(combinations(range(position_count), n_obj - 1)))  # Stars and bars.
    return (np.diff(separators, axis=1, prepend=-1, append=position_count) - 1)[::-1] / partition_count


def resolve_weights(problem: Problem, objective: str | None, weights: Sequence[float] | None) -> Array:
    """Return the validated `weights`, or else the unit vector of `objective`, which defaults to the first."""
    if weights is None:
        return np.eye(problem.n_obj)[get_objective_index(problem.objectives, objective)]
    if objective is not None:
        raise GameoptError(f"Specify only one of objective and weights, got objective={objective!r} and {weights=}.")
    try:
        weight_vector = np.array(weights, dtype=float)
    except TypeError, ValueError:
        raise GameoptError(f"weights must be a list of numbers, got {weights!r}.") from None
    if weight_vector.shape != (problem.n_obj,):
        raise GameoptError(f"weights={weights!r} has {weight_vector.size} weights for {problem.n_obj} objectives.")
    if not (np.isfinite(weight_vector).all() and weight_vector.min() >= 0 and weight_vector.any()):
        raise GameoptError(f"weights must be finite and not negative, with at least one above 0, got {weights!r}.")
    return weight_vector


def compute_weighted_sum(costs: Array, weights: Array) -> Array:
    """Return the weighted sum of each row of `costs`, shaped (n, 1)."""
    return np.add.reduce(costs * weights, axis=1, keepdims=True)


class Scalarizer:
    """Converts a game's scores to the costs that an adapter passes to its library."""

    def __init__(self, problem: Problem, objective: str | None, weights: Sequence[float] | None) -> None:
        if getattr(problem, "roles", None):
            raise GameoptError(
                f"{problem.name} has roles={list(getattr(problem, 'roles', ()))} with one population each, "
                "but a pymoo or DEAP script evolves a single population. "
                "Use gameopt.optimize(problem, optimizer)."
            )
        self._cost_signs = get_cost_signs(problem.objectives)
        self._weights = None if objective is None and weights is None else resolve_weights(problem, objective, weights)
        self.signs = self._cost_signs
        """The factors that convert costs back to scores. A weighted sum is a score to maximize."""
        if self._weights is not None:
            self.signs = self._cost_signs[self._weights > 0] if weights is None else np.array([-1.0])

    def compute_costs(self, F: Array) -> Array:
        """Return the costs of the scores `F`, with one column for each of `signs`. Lower is better."""
        costs = F * self._cost_signs
        if self._weights is None:
            return costs
        return compute_weighted_sum(np.where(self._weights > 0, costs, 0), self._weights)  # 0 × infinity is NaN.
