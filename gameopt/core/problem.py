"""The base class of games: the hooks that a game implements, and the methods that users call."""

import os
from collections.abc import Callable, Sequence
from inspect import cleandoc, get_annotations
from typing import Any, Literal, override

import numpy as np
from numpy.typing import ArrayLike

from .capabilities import HOOKS, get_hook, resolve_capabilities
from .declarations import finalize_declarations
from .errors import GameoptError
from .evaluation import Details, compute_details, compute_scores, concatenate_batches, map_chunks
from .objectives import Objective
from .options import Configurable, create_reserved_name_error, get_reserved_names
from .randomness import RandomSource, Seed, current_random_source
from .score_validation import describe_genome, sum_violations, validate_constraint_values
from .spaces import Space
from .typing import Array

EvaluationMode = Literal["exact", "sampled", "relative"]


class Problem(Configurable):
    """A game as an optimization problem.

    Declare options as annotated attributes. Set `space` and `objectives`, in the class or in `setup`.
    Then implement `score` for a batch of genomes, or `score_one` for a single genome.

    `evaluate` corresponds to pymoo's method of that name. Scores keep the game's signs: nothing is negated.

    Example:
        >>> class Target(gameopt.Problem):
        ...     center: float = 0.5
        ...     space = gameopt.Reals(2)
        ...     objectives = [gameopt.minimize("distance")]
        ...     def score(self, X):
        ...         return abs(X - self.center).sum(axis=1)
        >>> Target(center=1).evaluate([0, 0.5]).tolist()
        [[1.5]]
    """

    space: Space
    """The search space. A genome is one row of `X`, and a gene is one variable."""
    objectives: Sequence[Objective]
    """The name and direction of each column of the scores."""
    name: str = ""
    """The problem's name in results. Default: the class name."""
    kind: EvaluationMode = "exact"
    """Shorthand for `noisy` and `coevolving`: "sampled" is noisy, "relative" is coevolving, and "exact" is neither."""
    noisy: bool = False
    """Whether scores are stochastic."""
    coevolving: bool = False
    """Whether the genomes of a batch play each other."""
    reference_point: Sequence[float] | None = None
    """The reference point of the hypervolume: a worst-case score in each objective."""
    proven_epsilon: float = np.inf
    """A proven bound on how far any genome exceeds `known_front`: 0 for the true front, infinite without a proof."""
    min_rows: int = 1
    """The minimum batch size."""
    default_optimizer: str = ""
    """The name of the optimizer for a run that specifies none."""
    default_measure: str = ""
    """The metric by which a study ranks optimizers. Default: the hypervolume, or the only objective."""
    default_budget: int = 20_000
    """The number of evaluations for a run that specifies no budget."""
    default_pop_size: int = 100
    """The population size for an optimizer that specifies none."""
    version: int = 1
    """Increment it when the same options would give other scores, so that earlier runs are not reused."""

    _score_with_outputs: Callable[[Array], tuple[ArrayLike, ArrayLike, Sequence[dict[str, Any]]]] | None = None
    """An adapter's method that returns scores, constraint values and each genome's other outputs from one pass."""
    _wrapped: object = None
    """The game or the pymoo problem that this object wraps, if any."""
    _active_call_count = 0
    _defines_default_hooks = True
    _overridable_properties = frozenset(
        {"has_constraints", "has_stand_in", "has_usage", "libraries", "n_obj", "n_var", "proposes_neighbours"}
    )

    def __init_subclass__(cls) -> None:
        """Reset the inherited `name`, because a subclass is a different game."""
        if "name" not in vars(cls):
            cls.name = ""

    @override
    def __setattr__(self, name: str, value: object) -> None:
        if name in get_reserved_names(type(self)) and not callable(value) and value is not None:
            raise create_reserved_name_error(type(self), name)
        if name in HOOKS or name == "proven_epsilon":
            self.__dict__.pop("_capabilities", None)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_capabilities"}

    def __init__(self, /, **options: object) -> None:
        super().__init__(**options)
        self._active_call_count = 0
        self.name = self.name or type(self).__name__
        finalize_declarations(self)

    # The hooks that a game implements. Each receives a validated copy of the genomes.

    def score(self, X: Array) -> ArrayLike:
        """Compute the scores of a batch. A game implements this hook, and users call `evaluate`.

        Args:
            X: A validated copy of the genomes, with shape (n, n_var).

        Returns:
            (n, n_obj) scores, in the game's own units and signs.
        """
        score_rows = [np.atleast_1d(self.score_one(genome)) for genome in X]
        for genome, score_row in zip(X, score_rows, strict=True):
            if score_row.shape != (self.n_obj,):
                genome_description = describe_genome(self.space, genome)
                raise GameoptError(
                    f"{self.name} returned {score_row.size} scores instead of {self.n_obj} for {genome_description}"
                )
        return score_rows

    def score_one(self, x: Array) -> ArrayLike:
        """Compute the scores of one genome. The default `score` calls this hook for each row.

        Args:
            x: The genome, with shape (n_var,).

        Returns:
            One score for each objective.
        """
        raise GameoptError(f"{type(self).__name__} needs a method score(self, X) or score_one(self, x).")

    def score_in_detail(self, X: Array) -> Details:
        """Compute scores and gene usage. Implement this hook if one pass yields both.

        Args:
            X: (n, n_var) genomes.

        Returns:
            The scores, with the gene usage and optionally the scores by opponent.
        """
        usage = self.usage(X.copy()) if "usage" in resolve_capabilities(self).hooks else None
        return Details(np.asarray(get_hook(self, "score")(X)), usage)

    def constraints(self, X: Array) -> ArrayLike:
        """Compute the values of the inequality constraints. By default there are none.

        Args:
            X: (n, n_var) genomes.

        Returns:
            (n, k) values. A genome is feasible if all of its values are at most 0.
        """
        return np.empty((len(X), 0))

    def yardstick(self) -> "Problem | None":
        """Return the reference problem on which the runs of a coevolving problem are compared.

        Returns:
            The same game against fixed benchmark opponents, or None if there are none.
        """
        return None

    def stand_in(self, X: Array, real: Details) -> "Problem":
        """Build a surrogate of an expensive game.

        A run searches the surrogate, and rebuilds it periodically. The surrogate may have a cheaper surrogate itself.

        Args:
            X: All genomes that the run has scored on this problem, oldest first.
            real: The high-fidelity scores of `X`.

        Returns:
            A fast, exact problem with the same space and objectives.
        """
        raise GameoptError(f"{self.name} does not implement stand_in.")

    def propose_neighbours(self, X: Array, n: int, rng: np.random.Generator) -> ArrayLike:
        """Propose small changes to each genome that may improve its first objective. `guided` evaluates them.

        Args:
            X: The genomes to change.
            n: The number of neighbors per genome. They are evaluated in order, so interleave the types of change.
            rng: The generator for all random draws.

        Returns:
            (len(X), n, n_var) genomes.
        """
        raise GameoptError(f"{self.name} does not implement propose_neighbours.")

    def recheck(self, X: Array, rng: np.random.Generator) -> tuple["Problem", list[str]]:
        """Verify a run's front with a slower, independent method.

        Args:
            X: The genomes of the front.
            rng: The generator for all random draws.

        Returns:
            This problem, or a corrected problem on which to score the front, and notes for the result.
        """
        return self, []

    def held_out(self) -> "Problem | None":
        """Return the test problem that measures generalization.

        Returns:
            The same game against opponents that this problem does not train on, or None if there are none.
        """
        return None

    def describe_game(self) -> str:
        """Describe the game, for the introduction of its reports.

        Returns:
            A few sentences. Default: the first paragraph of the class docstring.
        """
        return cleandoc(type(self).__doc__ or "").partition("\n\n")[0]

    def remarks(self, genome: Array) -> list[str]:
        """Return notes for a run's summary.

        Args:
            genome: The first genome of the run's front.

        Returns:
            Summary notes about `genome`. Default: an empty list.
        """
        return []

    def known_front(self) -> Array | None:
        """Return the true or best-known Pareto front.

        Returns:
            (n, n_obj) scores, or None if no front is known.
        """
        return None

    def matches(self, n_rows: int) -> int:
        """Count the matches that scoring one batch requires.

        Args:
            n_rows: The batch size.

        Returns:
            The number of matches. Default: `n_rows`.
        """
        return n_rows

    def gene_labels(self) -> list[str]:
        """Return the names of the genes in files and figures.

        Returns:
            `n_var` labels. Default: `space.labels()`.
        """
        return self.space.labels()

    def warm_up(self) -> None:
        """Load data and compile kernels for scoring, so that a study excludes that time from its first run."""

    @property
    def rng(self) -> np.random.Generator:
        """The seeded generator for all random draws during scoring."""
        if self.kind == "exact":
            raise GameoptError(f'{self.name} draws from self.rng, so it must declare kind = "sampled".')
        random_source = current_random_source.get(None)
        if self._active_call_count and (random_source is None or random_source.process_id != os.getpid()):
            raise GameoptError(
                f"{self.name} reads self.rng in another thread or process, where it is not seeded. "
                "Call streams = self.rng.spawn(n) first, and pass one stream to each task."
            )
        random_source = random_source or RandomSource(None)
        if (
            random_source.seed is None and not self.noisy and self.coevolving
        ):  # A sampled match schedule must be reproducible.
            random_source.seed = 0
        return random_source.get_generator()

    # The properties and methods that users call.

    @property
    def n_var(self) -> int:
        """The number of genes."""
        return self.space.n_var

    @property
    def n_obj(self) -> int:
        """The number of objectives."""
        return len(self.objectives)

    @property
    def has_usage(self) -> bool:
        """Whether the game counts how often each gene is looked up."""
        return resolve_capabilities(self).has_usage

    @property
    def has_stand_in(self) -> bool:
        """Whether runs search a surrogate, returned by `stand_in`."""
        return resolve_capabilities(self).has_stand_in

    @property
    def proposes_neighbours(self) -> bool:
        """Whether the game implements `propose_neighbours`."""
        return resolve_capabilities(self).proposes_neighbours

    @property
    def libraries(self) -> Sequence[str]:
        """The installed packages on which the scores depend. Results record their versions."""
        return ()

    @property
    def has_constraints(self) -> bool:
        """Whether the game implements `constraints`."""
        return resolve_capabilities(self).has_constraints

    def evaluate(self, X: Any, seed: Seed = None) -> Array:
        """Validate and score genomes.

        Args:
            X: One genome or several: rows of numbers, genome strings, or names from `space.named`.
            seed: The seed of `rng` during this call.

        Returns:
            (n, n_obj) scores, in the game's own units and signs.

        Raises:
            GameoptError: If a genome is invalid, or if the game returns invalid scores.
        """
        X = self.space.check(X)
        if not len(X):
            return np.empty((0, self.n_obj))
        score_chunks = map_chunks(self, compute_scores, X, seed)
        return score_chunks[0] if len(score_chunks) == 1 else np.concatenate(score_chunks)

    def details(self, X: Any, seed: Seed = None) -> Details:
        """Validate and score genomes, and collect the other outputs of the same pass.

        Args:
            X: Genomes, as for `evaluate`.
            seed: The seed of `rng` during this call.

        Returns:
            The scores, with the gene usage and the scores by opponent if the game provides them.

        Raises:
            GameoptError: If a genome is invalid, or if the game returns invalid scores or usage.
        """
        return concatenate_batches(map_chunks(self, compute_details, self.space.check(X), seed))

    def usage(self, X: Any) -> Array:
        """Compute the expected number of look-ups of each gene.

        Args:
            X: Genomes, as for `evaluate`.

        Returns:
            An (n, n_var) array.

        Raises:
            GameoptError: If a genome is invalid, or if `has_usage` is false.
        """
        usage = self.details(X).usage if self.has_usage else None
        if usage is None:
            raise GameoptError(f"{self.name} does not count look-ups. Use gameopt.gene_effects instead.")
        return usage

    def constraint_values(self, X: Any) -> Array:
        """Call `constraints`, and validate its result.

        Args:
            X: Genomes, as for `evaluate`.

        Returns:
            (n, k) finite values.

        Raises:
            GameoptError: If a genome or a constraint value is invalid.
        """
        X = self.space.check(X)
        return validate_constraint_values(self, get_hook(self, "constraints")(X.copy()), X)

    def violation(self, X: Any) -> Array:
        """Compute each genome's total constraint violation.

        Args:
            X: Genomes, as for `evaluate`.

        Returns:
            (n,) sums of the positive constraint values. 0 is feasible.

        Raises:
            GameoptError: If a genome or a constraint value is invalid.
        """
        X = self.space.check(X)
        return sum_violations(self, get_hook(self, "constraints")(X.copy()), X)


Problem._declarations = frozenset(get_annotations(Problem))


def get_reference_problem(problem: Problem) -> Problem | None:
    """Return the problem with fixed opponents on which runs of `problem` are compared.

    Args:
        problem: Any problem.

    Returns:
        `problem` itself or, if it coevolves, its `yardstick()`, which may be None.
    """
    return problem.yardstick() if problem.coevolving else problem


def get_origin(problem: Problem) -> str:
    """Return the qualified name of the class that defines the game of `problem`."""
    if isinstance(problem._wrapped, Problem):
        return get_origin(problem._wrapped)
    cls = type(problem if problem._wrapped is None else problem._wrapped)
    return f"{cls.__module__}.{cls.__qualname__}"
