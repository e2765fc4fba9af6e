"""The last check before an exact front is reported: `evaluate` must reproduce its scores."""

import numpy as np

from gameopt.core.errors import GameoptError
from gameopt.core.fronts.pareto import thinned
from gameopt.core.problem import Problem
from gameopt.core.result import Result
from gameopt.core.typing import Array

EVALUATION_FRACTION = 0.02
"""The largest number of genomes to score again, as a fraction of the run's evaluations."""
MIN_SAMPLE_SIZE = 2
REPEATED_SAMPLE_SIZE = 8
"""A smaller front is repeated up to this size, since a random score with few values may recur by chance."""
RELATIVE_TOLERANCE = 1e-6
SPREAD_TOLERANCE = 1e-5
"""A fraction of the first generation's spread. Together they allow for single precision that depends on the batch."""
MAX_GENOME_TEXT_LENGTH = 200


class ScoreMismatchError(GameoptError):
    """A run's scores differ from those of `evaluate`, so no part of its result may be reported."""


def compute_tolerance(first_scores: Array) -> Array:
    """Return the absolute tolerance of each objective, from the scores of a run's first generation.

    The spread is the median absolute deviation, which is robust to outliers such as penalties.
    """
    F = first_scores[np.isfinite(first_scores).all(axis=1)]
    spread = np.median(np.abs(F - np.median(F, axis=0)), axis=0) if len(F) else np.zeros(F.shape[1])
    return SPREAD_TOLERANCE * spread


def verify_front(result: Result, problem: Problem) -> None:
    """Rescore a sample of `result.comparable_front()` on `problem`, if `problem` is exact.

    Raises:
        ScoreMismatchError: If a score differs by more than rounding.
    """
    X, F = result.comparable_front()
    if problem.kind != "exact" or not len(X):
        return
    max_sample_size = max(MIN_SAMPLE_SIZE, int(EVALUATION_FRACTION * result.evaluations))
    if problem.has_stand_in:  # Most evaluations were the surrogate's, and a true one costs far more.
        max_sample_size = min(max_sample_size, REPEATED_SAMPLE_SIZE)
    sample_size = max(problem.min_rows, min(max_sample_size, max(len(X), REPEATED_SAMPLE_SIZE)))
    rows = np.resize(thinned(np.arange(len(X)), sample_size), sample_size)
    rescored_F = problem.evaluate(X[rows])
    tolerance = 0 if result.coevolution else compute_tolerance(result.first_F)
    is_equal = np.isclose(rescored_F, F[rows], rtol=RELATIVE_TOLERANCE, atol=tolerance)
    if is_equal.all():
        return
    index, column = np.argwhere(~is_equal)[0]
    if np.allclose(problem.evaluate(X[rows]), rescored_F, rtol=RELATIVE_TOLERANCE, atol=tolerance):
        cause_message = (
            "Either score_in_detail and score disagree, or a score depends on its batch or on data that changed."
        )
    else:
        cause_message = "Its scores are random. Draw from self.rng and declare noisy = True."
    raise ScoreMismatchError(
        f"{problem.name} is declared exact, but the run recorded {problem.objectives[column].name}="
        f"{F[rows[index], column]:.9g} and evaluate returns {rescored_F[index, column]:.9g} for genome "
        f"{problem.space.format(X[rows[index]])[:MAX_GENOME_TEXT_LENGTH]}. {cause_message} "
        "`gameopt check` finds the cause."
    )
