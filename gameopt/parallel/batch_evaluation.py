"""Distributes one run's scoring over an executor, and finds the genome that makes a task fail."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from typing import NamedTuple, override

from gameopt.core.chunking import RowFormatter, ScoringTask, TaskRunner, use_task_runner
from gameopt.core.errors import GameoptError
from gameopt.core.problem import Problem
from gameopt.plugins.file_loader import format_exception_summary

from .executors import Call, DaskExecutor, Executor, ProcessExecutor, WorkerCrash, validate_worker_count
from .serialization import SerializedObject

TASKS_PER_WORKER = 4
"""Several tasks per worker balance the load when genomes differ in evaluation time."""
MAX_CACHED_PROBLEMS = 8
_cached_problems: dict[str, Problem] = {}
"""The deserialized problems of a worker process, which executes one task at a time."""


class _Status(Enum):
    SUCCEEDED = auto()
    CACHE_MISS = auto()
    FAILED = auto()
    """The game raised an exception or crashed."""
    REJECTED = auto()
    """A `GameoptError` was raised, whose message is complete."""


class _TaskResult(NamedTuple):
    status: _Status
    value: object = None
    """The scores, or the error message."""


class _ProblemEntry(NamedTuple):
    problem: Problem
    """The reference keeps the problem's id from being reused."""
    cache_key: str
    serialized: SerializedObject


def _execute_task(
    cache_key: str, serialized_problem: SerializedObject | None, task: ScoringTask, directory: str
) -> _TaskResult:
    """Execute `task` in a worker. A problem may be large, so after the first batch it is sent only on a cache miss."""
    with suppress(OSError):  # A cluster need not share the client's file system.
        os.chdir(directory)
    try:
        if cache_key not in _cached_problems:
            if serialized_problem is None:
                return _TaskResult(_Status.CACHE_MISS)
            _cached_problems[cache_key] = serialized_problem.deserialize()
            for evicted_key in list(_cached_problems)[:-MAX_CACHED_PROBLEMS]:
                del _cached_problems[evicted_key]
        return _TaskResult(_Status.SUCCEEDED, task.compute_result(_cached_problems[cache_key]))
    except GameoptError as error:
        return _TaskResult(_Status.REJECTED, str(error))
    except (Exception, SystemExit) as error:
        return _TaskResult(_Status.FAILED, f"raised {format_exception_summary(error)}")


class _ExecutorTaskRunner(TaskRunner):
    """Sends scoring tasks to an executor."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._entries: dict[int, _ProblemEntry] = {}

    @override
    def get_task_count(self) -> int:
        return TASKS_PER_WORKER * self._executor.get_worker_count()

    def _send_tasks(self, entry: _ProblemEntry, tasks: list[ScoringTask], includes_problem: bool) -> list[_TaskResult]:
        serialized_problem = entry.serialized if includes_problem else None
        calls = (Call(_execute_task, (entry.cache_key, serialized_problem, task, os.getcwd())) for task in tasks)
        return [
            _TaskResult(_Status.FAILED, "crashed its worker") if isinstance(result, WorkerCrash) else result
            for result in self._executor.execute_all(calls)
        ]

    def _collect_results(self, problem: Problem, tasks: list[ScoringTask]) -> list[_TaskResult]:
        """Execute `tasks`, and resubmit each task that reports `CACHE_MISS` with the serialized `problem`."""
        is_new_problem = id(problem) not in self._entries
        if is_new_problem:
            self._entries[id(problem)] = _ProblemEntry(problem, uuid.uuid4().hex, SerializedObject.from_object(problem))
        entry = self._entries[id(problem)]
        results = self._send_tasks(entry, tasks, includes_problem=is_new_problem)
        missed_tasks = [
            task for task, result in zip(tasks, results, strict=True) if result.status is _Status.CACHE_MISS
        ]
        retried_results = iter(self._send_tasks(entry, missed_tasks, includes_problem=True))
        return [next(retried_results) if result.status is _Status.CACHE_MISS else result for result in results]

    @override
    def execute_tasks(self, problem: Problem, tasks: list[ScoringTask], describe_row: RowFormatter) -> list[object]:
        results = self._collect_results(problem, tasks)
        failed_task_results = [
            task_result_pair
            for task_result_pair in zip(tasks, results, strict=True)
            if task_result_pair[1].status is not _Status.SUCCEEDED
        ]
        for task, result in failed_task_results:
            if result.status is _Status.REJECTED:
                raise GameoptError(result.value)
            for row in task.rows:
                (row_result,) = self._collect_results(problem, [task._replace(rows=row[None])])
                if row_result.status is _Status.FAILED:
                    raise GameoptError(f"{problem.name} {row_result.value} for {describe_row(row)}")
                if row_result.status is _Status.REJECTED:
                    raise GameoptError(row_result.value)
        if failed_task_results:
            task, result = failed_task_results[0]
            raise GameoptError(
                f"{problem.name} {result.value} for the batch that starts with {describe_row(task.rows[0])}"
            )
        return [result.value for result in results]


@contextmanager
def use_workers(workers: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Within this context, score in `workers` processes, on the cluster of `scheduler`, or else in this process."""
    worker_count = validate_worker_count(workers, scheduler) or 1
    if worker_count == 1 and not scheduler:
        with use_task_runner(TaskRunner()):
            yield
        return
    with DaskExecutor(scheduler) if scheduler else ProcessExecutor(worker_count) as executor:
        executor.get_worker_count()  # An unreachable scheduler is reported before the run starts.
        with use_task_runner(_ExecutorTaskRunner(executor)):
            yield
