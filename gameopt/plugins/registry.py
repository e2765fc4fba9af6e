"""Finds problems, optimizers and commands by name, through entry points.

A plugin's `category` is "problem", "optimizer" or "command".
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any

from gameopt.core.errors import GameoptError, unknown_name

from .file_loader import format_exception_summary, load_source
from .user_code import get_package_name

if TYPE_CHECKING:
    from gameopt.core.problem import Problem

PYMOO_PREFIX = "pymoo:"


@cache
def _get_entry_points(category: str) -> dict[str, list[EntryPoint]]:
    """Return the entry points of `category` by name, sorted. Several packages may register the same name."""
    entries_by_name = defaultdict(list)
    for entry in entry_points(group=f"gameopt.{category}s"):
        entries_by_name[entry.name].append(entry)
    return dict(sorted(entries_by_name.items()))


def list_plugin_names(category: str) -> list[str]:
    """Return the names of the installed plugins of `category`, without importing them."""
    return list(_get_entry_points(category))


def get_plugin_source(category: str, name: str) -> str:
    """Return the `module:Name` that is registered as `name`, or an empty string, without importing it."""
    named_entry_points = _get_entry_points(category).get(name)
    return f"{named_entry_points[0].module}:{named_entry_points[0].attr}" if named_entry_points else ""


def get_plugin_packages() -> set[str]:
    """Return the installed packages that register a problem or an optimizer."""
    return {
        get_package_name(entry.module)
        for category in ("problem", "optimizer")
        for named_entry_points in _get_entry_points(category).values()
        for entry in named_entry_points
    }


def load_plugin(category: str, name: str) -> Any:
    """Import and return the object that is registered as `name`."""
    named_entry_points = _get_entry_points(category).get(name)
    if named_entry_points is None:
        raise unknown_name(category, name, list_plugin_names(category))
    sources = [f"{entry.value} (package {entry.dist.name if entry.dist else '?'})" for entry in named_entry_points]
    if len(named_entry_points) > 1:
        raise GameoptError(f"The {category} name {name!r} is registered by {' and by '.join(sources)}. Remove one.")
    try:
        return named_entry_points[0].load()
    except (Exception, SystemExit) as error:
        cause = format_exception_summary(error)
        raise GameoptError(f"The {category} {name!r} in {sources[0]} failed to load: {cause}") from error


@dataclass(frozen=True)
class Plugin:
    """A factory of problems or optimizers."""

    target: Any
    """A class, or an instance whose options are the defaults."""
    name: str
    """The registered name, or an empty string."""

    @property
    def target_class(self) -> Any:
        """`target` if it is a class, or else its class."""
        return self.target if isinstance(self.target, type) else type(self.target)

    def create_instance(self, **options: object) -> Any:
        """Return an instance with `options`. If `target` is an instance and there are no options, return it."""
        if isinstance(self.target, type):
            instance = self.target(**options)
        else:
            instance = self.target.with_options(**options) if options else self.target
        instance.name = self.name or getattr(instance, "name", "") or self.target_class.__name__
        return instance


def resolve_spec(category: str, spec: object) -> tuple[Any, str]:
    """Resolve a plugin name, `file.py:Name`, an import path or an object. Return the object and its registered name."""
    if not isinstance(spec, str):
        return spec, ""
    if spec not in _get_entry_points(category) and (":" in spec or "." in spec):
        return load_source(spec), ""
    return load_plugin(category, spec), spec


def _wrap_pymoo_problem(spec: object) -> type[Problem]:
    # Imported by name, because the adapters are a higher layer, and pymoo is slow to import.
    return import_module("gameopt.adapters.pymoo.import_problem").create_problem_class(spec)


def _is_pymoo_problem(cls: type) -> bool:
    """Return whether `cls` derives from pymoo's `Problem`, without importing pymoo."""
    return any((base.__module__, base.__name__) == ("pymoo.core.problem", "Problem") for base in cls.__mro__)


def find_problem(spec: object) -> Plugin:
    """Resolve the `spec` of `get_problem`, without instantiating the problem."""
    from gameopt.core.problem import Problem

    if isinstance(spec, str) and spec.startswith(PYMOO_PREFIX):
        cls = _wrap_pymoo_problem(spec)
        return Plugin(cls, cls.name)
    plugin = Plugin(*resolve_spec("problem", spec))
    if _is_pymoo_problem(plugin.target_class):
        return Plugin(_wrap_pymoo_problem(plugin.target), plugin.name)
    if not issubclass(plugin.target_class, Problem):
        raise GameoptError(
            f"{getattr(spec, '__name__', spec)} is not a problem. Subclass gameopt.Problem, or decorate a function "
            "with @gameopt.as_problem(space, objectives)."
        )
    return plugin


def get_problem(spec: object, /, **options: object) -> "Problem":
    """Create the problem `spec` with `options`.

    Args:
        spec: A name from `gameopt list`, `file.py:Name`, an import path, a class or an instance. A pymoo problem is
            accepted too: its instance, its class, or a name such as `pymoo:zdt1`.
        **options: The problem's options, which `gameopt list NAME` shows.

    Returns:
        The problem. If `spec` is an instance and `options` is empty, `spec` is returned.

    Raises:
        GameoptError: If `spec` is unknown or fails to load, or if an option is invalid.

    Example:
        >>> gameopt.get_problem("ipd", rounds=150).evaluate("always-defect").tolist()
        [[283.25, 116.6875]]
    """
    from gameopt.core.declarations import finalize_declarations  # It imports NumPy, which `gameopt --help` avoids.

    problem = find_problem(spec).create_instance(**options)
    finalize_declarations(problem)  # A class that overrides __init__ may have skipped this.
    return problem
