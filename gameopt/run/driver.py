"""The driver of every run. It executes a policy, handles stops and exceptions, and builds the result."""

import platform
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version

import numpy as np

from gameopt.core.problem import Problem, get_reference_problem
from gameopt.core.redaction import redact_value
from gameopt.core.result import INTERRUPTED, ProblemRecord, Result
from gameopt.optimizers.base import Optimizer

from .evaluator import BudgetedEvaluator, EvaluationJournal, ProgressCallback
from .front_correction import verify_and_correct_front
from .policies.base import RunContext, RunOutcome, RunPolicy
from .policies.coevolution import CoevolutionPolicy
from .policies.exact import ExactPolicy
from .policies.noisy import NoisyPolicy
from .stopping import RecordedWork, StoppingCriteria, StoppingMonitor, StopRun
from .surrogate.policy import SurrogatePolicy
from .verification import ScoreMismatchError, verify_front
from .warm_start import WarmStart

_RECORDED_PACKAGES = ("gameopt", "numpy", "numba", "scipy", "pymoo", "deap", "cma", "moocore")


class Interrupted(KeyboardInterrupt):
    """Raised by Ctrl-C during a run. `result` holds the partial result.

    Args:
        result: The result of the run up to the interrupt.
    """

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result


@cache
def _get_library_versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in _RECORDED_PACKAGES}}


def select_policy_class(problem: Problem) -> type[RunPolicy]:
    """Return the policy for the evaluation mode of `problem`."""
    if problem.coevolving:
        return CoevolutionPolicy
    if problem.has_stand_in:
        return SurrogatePolicy
    return NoisyPolicy if problem.noisy else ExactPolicy


@dataclass(frozen=True)
class Run:
    """One optimizer on one problem, with settings that `create_run` has validated."""

    problem: Problem
    optimizer: Optimizer
    budget: int
    seed: int
    criteria: StoppingCriteria
    warm_start: WarmStart

    def execute(
        self,
        progress: ProgressCallback | None = None,
        journal: EvaluationJournal | None = None,
        recorded_work: RecordedWork | None = None,
    ) -> Result:
        """Execute the run, within `use_workers`. An exception after the first batch gets the attribute `result`."""
        evaluator = BudgetedEvaluator(self.problem, self.budget, self.seed, journal, progress)
        monitor = StoppingMonitor(self.criteria, evaluator, recorded_work or RecordedWork())
        context = RunContext(self.optimizer, self.warm_start, evaluator, monitor, np.random.default_rng(self.seed))
        policy = select_policy_class(self.problem)(context)
        try:
            try:
                stop_reason = policy.execute_search()
            except StopRun as stop_signal:
                stop_reason = str(stop_signal)
                policy.finalize_run(is_urgent=False)
            if journal:
                journal.finish_verification(evaluator)
            return verify_and_correct_front(self._build_result(policy, evaluator, stop_reason), self.problem)
        except ScoreMismatchError:
            raise
        except (Exception, KeyboardInterrupt) as error:
            final_error = self._attach_partial_result(error, policy, evaluator)
            if final_error is error:
                raise
            raise final_error from None

    def _attach_partial_result(
        self, error: BaseException, policy: RunPolicy, evaluator: BudgetedEvaluator
    ) -> BaseException:
        """Return the exception to raise for `error`, with the partial result as its `result` if that is valid."""
        if not evaluator.archive.last_batch.evaluation_count:
            return error
        evaluator.disable_observers()
        with suppress(Exception, KeyboardInterrupt):  # The game may raise again, or the user may interrupt again.
            policy.finalize_run(is_urgent=True)
        is_interrupt = isinstance(error, KeyboardInterrupt)
        stop_reason = INTERRUPTED if is_interrupt else f"stopped by {type(error).__name__}"
        result = self._build_result(policy, evaluator, stop_reason)
        try:
            result = self._verify_partial_result(result, is_interrupt)
        except ScoreMismatchError as mismatch_error:
            return mismatch_error
        except Exception, KeyboardInterrupt:  # The verification may raise, or be interrupted.
            pass
        if is_interrupt:
            return Interrupted(result)
        error.result = result  # type: ignore[attr-defined]
        return error

    def _verify_partial_result(self, result: Result, is_interrupt: bool) -> Result:
        if result.coevolution and result.coevolution.yardstick is None:
            return result  # It has no score on a reference problem.
        if is_interrupt:
            return verify_and_correct_front(result, self.problem)
        verify_front(result, get_reference_problem(self.problem) or self.problem)
        return result

    def _build_result(self, policy: RunPolicy, evaluator: BudgetedEvaluator, stop_reason: str) -> Result:
        results = [self._build_population_result(outcome, evaluator, stop_reason) for outcome in policy.get_outcomes()]
        roles = getattr(self.problem, "roles", ()) if self.problem.coevolving else ()
        return replace(results[0], by_role=dict(zip(roles, results, strict=True))) if roles else results[0]

    def _build_population_result(self, outcome: RunOutcome, evaluator: BudgetedEvaluator, stop_reason: str) -> Result:
        history, trace = outcome.archive.build_records()
        first_F = outcome.archive.first_generation.F
        return Result(
            problem=ProblemRecord.from_problem(outcome.problem),
            optimizer=self.optimizer.name,
            optimizer_options=redact_value(self.optimizer.options),
            seed=self.seed,
            budget=self.budget,
            evaluations=outcome.archive.last_batch.evaluation_count,
            matches=evaluator.match_count,
            seconds=evaluator.elapsed_seconds,
            stop_reason=stop_reason,
            X=outcome.X,
            F=outcome.F,
            first_F=first_F[np.isfinite(first_F).all(axis=1)],
            history=history,
            trace=outcome.trace or trace,
            standard_errors=outcome.standard_errors,
            coevolution=outcome.coevolution,
            notes=tuple(outcome.notes),
            versions=_get_library_versions() | {name: version(name) for name in outcome.problem.libraries},
            measurements=outcome.measurements,
            checkpoints=outcome.checkpoints,
            population=outcome.population,
            source=self.problem,
            initial=tuple(self.warm_start.genomes),
            uses_surrogate=outcome.uses_surrogate,
        )
