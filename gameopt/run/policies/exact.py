"""The policy for a problem with exact scores."""

from typing import override

from gameopt.run.survivors import SurvivorScoreCache

from .base import RunContext, RunOutcome, RunPolicy
from .generation_loop import GenerationLoop


class ExactPolicy(RunPolicy):
    """Uses the entire budget for the search, and reports the front of all evaluated genomes."""

    def __init__(self, context: RunContext) -> None:
        super().__init__(context)
        self._score_cache = SurvivorScoreCache(self._problem.space, self._evaluator.archive)
        self._loop = GenerationLoop(context, self._monitor.is_target_reached_by_front, self._score_cache.add_generation)

    @override
    def execute_search(self) -> str:
        self._loop.start_search()
        return self._loop.search_until(self._evaluator.budget)

    @override
    def finalize_run(self, is_urgent: bool) -> None:
        """No-op: exact scores require no final estimate."""

    @override
    def get_outcomes(self) -> list[RunOutcome]:
        archive = self._evaluator.archive
        search = self._loop.search
        X, F = archive.get_sorted_front()
        self._score_cache.add_generation()  # An exception may have skipped the `on_generation` callback.
        population = self._score_cache.get_population(search)
        return [
            RunOutcome(problem=self._problem, archive=archive, X=X, F=F, population=population, notes=search.notes())
        ]
