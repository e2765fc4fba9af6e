"""The criteria that stop a run before its budget is exhausted, and the stop reasons that results store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from gameopt.core.errors import GameoptError
from gameopt.core.fronts.indicators import hypervolume
from gameopt.core.objectives import get_cost_signs
from gameopt.core.problem import Problem, get_reference_problem
from gameopt.core.typing import Array

from .evaluator import BudgetedEvaluator

TIME_LIMIT_REACHED = "time limit reached"
TARGET_REACHED = "target reached"
STOPPED_BY_CALLBACK = "stopped by the callback"
SEARCH_EXHAUSTED = "the optimizer has no new genome to try"
LAST_COMPLETE_GENERATION = "stopped at the last whole generation"


class Generation(NamedTuple):
    """The argument of a run's `callback`, which stops the run by returning True."""

    X: Array
    """The genomes that were just evaluated."""
    F: Array
    """Their scores, in the game's own units and signs."""
    evaluations: int
    """The run's evaluation count so far."""
    seconds: float
    """The run's elapsed time."""
    role: str = ""
    """The population's role. In a game with roles, the callback is called once for each."""


type GenerationCallback = Callable[[Generation], object]


class StopRun(Exception):  # noqa: N818  # Control flow, like StopIteration.
    """Ends a run normally. Its message is the stop reason."""


class RecordedWork(NamedTuple):
    """The extent of the work that a resumed run replays."""

    evaluation_count: int = 0
    """No stopping criterion applies before this count is reached."""
    elapsed_seconds: float = 0.0
    """The time limit counts from this time."""


def is_measured_by_exploitability(problem: Problem) -> bool:
    """Return whether the target of a run on `problem` is an exploitability."""
    has_exploitability = getattr(problem, "has_exploitability", False)
    return problem.coevolving and has_exploitability and problem.default_measure == "exploitability"


def _require_finite_number(value: object, parameter_name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not np.isfinite(float(value)):
        raise GameoptError(f"{parameter_name} must be a finite number, got {value!r}.")
    return float(value)


@dataclass(frozen=True)
class StoppingCriteria:
    """The criteria that stop a run early. They are the same for every optimizer."""

    time_limit: float | None = None
    target: float | None = None
    callback: GenerationCallback | None = None
    reference_point: Sequence[float] | None = None
    """The reference point of a hypervolume `target`. Default: the problem's."""

    def validate_for(self, problem: Problem) -> None:
        """Raise `GameoptError` if a criterion is invalid, or cannot be measured on `problem`."""
        if self.time_limit is not None and _require_finite_number(self.time_limit, "time_limit") <= 0:
            raise GameoptError(f"time_limit must be above 0 seconds, got {self.time_limit!r}.")
        if self.callback is not None and not callable(self.callback):
            raise GameoptError(f"callback must be callable, got {self.callback!r}.")
        if self.target is None:
            return
        _require_finite_number(self.target, "target")
        if is_measured_by_exploitability(problem):
            return
        reference_problem = get_reference_problem(problem)
        if reference_problem is None:
            raise GameoptError(f"target={self.target!r} cannot be measured, because {problem.name} has no yardstick.")
        if reference_problem.n_obj > 1 and self.reference_point is None and reference_problem.reference_point is None:
            raise GameoptError(f"target={self.target!r} is a hypervolume, but {problem.name} has no reference_point.")

    def is_target_reached(self, problem: Problem, F: Array) -> bool:
        """Return whether `F` attains the target: a hypervolume, or a value of the only objective."""
        if self.target is None or not len(F):
            return False
        if problem.n_obj == 1:
            return bool(((F - self.target) * get_cost_signs(problem.objectives)).min() <= 0)
        reference_point = problem.reference_point if self.reference_point is None else self.reference_point
        assert reference_point is not None
        return hypervolume(F, problem.objectives, reference_point) >= self.target


class StoppingMonitor:
    """Applies `criteria` to one execution of a run."""

    def __init__(self, criteria: StoppingCriteria, evaluator: BudgetedEvaluator, recorded_work: RecordedWork) -> None:
        self.criteria = criteria
        self.recorded_work = recorded_work
        self.time_limit = criteria.time_limit or np.inf
        """The limit that `check_criteria` applies. A policy changes it to reserve time for its final selection."""
        self._evaluator = evaluator

    @property
    def is_replaying(self) -> bool:
        """Whether a resumed run has not yet reached its recorded evaluation count."""
        return self._evaluator.evaluation_count < self.recorded_work.evaluation_count

    def invoke_callback(self, X: Array, F: Array, elapsed_seconds: float, role: str = "") -> bool:
        """Pass the generation `X`, `F` to `criteria.callback`, if set. Return whether it requests a stop."""
        callback = self.criteria.callback
        if not callback:
            return False
        return bool(callback(Generation(X.copy(), F.copy(), self._evaluator.evaluation_count, elapsed_seconds, role)))

    def check_criteria(
        self, is_target_reached: Callable[[], bool], is_stop_requested: bool, elapsed_seconds: float
    ) -> None:
        """Raise `StopRun` if the target is reached, `is_stop_requested` is true, or `time_limit` is exceeded."""
        if self.is_replaying:
            return
        if self.criteria.target is not None and is_target_reached():
            raise StopRun(TARGET_REACHED)
        if is_stop_requested:
            raise StopRun(STOPPED_BY_CALLBACK)
        if elapsed_seconds - self.recorded_work.elapsed_seconds >= self.time_limit:
            raise StopRun(TIME_LIMIT_REACHED)

    def is_target_reached_by_front(self) -> bool:
        """Return whether the front of all generations attains the target. Use it only if the scores are exact."""
        return self.criteria.is_target_reached(self._evaluator.problem, self._evaluator.get_front()[1])
