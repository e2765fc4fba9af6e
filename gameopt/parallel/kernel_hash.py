"""A hash of everything that numba compiles into a kernel, whereas its own cache checks only the kernel's file."""

import hashlib
from collections.abc import Iterator
from enum import Enum
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

import numpy as np
from numba.core.types import Type

from gameopt.plugins.source_hash import iterate_code_objects, summarize_source
from gameopt.plugins.user_code import (
    BUILTIN_PACKAGES,
    get_imported_packages,
    get_package_name,
    hash_packages,
    is_library,
    read_user_packages,
)

_LITERAL_TYPES = (type(None), int, float, complex, str, bytes, np.generic, np.dtype, Type, Enum)
_is_library = cache(is_library)


def _iterate_references(namespace: dict[str, object], names: list[str], visited_ids: set[int]) -> Iterator[object]:
    """Yield the values of `names` in `namespace`, and in the modules among those values, as for `rules.REWARD`."""
    visited_ids.add(id(namespace))
    for name in names:
        value = namespace.get(name)
        yield value
        if isinstance(value, ModuleType) and id(vars(value)) not in visited_ids:
            package = get_package_name(value.__name__)
            if (
                package in BUILTIN_PACKAGES
                or package == get_package_name(namespace.get("__name__"))
                or not _is_library(package)
            ):
                yield from _iterate_references(vars(value), names, visited_ids)


def _get_dependencies(value: object, kernel_package: str) -> list[object]:
    """Return the values that determine how `value` is compiled."""
    match value:
        case FunctionType():
            package = get_package_name(value.__globals__.get("__name__"))
            if package not in (*BUILTIN_PACKAGES, kernel_package) and _is_library(package):
                return [value.__qualname__]
            names = sorted({name for code in iterate_code_objects(value.__code__) for name in code.co_names})
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            return [value.__code__, value.__defaults__, *closure, *_iterate_references(value.__globals__, names, set())]
        case CodeType():
            return [value.co_code, value.co_names, value.co_consts]
        case np.ndarray():
            return [value.dtype, value.shape, value.tobytes()]
        case tuple() | list():
            return [getattr(value, "_fields", None), *value]
        case dict():
            return [*value, *value.values()]
        case set() | frozenset():
            return [*sorted(map(repr, value))]
        case type():
            members = list(value) if issubclass(value, Enum) else []
            return [value.__qualname__, getattr(value, "_fields", None), *members]
        case ModuleType():
            return [value.__name__]
    attributes = getattr(value, "__dict__", {})  # Of a dispatcher, an intrinsic or a ufunc.
    return [getattr(value, "__name__", None), attributes.get("__wrapped__"), attributes.get("targetoptions")]


def _hash_user_sources(function: FunctionType, package: str) -> dict[str, str]:
    """Hash the user's sources, for code unreachable from `function`, such as an `@overload` in another module."""
    path = Path(function.__code__.co_filename)
    if package in BUILTIN_PACKAGES or not path.is_file():
        return {}
    imports = get_imported_packages(summarize_source(path.read_bytes()))
    return hash_packages(read_user_packages({package, *imports}, [package]))


def hash_kernel(function: FunctionType) -> str:
    """Hash the code of `function`, and the helpers and constants that it refers to, transitively."""
    package = get_package_name(function.__module__)
    digest = hashlib.sha256(ascii(_hash_user_sources(function, package)).encode())
    visited_ids: set[int] = set()
    retained_values: list[object] = []  # Keeps the ids in `visited_ids` from being reused.
    stack: list[object] = [function]
    while stack:
        value = stack.pop()
        if isinstance(value, _LITERAL_TYPES):
            digest.update(value if type(value) is bytes else ascii(value).encode())
        elif isinstance(value, tuple | CodeType) or id(value) not in visited_ids:
            visited_ids.add(id(value))
            retained_values.append(value)
            stack += _get_dependencies(value, package)
        digest.update(b"\0")
    return digest.hexdigest()
