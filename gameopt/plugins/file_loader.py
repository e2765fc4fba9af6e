"""Loads problems and optimizers that are not installed as plugins: `file.py:Name` and `module:Name`."""

import sys
import traceback
from importlib import import_module, invalidate_caches
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from gameopt.core.errors import GameoptError, unknown_name

from .source_hash import summarize_source
from .user_code import (
    BUILTIN_PACKAGES,
    get_imported_packages,
    get_library_directories,
    read_user_packages,
    unload_packages,
)

_game_directories: set[str] = set()
"""The entries that this module has added to `sys.path`."""


def _get_module_name(path: Path) -> str:
    """Return the name under which `import` would load `path`, as numba's cache requires, unless it is a library's."""
    name = path.stem.replace(".", "_")
    is_reserved = name in (*BUILTIN_PACKAGES, "__main__", *sys.stdlib_module_names)
    return f"{name}_game" if is_reserved or PathFinder.find_spec(name, get_library_directories()) else name


def get_search_path(path: Path) -> list[str]:
    """Return the `sys.path` under which the file at the resolved `path` is loaded.

    `path.parent` follows the libraries, which it must not shadow, and precedes the directories of other games.
    """
    directory = str(path.parent)
    if directory in sys.path and directory not in _game_directories:
        return list(sys.path)
    path_entries = [entry for entry in sys.path if entry != directory]
    index = next((index for index, entry in enumerate(path_entries) if entry in _game_directories), len(path_entries))
    return [*path_entries[:index], directory, *path_entries[index:]]


def _execute_file(path: Path) -> ModuleType:
    """Execute `path` as a new module. Reload the modules in its directory too, which may have been edited."""
    import cloudpickle

    path = path.resolve()
    source = path.read_bytes()
    code = compile(source, path, "exec")
    name = _get_module_name(path)
    search_path = get_search_path(path)
    if str(path.parent) not in sys.path:
        _game_directories.add(str(path.parent))
    sys.path[:] = search_path
    invalidate_caches()
    packages = read_user_packages(get_imported_packages(summarize_source(source)))
    unload_packages(
        package for package, files in packages.items() if all(file.is_relative_to(path.parent) for file in files)
    )
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    try:
        exec(code, module.__dict__)
    except BaseException:
        del sys.modules[name]
        raise
    cloudpickle.register_pickle_by_value(module)  # Workers receive the code itself, and need no copy of the file.
    return module


def format_exception_summary(error: BaseException) -> str:
    """Format `error` as one line, with the innermost traceback location outside gameopt and the libraries."""
    excluded_prefixes = (str(Path(__file__).parent.parent), sys.prefix, sys.base_prefix, "<frozen")
    frames = traceback.extract_tb(error.__traceback__)
    user_frames = [frame for frame in frames if not frame.filename.startswith(excluded_prefixes)]
    location = f" ({Path(user_frames[-1].filename).name}, line {user_frames[-1].lineno})" if user_frames else ""
    return f"{type(error).__name__}: {error}{location}"


def split_source_spec(spec: str) -> tuple[str, str]:
    """Split `file.py:Name`, `module:Name` or `module.Name` into the file or module, and the name."""
    location, _, name = spec.rpartition(":" if ":" in spec else ".")
    if spec.endswith(".py"):
        raise GameoptError(f"Specify the name of a definition in the file, as in {spec}:MyGame.")
    if location.endswith(".py") and not Path(location).is_file():
        raise GameoptError(f"There is no file {location}.")
    return location, name


def load_source(spec: str) -> Any:
    """Execute the file or import the module of `file.py:Name`, `module:Name` or `module.Name`, and return `Name`."""
    location, name = split_source_spec(spec)
    try:
        module = _execute_file(Path(location)) if location.endswith(".py") else import_module(location)
    except (Exception, SystemExit) as error:
        raise GameoptError(f"{location} failed to load: {format_exception_summary(error)}") from error
    if not hasattr(module, name):
        public_names = [member_name for member_name in vars(module) if not member_name.startswith("_")]
        raise unknown_name(f"name in {location}:", name, public_names)
    return getattr(module, name)
