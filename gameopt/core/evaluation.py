"""The record of a scored batch, and the function that computes it for a run."""

from collections.abc import Callable, Sequence
from enum import Flag, auto
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .capabilities import get_hook, resolve_capabilities
from .chunking import ScoringTask, execute_in_chunks
from .error_hints import format_fixed_opponents_hint
from .errors import GameoptError
from .randomness import Seed, SeedContext, current_random_source
from .score_validation import describe_genome, sum_violations, validate_scores, validate_table
from .typing import Array

if TYPE_CHECKING:
    from .problem import Problem


class Extras(Flag):
    """The optional attributes of an `Evaluation` that a caller requests."""

    NONE = 0
    DETAILS = auto()
    """`gene_usage` and `opponent_scores`."""
    OUTPUTS = auto()
    """`outputs`."""


class Evaluation(NamedTuple):
    """The result of scoring a batch of genomes. Each array has one row per genome."""

    scores: Array
    """(n, n_obj), in the game's own units and signs. Only an infeasible genome may have an infinite score."""
    violation: Array | None = None
    """(n,) for a problem with constraints. 0 is feasible."""
    gene_usage: Array | None = None
    """(n, n_var) expected look-up counts of each gene."""
    opponent_scores: Array | None = None
    """(n, opponents, n_obj) scores against each fixed opponent."""
    outputs: Array | None = None
    """(n,) dictionaries with the `out` entries of a pymoo problem. They are never stored."""


class Details(NamedTuple):
    """The scores of a batch, with the other outputs of the same scoring pass."""

    F: Array
    """(n, n_obj) scores, in the game's own units and signs."""
    usage: Array | None = None
    """(n, n_var): the expected number of look-ups of each gene. A gene with usage 0 must not affect the score."""
    by_opponent: Array | None = None
    """(n, opponents, n_obj): the scores against each opponent."""


def concatenate_batches[Record: (Evaluation, Details)](batches: Sequence[Record]) -> Record:
    """Concatenate the records of consecutive `batches`, which must have the same non-None attributes."""
    if len(batches) == 1:
        return batches[0]
    arrays_by_attribute = zip(*batches, strict=True)
    arrays: list[Any] = [
        None if batch_arrays[0] is None else np.concatenate(batch_arrays) for batch_arrays in arrays_by_attribute
    ]
    return type(batches[0])(*arrays)


def map_chunks[Chunk](
    problem: Problem, function: Callable[..., Chunk], X: Array, seed: Seed, *arguments: object
) -> list[Chunk]:
    """Return `function(problem, chunk, *arguments)` for each chunk of `X`. A coevolving batch is one chunk."""
    if len(X) < problem.min_rows:
        raise GameoptError(
            f"In {problem.name} the genomes play each other, so a batch needs at least {problem.min_rows} "
            f"to make a match, but got {len(X)}. {format_fixed_opponents_hint(problem)}"
        )
    try:
        with SeedContext(problem, seed):
            if problem.coevolving:
                return [function(problem, X, *arguments)]
            task = ScoringTask(function, (), X, arguments)
            is_vectorized = resolve_capabilities(problem).is_vectorized
            return execute_in_chunks(problem, task, partial(describe_genome, problem.space), is_vectorized)
    except SystemExit as error:
        raise GameoptError(f"{problem.name} called sys.exit({error.code!r}) while scoring.") from error


def compute_scores(problem: Problem, X: Array) -> Array:
    """Call `problem.score(X)` in this process, and validate the result."""
    return validate_scores(problem, get_hook(problem, "score")(X), X)


def compute_details(problem: Problem, X: Array) -> Details:
    """Call `problem.score_in_detail(X)` in this process, and validate the result."""
    F, gene_usage, opponent_scores = get_hook(problem, "score_in_detail")(X)
    if gene_usage is not None:
        gene_usage = validate_table(problem, gene_usage, X, problem.n_var, "usage")
    return Details(validate_scores(problem, F, X), gene_usage, opponent_scores)


def _evaluate_chunk(problem: Problem, X: Array, extras: Extras) -> Evaluation:
    if problem._score_with_outputs is not None:
        F, G, outputs = problem._score_with_outputs(X.copy())
        violation = sum_violations(problem, G, X) if problem.has_constraints else None
        requested_outputs = np.fromiter(outputs, object, len(X)) if Extras.OUTPUTS in extras else None
        return Evaluation(validate_scores(problem, F, X, violation), violation, outputs=requested_outputs)
    seed = current_random_source.get()
    details = problem.details(X, seed) if Extras.DETAILS in extras else Details(problem.evaluate(X, seed))
    return Evaluation(details.F, problem.violation(X), details.usage)


def evaluate_batch(problem: "Problem", X: Array, seed: Seed, extras: Extras = Extras.NONE) -> Evaluation:
    """Return the scores and constraint violations of `X`, and the requested `extras` that `problem` supports."""
    if not problem.has_usage:
        extras &= ~Extras.DETAILS
    if problem._score_with_outputs is None:
        extras &= ~Extras.OUTPUTS
    if not extras and not problem.has_constraints:
        return Evaluation(problem.evaluate(X, seed))
    if extras == Extras.DETAILS and not problem.has_constraints:
        scores, gene_usage, opponent_scores = problem.details(X, seed)
        return Evaluation(scores, None, gene_usage, None if gene_usage is None else opponent_scores)
    # A chunk's constraints are computed in the process that scored it, since a game may compute both in one pass.
    return concatenate_batches(map_chunks(problem, _evaluate_chunk, problem.space.check(X), seed, extras))
