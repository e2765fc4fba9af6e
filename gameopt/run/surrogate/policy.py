"""The policy for an expensive problem that has a surrogate. Only scores of the true problem are reported."""

from dataclasses import replace
from typing import override

import numpy as np

from gameopt.core.evaluation import Details, Extras
from gameopt.core.fronts.pareto import thinned
from gameopt.core.problem import Problem
from gameopt.core.result import BUDGET_EXHAUSTED, ScoredGenomes
from gameopt.core.typing import Array
from gameopt.optimizers.base import Feedback, create_feedback
from gameopt.run.evaluator import EvaluationRequest, create_scorer
from gameopt.run.policies.base import RunContext, RunOutcome, RunPolicy
from gameopt.run.policies.final_selection import (
    HALVING_ROUNDS,
    MIN_SAMPLE_COUNT,
    FinalSelection,
    Race,
    create_unsampled_recommendation,
)
from gameopt.run.stopping import SEARCH_EXHAUSTED, TIME_LIMIT_REACHED, StopRun

from .schedule import MIN_FINAL_SAMPLES, SurrogateSchedule
from .search import MAX_TRANSFERRED_GENOMES, SurrogateSearch, TrainingBatch, build_surrogate

SURROGATE_VERSION = 3
"""Increment it when a change affects results, so that a study does not reuse runs of an earlier version."""
INITIAL_TRAINING_SIZE = 16
"""The number of true evaluations before the search, unless that exceeds a tenth of the budget."""
CHECKPOINT_TRAINING_SIZE = 12
"""The number of true evaluations at each checkpoint."""
FIRST_CHECKPOINT = 1000
"""An evaluation count. It does not depend on the budget, so that a longer run extends a shorter one."""
CHECKPOINT_GROWTH = 2
LOW_FIDELITY_CHECKPOINT_FACTOR = 4
"""Multiplies `FIRST_CHECKPOINT` if there is a low-fidelity surrogate, which is cheaper to refit than the surrogate."""
ELITE_RACE_FRACTION = 0.4
"""The fraction of a noisy run's final evaluations that selects among the elites."""
FRONT_RACE_FRACTION = 0.2
"""The fraction that selects among the front. The remainder estimates the winners' scores."""


class SurrogatePolicy(RunPolicy):
    """Searches a surrogate. Each checkpoint evaluates a few candidates on the true problem, and refits it to them."""

    def __init__(self, context: RunContext) -> None:
        super().__init__(context)
        self._search = SurrogateSearch(self._problem, context.optimizer, self._evaluate_on_surrogate, context.rng)
        self._selection = FinalSelection(context)
        self._schedule = SurrogateSchedule(context)
        self._training_batches: list[TrainingBatch] = []
        self._has_constraints = self._problem.has_constraints
        self._monitor.time_limit = np.inf  # `SurrogateSchedule` enforces the time limit.
        self._evaluator.extras = Extras.DETAILS

    @override
    def execute_search(self) -> str:
        self._fit_first_surrogate()
        pause_count = FIRST_CHECKPOINT * (LOW_FIDELITY_CHECKPOINT_FACTOR if self._search.max_screening_count else 1)
        has_skipped_checkpoint = False
        while (stop_reason := self._search_until(pause_count)) == BUDGET_EXHAUSTED and self._remaining_search_count > 0:
            checkpoint_cost = CHECKPOINT_TRAINING_SIZE + MAX_TRANSFERRED_GENOMES + 2 * self._search.max_screening_count
            if not self._schedule.has_time_for_refit():
                has_skipped_checkpoint = True
            elif self._remaining_search_count > checkpoint_cost:
                self._execute_checkpoint()
            pause_count *= CHECKPOINT_GROWTH
        self._screen_candidates()
        planned_count = self._evaluator.remaining_count
        if stop_reason != BUDGET_EXHAUSTED:
            planned_count = min(self._schedule.reserved_count, planned_count)
        final_count = self._schedule.clamp_true_count(planned_count)
        self._select_final_genomes(final_count)
        # Report `TIME_LIMIT_REACHED` whenever the time limit has affected the result.
        return TIME_LIMIT_REACHED if has_skipped_checkpoint or final_count < planned_count else stop_reason

    @override
    def finalize_run(self, is_urgent: bool) -> None:
        if is_urgent:
            self._schedule.set_urgent_deadline()
        if not self._selection.is_up_to_date:
            self._screen_candidates()
            proportional_count = max(MIN_FINAL_SAMPLES, self._evaluator.evaluation_count // 4)
            final_count = min(self._schedule.reserved_count, proportional_count)
            self._select_final_genomes(self._schedule.clamp_true_count(final_count))

    @override
    def get_outcomes(self) -> list[RunOutcome]:
        true_count = self._schedule.true_evaluation_count
        notes = (
            f"{true_count:,} evaluations were real, and the others a stand-in's. Only real scores are reported.",
            *self._search.search.notes(),
        )
        archive = self._evaluator.archive
        if self._problem.noisy:
            outcome = self._selection.build_outcome(archive.last_generation, notes)
        else:
            X, F = archive.get_sorted_front()
            population = ScoredGenomes(archive.last_generation.X, archive.last_generation.F)
            outcome = RunOutcome(problem=self._problem, archive=archive, X=X, F=F, population=population, notes=notes)
        return [replace(outcome, uses_surrogate=True)]

    @property
    def _unreserved_count(self) -> int:
        return self._evaluator.remaining_count - self._schedule.reserved_count

    @property
    def _remaining_search_count(self) -> int:
        """The evaluations that remain for the search, apart from its last screening."""
        return self._unreserved_count - min(self._search.max_screening_count, self._evaluator.budget // 8)

    def _fit_first_surrogate(self) -> None:
        """Fit a surrogate to random genomes and, for up to half of the training batch, the initial genomes."""
        space = self._problem.space
        initial_X = np.vstack([space.check([]), *self._context.warm_start.genomes])
        training_size = min(INITIAL_TRAINING_SIZE, max(1, self._evaluator.budget // 10))
        X = thinned(initial_X, training_size // 2 or 1)
        self._add_training_batch(np.vstack([X, space.initial(training_size - len(X), self._context.rng)]))
        self._refit_surrogate(initial_X)

    def _refit_surrogate(self, initial_X: Array) -> None:
        surrogate = build_surrogate(self._problem, self._training_batches)
        self._search.replace_surrogate(surrogate, initial_X, self._evaluator.remaining_count)

    def _screen_candidates(self) -> None:
        self._search.screen_candidates(max(0, self._unreserved_count))

    def _search_until(self, pause_count: int) -> str:
        """Search until the evaluation count reaches `pause_count`, and return the stop reason."""
        while self._remaining_search_count > 0 and self._evaluator.evaluation_count < pause_count:
            if self._schedule.is_search_overdue() and (self._search.has_feasible_candidate or self._has_constraints):
                return TIME_LIMIT_REACHED
            if not self._search.advance_search(self._remaining_search_count):
                return SEARCH_EXHAUSTED
        return BUDGET_EXHAUSTED

    def _evaluate_on_surrogate(self, surrogate: Problem, X: Array) -> Feedback:
        request = EvaluationRequest([X], create_scorer(surrogate))
        evaluation, elapsed_seconds = self._evaluator.evaluate_request(request, surrogate.matches(len(X)))
        self._schedule.elapsed_seconds = elapsed_seconds
        self._evaluator.report_progress()
        return create_feedback(evaluation, self._evaluator.cost_signs)

    def _evaluate_on_true_problem(self, X: Array, is_generation: bool = False) -> Details:
        X = X.astype(self._problem.space.dtype)
        evaluation, elapsed_seconds = self._evaluator.evaluate_genomes(X, is_generation, is_high_fidelity=True)
        self._schedule.record_true_batch(len(X), elapsed_seconds)
        self._evaluator.report_progress()
        return Details(evaluation.scores, evaluation.gene_usage, evaluation.opponent_scores)

    def _add_training_batch(self, X: Array) -> Array:
        """Evaluate `X` on the true problem for the next surrogate, and return the scores."""
        details = self._evaluate_on_true_problem(X, is_generation=True)
        self._training_batches.append(TrainingBatch(X, details))
        return details.F

    def _compute_feasible_mask(self, X: Array) -> Array:
        """Return whether each row of `X` satisfies the true problem's constraints, which may be stricter."""
        return self._problem.violation(X) == 0 if self._has_constraints and len(X) else np.ones(len(X), bool)

    def _execute_checkpoint(self) -> None:
        """Evaluate the best candidates on the true problem, check the stopping criteria, and refit the surrogate."""
        self._screen_candidates()
        X = self._search.candidates.select_best(CHECKPOINT_TRAINING_SIZE)
        if not len(X):
            return
        F = self._add_training_batch(X)
        is_feasible = self._compute_feasible_mask(X)
        front = self._search.candidates.subsample_front(CHECKPOINT_TRAINING_SIZE // 2)
        is_on_front = (X[:, None] == front).all(axis=2).any(axis=1) & is_feasible
        self._selection.record_checkpoint(create_unsampled_recommendation(X[is_on_front], F[is_on_front]))
        self._check_stopping_criteria(X, F, is_feasible)
        self._refit_surrogate(X[:0])

    def _check_stopping_criteria(self, X: Array, F: Array, is_feasible: Array) -> None:
        monitor = self._monitor
        is_target_reached = monitor.is_target_reached_by_front
        if self._problem.noisy:
            is_target_reached = self._selection.is_target_reached
            if not monitor.is_replaying and monitor.criteria.is_target_reached(self._problem, F[is_feasible]):
                # One sample suggests that the target is reached, and only a selection can confirm it.
                self._select_final_genomes(self._schedule.clamp_true_count(self._schedule.reserved_count // 4))
        elapsed_seconds = self._schedule.elapsed_seconds
        monitor.check_criteria(is_target_reached, monitor.invoke_callback(X, F, elapsed_seconds), elapsed_seconds)
        if self._evaluator.remaining_count <= 0:
            raise StopRun(BUDGET_EXHAUSTED)

    def _select_final_genomes(self, evaluation_count: int) -> None:
        """Use at most `evaluation_count` true evaluations on the best candidates."""
        if not evaluation_count or not len(self._search.candidates.elites):
            return
        if self._problem.noisy:
            races = self._create_races(evaluation_count)
            self._selection.recommend_genomes(
                self._evaluate_on_true_problem, races, evaluation_count, self._schedule.clamp_true_count
            )
        else:
            X = self._search.candidates.select_best(evaluation_count)
            F = self._evaluate_on_true_problem(X, is_generation=True).F
            self._monitor.invoke_callback(X, F, self._schedule.elapsed_seconds)

    def _create_races(self, evaluation_count: int) -> list[Race]:
        """Return a race among the feasible elites, if there are any, and one among the other front genomes."""
        candidates = self._search.candidates
        elites = candidates.elites[self._compute_feasible_mask(candidates.elites)]
        if not len(elites):
            return []
        elite_budget = int(ELITE_RACE_FRACTION * evaluation_count)
        races = [Race(elites[: max(1, elite_budget // MIN_SAMPLE_COUNT)], elite_budget, is_first_objective_only=True)]
        front_budget = int(FRONT_RACE_FRACTION * evaluation_count)
        front = candidates.subsample_front(max(2, front_budget // HALVING_ROUNDS))[1:]
        front = front[self._compute_feasible_mask(front)]
        return [*races, Race(front, front_budget)] if len(front) else races
