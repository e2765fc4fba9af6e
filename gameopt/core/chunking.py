"""Splits the scoring of a batch into tasks, whose results do not depend on the number of workers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .errors import GameoptError
from .randomness import RandomSource, SeedContext, current_random_source
from .typing import Array

if TYPE_CHECKING:
    from .problem import Problem

NOISY_CHUNK_COUNT = 32
"""The minimum number of chunks of a noisy batch. Each chunk has its own seed, so seeded results depend on this."""
VECTORIZED_NOISY_CHUNK_COUNT = 8
"""The number of chunks of a noisy batch if the problem is vectorized."""
ROWS_PER_NOISY_CHUNK = 64
"""The chunk size of a noisy batch that is too large for `NOISY_CHUNK_COUNT` such chunks."""

type RowFormatter = Callable[[Array], str]
"""Formats the genomes of one row of a task for an error message."""


class ScoringTask(NamedTuple):
    """The call `function(problem, *leading_arguments, rows, *trailing_arguments)`."""

    function: Callable[..., object]
    leading_arguments: tuple[object, ...]
    rows: Array
    """Genomes, or the player indices of matches."""
    trailing_arguments: tuple[object, ...] = ()
    seed: tuple[int, ...] | None = None

    def compute_result(self, problem: Problem) -> object:
        """Call `function` in this process, with `problem.rng` seeded by `seed`, and return its result."""
        random_source = RandomSource(self.seed)
        with use_task_runner(None), SeedContext(problem, random_source):
            result = self.function(problem, *self.leading_arguments, self.rows, *self.trailing_arguments)
        if random_source.is_used and not problem.noisy:
            raise GameoptError(
                f"{problem.name} draws from self.rng, so with workers it must declare noisy = True. "
                f"It has noisy={problem.noisy!r}."
            )
        return result


class TaskRunner:
    """Executes scoring tasks in this process. A subclass sends them to workers."""

    def get_task_count(self) -> int:
        """Return the number of tasks into which a batch without noise is split."""
        return 1

    def execute_tasks(self, problem: Problem, tasks: list[ScoringTask], describe_row: RowFormatter) -> list[object]:
        """Return the results of `tasks`, in order. `describe_row` formats a failing row for the error message."""
        return [task.compute_result(problem) for task in tasks]


_task_runner: ContextVar[TaskRunner | None] = ContextVar("task_runner", default=None)


@contextmanager
def use_task_runner(runner: TaskRunner | None) -> Iterator[None]:
    """Within this context, execute scoring tasks with `runner`. If it is None, do not split batches."""
    token = _task_runner.set(runner)
    try:
        yield
    finally:
        _task_runner.reset(token)


def _get_chunk_count(problem: Problem, runner: TaskRunner, row_count: int, is_vectorized: bool) -> int:
    chunk_count = runner.get_task_count()
    if problem.noisy and is_vectorized:
        chunk_count = VECTORIZED_NOISY_CHUNK_COUNT
    elif problem.noisy:
        chunk_count = max(NOISY_CHUNK_COUNT, row_count // ROWS_PER_NOISY_CHUNK)
    return min(chunk_count, row_count)


def execute_in_chunks(
    problem: Problem, task: ScoringTask, describe_row: RowFormatter, is_vectorized: bool
) -> list[Any]:
    """Split `task.rows` into chunks, and return each chunk's result, in order. Call this within a `SeedContext`."""
    runner = _task_runner.get()
    if runner is None or (chunk_count := _get_chunk_count(problem, runner, len(task.rows), is_vectorized)) <= 1:
        return [task.function(problem, *task.leading_arguments, task.rows, *task.trailing_arguments)]
    seeds = current_random_source.get().spawn_seeds(chunk_count) if problem.noisy else [None] * chunk_count
    chunks = np.array_split(task.rows, chunk_count)
    tasks = [task._replace(rows=rows, seed=seed) for rows, seed in zip(chunks, seeds, strict=True)]
    return runner.execute_tasks(problem, tasks, describe_row)
