"""Divides the budget and the time limit of a surrogate run between its search and its final true evaluations."""

from gameopt.run.policies.base import RunContext
from gameopt.run.policies.final_selection import FINAL_FRACTION, MIN_SAMPLE_COUNT, URGENT_SECONDS

MIN_FINAL_COUNT = 400
"""The number of final true evaluations, unless `FINAL_BUDGET_FRACTION` gives more or the budget is small."""
FINAL_BUDGET_FRACTION = 1e-3
FINAL_TIME_FRACTION = 0.15
"""The largest fraction of a time limit that is reserved for the final true evaluations."""
FINAL_TIME_FACTOR = 1.5
"""The time that is reserved for the final true evaluations, as a multiple of their estimated duration."""
TIME_MARGIN_FRACTION = 0.03
"""The fraction of a time limit that is reserved for steps that exceed their estimate."""
MIN_FINAL_SAMPLES = 2
"""A standard error requires two samples."""


class SurrogateSchedule:
    """Tracks the cost of true evaluations. Its clock is that of the evaluations, which a journal replays."""

    def __init__(self, context: RunContext) -> None:
        self._evaluator = context.evaluator
        self._monitor = context.monitor
        self._deadline = context.monitor.time_limit * (1 - TIME_MARGIN_FRACTION)
        self._seconds_per_evaluation = 0.0
        """Measured on the latest true batch, since the first batch includes compilation."""
        budget = context.evaluator.budget
        self.reserved_count = min(
            max(MIN_FINAL_COUNT, round(FINAL_BUDGET_FRACTION * budget)),
            max(round(FINAL_FRACTION * budget), 2 * MIN_SAMPLE_COUNT),
            budget // 2,
        )
        """The evaluations that are reserved for the final selection."""
        self.elapsed_seconds = 0.0
        """The run's elapsed time at the end of the last batch."""
        self.true_evaluation_count = 0

    def record_true_batch(self, row_count: int, elapsed_seconds: float) -> None:
        """Record a batch of `row_count` true evaluations that ended at `elapsed_seconds`."""
        self._seconds_per_evaluation = max((elapsed_seconds - self.elapsed_seconds) / row_count, 1e-9)
        self.true_evaluation_count += row_count
        self.elapsed_seconds = elapsed_seconds

    @property
    def _counted_seconds(self) -> float:
        """The time that counts toward the time limit."""
        return self.elapsed_seconds - self._monitor.recorded_work.elapsed_seconds

    @property
    def _search_deadline(self) -> float:
        final_seconds = FINAL_TIME_FACTOR * self.reserved_count * self._seconds_per_evaluation
        return self._deadline - min(FINAL_TIME_FRACTION * self._deadline, final_seconds)

    def is_search_overdue(self) -> bool:
        """Return whether `_search_deadline` has passed, which reserves time for the final selection."""
        return self._counted_seconds >= self._search_deadline and not self._monitor.is_replaying

    def has_time_for_refit(self) -> bool:
        """Return whether more than `FINAL_TIME_FRACTION` of the search time remains, or the run is replaying."""
        return self._counted_seconds < self._search_deadline * (1 - FINAL_TIME_FRACTION) or self._monitor.is_replaying

    def set_urgent_deadline(self) -> None:
        """Limit the deadline to `URGENT_SECONDS` after the last batch."""
        self._deadline = min(self._deadline, self._counted_seconds + URGENT_SECONDS)

    def clamp_true_count(self, evaluation_count: int) -> int:
        """Limit `evaluation_count` true evaluations to the remaining budget and time."""
        unreplayed_count = self._monitor.recorded_work.evaluation_count - self._evaluator.evaluation_count
        max_count_in_time_limit = (self._deadline - self._counted_seconds) / self._seconds_per_evaluation
        max_count = max(MIN_FINAL_SAMPLES, unreplayed_count, max_count_in_time_limit)
        return int(min(evaluation_count, max_count, self._evaluator.remaining_count))
