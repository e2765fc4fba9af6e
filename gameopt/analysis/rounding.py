"""The removal of floating-point rounding errors, before values are tested, plotted or printed."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from gameopt.core.fronts.pareto import SCORE_TOLERANCE
from gameopt.core.result import Result
from gameopt.core.spaces import Probabilities
from gameopt.core.typing import Array

FLOAT_ERROR = 1e-13
"""The largest rounding error of a value that is exactly 0, relative to the magnitude of its operands."""
MIN_ERROR_FRACTION = 1e-7
"""The smallest cancellation residue, as a fraction of the rounding error. A smaller nonzero value is significant."""
MIN_TINY_VALUE_FRACTION = 0.25
"""If this fraction of the final scores is too small to be a rounding error, the scores converge to 0."""
MIN_DISTINCT_SMALL_VALUES = 3


def estimate_resolution(initial_scores: Array, final_scores: Array, known_scores: Array) -> float:
    """Estimate the rounding error of one objective near 0, from the magnitude of `initial_scores`.

    Return 0 if the scores show that such small values are significant, as with huge penalties or a sum of squares.
    """
    # Deduplicate, so that a repeated penalty value does not dominate the median.
    magnitudes = np.unique(np.abs(initial_scores[np.isfinite(initial_scores)]))
    if not len(magnitudes) or not len(final_scores):
        return 0.0
    rounding_error = FLOAT_ERROR * float(np.median(magnitudes))

    def compute_tiny_fraction(values: Array) -> float:
        return float(np.mean((values != 0) & (np.abs(values) < MIN_ERROR_FRACTION * rounding_error)))

    # Rounding errors take a few values, which repeat and include 0. Scores that converge to 0 are all distinct.
    small_scores = final_scores[np.abs(final_scores) <= rounding_error]
    are_distinct = len(np.unique(small_scores)) == len(small_scores) >= MIN_DISTINCT_SMALL_VALUES
    have_same_sign = abs(np.sign(small_scores).sum()) == len(small_scores)
    are_below_error = compute_tiny_fraction(final_scores) >= max(MIN_TINY_VALUE_FRACTION, np.mean(final_scores == 0))
    converges_to_zero = 0 not in known_scores and ((are_distinct and have_same_sign) or are_below_error)
    return 0.0 if compute_tiny_fraction(magnitudes) or converges_to_zero else rounding_error


def _estimate_column_resolutions(initial_F: Array, final_F: Array, known_F: Array) -> list[float]:
    return [estimate_resolution(*columns) for columns in zip(initial_F.T, final_F.T, known_F.T, strict=True)]


def _is_close(values: Array, other_values: Array, resolution: float) -> Array:
    return np.isclose(values, other_values, rtol=SCORE_TOLERANCE, atol=resolution)


def round_to_zero(values: Array, resolution: float | Array) -> Array:
    """Return `values` with 0 for those whose magnitude is at most `resolution`."""
    return np.where(np.abs(values) <= resolution, 0.0, values)


def zeroed(values: ArrayLike, scale: ArrayLike) -> Array:
    """Return `values` with 0 for those that are within the rounding error of numbers as large as `scale`.

    Args:
        values: The numbers to print or plot.
        scale: The magnitude of the numbers from which `values` were computed.
    """
    return round_to_zero(np.asarray(values, dtype=float), FLOAT_ERROR * np.abs(scale))


def estimate_score_resolutions(result: Result, comparable: bool = False) -> Array:
    """Estimate the resolution of each objective of `result.F`, or of `result.comparable_front()` if `comparable`."""
    initial_F = result.first_F
    final_F = result.F
    known_F = result.measurements.get("known_front")
    if result.coevolution and result.coevolution.yardstick and comparable:
        initial_F = result.trace.F[: len(initial_F)]
        final_F = result.comparable_front()[1]
    elif result.problem.coevolving:  # The known front belongs to the reference problem.
        known_F = None
    return np.array(_estimate_column_resolutions(initial_F, final_F, final_F[:0] if known_F is None else known_F))


def without_rounding(result: Result) -> Result:
    """Return a copy of `result` with 0 for the scores and standard errors that are rounding errors.

    Args:
        result: The run.
    """
    F = round_to_zero(result.F, estimate_score_resolutions(result))
    standard_errors = None if result.standard_errors is None else zeroed(result.standard_errors, result.F)
    return replace(result, F=F, standard_errors=standard_errors)


def round_genomes_to_zero(result: Result) -> Array:
    """Return `result.X` with 0 for rounding errors. Only probabilities are changed, as only their scale is known."""
    return zeroed(result.X, 1) if isinstance(result.problem.space, Probabilities) else result.X


def round_effects_to_zero(effects: Array, result: Result) -> Array:
    """Return the (genes, objectives) `effects` with 0 for those that are rounding errors of the scores of `result`."""
    return zeroed(effects, np.median(np.abs(result.comparable_front()[1]), axis=0))


def merge_ties(values: Array, resolution: float = 0) -> Array:
    """Return `values` with those that differ only by rounding errors made equal. `resolution` is the error near 0."""
    levels, inverse = np.unique(round_to_zero(values, resolution), return_inverse=True)
    # Each level is compared with the minimum of its group, so that small steps cannot sum to a significant difference.
    for index in np.flatnonzero(_is_close(levels[1:], levels[:-1], resolution)) + 1:
        if levels[index] - levels[index - 1] <= resolution + SCORE_TOLERANCE * abs(levels[index - 1]):
            levels[index] = levels[index - 1]
    return levels[inverse]


def merge_ties_across_groups(groups: Mapping[str, Array], resolution: float) -> dict[str, Array]:
    """Apply `merge_ties` to the values of all `groups` together, and return them by group."""
    all_values = np.concatenate(list(groups.values()))
    merged_values = merge_ties(all_values.ravel(), resolution).reshape(all_values.shape)
    group_starts = np.cumsum(list(map(len, groups.values())))[:-1]
    return dict(zip(groups, np.split(merged_values, group_starts), strict=True))


def round_to_levels(values: Array, levels: Array, resolution: float = 0) -> Array:
    """Replace each of `values` that is within a rounding error of one of the ascending `levels` with that level."""
    values = round_to_zero(values, resolution)
    if not len(levels):
        return values
    nearest_levels = levels[np.searchsorted(levels[:-1] / 2 + levels[1:] / 2, values)]
    return np.where(_is_close(values, nearest_levels, resolution), nearest_levels, values)


class ScoreLevels:
    """The distinct final scores of a problem's runs, in each objective."""

    def __init__(self, initial_F: Array, final_F: Array, known_F: Array, reference_points: Array) -> None:
        """Find the levels of `final_F` at the scale of `initial_F`, preserving `known_F` and `reference_points`."""
        self.resolutions = _estimate_column_resolutions(initial_F, final_F, known_F)
        fixed_F = np.vstack([known_F, reference_points])
        self._levels = []
        for final_scores, fixed_scores, resolution in zip(final_F.T, fixed_F.T, self.resolutions, strict=True):
            fixed_levels = np.unique(merge_ties(fixed_scores, resolution))
            final_levels = merge_ties(round_to_levels(final_scores, fixed_levels, resolution), resolution)
            self._levels.append(np.union1d(fixed_levels, final_levels))

    def merge_ties(self, F: Array) -> Array:
        """Return the scores `F`, with those that are within a rounding error of a level set to that level."""
        columns = zip(F.T, self._levels, self.resolutions, strict=True)
        return np.column_stack([round_to_levels(scores, levels, resolution) for scores, levels, resolution in columns])
