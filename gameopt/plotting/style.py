"""Create, style and save figures: with the user's matplotlib settings, or in reports with the report style."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any
from warnings import catch_warnings, filterwarnings

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure, SubFigure
from matplotlib.font_manager import FontProperties

from .literal_text import NO_MARKUP_SETTINGS, use_literal_text
from .series import assign_style_index

if TYPE_CHECKING:
    from matplotlib.typing import ColorType, RcKeyType

POINTS_PER_INCH = 72
# Okabe and Ito's palette, and four more colors for twelve series. Markers and line styles differ in grayscale too.
DEFAULT_COLORS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#777777"),
    *("#882255", "#999933", "#332288", "#8C510A"),
)
MARKERS = "os^Dv<>PX*hpd"
LINE_STYLES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_DEFAULT_CYCLE = cycler(color=DEFAULT_COLORS)
_FALLBACK_SETTINGS: dict[RcKeyType, object] = {
    "axes.prop_cycle": _DEFAULT_CYCLE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
}
"""Each applies only if the user's setting equals matplotlib's default."""
_REPORT_SETTINGS: dict[RcKeyType, object] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
}
_UNDATED_METADATA = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


class ManagedFigure(Figure):
    """A figure whose layout gameopt manages. Notebooks display it although it is not registered with pyplot."""

    def finalize_layout(self) -> None:
        """Run the layout engine and remove it, because `savefig` renders twice while an engine is set."""
        if engine := self.get_layout_engine():
            engine.execute(self)
            with mpl.rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
                self.set_layout_engine(None)

    def _repr_png_(self) -> bytes:
        buffer = BytesIO()
        self.savefig(buffer, format="png", dpi="figure")
        return buffer.getvalue()


def _get_property_cycle() -> list[dict[str, Any]]:
    """Return the entries of the user's `axes.prop_cycle`, or of the default cycle if the user has not set one."""
    cycle = mpl.rcParams["axes.prop_cycle"]
    return list(_DEFAULT_CYCLE if cycle == mpl.rcParamsDefault["axes.prop_cycle"] else cycle)


class _ColorCycle:
    """The colors of the current property cycle. Indices wrap around."""

    def __len__(self) -> int:
        return len(_get_property_cycle())

    def __getitem__(self, index: int) -> str:
        cycle = _get_property_cycle()
        color = cycle[index % len(cycle)].get("color", "black")
        return color if color in DEFAULT_COLORS else to_hex(color)

    def __iter__(self) -> Iterator[str]:
        return (self[index] for index in range(len(self)))


COLOURS = _ColorCycle()
"""The series colors, by index: those of the user's `axes.prop_cycle`, or else gameopt's. Indices wrap around."""


@contextmanager
def _use_fallback_settings() -> Iterator[None]:
    settings = {
        key: value for key, value in _FALLBACK_SETTINGS.items() if mpl.rcParams[key] == mpl.rcParamsDefault[key]
    }
    with mpl.rc_context(settings), catch_warnings():
        filterwarnings("ignore", "Glyph .* missing from")
        yield


@contextmanager
def use_report_style() -> Iterator[None]:
    """Replace all of the user's matplotlib settings with the report style, as a context manager or a decorator."""
    defaults = {key: mpl.rcParamsDefault[key] for key in mpl.rcParamsDefault if key != "backend"}
    with mpl.rc_context(defaults | _REPORT_SETTINGS | NO_MARKUP_SETTINGS), _use_fallback_settings():
        yield


def styled[**P, R](draw: Callable[P, R]) -> Callable[P, R]:
    """Decorate a plotting function so that it follows the user's matplotlib settings and writes text without markup.

    Args:
        draw: A function that takes or returns the axes or the figure that it draws on.

    Returns:
        The decorated function.
    """

    @wraps(draw)
    def draw_with_style(*args: P.args, **kwargs: P.kwargs) -> R:
        with use_literal_text([*args, *kwargs.values()]) as targets, _use_fallback_settings():
            result = draw(*args, **kwargs)
            targets.extend(result if isinstance(result, tuple | list) else [result])
            return result

    return draw_with_style


@styled
def new_figure(
    width: float = 6.4, height: float = 4.2, rows: int = 1, columns: int = 1, **grid: Any
) -> tuple[Figure, Any]:
    """Create a figure and its axes, as `plt.subplots` does, without a window or global state.

    Args:
        width: The figure's width in inches.
        height: The figure's height in inches.
        rows: The number of rows of subplots.
        columns: The number of columns of subplots.
        **grid: Further arguments of `Figure.subplots`, such as `sharex`.

    Returns:
        The figure, and its axes or an array of axes.
    """
    figure = ManagedFigure(figsize=(width, height), layout="constrained")
    FigureCanvasAgg(figure)
    return figure, figure.subplots(rows, columns, **grid)


def create_axes(width: float = 6.4, height: float = 4.2) -> Axes:
    """Return the only axes of a new figure of `width` by `height` inches."""
    return new_figure(width, height)[1]


def render_figure(figure: Figure, file_format: str) -> bytes:
    """Return the contents of a file of `file_format`, such as "png", that shows `figure`."""
    buffer = BytesIO()
    with _use_fallback_settings():
        if isinstance(figure, ManagedFigure):
            figure.finalize_layout()
        figure.savefig(buffer, format=file_format, metadata=_UNDATED_METADATA.get(file_format))
    return buffer.getvalue()


def save_figure(figure: Figure | SubFigure, *paths: str | Path) -> None:
    """Write `figure` to each of `paths`, in the format of that path's suffix.

    Args:
        figure: A matplotlib figure, such as `ax.figure`.
        *paths: The output files, which are replaced if they exist. A path without a suffix gets `.png`.
    """
    root_figure = figure.figure
    layout_engine = root_figure.get_layout_engine()
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        output_path = path if path.suffix else path.with_suffix(".png")
        output_path.write_bytes(render_figure(root_figure, output_path.suffix[1:].lower()))
    if isinstance(root_figure, ManagedFigure):
        root_figure.set_layout_engine(layout_engine)  # The user may modify the figure after saving it.


def series_style(index: int, name: str | None = None) -> dict[str, Any]:
    """Return the color, marker and line style of a series. The user's `axes.prop_cycle` takes precedence.

    Args:
        index: The index of the series in its figure.
        name: An optimizer's label. If it is specified, the optimizer has the same style throughout a study.

    Returns:
        Keyword arguments for `ax.plot`.
    """
    if (assigned_index := assign_style_index(name)) is not None:
        index = assigned_index
    cycle = _get_property_cycle()
    properties = cycle[index % len(cycle)]
    return {
        "color": COLOURS[index],
        "marker": properties.get("marker", MARKERS[index % len(MARKERS)]),
        "linestyle": properties.get("linestyle", LINE_STYLES[index % len(LINE_STYLES)]),
    }


def get_foreground_color() -> ColorType:
    """Return `rcParams["text.color"]`, which contrasts with both light and dark backgrounds."""
    return mpl.rcParams["text.color"]


def get_font_size(setting: RcKeyType = "font.size") -> float:
    """Return the size in points that `setting`, such as "xtick.labelsize", specifies."""
    return float(FontProperties(size=mpl.rcParams[setting]).get_size_in_points())
