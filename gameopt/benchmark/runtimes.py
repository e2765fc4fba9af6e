"""Runtimes on the benchmark suite: the number of evaluations until a run reaches each hypervolume target."""

import csv
from bisect import bisect_left
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np

from gameopt.core.errors import GameoptError
from gameopt.core.fronts.indicators import compute_padded_nadir, hypervolume
from gameopt.core.result import ProblemRecord, Result
from gameopt.core.typing import Array

from .instances import VERSION
from .problem import Instance, load_reference_front

TARGETS = 10 ** -np.linspace(0.2, 4, 20)
"""The allowed hypervolume deficits, as fractions of the reference front's hypervolume: from 63% down to 0.01%."""
BUNDLED_RUNTIMES_PATH = Path(__file__).with_name("runtimes.csv")

Runtimes = dict[int, Array]
"""One optimizer's (runs, targets) runtimes, by instance number."""


def is_suite_instance(problem: ProblemRecord) -> bool:
    """Return whether `problem` is an instance of the current version of the suite."""
    return problem.origin == f"{Instance.__module__}.{Instance.__name__}" and problem.version == VERSION


def runtimes(result: Result) -> Array:
    """Compute a run's runtime for each of the benchmark suite's 20 hypervolume targets.

    Args:
        result: A run on an instance from `benchmark_suite`.

    Returns:
        For each target, the evaluation at which the run reached it, or infinity if it did not.

    Raises:
        GameoptError: If `result` is not a run on the current version of the suite.

    References:
        Hansen, Auger, Ros, Mersmann, Tušar and Brockhoff (2021), "COCO: A platform for comparing continuous optimizers
        in a black-box setting".
    """
    problem = result.problem
    trace = result.trace
    if not is_suite_instance(problem):
        raise GameoptError(
            f"result must be a run on version {VERSION} of the benchmark suite, "
            f"got a run on {problem.name} version {problem.version}."
        )
    reference_front = load_reference_front(problem.options["instance"]).F
    reference_point = compute_padded_nadir(reference_front, problem.objectives)
    reference_hypervolume = hypervolume(reference_front, problem.objectives, reference_point)

    @cache
    def compute_prefix_hypervolume(last_row: int) -> float:
        return hypervolume(trace.F[: last_row + 1], problem.objectives, reference_point)

    hitting_indices = [
        bisect_left(range(len(trace.F)), float(reference_hypervolume * (1 - target)), key=compute_prefix_hypervolume)
        for target in TARGETS
    ]
    return np.append(trace.evaluations, np.inf)[hitting_indices]


def load_bundled_runtimes() -> dict[str, Runtimes]:
    """Load the measured runtimes of the built-in optimizers, by optimizer name."""
    rows_by_optimizer: dict[str, dict[int, list[list[float]]]] = defaultdict(lambda: defaultdict(list))
    _, *rows = csv.reader(BUNDLED_RUNTIMES_PATH.read_text(encoding="utf-8").splitlines())
    for optimizer, _version, instance, _seed, *cells in rows:
        rows_by_optimizer[optimizer][int(instance)].append([float(cell or "inf") for cell in cells])
    return {
        optimizer: {instance: np.array(runtime_rows) for instance, runtime_rows in rows_by_instance.items()}
        for optimizer, rows_by_instance in rows_by_optimizer.items()
    }
