"""Empirical attainment functions: the fraction of an optimizer's runs that weakly dominate each point."""

from collections.abc import Sequence

import moocore
import numpy as np

from gameopt.core.fronts.pareto import front_rows
from gameopt.core.objectives import Objective, get_cost_signs
from gameopt.core.result import Result
from gameopt.core.typing import Array

CEILING_TOLERANCE = 1e-9
"""Subtracted before `np.ceil`, so that a rounding error does not increase the required run count by 1."""


def compute_pooled_front(runs: Sequence[Result], objectives: Sequence[Objective]) -> tuple[Array, Array, Array]:
    """Return the genomes, scores and seeds on the Pareto front of the union of the fronts of `runs`."""
    genomes_by_run, scores_by_run = zip(*map(Result.comparable_front, runs), strict=True)
    seeds = np.repeat([run.seed for run in runs], list(map(len, scores_by_run)))
    F = np.vstack(scores_by_run)
    front_indices = front_rows(F, objectives)
    return np.vstack(genomes_by_run)[front_indices], F[front_indices], seeds[front_indices]


def compute_attainment_surface(fronts: Sequence[Array], objectives: Sequence[Objective], run_fraction: float) -> Array:
    """Return the best points that at least `run_fraction` of `fronts` attain, in two or three objectives."""
    signs = get_cost_signs(objectives)
    min_run_count = max(1, int(np.ceil(run_fraction * len(fronts) - CEILING_TOLERANCE)))
    costs_by_run = [F * signs for F in fronts if len(F)]
    if len(costs_by_run) < min_run_count:
        return np.empty((0, len(objectives)))
    run_indices = np.repeat(np.arange(len(costs_by_run)), list(map(len, costs_by_run)))
    percentile = 100 * (min_run_count - 0.5) / len(costs_by_run)  # moocore rounds it up to a number of runs.
    surface = moocore.eaf(np.vstack(costs_by_run), run_indices, percentiles=[percentile])[:, :-1]
    return surface[np.argsort(surface[:, 0])] * signs


def compute_attainment(fronts: Sequence[Array], objectives: Sequence[Objective], xs: Array, ys: Array) -> Array:
    """Return the (ys, xs) fraction of `fronts` that attain each grid point, in two objectives."""
    signs = get_cost_signs(objectives)
    attaining_run_counts = np.zeros((len(ys), len(xs)))
    for F in fronts:
        costs = (F * signs)[np.argsort(F[:, 0] * signs[0])]
        running_minimum = np.minimum.accumulate(np.append(np.inf, costs[:, 1]))
        attaining_run_counts += (
            running_minimum[np.searchsorted(costs[:, 0], xs * signs[0], side="right")] <= ys[:, None] * signs[1]
        )
    return attaining_run_counts / len(fronts)


def compute_attainment_difference(
    first_fronts: Sequence[Array], second_fronts: Sequence[Array], objectives: Sequence[Objective], xs: Array, ys: Array
) -> Array:
    """Return the (ys, xs) attainment of `first_fronts` minus that of `second_fronts`."""
    return compute_attainment(first_fronts, objectives, xs, ys) - compute_attainment(second_fronts, objectives, xs, ys)


def has_same_attainment(
    first_fronts: Sequence[Array], second_fronts: Sequence[Array], objectives: Sequence[Objective]
) -> bool:
    """Return whether `first_fronts` and `second_fronts` have equal attainment functions."""
    run_fractions = {
        run_count / len(fronts) for fronts in (first_fronts, second_fronts) for run_count in range(1, len(fronts) + 1)
    }
    return all(
        np.array_equal(
            compute_attainment_surface(first_fronts, objectives, run_fraction),
            compute_attainment_surface(second_fronts, objectives, run_fraction),
        )
        for run_fraction in run_fractions
    )
