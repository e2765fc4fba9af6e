"""Removes absolute paths and user names from values that are stored or reported."""

import getpass
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

EXTERNAL_PREFIX = "<external>"
"""Replaces the directory of a path that has no portable form."""
_HOME_PARENTS = frozenset({"home", "users"})
_PATH_ROOT = r"(?:/|[A-Za-z]:[\\/])"
_PATH_TAIL = r"""[^\s'"`,;:()<>\[\]{}]*"""
_HOME_REFERENCE = re.compile(r"(?<![\w./~-])~(?=[\\/]|$)")


def _contains_user_name(directories: tuple[str, ...]) -> bool:
    lowercase_names = [name.lower() for name in directories]
    if not _HOME_PARENTS.isdisjoint(lowercase_names):
        return True
    with suppress(OSError):  # A container's user ID may have no name.
        return any(getpass.getuser().lower() in name for name in lowercase_names)
    return False


def to_portable_path(path: str | Path) -> str:
    """Return `path` relative to the working directory, else to `~`, else as `EXTERNAL_PREFIX` and its file name."""
    path = Path(os.path.abspath(path))
    working_directory = Path.cwd()
    home_directory = Path(os.path.expanduser("~"))
    # A relative path through the file system's root would contain the absolute path.
    if path.parts[:2] == working_directory.parts[:2]:
        relative_path = path.relative_to(working_directory, walk_up=True)
        if not _contains_user_name(relative_path.parts if path.is_dir() else relative_path.parts[:-1]):
            return relative_path.as_posix()
    if len(home_directory.parts) > 1 and path.is_relative_to(home_directory):
        relative_path = path.relative_to(home_directory)
        if not _contains_user_name(relative_path.parts[:-1]):
            return Path("~", relative_path).as_posix()
    if path.parent.name.lower() in _HOME_PARENTS or (path.is_dir() and _contains_user_name((path.name,))):
        return EXTERNAL_PREFIX
    return f"{EXTERNAL_PREFIX}/{path.name}"


def _is_absolute_path(text: str) -> bool:
    """Return whether `text` is an absolute path with at least two names, whose top-level directory exists."""
    components = Path(text).parts
    return os.path.isabs(text) and len(components) > 2 and os.path.isdir(Path(*components[:2]))


def _redact_match(match: re.Match[str]) -> str:
    path = match[0].rstrip(".")
    return to_portable_path(path) + match[0][len(path) :] if _is_absolute_path(path) else match[0]


def redact_text(text: str) -> str:
    """Replace each absolute path in `text` with its portable form."""
    if "/" not in text and "\\" not in text:
        return text
    if (os.path.isabs(text) or text.startswith("..")) and len(Path(text).parts) > 1 and os.path.exists(text):
        return to_portable_path(text)
    # A path may contain spaces if it is quoted, or within these two directories.
    directory_pattern = "|".join(re.escape(directory) for directory in (os.getcwd(), os.path.expanduser("~")))
    quoted_pattern = rf"""(?<=['"]){_PATH_ROOT}[^'"\n]*(?=['"])"""
    unquoted_pattern = rf"(?<![\w./\\~>-])(?!//)(?:{directory_pattern}|{_PATH_ROOT}){_PATH_TAIL}"
    return re.sub(f"{quoted_pattern}|{unquoted_pattern}", _redact_match, text)


def redact_value(value: object) -> Any:
    """Apply `redact_text` to every string in the JSON data `value`."""
    if isinstance(value, str):
        return redact_text(value)
    if isinstance(value, dict):
        return {redact_value(key): redact_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return [redact_value(item) for item in value]
    return value


def expand_home(value: object) -> Any:
    """Replace the `~` that `redact_value` wrote in the JSON data `value` with the current home directory."""
    if isinstance(value, str):
        return _HOME_REFERENCE.sub(lambda _: os.path.expanduser("~"), value)
    if isinstance(value, dict):
        return {expand_home(key): expand_home(item) for key, item in value.items()}
    if isinstance(value, list):
        return [expand_home(item) for item in value]
    return value
