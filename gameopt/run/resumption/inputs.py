"""Hashes of the files that a game reads through Python. Recorded scores are reused only while they are unchanged."""

import hashlib
import os
import sys
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from importlib.util import find_spec, source_from_cache
from pathlib import Path
from typing import Any

from gameopt.core.redaction import EXTERNAL_PREFIX, to_portable_path
from gameopt.plugins.user_code import BUILTIN_PACKAGES, get_library_directories, get_package_name, unload_packages

_IGNORED_SUFFIXES = (".nbi", ".nbc", "PKG-INFO", "entry_points.txt")
"""numba's cache and package metadata, which change without affecting a score."""
_active_trackers: list[InputTracker] = []
_opened_paths: set[str] = set()


@lru_cache(maxsize=4096)
def _hash_file_version(path: str, *file_version: int) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


def _hash_file(path: str) -> str:
    """Return a hash of the file at `path`, or an empty string if it cannot be read."""
    with suppress(OSError):
        file_status = os.stat(path)
        return _hash_file_version(path, file_status.st_mtime_ns, file_status.st_size) if os.path.isfile(path) else ""
    return ""


@cache
def _list_excluded_directories() -> tuple[str, ...]:
    package_directories = [Path(str(spec.origin)).parent for spec in map(find_spec, BUILTIN_PACKAGES) if spec]
    return (
        *get_library_directories(),
        *(f"{directory}{os.sep}" for directory in package_directories),
        "/proc/",
        "/sys/",
        "/dev/",
    )


def _handle_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "sqlite3.connect") or not _active_trackers or isinstance(arguments[0], int):
        return
    path = os.path.abspath(os.fsdecode(arguments[0]))
    hashes_by_path = _active_trackers[-1].hashes
    if "__pycache__" in path:
        with suppress(ValueError):
            path = source_from_cache(path)
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        hashes_by_path[path] = ""  # A file that the game writes is not an input.
    elif path not in hashes_by_path and not path.startswith(_list_excluded_directories()) and "__pycache__" not in path:
        hashes_by_path[path] = ""  # Hashing opens the file, which raises this event again.
        hashes_by_path[path] = "" if path.endswith(_IGNORED_SUFFIXES) else _hash_file(path)


@cache
def _install_audit_hook() -> None:
    _list_excluded_directories()
    sys.addaudithook(_handle_audit_event)


def _get_input_name(path: str) -> str:
    name = to_portable_path(path)
    if name.startswith(EXTERNAL_PREFIX):  # Two such files may have the same file name.
        name += f"#{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}"
    return name


class InputTracker:
    """Records the files that are opened within `track_inputs`. It is disabled for a built-in game."""

    def __init__(self, is_enabled: bool) -> None:
        self._is_enabled = is_enabled
        self.hashes: dict[str, str] = {}
        """File hashes by absolute path. The hash of a file that was opened for writing is empty."""

    @contextmanager
    def track_inputs(self) -> Iterator[None]:
        """Record the files that Python opens in this context."""
        if not self._is_enabled:
            yield
            return
        _install_audit_hook()
        _active_trackers.append(self)
        try:
            yield
        finally:
            _active_trackers.pop()
            _opened_paths.update(self.hashes)

    def get_inputs(self, excluded_paths: Container[str] = ()) -> dict[str, str]:
        """Return the hash of each file that was only read, by its portable path."""
        hashes_by_path = dict(self.hashes)
        return {
            _get_input_name(path): hashes_by_path[path]
            for path in hashes_by_path
            if hashes_by_path[path] and path not in excluded_paths
        }


def unload_tracked_modules() -> None:
    """Unload the packages that a game imported, so that the next game's import of them is tracked too."""
    unload_packages(
        get_package_name(name)
        for name, module in list(sys.modules.items())
        if getattr(module, "__dict__", {}).get("__file__") in _opened_paths
    )


def find_changed_input(recorded_inputs: Mapping[str, str], current_inputs: Mapping[str, str]) -> str | None:
    """Return the name of a recorded file whose hash has changed.

    A file that is not in `current_inputs` is looked up from the working directory. If it is missing, it may exist only
    on a cluster's machines, and does not count as changed.
    """
    for name, recorded_hash in recorded_inputs.items():
        if (current_inputs.get(name) or _hash_file(os.path.expanduser(name))) not in ("", recorded_hash):
            return name
    return None
