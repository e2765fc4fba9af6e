"""Resolves a name, an import path, a class, an object or a function to an optimizer."""

from inspect import isfunction

from gameopt.plugins.registry import Plugin, resolve_spec

from .base import Optimizer
from .function_optimizer import from_loop


def find_optimizer(spec: object) -> Plugin:
    """Return the plugin for `spec`, with a function or a pymoo algorithm wrapped as an `Optimizer`."""
    target, name = resolve_spec("optimizer", spec)
    if isfunction(target):
        target = from_loop(target)
    if not isinstance(target, Optimizer) and not (isinstance(target, type) and issubclass(target, Optimizer)):
        from .pymoo.wrapper import wrap_pymoo

        target = wrap_pymoo(target)
    return Plugin(target, name)


def get_optimizer(spec: object, /, **options: object) -> Optimizer:
    """Create an optimizer.

    Args:
        spec: A name from `gameopt list`, an import path, or a class or an object of gameopt or pymoo. A function is
            converted by `from_loop`.
        **options: The optimizer's options, which `gameopt list NAME` shows.

    Returns:
        The optimizer with `options`.

    Raises:
        GameoptError: If `spec` is not an optimizer, or an option is unknown or invalid.

    Example:
        >>> gameopt.get_optimizer("nsga2", pop_size=50).options["pop_size"]
        50
    """
    return find_optimizer(spec).create_instance(**options)
