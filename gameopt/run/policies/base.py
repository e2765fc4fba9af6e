"""The interface between the driver and a run policy."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gameopt.core.problem import Problem
from gameopt.core.result import Coevolution, ScoredGenomes, Trace
from gameopt.core.typing import Array
from gameopt.optimizers.base import Optimizer
from gameopt.run.archive import Archive
from gameopt.run.evaluator import BudgetedEvaluator
from gameopt.run.stopping import StoppingMonitor
from gameopt.run.warm_start import WarmStart


class RunContext(NamedTuple):
    """The objects that the driver provides to a policy."""

    optimizer: Optimizer
    warm_start: WarmStart
    evaluator: BudgetedEvaluator
    monitor: StoppingMonitor
    rng: np.random.Generator


@dataclass(frozen=True, kw_only=True)
class RunOutcome:
    """The values of one population's `Result` that depend on the policy. `Result` documents the shared fields."""

    problem: Problem
    """The view of the problem that is passed to this population's optimizer."""
    archive: Archive
    X: Array
    F: Array
    population: ScoredGenomes
    notes: Sequence[str]
    standard_errors: Array | None = None
    checkpoints: Trace | None = None
    trace: Trace | None = None
    """Replaces the trace of `archive`."""
    coevolution: Coevolution | None = None
    measurements: dict[str, Array] = field(default_factory=dict)
    uses_surrogate: bool = False


class RunPolicy(ABC):
    """Allocates the budget of one run, and selects the genomes to report. Its constructor evaluates nothing."""

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._evaluator = context.evaluator
        self._monitor = context.monitor
        self._problem = context.evaluator.problem

    @abstractmethod
    def execute_search(self) -> str:
        """Search, compute the final estimates and return the stop reason. Raise `StopRun` to stop early."""

    @abstractmethod
    def finalize_run(self, is_urgent: bool) -> None:
        """Compute the final estimates after an early stop. `is_urgent` limits their duration, after an exception."""

    @abstractmethod
    def get_outcomes(self) -> list[RunOutcome]:
        """Return the outcome of each population, without evaluating. It is valid at any time after the first batch."""
