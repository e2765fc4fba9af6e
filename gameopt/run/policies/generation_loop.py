"""The ask-and-tell loop of one search on the run's own problem."""

from collections.abc import Callable

import numpy as np

from gameopt.core.result import BUDGET_EXHAUSTED
from gameopt.optimizers.base import Search, get_required_extras
from gameopt.run.stopping import SEARCH_EXHAUSTED
from gameopt.run.warm_start import create_initial_sampler

from .base import RunContext


class GenerationLoop:
    """Evaluates generations, and checks the stopping criteria after each.

    Args:
        context: The run's context.
        is_target_reached: Tests the target, if the run has one.
        on_generation: Called with the search after each generation, before the criteria are checked.
    """

    def __init__(
        self,
        context: RunContext,
        is_target_reached: Callable[[], bool],
        on_generation: Callable[[Search], None] | None = None,
    ) -> None:
        self._context = context
        self._is_target_reached = is_target_reached
        self._on_generation = on_generation
        self.search = Search()

    def start_search(self) -> None:
        """Evaluate the initial genomes, if any, and create the search."""
        optimizer, warm_start, evaluator, _, rng = self._context
        initial_sampler = None
        for X in warm_start.genomes:
            initial_sampler = create_initial_sampler(evaluator.problem, X, evaluator.compute_feedback(X))
            self._finish_generation()
        self.search = optimizer.create_search(evaluator.problem, rng.spawn(1)[0], initial_sampler)
        evaluator.extras = get_required_extras(self.search)

    def search_until(self, max_count: int, pause_count: float = np.inf) -> str:
        """Search until the evaluation count reaches `max_count` or `pause_count`, and return the stop reason."""
        evaluator = self._context.evaluator
        while evaluator.evaluation_count < min(max_count, pause_count):
            X = self.search.ask()
            if X is None or not len(X):
                return SEARCH_EXHAUSTED
            remaining_count = max_count - evaluator.evaluation_count
            feedback = evaluator.compute_feedback(np.array(X[:remaining_count]))
            if len(X) <= remaining_count:
                self.search.tell(feedback)
            self._finish_generation()
        return BUDGET_EXHAUSTED

    def _finish_generation(self) -> None:
        if self._on_generation:
            self._on_generation(self.search)
        batch = self._context.evaluator.archive.last_generation
        monitor = self._context.monitor
        is_stop_requested = monitor.invoke_callback(batch.X, batch.F, batch.elapsed_seconds)
        monitor.check_criteria(self._is_target_reached, is_stop_requested, batch.elapsed_seconds)
