"""The ask/tell interface between a run and an optimizer."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, Protocol, Self, override

import moocore
import numpy as np
from pydantic import Field

from gameopt.adapters.mutation_rate import get_default_mutation_rate
from gameopt.core.errors import GameoptError
from gameopt.core.evaluation import Evaluation, Extras
from gameopt.core.options import Configurable
from gameopt.core.problem import Problem
from gameopt.core.typing import Array

MAX_POPULATION = 100_000

PopSize = Annotated[
    int | None,
    Field(ge=4, le=MAX_POPULATION, description="The population size. Default: the problem's default_pop_size."),
]
CrossoverRate = Annotated[float, Field(ge=0, le=1, description="The probability that two parents are crossed.")]
MutationRate = Annotated[
    float | None, Field(ge=0, le=1, description="The probability that a gene mutates. Default: 1 / n_var.")
]
StepSize = Annotated[
    float, Field(gt=0, le=1, description="The initial step size, as a fraction of the range in which searches start.")
]


class InitialSampler(Protocol):
    """Samples initial populations that begin with a run's `initial` genomes."""

    def __call__(
        self, n: int, rng: np.random.Generator, sample: Callable[[int, np.random.Generator], Array] | None = None, /
    ) -> Array:
        """Return at most `n` initial genomes, followed by the remainder from `sample` or `space.initial`."""


class Feedback(NamedTuple):
    """The evaluation of a batch, as an optimizer receives it. Each array has a row for each genome."""

    costs: Array
    """(n, n_obj). Lower is always better. All are finite."""
    violation: Array | None = None
    """(n,) for a problem with constraints. 0 is feasible."""
    usage: Array | None = None
    """(n, n_var), if the optimizer sets `wants_usage` and the problem counts gene usage."""
    by_opponent: Array | None = None
    """(n, opponents, n_obj) costs against each fixed opponent. Set with `usage`, if the problem provides them."""
    outputs: Array | None = None
    """(n,) dictionaries of a pymoo problem's `out` entries, if the optimizer sets `requires_outputs`."""

    def rows(self, which: Array | list[int] | slice) -> Feedback:
        """Select rows from every array.

        Args:
            which: Row indices, a boolean mask or a slice.

        Returns:
            The feedback on the selected genomes.
        """
        return Feedback._make([None if array is None else array[which] for array in self])

    def joined(self, other: Feedback) -> Feedback:
        """Concatenate this feedback with `other`.

        Args:
            other: The feedback on more genomes.

        Returns:
            The rows of this feedback, followed by those of `other`. A field is None if it is None in either.
        """
        array_pairs = zip(self, other, strict=True)
        return Feedback._make(
            None if array is None or other_array is None else np.concatenate([array, other_array])
            for array, other_array in array_pairs
        )

    def ranges(self) -> Array:
        """Compute the range of each cost. Dividing by it removes the influence of an objective's unit.

        Returns:
            An array shaped (n_obj,), with 1 for a constant cost.
        """
        ranges = np.ptp(self.costs, axis=0)
        return np.where(ranges > 0, ranges, 1)

    def best_first(self) -> Array:
        """Sort the genomes by violation, then by Pareto rank, then by the first cost.

        Returns:
            The row indices, best first.
        """
        first_costs = self.costs[:, 0]
        keys = [first_costs] if self.costs.shape[1] == 1 else [first_costs, moocore.pareto_rank(self.costs)]
        return np.lexsort(keys if self.violation is None else [*keys, self.violation])


def replace_infinite_costs(costs: Array) -> Array:
    """Replace each infinite cost by the worst finite cost in its column, or by 0 if there is none.

    Only infeasible genomes have such costs. They rank by violation, but would make ranges and weighted sums undefined.
    """
    is_finite = np.isfinite(costs)
    if is_finite.all():
        return costs
    max_finite_costs = np.max(costs, axis=0, where=is_finite, initial=-np.inf)
    return np.where(is_finite, costs, np.where(is_finite.any(axis=0), max_finite_costs, 0))


def create_feedback(evaluation: Evaluation, signs: Array) -> Feedback:
    """Convert `evaluation` to costs. `signs` is the result of `get_cost_signs` for the objectives."""
    scores, violation, gene_usage, opponent_scores, outputs = evaluation
    opponent_costs = None if opponent_scores is None else opponent_scores * signs
    costs = scores * signs if violation is None else replace_infinite_costs(scores * signs)
    return Feedback(costs, violation, gene_usage, opponent_costs, outputs)


def get_required_extras(search: Search) -> Extras:
    """Return the optional fields of an evaluation that `search` reads."""
    detail_flags = Extras.DETAILS if search.wants_usage else Extras.NONE
    return detail_flags | Extras.OUTPUTS if search.requires_outputs else detail_flags


class Search:
    """A running algorithm. The run calls `ask`, scores the genomes, and calls `tell`."""

    wants_usage = False
    """Whether `tell` should also receive gene usage and costs by opponent, where the problem provides them."""
    requires_outputs = False
    """Whether `tell` should also receive a pymoo problem's other outputs."""
    ends_on_survivors = False
    """Whether a coevolving run ends by scoring the survivors once more, without offspring."""

    def ask(self) -> Array | None:
        """Propose the next batch.

        Returns:
            (n, n_var) genomes, or None if the search has no new genome to propose.
        """
        raise NotImplementedError

    def tell(self, feedback: Feedback) -> None:
        """Receive the costs of the last batch from `ask`. It is not called for a batch that the budget truncated.

        Args:
            feedback: A row for each genome of that batch.
        """
        raise NotImplementedError

    def survivors(self) -> Array | None:
        """Return the earlier genomes that the algorithm retains. In coevolution they are scored with each batch.

        Returns:
            (n, n_var) genomes, or None if there are none.
        """
        return None

    def rescore(self, feedback: Feedback) -> None:
        """Receive the survivors' new costs on a coevolving problem. It is called just before `tell`.

        Args:
            feedback: A row for each genome that `survivors` returned.
        """
        raise NotImplementedError

    def switch_to(self, problem: Problem) -> bool:
        """Continue the search on another surrogate of the same game, if the algorithm supports that.

        Args:
            problem: The surrogate that the run scores from now on.

        Returns:
            True if the search continues: its survivors are then scored again, as in coevolution. On False, the run
            restarts it from the best genomes so far.
        """
        return False

    def notes(self) -> list[str]:
        """Describe events to record with the result, such as restarts.

        Returns:
            One string for each event.
        """
        return []


class Optimizer(Configurable, Search):
    """An algorithm and its options. Implement `start`, `ask` and `tell`.

    Annotated attributes are options, as in a `Problem`. The run scores genomes, and tracks the budget and the front.

    Example:
        >>> class Sampler(gameopt.Optimizer):
        ...     pop_size: int = 10
        ...     def start(self, problem, rng):
        ...         self.space, self.rng = problem.space, rng
        ...     def ask(self):
        ...         return self.space.sample(self.pop_size, self.rng)
        ...     def tell(self, feedback):
        ...         pass
        >>> gameopt.optimize("ipd", Sampler, budget=50, seed=1).evaluations
        50
    """

    name: str = ""
    """The optimizer's name in results."""
    version: int = 1
    """Increment it when the same options and seed would give a different result, to invalidate stored runs."""
    _declarations = frozenset({"name", "version"})
    compiles = False
    """Whether its first generations load or compile code. A study then warms it up before timing it."""
    _initial_sampler: InitialSampler | None = None

    def first_population(self, problem: Problem, n: int, rng: np.random.Generator) -> Array:
        """Create the initial population of this run.

        Args:
            problem: The run's problem.
            n: The number of genomes.
            rng: The run's generator.

        Returns:
            (n, n_var) genomes: the best of the run's `initial` genomes, followed by random ones.
        """
        return (self._initial_sampler or problem.space.initial)(n, rng)

    def start(self, problem: Problem, rng: np.random.Generator) -> None:
        """Initialize the state for one run. Do not score genomes here.

        Args:
            problem: The problem, for its space and objectives.
            rng: The generator from which all randomness must come.
        """

    @override
    def ask(self) -> Array | None:
        raise GameoptError(f"{type(self).__name__} needs a method ask(self).")

    def refusal(self, problem: Problem) -> str | None:
        """Check whether this optimizer is compatible with `problem`.

        Args:
            problem: The problem to solve.

        Returns:
            The reason why it cannot solve `problem`, or None if it can.
        """
        return None

    def defaults(self, problem: Problem) -> dict[str, Any]:
        """Compute the defaults of the options that depend on the problem.

        Args:
            problem: The problem to solve.

        Returns:
            Values by option name. Only those of options that are None are used.
        """
        return {"pop_size": problem.default_pop_size, "mutation_rate": get_default_mutation_rate(problem.space)}

    def with_defaults(self, problem: Problem) -> Self:
        """Return a copy in which the options that are None have their defaults for `problem`."""
        unset_names = [name for name, value in self.options.items() if value is None]
        default_values = self.defaults(problem)
        return self.with_options(**{name: value for name, value in default_values.items() if name in unset_names})

    def create_search(
        self, problem: Problem, rng: np.random.Generator, initial_sampler: InitialSampler | None = None
    ) -> Search:
        """Start a copy for one run. `initial_sampler` replaces `problem.space.initial` in `first_population`."""
        problem.space.validate_definition()
        search = self.with_options()
        search._initial_sampler = initial_sampler
        search.start(problem, rng)
        if problem.coevolving and type(self).survivors is Search.survivors:
            return _SearchWithElites(search, getattr(self, "pop_size", None) or problem.default_pop_size)
        return search


class _SearchWithElites(Search):
    """Retains the best `elite_count` genomes as opponents, for a search that does not implement `survivors`."""

    def __init__(self, search: Search, elite_count: int) -> None:
        self._search = search
        self._elite_count = elite_count
        self._elites: Array | None = None
        self._elite_feedback: Feedback | None = None
        self.wants_usage = search.wants_usage
        self.requires_outputs = search.requires_outputs

    @override
    def ask(self) -> Array | None:
        self._batch = self._search.ask()
        return self._batch

    @override
    def survivors(self) -> Array | None:
        return self._elites

    @override
    def rescore(self, feedback: Feedback) -> None:
        self._elite_feedback = feedback

    @override
    def tell(self, feedback: Feedback) -> None:
        self._search.tell(feedback)
        X = np.asarray(self._batch)
        if self._elites is not None and self._elite_feedback is not None:
            X = np.vstack([X, self._elites])
            feedback = feedback.joined(self._elite_feedback)
        self._elites = X[feedback.best_first()[: self._elite_count]]

    @override
    def notes(self) -> list[str]:
        return self._search.notes()
