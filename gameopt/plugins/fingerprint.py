"""A hash of a user's problem or optimizer, so that stored runs are not reused after its code changes.

It covers the syntax trees and the values of the user's code, and is equal across Python versions and directories.
"""

from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from gameopt.core.errors import GameoptError
from gameopt.core.options import Configurable

from .file_loader import get_search_path, split_source_spec
from .object_hash import ObjectHasher, is_importable
from .registry import PYMOO_PREFIX, get_plugin_packages
from .source_hash import hash_text, summarize_source
from .user_code import BUILTIN_PACKAGES, get_imported_packages, get_package_name, hash_packages, read_user_packages


class UserCode(NamedTuple):
    """The user's code that an object refers to."""

    is_present: bool
    package_hashes: dict[str, str]
    """A hash of each of the user's packages that a worker must import to load the object."""


def _get_class_package(obj: object) -> str:
    """Return the package from which the class of `obj` can be imported, or an empty string."""
    return get_package_name(type(obj).__module__) if is_importable(type(obj)) else ""


def _create_hasher(obj: object) -> ObjectHasher:
    return ObjectHasher(get_plugin_packages() | ({_get_class_package(obj)} if isinstance(obj, Configurable) else set()))


def is_builtin(obj: object) -> bool:
    """Return whether `obj` is an instance of a built-in class, and so has a version instead of a fingerprint."""
    return _get_class_package(obj) in BUILTIN_PACKAGES


def find_user_code(obj: object) -> UserCode:
    """Find the user's code that `obj` refers to, which a built-in object may hold in its options."""
    hasher = _create_hasher(obj)
    hasher.compute_digest(obj)
    return UserCode(hasher.has_user_code, hash_packages(hasher.packages))


def fingerprint(thing: object) -> str:
    """Hash an object, its code, and the user's modules that the code imports.

    Comments, docstrings, formatting, the directory and the Python version do not affect the hash. Only a function
    without source, such as one from `exec`, is hashed by its bytecode, which differs between Python versions.

    Args:
        thing: The object to hash: a problem, an optimizer, a function or any other object.

    Returns:
        20 hexadecimal digits, or an empty string for an instance of one of gameopt's own classes.

    Raises:
        GameoptError: If the object holds a value that cannot be pickled, such as a lock.
    """
    return "" if is_builtin(thing) else _create_hasher(thing).compute_digest(thing)


def hash_source(spec: str) -> str:
    """Hash the source of `file.py:Name`, `module:Name` or `module.Name`, and the user's modules that it imports.

    Nothing is imported or executed. Raise `GameoptError` if the file or the module's package does not exist.
    """
    if spec.startswith(PYMOO_PREFIX):
        return hash_text(spec)
    location, name = split_source_spec(spec)
    invalidate_caches()
    if location.endswith(".py"):
        path = Path(location).resolve()
        summary = summarize_source(path.read_bytes())
        packages = read_user_packages(get_imported_packages(summary), get_plugin_packages(), get_search_path(path))
        root_identifier = summary.digest
    else:
        package = get_package_name(location)
        packages = read_user_packages([package], get_plugin_packages())
        if not packages and not (package.isidentifier() and (package == "__main__" or find_spec(package))):
            raise GameoptError(f"There is no module {location!r}, which {spec!r} refers to.")
        root_identifier = location
    return hash_text(ascii([root_identifier, name, sorted(hash_packages(packages).items())]))
