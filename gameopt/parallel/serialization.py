"""A problem or an optimizer, serialized for a worker. It is never stored."""

import os
import sys
from importlib import invalidate_caches
from pickle import PicklingError
from typing import Any, NamedTuple, Self

import cloudpickle

from gameopt.core.errors import GameoptError
from gameopt.plugins.fingerprint import find_user_code, fingerprint
from gameopt.plugins.user_code import (
    hash_package_bytes,
    hash_packages,
    list_package_files,
    read_user_packages,
    unload_packages,
)


class SerializedObject(NamedTuple):
    """A pickled object, with the search path and source hashes for importing its user code in another process."""

    pickled: bytes
    fingerprint: str
    """Empty for an instance of one of gameopt's own classes."""
    sources: tuple[tuple[str, str], ...]
    """The user's packages that it imports, each with the hash of its source."""
    search_path: tuple[str, ...]
    """The sender's `sys.path`, if the object refers to user code."""
    byte_hashes: tuple[tuple[str, str], ...] = ()
    """The `hash_package_bytes` of each package in `sources`. A worker parses only the packages whose bytes differ."""

    @classmethod
    def from_object(cls, obj: object) -> Self:
        """Serialize `obj`. Call this before another game is loaded, whose modules may have the same names."""
        try:
            pickled = cloudpickle.dumps(obj)
        except (TypeError, PicklingError) as error:
            name = getattr(obj, "name", type(obj).__name__)
            raise GameoptError(f"{name} cannot be sent to a worker: {error}.") from None
        user_code = find_user_code(obj)
        search_path = tuple(map(os.path.abspath, sys.path)) if user_code.is_present else ()
        byte_hashes = tuple((name, hash_package_bytes(name)) for name in user_code.package_hashes)
        return cls(pickled, fingerprint(obj), tuple(user_code.package_hashes.items()), search_path, byte_hashes)

    def list_source_paths(self) -> set[str]:
        """Return the files of the packages in `sources`, as this process locates them."""
        return {str(path) for name, _ in self.sources for path in list_package_files(name)}

    def deserialize(self) -> Any:
        """Load the object in a worker, replacing any copies of the user's modules from an earlier call."""
        if self.search_path:
            expected_hashes = dict(self.sources)
            sys.path[:] = dict.fromkeys([*filter(os.path.exists, self.search_path), *sys.path])
            invalidate_caches()
            unload_packages(expected_hashes)
            identical_names = {name for name, digest in self.byte_hashes if hash_package_bytes(name) == digest}
            packages = read_user_packages(expected_hashes.keys() - identical_names, expected_hashes)
            for name, digest in hash_packages(packages).items():
                if expected_hashes.get(name, digest) != digest:
                    raise GameoptError(
                        f"The worker's source of the module {name} differs from the client's: "
                        f"its hash is {digest}, expected {expected_hashes[name]}."
                    )
        return cloudpickle.loads(self.pickled)
