"""Locates, reads and unloads the user's packages, as opposed to installed libraries."""

import sys
import sysconfig
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import cache_from_source, find_spec
from pathlib import Path
from typing import NamedTuple

from .source_hash import SourceSummary, hash_text, summarize_source

BUILTIN_PACKAGES = ("gameopt", "gameopt_problems")


@cache
def _has_installed_packages(directory: str) -> bool:
    return any(Path(directory).glob("*.dist-info"))


def get_library_directories() -> tuple[str, ...]:
    """Return the standard library's directory, and each entry of `sys.path` into which packages were installed."""
    return sysconfig.get_path("stdlib"), *(entry for entry in sys.path if entry and _has_installed_packages(entry))


def get_package_name(module_name: object) -> str:
    """Return the top-level package of the dotted `module_name`."""
    return str(module_name).partition(".")[0]


def get_imported_packages(summary: SourceSummary) -> set[str]:
    """Return the top-level packages of the absolute imports in `summary`."""
    return {get_package_name(module) for module in summary.imports} - {""}


def _find_package_spec(package: str, search_path: Sequence[str] | None = None) -> ModuleSpec | None:
    """Locate a top-level package without importing it. Return None for a submodule's name."""
    if not package or "." in package or package in (*BUILTIN_PACKAGES, "__main__", *sys.stdlib_module_names):
        return None
    try:  # Search the path first, because a loaded module of the same name may be from another directory.
        return PathFinder.find_spec(package, search_path) or find_spec(package)
    except ImportError, ValueError:
        return None


def _list_source_files(spec: ModuleSpec | None) -> dict[Path, str]:
    """Map each source file of a package to its path relative to the package."""
    if spec is None:
        return {}
    if spec.submodule_search_locations is None:
        return {Path(spec.origin): ""} if spec.origin and spec.origin.endswith(".py") else {}
    return {
        path: path.relative_to(directory).as_posix()
        for directory in spec.submodule_search_locations
        for path in Path(directory).rglob("*.py")
        if path.is_file() and not any(name.startswith(".") for name in path.relative_to(directory).parts)
    }


def _is_library_spec(spec: ModuleSpec) -> bool:
    locations = spec.submodule_search_locations or [str(spec.origin)]
    return any(str(location).startswith(get_library_directories()) for location in locations)


def is_library(package: str) -> bool:
    """Return whether `package` is in the standard library or installed in a site-packages directory."""
    spec = _find_package_spec(package)
    return package in sys.stdlib_module_names or (spec is not None and _is_library_spec(spec))


class SourceFile(NamedTuple):
    """A file of one of the user's packages."""

    relative_path: str
    summary: SourceSummary


def read_user_packages(
    names: Iterable[str], plugins: Iterable[str] = (), search_path: Sequence[str] | None = None
) -> dict[str, dict[Path, SourceFile]]:
    """Read the user's packages among `names`, and those that they import transitively, without importing any.

    `plugins` are treated as user code although they are installed. `search_path` defaults to `sys.path`.
    """
    packages: dict[str, dict[Path, SourceFile]] = {}
    plugin_names = set(plugins)
    pending_names = list(names)
    while pending_names:
        name = pending_names.pop()
        if name in packages:
            continue
        packages[name] = {}
        spec = _find_package_spec(name, search_path)
        if spec is None or (name not in plugin_names and _is_library_spec(spec)):
            continue
        for path, relative_path in _list_source_files(spec).items():
            summary = summarize_source(path.read_bytes())
            packages[name][path] = SourceFile(relative_path, summary)
            pending_names += get_imported_packages(summary)
    return {name: files for name, files in sorted(packages.items()) if files}


def hash_packages(packages: Mapping[str, Mapping[Path, SourceFile]]) -> dict[str, str]:
    """Return a hash for each package that `read_user_packages` returned."""
    return {
        name: hash_text(ascii(sorted((file.relative_path, file.summary.digest) for file in files.values())))
        for name, files in packages.items()
    }


def list_package_files(package: str) -> dict[Path, str]:
    """Map each source file of the top-level `package` to its relative path, without importing or parsing it."""
    return _list_source_files(_find_package_spec(package))


def hash_package_bytes(package: str) -> str:
    """Hash the source files of `package` without parsing them. Equal hashes imply equal hashes from `hash_packages`."""
    files = list_package_files(package)
    return hash_text(
        ascii(sorted((relative_path, hash_text(path.read_bytes())) for path, relative_path in files.items()))
    )


def unload_packages(packages: Iterable[str]) -> None:
    """Remove the top-level `packages` and their submodules from `sys.modules`, so that they are imported again."""
    package_names = set(packages)
    for name in [name for name in sys.modules if get_package_name(name) in package_names]:
        del sys.modules[name]
    # Python would reuse cached bytecode after an edit that preserves a file's size and its mtime in seconds.
    for path in (path for name in package_names for path in list_package_files(name)):
        bytecode_path = Path(cache_from_source(str(path)))
        with suppress(OSError):
            if bytecode_path.stat().st_mtime_ns <= path.stat().st_mtime_ns:
                bytecode_path.unlink()
