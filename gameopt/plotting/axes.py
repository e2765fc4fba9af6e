"""Limits and scales of an axis."""

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullFormatter

from gameopt.core.typing import Array

_MIN_RELATIVE_SPAN = 1e-9
"""Values whose span is at most this fraction of their magnitude differ only by rounding error."""


def compute_axis_margin(values: Array) -> float:
    """Return a positive margin around `values` on an axis, even if they differ only by rounding error."""
    span = float(values.max() - values.min())
    magnitude = float(abs(values).max())
    return span / 25 if span > _MIN_RELATIVE_SPAN * magnitude else magnitude / 10 or 1


def log_axis(ax: Axes, which: str) -> None:
    """Set the scale of the x or y axis to logarithmic, with tick labels in decimal notation.

    Args:
        ax: The axes to modify.
        which: "x" or "y".
    """
    ax.set(**{f"{which}scale": "log"})
    axis = getattr(ax, f"{which}axis")
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}" if value >= 1 else f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
