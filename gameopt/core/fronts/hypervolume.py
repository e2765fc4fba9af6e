"""The volume of a union of boxes that share a corner: exact for small inputs, and otherwise an unbiased estimate."""

import moocore
import numpy as np

from gameopt.core.typing import Array

MAX_ALWAYS_EXACT_OBJECTIVES = 4
MAX_EXACT_POINTS = {5: 3500, 6: 400, 7: 130, 8: 70, 9: 48, 10: 36, 11: 28, 12: 23, 13: 20}
"""By objective count, the size of a spherical front on which moocore takes about 0.2 s."""
MAX_INCLUSION_EXCLUSION_POINTS = 18
MAX_INCLUSION_EXCLUSION_CELLS = 2**23
MAX_STANDARD_ERROR = 0.002
"""An estimate is refined until its relative standard error is below this."""
RELATIVE_ERROR_BOUND = 0.01
"""Five standard errors: the relative error that reports state."""
REPLICATE_COUNT = 16
INITIAL_SAMPLE_COUNT = 256
CHUNK_CELLS = 2**16


def _can_enumerate_subsets(point_count: int, n_obj: int) -> bool:
    return point_count <= MAX_INCLUSION_EXCLUSION_POINTS and 2**point_count * n_obj <= MAX_INCLUSION_EXCLUSION_CELLS


def can_compute_exactly(point_count: int, n_obj: int) -> bool:
    """Return whether the volume of `point_count` nondominated points is computed exactly."""
    return (
        n_obj <= MAX_ALWAYS_EXACT_OBJECTIVES
        or point_count <= MAX_EXACT_POINTS.get(n_obj, 0)
        or _can_enumerate_subsets(point_count, n_obj)
    )


def _sum_over_subsets(side_lengths: Array) -> float:
    """Return the union volume of the boxes `side_lengths` by inclusion-exclusion, in time linear in `n_obj`."""
    intersections = side_lengths[:1]
    signs = np.ones(1)
    for box_sides in side_lengths[1:]:
        intersections = np.vstack([intersections, box_sides, np.minimum(intersections, box_sides)])
        signs = np.concatenate([signs, [1], -signs])
    return float((signs * intersections.prod(axis=1)).sum())


def _sum_ray_weights(log_sides: Array, log_samples: Array) -> float:
    """Sum, over the rays through `log_samples`, the union's volume along the ray divided by that of all boxes."""
    log_side_columns = np.ascontiguousarray(log_sides.T, dtype=np.float32)
    chunk_size = max(1, CHUNK_CELLS // len(log_sides))
    weight_sum = 0.0
    for start in range(0, len(log_samples), chunk_size):
        chunk = log_samples[start : start + chunk_size].astype(np.float32)
        log_lengths = log_side_columns[0] - chunk[:, :1]
        for objective_index in range(1, len(log_side_columns)):
            np.minimum(
                log_lengths,
                log_side_columns[objective_index] - chunk[:, objective_index : objective_index + 1],
                out=log_lengths,
            )
        log_lengths -= log_lengths.max(axis=1, keepdims=True)
        weight_sum += float((1 / np.exp(len(log_side_columns) * log_lengths).sum(axis=1, dtype=float)).sum())
    return weight_sum


def estimate_union_volume(sides: Array) -> float:
    """Estimate the volume by importance sampling, to a relative standard error of `MAX_STANDARD_ERROR`.

    As in Karp and Luby's method, a box is drawn in proportion to its volume, and then a point in it. The overlap is
    integrated exactly along the ray through that point. Independently scrambled Sobol sequences give the error.
    """
    from scipy.stats import qmc

    log_sides = np.log(np.unique(sides, axis=0))  # Sorted, so that the row order does not change the estimate.
    log_volumes = log_sides.sum(axis=1)
    cumulative_weights = np.cumsum(np.exp(log_volumes - log_volumes.max()))
    samplers = [qmc.Sobol(sides.shape[1] + 1, rng=seed) for seed in range(REPLICATE_COUNT)]
    weight_sums = np.zeros(REPLICATE_COUNT)
    sample_count = 0
    while not sample_count or weight_sums.std(ddof=1) > MAX_STANDARD_ERROR * weight_sums.mean() * REPLICATE_COUNT**0.5:
        batch_size = sample_count or INITIAL_SAMPLE_COUNT
        for index, sampler in enumerate(samplers):
            unit_samples = sampler.random(batch_size)
            box_indices = np.searchsorted(cumulative_weights, unit_samples[:, 0] * cumulative_weights[-1])
            weight_sums[index] += _sum_ray_weights(log_sides, log_sides[box_indices] + np.log1p(-unit_samples[:, 1:]))
        sample_count += batch_size
    return float(weight_sums.mean() / sample_count * cumulative_weights[-1] * np.exp(log_volumes.max()))


def compute_union_volume(sides: Array) -> float:
    """Return the volume of the union of boxes from the origin, whose positive side lengths are the rows of `sides`."""
    point_count, n_obj = sides.shape
    if not can_compute_exactly(point_count, n_obj):
        return estimate_union_volume(sides)
    if n_obj <= MAX_ALWAYS_EXACT_OBJECTIVES or n_obj in MAX_EXACT_POINTS:
        return float(moocore.hypervolume(-sides, ref=0))
    return _sum_over_subsets(sides)
