"""Evolve game strategies with pymoo, DEAP and CMA-ES, on exact scores."""

from typing import TYPE_CHECKING

import lazy_loader

from .core import display as _display

if TYPE_CHECKING:
    from .core.result import Result

# The names are listed in __init__.pyi and load on first use, which keeps the command line's startup time low.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _render_html(result: "Result") -> str:
    from .report.notebook import render_result_html

    return render_result_html(result)


_display.html_renderer = _render_html
