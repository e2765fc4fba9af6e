"""The policy for a problem with noisy scores."""

from typing import override

import numpy as np

from gameopt.core.evaluation import Details
from gameopt.core.result import BUDGET_EXHAUSTED
from gameopt.core.typing import Array

from .base import RunContext, RunOutcome, RunPolicy
from .final_selection import FINAL_FRACTION, MIN_SAMPLE_COUNT, URGENT_SECONDS, FinalSelection, create_front_race
from .generation_loop import GenerationLoop

FIRST_CHECKPOINT = 128
"""The evaluation count of the first checkpoint. It then doubles, so checkpoints do not depend on the budget."""
CHECKPOINT_FRACTION = 1 / 32
"""The evaluations for a checkpoint's selection, as a fraction of the evaluation count."""


class NoisyPolicy(RunPolicy):
    """Reserves a fraction of the budget to select a front and to estimate its scores."""

    def __init__(self, context: RunContext) -> None:
        super().__init__(context)
        self._selection = FinalSelection(context)
        self._loop = GenerationLoop(context, self._selection.is_target_reached)
        self._monitor.time_limit *= 1 - FINAL_FRACTION

    @override
    def execute_search(self) -> str:
        evaluator = self._evaluator
        self._loop.start_search()
        reserved_count = max(round(FINAL_FRACTION * evaluator.budget), 2 * MIN_SAMPLE_COUNT)
        reserved_count = min(reserved_count, evaluator.budget // 2, evaluator.remaining_count)
        search_budget = evaluator.budget - reserved_count
        stop_reason = self._loop.search_until(search_budget, FIRST_CHECKPOINT)
        while stop_reason == BUDGET_EXHAUSTED and evaluator.evaluation_count < search_budget:
            checkpoint_budget = round(CHECKPOINT_FRACTION * evaluator.evaluation_count)
            self._update_recommendation(min(checkpoint_budget, search_budget - evaluator.evaluation_count))
            stop_reason = self._loop.search_until(search_budget, 2 * evaluator.evaluation_count)
        self._update_recommendation(reserved_count)
        return stop_reason

    @override
    def finalize_run(self, is_urgent: bool) -> None:
        evaluator = self._evaluator
        selection_budget = evaluator.evaluation_count * FINAL_FRACTION / (1 - FINAL_FRACTION)
        if is_urgent:
            elapsed_seconds = evaluator.archive.last_batch.elapsed_seconds
            selection_budget = min(selection_budget, URGENT_SECONDS * evaluator.evaluation_count / elapsed_seconds)
            if selection_budget < 2 * MIN_SAMPLE_COUNT and self._selection.recommendation:
                return  # The last checkpoint is more reliable.
        self._update_recommendation(min(max(int(selection_budget), 2), evaluator.remaining_count))

    @override
    def get_outcomes(self) -> list[RunOutcome]:
        return [self._selection.build_outcome(self._evaluator.archive.first_generation, self._loop.search.notes())]

    def _update_recommendation(self, evaluation_count: int) -> None:
        if evaluation_count and len(candidates := self._collect_candidates()):
            races = [create_front_race(candidates, evaluation_count)]
            self._selection.recommend_genomes(self._sample_scores, races, evaluation_count)

    def _sample_scores(self, X: Array) -> Details:
        return Details(self._evaluator.compute_feedback(X, is_generation=False).costs * self._evaluator.cost_signs)

    def _collect_candidates(self) -> Array:
        """Return the noisy front, then the feasible survivors and initial genomes, which noise may have excluded."""
        archive = self._evaluator.archive
        survivors = self._loop.search.survivors()
        population = self._problem.space.check(archive.last_generation.X if survivors is None else survivors)
        population = np.vstack([population, *self._context.warm_start.genomes])
        return np.vstack([archive.get_sorted_front()[0], population[self._problem.violation(population) == 0]])
