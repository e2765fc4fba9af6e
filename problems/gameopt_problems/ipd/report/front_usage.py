"""A front with its scores and gene usage, which are the input of the report's gene tables and figures."""

from typing import NamedTuple, Self

import numpy as np

from gameopt import Array
from gameopt.toolkit import zeroed
from gameopt_problems.ipd.analysis.knockouts import compute_knockout_losses
from gameopt_problems.ipd.exact_field import ExactField
from gameopt_problems.ipd.match_settings import RELATIVE_TOLERANCE
from gameopt_problems.ipd.time_limits import REPORT_SECONDS, TimeEstimateError

MIN_BANDS = 12
MAX_BANDS = 60


def round_scores_to_zero(exact_opponents: ExactField, F: Array) -> Array:
    """Return `F` with 0 for scores in which positive and negative payoffs cancel up to rounding."""
    return zeroed(
        F, [0 if name == "fixation" else exact_opponents.score_ranges[0] for name in exact_opponents.objective_names]
    )


class FrontUsage(NamedTuple):
    """Genomes with their scores and gene usage against `exact_opponents`."""

    exact_opponents: ExactField
    name: str
    """The name of the front in captions."""
    X: Array
    F: Array
    usage: Array

    @classmethod
    def from_genomes(cls, exact_opponents: ExactField, name: str, X: Array) -> Self:
        """Score `X` against `exact_opponents`."""
        details = exact_opponents.scorer.score_in_detail(X)
        return cls(
            exact_opponents, name, X, round_scores_to_zero(exact_opponents, details.F), np.asarray(details.usage)
        )

    @property
    def description(self) -> str:
        """The names of the front and of its opponents, for a caption."""
        return (
            f"{self.name}, against {self.exact_opponents.name}"
            f"{' and in self-play' if self.exact_opponents.has_self_play else ''}"
        )

    def describe_rows(self, rows: list[int]) -> str:
        """Return the description of `rows` of the front, for a caption."""
        return self.description if len(rows) == len(self.X) else f"{len(rows)} of the strategies of {self.description}"

    def compute_losses(self, rows: list[int] | Array, max_seconds: float = REPORT_SECONDS) -> tuple[Array, list[str]]:
        """Return the knockout losses of `rows` and no note, or NaN and a note if they would exceed `max_seconds`."""
        try:
            return compute_knockout_losses(self.exact_opponents, self.X[rows], self.usage[rows], max_seconds), []
        except TimeEstimateError as error:
            return np.full((*self.X[rows].shape, len(self.exact_opponents.preserved_columns)), np.nan), [str(error)]


def compute_score_bands(scores: Array) -> tuple[Array, Array]:
    """Return evenly spaced levels in descending order, and the index of the score nearest to each.

    The index is -1 if no score is within half a step of the level.
    """
    if np.ptp(scores) <= RELATIVE_TOLERANCE * np.abs(scores).max():
        return scores[:1], np.zeros(1, int)
    levels, step = np.linspace(scores.max(), scores.min(), np.clip(len(scores), MIN_BANDS, MAX_BANDS), retstep=True)
    distances = np.abs(scores - levels[:, None])
    return levels, np.where(distances.min(axis=1) <= abs(step) / 2, distances.argmin(axis=1), -1)
