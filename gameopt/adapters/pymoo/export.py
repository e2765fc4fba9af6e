"""A gameopt problem as a pymoo problem."""

from collections.abc import Sequence
from typing import Any, override

import numpy as np
from pymoo.algorithms.moo.nsga3 import HyperplaneNormalization
from pymoo.core.algorithm import Algorithm
from pymoo.core.individual import Individual
from pymoo.core.problem import Problem as PymooBase

from gameopt.adapters.coevolution import BatchScorer
from gameopt.adapters.scalarization import Scalarizer
from gameopt.core.capabilities import get_hook
from gameopt.core.errors import GameoptError
from gameopt.core.problem import Problem
from gameopt.core.spaces import Space
from gameopt.core.typing import Array

from .operators import GeneticOperators, create_operators


def get_variable_type(space: Space) -> type:
    """Return pymoo's `vtype` for `space`."""
    return {"b": bool, "i": int}.get(np.dtype(space.dtype).kind, float)


def reset_ideal_point(algorithm: Algorithm, costs: Array) -> None:
    """Recompute from `costs` the ideal point that algorithms such as MOEA/D and NSGA-III accumulate over a run."""
    survival = getattr(algorithm, "survival", None)
    for owner in (algorithm, survival):
        for attribute_name in ("ideal", "ideal_point"):
            if getattr(owner, attribute_name, None) is not None and getattr(owner, "normalization", "") != "no":
                setattr(owner, attribute_name, costs.min(axis=0))
    if isinstance(normalization := getattr(survival, "norm", None), HyperplaneNormalization):
        vars(normalization).update(vars(HyperplaneNormalization(costs.shape[1])))


def _collect_scored_individuals(algorithm: Algorithm) -> list[Individual]:
    """Return the distinct individuals that `algorithm` may compare with new ones. `da` is C-TAEA's second archive."""
    populations = [getattr(algorithm, name, None) for name in ("pop", "opt", "archive", "da")]
    individuals_by_id = {
        id(member): member for population in populations if population is not None for member in population
    }
    return [individual for individual in individuals_by_id.values() if individual.F is not None and len(individual.F)]


class GameView(PymooBase):
    """A pymoo problem with the dimensions of `game`, through which operators read the attributes of `game`."""

    def __init__(self, game: Problem, **pymoo_arguments: object) -> None:
        space = game.space
        vtype = get_variable_type(space)
        super().__init__(n_var=space.n_var, xl=space.low, xu=space.high, vtype=vtype, **pymoo_arguments)
        self.game = game
        self.cache: dict[str, object] = {}  # pymoo would otherwise write to an attribute of the game with this name.
        if hasattr(game, "data"):  # pymoo only stores unknown arguments there.
            del self.data

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "game" not in vars(self):  # Copying and unpickling start from an empty object.
            raise AttributeError(name)
        return getattr(self.game, name)

    @override
    def name(self) -> str:
        return self.game.name


class PymooProblem(GameView):
    """A gameopt problem with every objective minimized, as pymoo expects."""

    def __init__(self, problem: Problem, scalarizer: Scalarizer, seed: int | None = 0) -> None:
        space = problem.space
        space.validate_definition()
        center = space.from_unit(np.full(space.n_var, 0.5))
        super().__init__(
            problem,
            n_obj=len(scalarizer.signs),
            n_ieq_constr=problem.constraint_values(center).shape[1],
            requires_kwargs=problem.coevolving,
        )
        self._scalarizer = scalarizer
        self._seed = seed
        self._rng = np.random.default_rng(seed)

    def operators(
        self, *, crossover: str | None = None, crossover_rate: float = 0.9, mutation_rate: float | None = None
    ) -> GeneticOperators:
        """Return operators for the space, as in `NSGA2(pop_size=200, **problem.operators())`.

        Args:
            crossover: The name of the crossover. Default: the space's default.
            crossover_rate: The probability that two parents are crossed.
            mutation_rate: The probability that a gene mutates. Default: 1 / n_var.

        Returns:
            The arguments `sampling`, `crossover` and `mutation`.

        Raises:
            GameoptError: If `crossover` is not valid for the space.
        """
        return create_operators(self.game.space, crossover, crossover_rate, mutation_rate)

    def scores(self, F: Array) -> Array:
        """Convert pymoo's minimized `F` to the game's signs. A weighted sum becomes a score to maximize."""
        return np.asarray(F) * self._scalarizer.signs

    def genomes(self, X: Array) -> Array:
        """Return the genomes that were scored for pymoo's `X`, after rounding, ranking or repair."""
        return self.game.space.check(self.game.space.nearest(np.asarray(X)))

    @override
    def _evaluate(self, X: Array, out: dict[str, Array], *args: object, **kwargs: object) -> None:
        X = self.genomes(X)
        out["F"] = self._compute_costs(X, kwargs.get("algorithm"))
        if self.n_ieq_constr:
            out["G"] = self.game.constraint_values(X)

    def _compute_costs(self, X: Array, algorithm: Algorithm | None) -> Array:
        return self._scalarizer.compute_costs(self.game.evaluate(X, self._rng))

    @override
    def _calc_pareto_front(self, *args: object, **kwargs: object) -> Array | None:
        known_front = get_hook(self.game, "known_front")()
        if known_front is None:
            return None
        costs = self._scalarizer.compute_costs(known_front)
        return costs if self.n_obj > 1 else costs.min(axis=0, keepdims=True)


class _CoevolvingPymooProblem(PymooProblem):
    """Scores the running algorithm's individuals again with each new batch, and updates their `F`."""

    _algorithm: Algorithm | None = None
    _generation: int | None = None
    _was_algorithm_missing = False

    @override
    def evaluate(self, X: Array, *args: object, **kwargs: object) -> Any:
        # Only pymoo's evaluator requests F, G and H. One batch without an algorithm is valid: the initial population.
        is_algorithm_missing = kwargs.get("return_values_of") == ["F", "G", "H"] and kwargs.get("algorithm") is None
        if is_algorithm_missing and self._was_algorithm_missing:
            raise GameoptError(
                f"{self.game.name} is coevolving, so the parents must be scored again with the offspring. "
                "Got algorithm=None: call evaluator.eval(problem, offspring, algorithm=algorithm)."
            )
        self._was_algorithm_missing = is_algorithm_missing
        return super().evaluate(X, *args, **kwargs)

    @override
    def _compute_costs(self, X: Array, algorithm: Algorithm | None) -> Array:
        if algorithm is None:
            return super()._compute_costs(X, algorithm)
        generation = algorithm.n_iter
        if algorithm is not self._algorithm:
            self._algorithm = algorithm
            self._generation = None
            self._batch_scorer = BatchScorer(self.game)
            self._rng = np.random.default_rng(self._seed)
        survivors = _collect_scored_individuals(algorithm)
        batch = np.vstack([X, self.genomes(np.array([individual.X for individual in survivors]))])
        F = self._batch_scorer.score_batch(batch, self._rng, is_new_generation=generation != self._generation)
        costs = self._scalarizer.compute_costs(F)
        self._generation = generation
        for individual, updated_costs in zip(survivors, costs[len(X) :], strict=True):
            individual.F = updated_costs
        reset_ideal_point(algorithm, costs)
        return costs[: len(X)]


def to_pymoo(
    problem: Problem, seed: int | None = 0, *, objective: str | None = None, weights: Sequence[float] | None = None
) -> PymooProblem:
    """Convert `problem` to a pymoo `Problem`, with maximized objectives negated.

    Args:
        problem: A gameopt problem without roles.
        seed: The seed of the game's randomness.
        objective: The name of the only objective to optimize, for a single-objective algorithm.
        weights: One per objective, in the game's units. The only cost is then the weighted sum.

    Returns:
        A pymoo problem with three more methods. `operators()` returns the sampling, crossover and mutation for the
        space, `scores(F)` restores the game's signs, and `genomes(X)` returns the genomes that were scored for `X`.

    Raises:
        GameoptError: If `problem` has roles, or `objective` or `weights` is invalid.

    Example:
        >>> from pymoo.algorithms.moo.nsga2 import NSGA2
        >>> from pymoo.optimize import minimize
        >>> adapted = gameopt.to_pymoo(gameopt.get_problem("ipd"))
        >>> result = minimize(adapted, NSGA2(pop_size=20, **adapted.operators()), ("n_gen", 3), seed=1)
        >>> bool((adapted.scores(result.F) > 0).all())
        True

    References:
        Blank and Deb (2020), "pymoo: Multi-objective optimization in Python".
    """
    problem_class = _CoevolvingPymooProblem if problem.coevolving else PymooProblem
    return problem_class(problem, Scalarizer(problem, objective, weights), seed)
