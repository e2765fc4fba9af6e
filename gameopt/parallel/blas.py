"""Reproducible linear algebra: BLAS rounds differently for each thread count, which would change a seeded run."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.RLock()


@cache
def _get_controller() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Run BLAS on one thread. The limit applies to the whole process, so one thread at a time may enter."""
    with _lock, _get_controller().limit(limits=1, user_api="blas"):
        yield
