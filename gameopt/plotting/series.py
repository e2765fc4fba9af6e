"""Style indices of named series, so that an optimizer has the same color and marker throughout a study."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_style_indices: ContextVar[dict[str, int] | None] = ContextVar("style_indices", default=None)


@contextmanager
def keeping_styles(names: Iterable[str]) -> Iterator[None]:
    """Assign each of `names` a fixed color, marker and line style for all figures inside the `with` block.

    Args:
        names: The series names, such as `study.optimizers`, in the order in which styles are assigned.
            Any other name is assigned the next unused style when it is first drawn.

    Returns:
        A context manager.
    """
    token = _style_indices.set({name: index for index, name in enumerate(dict.fromkeys(names))})
    try:
        yield
    finally:
        _style_indices.reset(token)


def assign_style_index(name: str | None) -> int | None:
    """Return the style index of `name`, assigning the next one if it is new. Return None outside `keeping_styles`."""
    indices_by_name = _style_indices.get()
    if indices_by_name is None or name is None:
        return None
    return indices_by_name.setdefault(name, len(indices_by_name))
