"""Wrappers of numba's JIT compiler, with an optional disk cache that is invalidated by any change to a dependency."""

import subprocess
import sys
from collections.abc import Callable
from functools import cache, partial, wraps
from threading import Thread
from typing import Any, NoReturn

from numba import config, njit

from gameopt.core.errors import GameoptError
from gameopt.plugins.user_code import BUILTIN_PACKAGES, get_package_name

from .kernel_hash import hash_kernel


def _extend_cache_stamp(kernel: Any) -> bool:
    """Make the cache of `kernel` depend on `hash_kernel`. Return False if numba's private cache API has changed."""
    try:
        index_file = kernel._cache._cache_file
        file_stamp = index_file._source_stamp
        load_index = index_file._load_index
    except AttributeError:
        return False

    @cache
    def compute_stamp() -> tuple[object, str]:
        return file_stamp, hash_kernel(kernel.py_func)

    def load_current_index() -> object:
        # At first use, because helpers may be defined after the kernel, and an unused kernel should cost nothing.
        index_file._source_stamp = compute_stamp()
        try:
            return load_index()
        except AttributeError, ImportError, TypeError:  # A stale index names an argument type that has since changed.
            return {}

    index_file._load_index = load_current_index
    return True


def _reject_calls(function: Callable[..., object]) -> Callable[..., NoReturn]:
    """Return a stub of `function` that raises `GameoptError`: it needs LLVM intrinsics and integer overflow."""

    @wraps(function)
    def raise_jit_disabled(*arguments: object, **keywords: object) -> NoReturn:
        raise GameoptError(
            f"NUMBA_DISABLE_JIT is set, but {function.__module__} requires numba's compiler. Unset it, or use your "
            "own game with an optimizer that is not compiled, such as nsga2."
        )

    return raise_jit_disabled


def compiled(**options: object) -> Callable[[Callable[..., object]], Any]:
    """Compile a function as `numba.njit(cache=True, **options)` does, with a cache that cannot go stale.

    The kernel is compiled again after a change to any helper or constant that it uses, however that is imported. If no
    cache directory is writable, it is compiled once in each process. Under `NUMBA_DISABLE_JIT=1` it runs as Python.

    Args:
        **options: numba's options, such as `nogil=True`.

    Returns:
        The decorator.
    """
    options = {"no_cfunc_wrapper": True, **options}  # Nothing calls a kernel from C, and wrappers take long to compile.

    def decorate_function(function: Callable[..., object]) -> Any:
        if config.DISABLE_JIT:
            return _reject_calls(function) if get_package_name(function.__module__) in BUILTIN_PACKAGES else function
        try:
            kernel = njit(cache=True, **options)(function)
        except RuntimeError:
            return njit(**options)(function)
        return kernel if _extend_cache_stamp(kernel) else njit(**options)(function)

    return decorate_function


def inner(**options: object) -> Callable[[Callable[..., object]], Any]:
    """Compile a function that only kernels call and that allocates nothing, which takes far less compile time.

    It is cached within its callers. It has no Python wrapper, so calling it from Python would crash.

    Args:
        **options: numba's options.

    Returns:
        The decorator.
    """
    return njit(**{"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, **options})


def compile_in_background(kernel: Any, warm_up: Callable[[], object]) -> Callable[[], object]:
    """If `kernel` is not cached, compile it in a subprocess that calls the module-level function `warm_up`.

    Return a function that waits for the subprocess. Call it before the first use of `kernel`.
    """
    from numba import get_num_threads

    index_file = getattr(getattr(kernel, "_cache", None), "_cache_file", None)
    if index_file is None or kernel.signatures or index_file._load_index() or get_num_threads() == 1:
        return lambda: None
    code = f"from {warm_up.__module__} import {warm_up.__name__} as warm_up; warm_up()"
    thread = Thread(target=partial(subprocess.run, [sys.executable, "-P", "-c", code], capture_output=True))
    thread.start()
    return thread.join
