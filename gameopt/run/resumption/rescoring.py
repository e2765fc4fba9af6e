"""Verifies a stored result by scoring a few of its genomes again, since no hash covers all that a game can read."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gameopt.coevolution.opponents import OpponentPool
from gameopt.core.evaluation import evaluate_batch
from gameopt.core.fronts.pareto import thinned
from gameopt.core.problem import Problem
from gameopt.core.randomness import SeedStream
from gameopt.core.redaction import redact_value
from gameopt.core.result import Result, VerificationSample
from gameopt.core.typing import Array
from gameopt.run.verification import RELATIVE_TOLERANCE, ScoreMismatchError, compute_tolerance

from .inputs import find_changed_input

FRONT_FRACTION = 0.02
"""The largest number of front genomes to score again, as a fraction of the run's evaluations."""
MIN_FRONT_SIZE = 8
MAX_JOURNAL_ROWS = 64
POPULATION_ROWS = 4
SAMPLE_SEED = (0, SeedStream.VERIFICATION_SAMPLE)


class StaleRecordError(ScoreMismatchError):
    """The game or the optimizer no longer reproduces recorded work."""


class ScoredRows(NamedTuple):
    """Genomes with their recorded scores. `violation` is 0 where the problem has no constraints."""

    X: Array
    F: Array
    violation: Array


class RecordedScores(NamedTuple):
    """The values of a stored result that verify it."""

    sample: VerificationSample | None
    tolerance: Array
    inputs: Mapping[str, str]


def are_values_equal(actual_arrays: Sequence[Array], expected_arrays: Sequence[Array], tolerance: Array) -> bool:
    """Return whether the arrays are equal up to rounding. `tolerance` applies to the first pair, the scores."""
    if [values.shape for values in actual_arrays] != [values.shape for values in expected_arrays]:
        return False
    tolerances = [tolerance]
    tolerances += [
        RELATIVE_TOLERANCE * np.abs(values[np.isfinite(values)]).max(initial=0) for values in expected_arrays[1:]
    ]
    return all(
        np.allclose(actual_values, expected_values, RELATIVE_TOLERANCE, absolute_tolerance, equal_nan=True)
        for actual_values, expected_values, absolute_tolerance in zip(
            actual_arrays, expected_arrays, tolerances, strict=True
        )
    )


def create_score_error(problem: Problem) -> StaleRecordError:
    """Return the error for recorded scores that `problem` does not reproduce."""
    return StaleRecordError(f"{problem.name} does not reproduce the recorded scores, so its code or data has changed.")


def join_rows(batches: Sequence[ScoredRows]) -> ScoredRows:
    """Concatenate a non-empty sequence of batches."""
    return ScoredRows._make(map(np.concatenate, zip(*batches, strict=True)))


def select_rows(rows: ScoredRows, max_count: int) -> ScoredRows:
    """Return at most `max_count` evenly spaced rows, including the first and the last."""
    indices = thinned(np.arange(len(rows.X)), max_count)
    return ScoredRows._make(values[indices] for values in rows)


def sample_front(X: Array, F: Array, evaluation_count: int) -> ScoredRows:
    """Subsample the front `X`, `F` to max(`MIN_FRONT_SIZE`, `FRONT_FRACTION` * `evaluation_count`) rows."""
    max_count = max(MIN_FRONT_SIZE, int(FRONT_FRACTION * evaluation_count))
    return select_rows(ScoredRows(X, F, np.zeros(len(X))), max_count)


def _compute_values(problem: Problem, genomes: Sequence[Array]) -> tuple[Array, ...]:
    if not problem.coevolving:
        evaluation = evaluate_batch(problem, genomes[0], SAMPLE_SEED)
        return evaluation.scores, np.zeros(len(genomes[0])) if evaluation.violation is None else evaluation.violation
    opponent_pool = OpponentPool(problem)
    values = [np.concatenate(opponent_pool.score_populations(genomes, SAMPLE_SEED)[0])]
    if problem.has_constraints:
        values.append(problem.violation(genomes[0]))
    for view, X in zip(opponent_pool.population_views, genomes, strict=True):
        if reference_problem := view.yardstick():
            values.append(reference_problem.evaluate(X, SAMPLE_SEED))
    return tuple(values)


def _select_recorded_rows(result: Result, problem: Problem, journal_rows: ScoredRows | None) -> ScoredRows:
    # A surrogate's evaluations are cheap, so they do not increase the sample size.
    batches = [sample_front(result.X, result.F, 0 if result.uses_surrogate else result.evaluations)]
    if journal_rows is not None:
        batches.append(select_rows(journal_rows, MAX_JOURNAL_ROWS))
    elif (population := result.population) is not None and not problem.has_constraints:  # It stores no violations.
        rows = ScoredRows(population.X, population.F, np.zeros(len(population.X)))
        batches.append(select_rows(rows, POPULATION_ROWS))
    return join_rows(batches)


def _select_population(result: Result, min_rows: int) -> Array:
    """Return at least `min_rows` genomes from the front, the snapshots and the last generation of `result`."""
    assert result.coevolution is not None
    genome_groups = (result.X, result.coevolution.snapshot_X, result.coevolution.X)
    X = np.concatenate([thinned(group, POPULATION_ROWS // 2) for group in genome_groups])
    return np.resize(X, (max(len(X), min_rows), X.shape[1]))


def has_same_options(result: Result, problem: Problem) -> bool:
    """Return whether `problem` has every option value that `result` records."""
    return redact_value(result.problem.options).items() <= redact_value(problem.options).items()


def _has_reproducible_front(result: Result, problem: Problem) -> bool:
    """Return whether `problem` is exact, and `recheck` has not replaced its scores with another problem's."""
    return problem.kind == "exact" and has_same_options(result, problem)


def create_verification_sample(
    result: Result, problem: Problem, journal_rows: ScoredRows | None = None
) -> VerificationSample | None:
    """Select genomes from the front of a finished run and from `journal_rows`. Call it in the run's process.

    An exact run's own scores are the expected values. Other runs' scores depend on their batch, so the selected
    genomes are scored once here, with a fixed seed.
    """
    if problem.coevolving:
        results = result.by_role.values() or [result]
        genomes = tuple(_select_population(role_result, problem.min_rows) for role_result in results)
        return VerificationSample(genomes, _compute_values(problem, genomes))
    rows = _select_recorded_rows(result, problem, journal_rows)
    if not len(rows.X):
        return None
    genomes = (rows.X.astype(problem.space.dtype),)
    values = (rows.F, rows.violation) if _has_reproducible_front(result, problem) else _compute_values(problem, genomes)
    return VerificationSample(genomes, values)


def get_recorded_scores(result: Result, problem: Problem) -> RecordedScores:
    """Return the verification data of `result`, without scoring. An exact front replaces a missing sample."""
    sample = result.verification_sample
    if sample is None and _has_reproducible_front(result, problem):
        sample = create_verification_sample(result, problem)
    return RecordedScores(sample, compute_tolerance(result.first_F), result.inputs)


def verify_inputs(recorded_inputs: Mapping[str, str], current_inputs: Mapping[str, str]) -> None:
    """Raise `StaleRecordError` if a file that the game read has changed."""
    if name := find_changed_input(recorded_inputs, current_inputs):
        raise StaleRecordError(f"The file {name}, which the game reads, has changed.")


def verify_sample(problem: Problem, sample: VerificationSample, tolerance: Array) -> None:
    """Raise `StaleRecordError` unless `problem` reproduces the values of `sample`."""
    actual_values = _compute_values(problem, sample.genomes)
    if are_values_equal(actual_values, sample.values, tolerance):
        return
    # Unseeded noise, such as an external simulator's, is irreproducible. Only hashes can verify such a game.
    if problem.kind == "exact" or are_values_equal(_compute_values(problem, sample.genomes), actual_values, tolerance):
        raise create_score_error(problem)
