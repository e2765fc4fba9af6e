"""A parallel map for a game's own pure-Python code."""

import os
import threading
from collections.abc import Callable, Sequence
from functools import cache
from itertools import batched
from multiprocessing import current_process

from gameopt.core.errors import GameoptError

from .executors import Call, ProcessExecutor, WorkerCrash

CHUNKS_PER_PROCESS = 16


@cache
def _get_shared_executor(worker_count: int, process_id: int) -> tuple[ProcessExecutor, threading.Lock]:
    """Return the cached executor and its lock. `process_id` gives a forked process separate workers."""
    return ProcessExecutor(worker_count), threading.Lock()


def _map_chunk[Result](function: Callable[..., Result], chunk: Sequence[tuple[object, ...]]) -> list[Result]:
    return [function(*arguments) for arguments in chunk]


def in_processes[Result](work: Callable[..., Result], tasks: Sequence[tuple[object, ...]]) -> list[Result]:
    """Call `work(*task)` for each task, in as many processes as numba may use threads.

    The processes are reused by later calls. Inside a worker of a run or a study, the tasks run serially.

    Args:
        work: A function that cloudpickle can serialize.
        tasks: The arguments of each call.

    Returns:
        The results, in the order of `tasks`.

    Raises:
        GameoptError: If a task crashes its process twice.
    """
    import numba

    worker_count = numba.get_num_threads() if current_process().name == "MainProcess" else 1
    if worker_count == 1 or len(tasks) < 2:
        return _map_chunk(work, tasks)
    chunks = batched(tasks, max(1, len(tasks) // (CHUNKS_PER_PROCESS * worker_count)), strict=False)
    executor, lock = _get_shared_executor(worker_count, os.getpid())
    with lock:
        try:
            chunk_results = executor.execute_all(Call(_map_chunk, (work, chunk)) for chunk in chunks)
        except BaseException:
            executor.close()
            raise
    results: list[Result] = []
    for chunk_result in chunk_results:
        if isinstance(chunk_result, WorkerCrash):
            raise GameoptError(f"A task of in_processes crashed its worker process. The function was work={work!r}.")
        results += chunk_result
    return results
