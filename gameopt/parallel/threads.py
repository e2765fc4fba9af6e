"""Runs a compiled kernel on several cores.

Kernels release the GIL and run on Python threads. Unlike numba's thread pools, these are fork-safe and
thread-safe, as users' pymoo and DEAP scripts require.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise

MIN_SECONDS_PER_THREAD = 100e-6
"""The minimum work per thread that outweighs the overhead of waking it."""


@cache
def _get_thread_pool(process_id: int) -> ThreadPoolExecutor:
    """Return the shared pool. `process_id` gives a forked process, which inherits no threads, a new pool."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix=f"gameopt-{process_id}")


def in_threads(work: Callable[[int, int], object], n: int, seconds_each: float, multiple: int = 1) -> None:
    """Call `work(start, stop)` on slices that partition `range(n)`, on as many threads as numba may use.

    Args:
        work: A function that releases the GIL, and writes its results in place.
        n: The number of items.
        seconds_each: The estimated time per item. A short total duration runs on the calling thread.
        multiple: Every `start` is a multiple of this.
    """
    block_count = -(-n // multiple)
    thread_count = min(int(n * seconds_each / MIN_SECONDS_PER_THREAD), block_count)
    if thread_count > 1:
        import numba

        thread_count = min(thread_count, numba.get_num_threads())
    if thread_count <= 1:
        work(0, n)
        return
    boundaries = [min(n, multiple * -(-n * index // (thread_count * multiple))) for index in range(thread_count + 1)]
    first_slice, *other_slices = pairwise(boundaries)
    futures = [_get_thread_pool(os.getpid()).submit(work, start, stop) for start, stop in other_slices]
    work(*first_slice)
    for future in futures:
        future.result()
