"""The final fronts of all runs on one problem, with a common reference front and reference point."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from gameopt.core.fronts.indicators import compute_padded_nadir
from gameopt.core.fronts.pareto import front_rows
from gameopt.core.result import ProblemRecord, Result

from .rounding import ScoreLevels

INITIAL_TRACE_ROWS = 100
"""The number of a coevolving run's first scores on its reference problem that set the scale of rounding errors."""


def get_reference_problem_record(run: Result) -> ProblemRecord | None:
    """Return the record of the problem with fixed opponents on which a coevolving `run` was measured, if any."""
    return run.coevolution.yardstick if run.coevolution else None


class ComparedFronts:
    """Fronts in which scores that differ only by rounding errors are equal."""

    def __init__(
        self,
        results: Mapping[str, Sequence[Result]],
        known_front: ArrayLike | None,
        explicit_reference_point: ArrayLike | None,
    ) -> None:
        """Merge the ties in the fronts of `results`. `known_front` and `explicit_reference_point` are optional."""
        all_runs = [run for runs in results.values() for run in runs]
        objectives = all_runs[0].judged_on.objectives
        raw_fronts = {label: [run.comparable_front()[1] for run in runs] for label, runs in results.items()}
        raw_scores = np.vstack([F for fronts in raw_fronts.values() for F in fronts])
        has_reference_problem = get_reference_problem_record(all_runs[0]) is not None
        initial_scores = [
            run.trace.F[:INITIAL_TRACE_ROWS] if has_reference_problem else run.first_F for run in all_runs
        ]
        known_rows, reference_point_rows = (
            np.reshape(() if rows is None else rows, (-1, len(objectives)))
            for rows in (known_front, explicit_reference_point)
        )
        self.levels = ScoreLevels(np.vstack(initial_scores), raw_scores, known_rows, reference_point_rows)
        self.by_optimizer = {label: list(map(self.levels.merge_ties, fronts)) for label, fronts in raw_fronts.items()}
        self.known_front = None if known_front is None else self.levels.merge_ties(np.array(known_front))
        if self.known_front is None:
            spanned_scores = self.levels.merge_ties(raw_scores)
            self.reference_front = spanned_scores[front_rows(spanned_scores, objectives)]
        else:
            spanned_scores = self.reference_front = self.known_front
        if explicit_reference_point is None:
            self.reference_point = compute_padded_nadir(spanned_scores, objectives)
        else:
            self.reference_point = np.array(explicit_reference_point)
