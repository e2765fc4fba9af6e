"""Calls a problem's `recheck` hook on a run's front, and corrects the result if the hook returns another problem."""

from dataclasses import replace
from functools import partial

import numpy as np

from gameopt.core.fronts.pareto import front_rows, thinned
from gameopt.core.problem import Problem, get_reference_problem
from gameopt.core.randomness import SeedStream
from gameopt.core.result import ProblemRecord, Recommendation, Result, Trace

from .policies.final_selection import MIN_SAMPLE_COUNT, estimate_scores
from .verification import verify_front

MAX_SAMPLED_GENOMES = 20
"""The largest number of front genomes that are scored on a corrected problem that is noisy."""


def _rescore_front(result: Result, corrected_problem: Problem) -> Recommendation:
    X = result.comparable_front()[0]
    if corrected_problem.noisy:
        X = thinned(X, MAX_SAMPLED_GENOMES)
        rng = np.random.default_rng((result.seed, SeedStream.CORRECTED_SCORES))
        return estimate_scores(partial(corrected_problem.evaluate, seed=rng), X, MIN_SAMPLE_COUNT * len(X))
    F = corrected_problem.evaluate(X)
    rows = front_rows(F, corrected_problem.objectives)
    return Recommendation(X[rows], F[rows], np.zeros_like(F[rows]))


def _apply_correction(result: Result, corrected_problem: Problem) -> Result:
    front = _rescore_front(result, corrected_problem)
    problem_record = ProblemRecord.from_problem(corrected_problem)
    # The earlier scores may be wrong too, so the trace holds only the corrected ones.
    trace = Trace(np.full(len(front.F), result.evaluations), front.F)
    result = replace(result, trace=trace, checkpoints=None, measurements={})
    if result.coevolution:
        return replace(result, coevolution=replace(result.coevolution, yardstick=problem_record, recommendation=front))
    standard_errors = front.standard_errors if corrected_problem.noisy else None
    return replace(
        result, X=front.X, F=front.F, standard_errors=standard_errors, problem=problem_record, source=corrected_problem
    )


def verify_and_correct_front(result: Result, problem: Problem) -> Result:
    """Verify the front of `result`. Return it with the notes of `recheck`, and any corrected problem's scores."""
    reference_problem = get_reference_problem(problem)
    if reference_problem is None:
        return result
    verify_front(result, reference_problem)
    if result.by_role or not len(X := result.comparable_front()[0]):
        return result
    rng = np.random.default_rng((result.seed, SeedStream.FRONT_CHECK))
    corrected_problem, notes = reference_problem.recheck(X, rng)
    result = replace(result, notes=(*result.notes, *notes))
    return result if corrected_problem is reference_problem else _apply_correction(result, corrected_problem)
