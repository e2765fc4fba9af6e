"""Quality indicators of a front. They take scores in the game's own signs."""

from collections.abc import Sequence

import moocore
import numpy as np
from numpy.typing import ArrayLike

from gameopt.core.errors import GameoptError
from gameopt.core.objectives import Objective, get_cost_signs
from gameopt.core.typing import Array

from .hypervolume import can_compute_exactly, compute_union_volume
from .pareto import SCORE_TOLERANCE, compute_nondominated_mask

INDICATORS = ("hypervolume", "igd_plus", "epsilon")
STRATEGY_METRICS = ("exploitability", "cross_play")
"""The metrics of a coevolving run's mixed strategy, whereas `INDICATORS` measure a front."""
MAX_LOG_VOLUME = 690
"""A float holds volumes from about exp(-708) to exp(709)."""
NADIR_MARGIN_DIVISOR = 10


def _to_costs(F: ArrayLike, objectives: Sequence[Objective]) -> Array:
    F = np.atleast_2d(np.asarray(F, dtype=float))
    if F.ndim != 2 or F.shape[1] != len(objectives) or not np.isfinite(F).all():
        raise GameoptError(f"Scores must be rows of {len(objectives)} finite numbers. The array has shape {F.shape}.")
    return F * get_cost_signs(objectives)


def _compute_box_sides(F: ArrayLike, objectives: Sequence[Objective], reference: ArrayLike) -> Array:
    """Return the distances from `reference` of the nondominated rows of `F` that are better in every objective."""
    side_lengths = _to_costs(reference, objectives)[0] - _to_costs(F, objectives)
    side_lengths = side_lengths[(side_lengths > 0).all(axis=1)]
    return side_lengths[compute_nondominated_mask(-side_lengths)]


def is_hypervolume_exact(F: ArrayLike, objectives: Sequence[Objective], reference: ArrayLike) -> bool:
    """Return whether `hypervolume` is exact for `F`, `objectives` and `reference`."""
    return can_compute_exactly(*_compute_box_sides(F, objectives, reference).shape)


def _is_representable(side_lengths: Array) -> bool:
    return not len(side_lengths) or bool(abs(np.log(side_lengths).sum(axis=1).max()) < MAX_LOG_VOLUME)


def is_hypervolume_representable(F: ArrayLike, objectives: Sequence[Objective], reference: ArrayLike) -> bool:
    """Return whether the hypervolume of `F` from `reference` neither overflows nor underflows a float."""
    return _is_representable(_compute_box_sides(F, objectives, reference))


def hypervolume(F: ArrayLike, objectives: Sequence[Objective], reference: ArrayLike) -> float:
    """Compute the volume that the scores `F` dominate, measured from `reference`.

    It is exact in up to 4 objectives, and beyond that for small fronts: up to 3,500 nondominated points in 5
    objectives, 70 in 8, 36 in 10 and 18 in 20. Otherwise it is a deterministic, unbiased estimate within 1%.

    Args:
        F: (n, n_obj) scores, in the game's own signs.
        objectives: The direction of each column.
        reference: The reference point: a worst-case score in each objective, in the same signs.

    Returns:
        The volume, or NaN if it is outside the range of a float, as it can be with hundreds of objectives.

    Raises:
        GameoptError: If `F` or `reference` has the wrong shape or a non-finite value.

    Example:
        >>> gameopt.hypervolume([[3, 1]], [gameopt.maximize("own"), gameopt.minimize("other")], [0, 5])
        12.0

    References:
        Zitzler and Thiele (1999), "Multiobjective evolutionary algorithms: a comparative case study and the strength
        Pareto approach".
    """
    side_lengths = _compute_box_sides(F, objectives, reference)
    if not len(side_lengths):
        return 0.0
    if len(objectives) == 1:
        return float(side_lengths.max())
    if not _is_representable(side_lengths):
        return np.nan
    # Scaling by powers of 2 is exact. Scaling the largest box to a volume near 1 keeps partial products in range.
    largest_box = side_lengths[np.log(side_lengths).sum(axis=1).argmax()]
    exponents = np.diff(np.log2(largest_box).cumsum().round().astype(int), prepend=0)
    return float(np.ldexp(compute_union_volume(np.ldexp(side_lengths, -exponents)), exponents.sum()))


def compute_igd_plus(F: ArrayLike, objectives: Sequence[Objective], reference_front: ArrayLike) -> float:
    """Compute IGD+: the mean distance from each point of `reference_front` to the region that `F` dominates."""
    costs = _to_costs(F, objectives)
    reference_costs = _to_costs(reference_front, objectives)
    if not len(costs) or not len(reference_costs):
        return np.inf
    if len(objectives) == 1:
        return max(0.0, float(costs.min() - reference_costs.min()))
    return float(moocore.igd_plus(costs, ref=reference_costs))


def epsilon(F: ArrayLike, objectives: Sequence[Objective], reference_front: ArrayLike) -> float:
    """Compute the additive epsilon indicator: the improvement in every objective that `F` needs to cover a front.

    Args:
        F: (n, n_obj) scores, in the game's own signs.
        objectives: The direction of each column.
        reference_front: The scores to cover, in the same signs.

    Returns:
        A number in the objectives' units. Lower is better, and it is infinite if either set is empty.

    Raises:
        GameoptError: If `F` or `reference_front` has the wrong shape or a non-finite value.

    Example:
        >>> gameopt.epsilon([[2, 2]], [gameopt.maximize("own"), gameopt.minimize("other")], [[3, 2]])
        1.0

    References:
        Zitzler, Thiele, Laumanns, Fonseca and Grunert da Fonseca (2003), "Performance assessment of multiobjective
        optimizers: an analysis and review".
    """
    costs = _to_costs(F, objectives)
    reference_costs = _to_costs(reference_front, objectives)
    if not len(costs) or not len(reference_costs):
        return np.inf
    if len(objectives) == 1:
        return float(costs.min() - reference_costs.min())
    return float(moocore.epsilon_additive(costs, ref=reference_costs))


def compute_padded_nadir(F: Array, objectives: Sequence[Objective]) -> Array:
    """Return the nadir of `F`, offset by 10% of its range, so that the extreme points contribute hypervolume."""
    costs = _to_costs(F, objectives)
    if not len(costs):
        return np.zeros(len(objectives))
    ranges = np.ptp(costs, axis=0)
    magnitudes = np.abs(costs).max(axis=0)
    scales = np.where(ranges > SCORE_TOLERANCE * magnitudes, ranges, np.where(magnitudes > 0, magnitudes, 1))
    margin = scales / NADIR_MARGIN_DIVISOR
    return (costs.max(axis=0) + margin) * get_cost_signs(objectives)
