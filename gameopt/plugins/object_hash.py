"""A structural hash of an object graph, including the user's functions and classes in it.

The hash contains no memory address, no directory, and no module name, base class or private attribute of gameopt.
"""

import dis
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import cache, cached_property, partial
from importlib import import_module
from pathlib import Path, PurePath
from pickle import PicklingError
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, MethodType, ModuleType
from typing import TypeAliasType, TypeVar

import cloudpickle
import numpy as np
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from gameopt.core.errors import GameoptError
from gameopt.core.options import Configurable
from gameopt.core.spaces import Space

from .source_hash import HASH_LENGTH, iterate_code_objects, summarize_function
from .user_code import (
    BUILTIN_PACKAGES,
    SourceFile,
    get_imported_packages,
    get_package_name,
    hash_packages,
    is_library,
    read_user_packages,
)

_PICKLE_PROTOCOL = 4
_HEAP_TYPE_FLAG = 1 << 9
_SCALAR_TYPES = frozenset({type(None), type(...), bool, int, float, complex})
_GLOBAL_LOADS = frozenset({"LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"})
_PUBLIC_MODULES = ("gameopt", "gameopt.games", "gameopt.toolkit")
_SPACE_ATTRIBUTES = ("start", "parts", "values")
"""The documented attributes of a space that `to_dict` omits or converts to JSON data."""


def is_importable(definition: type | FunctionType) -> bool:
    """Return whether `definition` is found under its qualified name in its module."""
    target: object = sys.modules.get(definition.__module__)
    for name in definition.__qualname__.split("."):
        target = getattr(target, name, None)
    return target is definition


def _is_builtin_class(cls: type) -> bool:
    return get_package_name(cls.__module__) in BUILTIN_PACKAGES and is_importable(cls)


def _get_public_name(definition: type | FunctionType) -> str:
    """Return the name of gameopt's `definition` if it is public, or else "", because private names may change."""
    is_public = any(definition.__name__ in import_module(module).__all__ for module in _PUBLIC_MODULES)
    return definition.__name__ if is_public else ""


@cache
def _get_member_names(cls: type) -> frozenset[str]:
    """Return the members of `cls` and the attributes that its methods assign."""
    code_objects = [member.__code__ for member in vars(cls).values() if isinstance(member, FunctionType)]
    nested_code = (nested_object for code in code_objects for nested_object in iterate_code_objects(code))
    instructions = (instruction for code in nested_code for instruction in dis.get_instructions(code))
    assigned_names = {instruction.argval for instruction in instructions if instruction.opname == "STORE_ATTR"}
    return frozenset(vars(cls)) | assigned_names


def _get_closure(function: FunctionType) -> dict[str, object]:
    closure = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            closure[name] = cell.cell_contents
        except ValueError:  # The variable is unassigned.
            continue
    closure.pop("__classdict__", None)
    return closure


def _get_globals(function: FunctionType) -> dict[str, object]:
    global_names = {
        instruction.argval
        for code in iterate_code_objects(function.__code__)
        for instruction in dis.get_instructions(code)
        if instruction.opname in _GLOBAL_LOADS
    }
    return {
        name: function.__globals__[name] for name in sorted(global_names & function.__globals__.keys() - {"__name__"})
    }


class _Unordered(list[object]):
    """Values whose order must not affect the hash."""


class ObjectHasher:
    """Traverses an object graph. Each `_expand_*` method returns the values that determine one object."""

    def __init__(self, plugins: Iterable[str]) -> None:
        self.has_user_code = False
        self.packages: dict[str, dict[Path, SourceFile]] = {}
        """The user's packages that the graph refers to."""
        self._plugins = set(plugins)
        self._is_library_package: dict[str, bool] = {}
        self._resolved_packages: set[str] = set()
        self._source_directories: list[str] = []
        self._identifiers: set[str] = set()
        self._deferred_attributes: list[tuple[str, object]] = []
        """Attributes that may be gameopt's or Python's. Each is hashed only if user code references its name."""

    def compute_digest(self, root: object) -> str:
        """Return the hash of `root`. Raise `GameoptError` if it holds an object that cannot be pickled."""
        visited_objects: dict[int, tuple[int, object]] = {}
        try:
            digests = [self._hash_graph(root, visited_objects)]
            while referenced_attributes := [item for item in self._deferred_attributes if item[0] in self._identifiers]:
                self._deferred_attributes = [
                    item for item in self._deferred_attributes if item[0] not in self._identifiers
                ]
                digests.append(self._hash_graph(referenced_attributes, visited_objects))
        except (TypeError, PicklingError) as error:
            raise GameoptError(f"{type(root).__name__} cannot be sent to a worker: {error}.") from None
        return self._hash_graph([digests, sorted(hash_packages(self.packages).items())], {})

    def _hash_graph(self, root: object, visited_objects: dict[int, tuple[int, object]]) -> str:
        digest = hashlib.sha256()
        stack = [root]
        while stack:
            value = stack.pop()
            token = self._encode_leaf(value)
            if token is None and id(value) in visited_objects:
                token = b"reference %d" % visited_objects[id(value)][0]
            elif token is None and type(value) in (set, frozenset, _Unordered):
                token = self._encode_unordered(value, visited_objects)  # type: ignore[arg-type]
            elif token is None:
                if type(value) is not tuple:  # Whether equal tuples are one object depends on the compiler.
                    visited_objects[id(value)] = (
                        len(visited_objects),
                        value,
                    )  # The reference keeps the id from being reused.
                children = self._expand_object(value)
                token = b"node %d" % len(children)
                stack += reversed(children)
            digest.update(b"%d:" % len(token))
            digest.update(token)
        return digest.hexdigest()[:HASH_LENGTH]

    def _encode_unordered(self, values: Iterable[object], visited_objects: dict[int, tuple[int, object]]) -> bytes:
        outer_attributes = self._deferred_attributes
        entries = []
        for value in values:
            self._deferred_attributes = []
            token = self._encode_leaf(value) or self._hash_graph(value, dict(visited_objects)).encode()
            entries.append((token, self._deferred_attributes))
        entries.sort(key=lambda entry: entry[0])
        self._deferred_attributes = outer_attributes + [item for _, attributes in entries for item in attributes]
        return b"set " + ascii([token for token, _ in entries]).encode()

    def _encode_leaf(self, value: object) -> bytes | None:
        if type(value) in _SCALAR_TYPES:
            return (hex(value) if type(value) is int else repr(value)).encode()
        if type(value) is str:
            return b"str " + self._strip_directory(value).encode(errors="surrogatepass")
        if type(value) is bytes:
            return b"bytes " + value
        if isinstance(value, np.dtype):
            return f"dtype {value}".encode()
        if isinstance(value, np.generic) and not value.dtype.hasobject:
            return f"scalar {value.dtype} ".encode() + value.tobytes()
        return None

    def _strip_directory(self, text: str) -> str:
        """Replace a source directory or the working directory at the start of `text` with `<directory>`."""
        if not os.path.isabs(text):
            return text
        for directory in (*self._source_directories, os.getcwd()):
            if (text + os.sep).startswith(directory + os.sep):
                return "<directory>" + text.removeprefix(directory).replace(os.sep, "/")
        return text

    def _expand_object(self, value: object) -> list[object]:
        match value:
            case list() | tuple() if type(value) in (list, tuple):
                return [type(value).__name__, *value]
            case dict() if type(value) is dict:
                return ["dict", *value.items()]
            case np.ndarray() if type(value) is np.ndarray:
                return ["array", value.dtype, value.shape, value.tolist() if value.dtype.hasobject else value.tobytes()]
            case PurePath():
                return ["path", str(value)]
            case ModuleType():
                return self._expand_module(value)
            case type():
                return self._expand_class(value)
            case FunctionType():
                return self._expand_function(value)
            case MethodType():
                return ["method", value.__func__, value.__self__]
            case staticmethod() | classmethod():
                return [type(value).__name__, value.__func__]
            case property():
                return ["property", value.fget, value.fset, value.fdel]
            case cached_property():
                return ["cached_property", value.func]
            case TypeVar() | TypeAliasType() | GetSetDescriptorType() | MemberDescriptorType():
                return [type(value).__name__, value.__name__]
            case FieldInfo():
                return ["field", value.default, value.default_factory]
            case Enum():
                return ["enum", type(value), value.value]
            case BaseModel():
                return ["model", type(value), dict(value), value.__pydantic_private__]
        return self._expand_instance(value)

    def _is_library(self, module_name: str | None) -> bool:
        package = get_package_name(module_name)
        if package not in self._is_library_package:
            self._is_library_package[package] = package not in self._plugins and is_library(package)
        return self._is_library_package[package]

    def _add_packages(self, names: Iterable[str]) -> None:
        new_names = set(names) - self._resolved_packages
        self._resolved_packages |= new_names
        for name, files in read_user_packages(new_names, self._plugins).items():
            self.has_user_code = True
            self.packages[name] = files
            self._identifiers.update(*(file.summary.identifiers for file in files.values()))

    def _add_source_directory(self, namespace: dict[str, object]) -> None:
        self.has_user_code = True
        if isinstance(file := namespace.get("__file__"), str):
            directory = os.path.dirname(os.path.abspath(file))
            if directory not in self._source_directories:
                self._source_directories.append(directory)

    def _add_user_module(self, module_name: str) -> bool:
        """Add the package of `module_name` to `packages`. Return False if its definitions are pickled by value."""
        self._add_source_directory(getattr(sys.modules.get(module_name), "__dict__", {}))
        if module_name in cloudpickle.list_registry_pickle_by_value():
            return False
        self._add_packages([get_package_name(module_name)])
        return get_package_name(module_name) in self.packages

    def _expand_module(self, module: ModuleType) -> list[object]:
        package = get_package_name(module.__name__)
        if package in BUILTIN_PACKAGES:
            return ["module", package]
        if self._is_library(package):
            return ["module", "os.path" if module is os.path else module.__name__]
        if self._add_user_module(module.__name__):
            return ["module", module.__name__]
        return ["module", {name: value for name, value in vars(module).items() if not name.startswith("__")}]

    def _expand_function(self, function: FunctionType) -> list[object]:
        module_name = function.__globals__.get("__name__")  # `functools.wraps` overwrites `__module__`.
        closure = _get_closure(function)
        if get_package_name(module_name) in BUILTIN_PACKAGES:
            name = function.__name__ if get_package_name(module_name) != "gameopt" else _get_public_name(function)
            return ["function", name, _Unordered(closure.values())]
        if self._is_library(module_name):
            if is_importable(function) and self._is_library(function.__module__):
                return ["function", get_package_name(function.__module__), function.__qualname__]
            return ["function", get_package_name(module_name), function.__qualname__, closure, function.__defaults__]
        self._add_source_directory(function.__globals__)
        if is_importable(function) and self._add_user_module(function.__module__):
            return ["function", function.__module__, function.__qualname__]
        summary = summarize_function(function)
        self._identifiers |= summary.identifiers
        self._add_packages(get_imported_packages(summary))
        if any(module.startswith(".") for module in summary.imports):
            self._add_packages([get_package_name(module_name)])
        defaults = (function.__defaults__, function.__kwdefaults__)
        return ["function", summary.digest, defaults, closure, _get_globals(function), vars(function)]

    def _expand_class(self, cls: type) -> list[object]:
        package = get_package_name(cls.__module__)
        if _is_builtin_class(cls):
            if package == "gameopt" and not vars(cls).get("name"):
                return ["class", _get_public_name(cls)]
            return ["class", _get_literal(cls, "name"), _get_literal(cls, "version")]
        if self._is_library(package) and (is_importable(cls) or not cls.__flags__ & _HEAP_TYPE_FLAG):
            return ["class", package, cls.__qualname__]
        if package in BUILTIN_PACKAGES:
            # It was generated, as by `from_pymoo`, so the names of its members are gameopt's.
            members = [
                member
                for name, member in vars(cls).items()
                if not name.startswith("_") or (callable(member) and not name.startswith("__"))
            ]
            return ["class", cls.__bases__, members]
        builtin_versions = [_get_literal(base, "version") for base in cls.__mro__ if _is_builtin_class(base)][:1]
        if not self._is_library(package) and self._add_user_module(cls.__module__) and is_importable(cls):
            return ["class", cls.__module__, cls.__qualname__, builtin_versions]
        return ["class", cls.__name__, cls.__bases__, builtin_versions, list(self._iterate_members(cls))]

    def _iterate_members(self, cls: type) -> Iterator[tuple[str, object]]:
        """Yield the user-defined members of `cls`, excluding those that Python, a library or gameopt generated."""
        is_named_tuple = issubclass(cls, tuple) and "_fields" in vars(cls)
        for name, member in sorted(vars(cls).items()):
            if is_named_tuple and name in vars(cls)["_fields"]:
                yield name, (vars(cls)["_fields"].index(name), vars(cls)["_field_defaults"].get(name))
            elif name.startswith("__") and name.endswith("__"):
                if self._is_user_method(name, member):
                    yield name, member
            elif _is_private(name) and not self._is_user_method(name, member):
                self._deferred_attributes.append((name, member))
            elif not (name == "name" and isinstance(member, str) and not member):
                yield name, member

    def _is_user_method(self, name: str, member: object) -> bool:
        function = getattr(member, "__func__", member)
        if not isinstance(function, FunctionType) or name.startswith("__annotate"):
            return False
        module_name = function.__globals__.get("__name__", "")
        is_dataclass_method = function.__code__.co_qualname.startswith("__create_fn__")
        is_generated = is_dataclass_method or module_name.startswith("namedtuple_")
        return (
            not is_generated
            and get_package_name(module_name) not in BUILTIN_PACKAGES
            and not self._is_library(module_name)
        )

    def _expand_instance(self, instance: object) -> list[object]:
        cls = type(instance)
        if any(map(_is_builtin_class, cls.__mro__)) and hasattr(instance, "__dict__"):
            return ["instance", cls, *self._expand_builtin_state(instance)]
        if self._is_library(cls.__module__) and callable(instance) and not isinstance(instance, partial):
            attributes = getattr(instance, "__dict__", {})
            if "__wrapped__" in attributes:  # Such as a numba dispatcher, whose state includes a random id.
                return ["wrapper", cls.__name__, attributes["__wrapped__"], attributes.get("targetoptions")]
        reducer = cloudpickle.Pickler.dispatch_table.get(cls)
        reduction = reducer(instance) if reducer else instance.__reduce_ex__(_PICKLE_PROTOCOL)
        if isinstance(reduction, str):
            return ["global", get_package_name(getattr(instance, "__module__", "")), reduction]
        constructor, arguments, state, list_items, dict_items = (*reduction, None, None, None)[:5]
        if isinstance(instance, set | frozenset):
            arguments = (_Unordered(instance),)
        return ["object", constructor, arguments, state, list(list_items or ()), list(dict_items or ())]

    def _expand_builtin_state(self, instance: object) -> list[object]:
        """Return the hashed state of `instance`, whose class is or derives from one of gameopt's classes."""
        cls = type(instance)
        attributes = dict(vars(instance))
        state = instance.__getstate__()
        if isinstance(state, dict):
            attributes = dict(state)
        if isinstance(instance, Configurable):
            option_fields = instance.option_fields()
            options = {
                name: value
                for name, value in sorted(instance._get_option_values().items())
                if not (option_fields[name].exclude_if and option_fields[name].exclude_if(value))  # type: ignore[misc]
            }
            declarations = {
                name: attributes[name]
                for name in sorted(instance._declarations & attributes.keys())
                if not _is_default_value(attributes[name], getattr(cls, name, ...))
            }
            documented_state = [options, declarations]
            attributes = {
                name: value
                for name, value in attributes.items()
                if name not in (*option_fields, *instance._declarations)
            }
        elif isinstance(instance, Space):
            documented_state = [instance.to_dict(), {name: attributes.pop(name, None) for name in _SPACE_ATTRIBUTES}]
        else:
            return [
                value for name, value in attributes.items() if not isinstance(getattr(cls, name, None), cached_property)
            ]
        builtin_names = frozenset[str]().union(*map(_get_member_names, filter(_is_builtin_class, cls.__mro__)))
        user_attributes = {}
        for name, value in attributes.items():
            if not _is_private(name) and name not in builtin_names:
                user_attributes[name] = value
            elif not _is_builtin_class(cls):
                self._deferred_attributes.append((name, value))
        return [*documented_state, user_attributes]


def _is_private(name: str) -> bool:
    """Return whether `name` may be a private attribute of gameopt, which has no mangled names like `_Game__table`."""
    return name.startswith("_") and "__" not in name


def _get_literal(cls: type, name: str) -> str | int | None:
    value = getattr(cls, name, None)
    return value if isinstance(value, str | int) else None


def _is_default_value(value: object, default_value: object) -> bool:
    return value is default_value or (
        isinstance(value, str | int | float) and type(value) is type(default_value) and value == default_value
    )
