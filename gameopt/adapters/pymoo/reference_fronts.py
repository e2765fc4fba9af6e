"""The true front of a pymoo problem, computed deterministically and without network access."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from inspect import signature
from math import comb

import numpy as np
from pymoo.constraints.as_obj import ConstraintsAsObjective
from pymoo.constraints.as_penalty import ConstraintsAsPenalty
from pymoo.core.problem import Problem as PymooBase
from pymoo.problems.many.wfg import WFG
from pymoo.util.remote import Remote

from gameopt.adapters.scalarization import build_weight_lattice
from gameopt.core.typing import Array
from gameopt.plugins.file_loader import format_exception_summary
from gameopt.plugins.user_code import get_package_name

BIOBJECTIVE_DIRECTION_COUNT = 100
MAX_PARTITIONS = 15
MAX_DIRECTIONS = 1000
MAX_WFG_POSITIONS = 14
"""pymoo scores all 2**k corners of a WFG problem's k position variables to find its front."""
_remote_lock = threading.RLock()


@contextmanager
def _disable_downloads() -> Iterator[None]:
    """Clear `Remote.server` in this context, so that a missing data file raises instead of being downloaded."""
    with _remote_lock:
        remote = Remote.get_instance()
        original_server = remote.server
        remote.server = ""
        try:
            yield
        finally:
            remote.server = original_server


def _build_reference_directions(n_obj: int) -> Array:
    """Return reference directions in pymoo's order. They equal pymoo's defaults, which exist for `n_obj` 2 and 3."""
    max_direction_count = min(MAX_DIRECTIONS, comb(MAX_PARTITIONS + n_obj - 1, MAX_PARTITIONS))
    return build_weight_lattice(n_obj, BIOBJECTIVE_DIRECTION_COUNT if n_obj == 2 else max_direction_count)[::-1].copy()


def _is_defined_in_pymoo(definition: object) -> bool:
    return get_package_name(getattr(definition, "__module__", "")) == "pymoo"


def compute_reference_front(problem: PymooBase) -> Array | None:
    """Return `problem.pareto_front()`, or None if that front is unavailable or belongs to other scores."""
    has_inherited_front = all(map(_is_defined_in_pymoo, (problem._calc_pareto_front, problem.pareto_front)))
    if has_inherited_front and not _is_defined_in_pymoo(problem._evaluate):
        return None
    if isinstance(problem, ConstraintsAsPenalty | ConstraintsAsObjective):
        return None  # They inherit the constrained front, but infeasible genomes can be optimal for them.
    problem_copy = object.__new__(
        type(problem)
    )  # pymoo caches the front, which would change the fingerprint of `problem`.
    vars(problem_copy).update(vars(problem), cache={}, callback=None)
    if isinstance(problem, WFG):
        if problem.k > MAX_WFG_POSITIONS:
            return None
        problem_copy._rand_optimal_position = partial(
            problem_copy._rand_optimal_position, random_state=np.random.default_rng(0)
        )
    needs_directions = "ref_dirs" in signature(problem._calc_pareto_front).parameters
    try:
        arguments = {"ref_dirs": _build_reference_directions(problem.n_obj)} if needs_directions else {}
        with _disable_downloads():
            front = problem_copy.pareto_front(**arguments)
        if front is None:
            return None
        front = np.array(front, dtype=float, ndmin=2)
        if front.shape[1:] != (problem.n_obj,) or not front.size or not np.isfinite(front).all():
            raise ValueError(f"expected finite numbers in {problem.n_obj} columns, got an array of shape {front.shape}")
    except Exception as error:  # pymoo raises the base class for the fronts that it lacks.
        if not _is_defined_in_pymoo(type(problem)):
            message = f"The front of {type(problem).__name__} is ignored. {format_exception_summary(error)}"
            warnings.warn(message, stacklevel=2)
        return None
    return front
