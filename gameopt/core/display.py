"""The hook that renders a result in a notebook. The package root sets it, because `core` may not import `report`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .result import Result

html_renderer: Callable[[Result], str] | None = None
