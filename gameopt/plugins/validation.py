"""`gameopt.check`: detects common errors in a problem, and suggests a fix for each.

Each `_check_*` function returns an error message, or None if the problem passes.
"""

import pickle
from collections.abc import Callable, Iterator

import cloudpickle
import numpy as np

from gameopt.core.capabilities import get_hook
from gameopt.core.errors import GameoptError
from gameopt.core.fronts.pareto import SCORE_TOLERANCE
from gameopt.core.problem import Problem
from gameopt.core.randomness import SeedContext
from gameopt.core.typing import Array

from .file_loader import format_exception_summary
from .registry import get_problem

BATCH_SIZE = 12
RELATIVE_TOLERANCE = 1e-9
REPETITION_COUNT = 4
"""The number of evaluations with the same seed that must agree."""
NOISY_SAMPLE_COUNT = 40
MAX_STANDARD_ERRORS = 5
"""Two means of noisy scores are equal if they differ by at most this many standard errors."""

type Check = Callable[[Problem, Array], str | None]


def _is_close(actual: Array, expected: Array) -> bool:
    magnitudes = np.abs(expected).max(axis=0, where=np.isfinite(expected), initial=0)
    return bool(np.allclose(actual, expected, rtol=RELATIVE_TOLERANCE, atol=SCORE_TOLERANCE * magnitudes))


def _check_output_arrays(problem: Problem, X: Array) -> str | None:
    """Validate the output arrays for several batch sizes, and for genomes at the bounds of the space."""
    space = problem.space
    corners = space.from_unit(np.outer([0, 1], np.ones(space.n_var)))
    corner_batch = np.resize(corners, (max(2, problem.min_rows), space.n_var))
    try:
        space.validate_definition()
        for batch in (X, X[: problem.min_rows], X[:-1], corner_batch):
            problem.evaluate(batch, seed=0)
            problem.violation(batch)
    except GameoptError as error:
        hint = f"Return finite numbers, a row of {problem.n_obj} per genome, for any batch and at the bounds too."
        return f"{error}\n  {hint}" if " returned " in str(error) else str(error)
    return None


def _check_input_unmodified(problem: Problem, X: Array) -> str | None:
    input_X = X.copy()
    with SeedContext(problem, 0):
        get_hook(problem, "score")(input_X)
    if (input_X == X).all():
        return None
    return "Scoring modifies its input.\n  Avoid in-place operations: write `x = x / 2`, not `x /= 2`."


def _check_determinism(problem: Problem, X: Array) -> str | None:
    first_F, *repeated_scores = (problem.evaluate(X, seed=0) for _ in range(REPETITION_COUNT))
    if all(_is_close(first_F, F) for F in repeated_scores):
        return None
    hint = 'Draw from self.rng and declare kind = "sampled".' if problem.kind == "exact" else "Draw from self.rng."
    return f"The same genomes and seed gave different scores: hidden randomness or state.\n  {hint}"


def _score_first_genome(problem: Problem, X: Array, other_X: Array, seed: int) -> Array:
    """Return the scores of `X[0]` in a batch whose other rows are those of `other_X`."""
    return problem.evaluate(np.vstack([X[:1], other_X[1:]]), seed=seed)[0]


def _has_independent_mean(problem: Problem, X: Array, other_X: Array) -> bool:
    """Return whether `X[0]` has the same mean scores with the other rows of `X` as with those of `other_X`."""
    score_samples = [
        [_score_first_genome(problem, X, batch, seed) for seed in range(NOISY_SAMPLE_COUNT)] for batch in (X, other_X)
    ]
    if not np.isfinite(score_samples).all():  # The first genome is infeasible, and has no mean.
        return True
    score_differences = np.subtract(score_samples[0], score_samples[1])
    sampling_error = MAX_STANDARD_ERRORS * score_differences.std(axis=0) / NOISY_SAMPLE_COUNT**0.5
    tolerance = sampling_error + SCORE_TOLERANCE * np.abs(score_samples[0]).max(axis=0)
    return bool((np.abs(score_differences.mean(axis=0)) <= tolerance).all())


def _check_row_independence(problem: Problem, X: Array) -> str | None:
    if problem.coevolving:
        return None
    other_X = problem.space.sample(len(X), np.random.default_rng(1))
    batch_F = problem.evaluate(X, seed=0)
    if problem.noisy:  # The first row gets the same random numbers, unless the draws depend on the other genomes.
        scores = [_score_first_genome(problem, X, batch, seed=0) for batch in (X, other_X)]
        is_independent = _is_close(*scores) or _has_independent_mean(problem, X, other_X)
    else:
        single_F = np.vstack([problem.evaluate(np.resize(x, (problem.min_rows, len(x))))[0] for x in X])
        is_independent = _is_close(batch_F, single_F) and _is_close(
            batch_F, problem.evaluate(np.vstack([other_X, X]))[len(X) :]
        )
    if is_independent:
        return None
    return 'A score depends on the other rows of the batch.\n  If genomes play each other, declare kind = "relative".'


def _check_gene_usage(problem: Problem, X: Array) -> str | None:
    """Verify that the scores of `X` are invariant to changes of the genes whose usage is 0."""
    if not problem.has_usage or problem.kind != "exact":
        return None
    F, usage, _ = problem.details(X)
    if not _is_close(F, problem.evaluate(X)):
        return "score_in_detail and score disagree.\n  Implement one by calling the other."
    if usage is None or (usage < 0).any():
        return "Usage is missing or negative.\n  Count each gene's expected look-ups."
    other_X = problem.space.sample(len(X), np.random.default_rng(2))
    other_X = np.where(other_X == X, problem.space.get_adjacent_values(X)[0], other_X)
    changed_X = problem.space.nearest(np.where(usage == 0, other_X, X))
    # The projection onto valid genomes may have changed a gene that is used.
    has_same_used_genes = ((changed_X == X) | (usage == 0)).all(axis=1, keepdims=True)
    if not _is_close(F, problem.evaluate(np.where(has_same_used_genes, changed_X, X))):
        return "A gene with usage 0 changes the score.\n  Count every look-up: optimizers skip changes to unused genes."
    return None


def _check_serialization(problem: Problem, X: Array) -> str | None:
    try:
        cloudpickle.dumps(problem)
    except (TypeError, pickle.PicklingError) as error:
        return f"The problem cannot be sent to a study's workers: {error}.\n  Store no file, lock or generator on self."
    return None


_PREREQUISITE_CHECKS: list[Check] = [_check_output_arrays, _check_determinism]
"""If one of these fails, the later checks would only repeat its failure."""
_OTHER_CHECKS: list[Check] = [_check_input_unmodified, _check_row_independence, _check_gene_usage, _check_serialization]


def _run_checks(problem: Problem) -> Iterator[str]:
    """Yield the message of each check that `problem` fails."""
    X = problem.space.sample(max(BATCH_SIZE, problem.min_rows + 1), np.random.default_rng(0))
    for run_check in (*_PREREQUISITE_CHECKS, *_OTHER_CHECKS):
        try:
            message = run_check(problem, X)
        except Exception as error:
            yield f"Scoring raised {format_exception_summary(error)}"
            return
        if message:
            yield message
            if run_check in _PREREQUISITE_CHECKS:
                return


def _collect_messages(problem: Problem) -> list[str]:
    """Check `problem` and its reference problem or, if it has roles, the reference problem of each role."""
    if roles := getattr(problem, "roles", None):
        # `MatchProblem`, which defines this method, is in a higher layer.
        role_problems = ((role, problem.role_yardstick(index)) for index, role in enumerate(roles))  # type: ignore[attr-defined]
        return [
            f"As {role}: {message}"
            for role, role_problem in role_problems
            if role_problem
            for message in _run_checks(role_problem)
        ]
    messages = list(_run_checks(problem))
    if not messages and (reference_problem := problem.yardstick()):
        return [f"On the yardstick: {message}" for message in _run_checks(reference_problem)]
    return messages


def check(problem: object, /, **options: object) -> None:
    """Test a problem for common implementation errors.

    These include wrong shapes, NaN, unseeded randomness, modified input, and scores that depend on other rows.

    Args:
        problem: Any `spec` that `get_problem` accepts.
        **options: The problem's options.

    Raises:
        GameoptError: If a check fails. The message lists each error and its fix.

    Example:
        >>> gameopt.check("pymoo:zdt1")
    """
    instance = get_problem(problem, **options)
    if messages := _collect_messages(instance):
        raise GameoptError("\n".join([f"{instance.name} fails the check.", *(f"- {message}" for message in messages)]))
