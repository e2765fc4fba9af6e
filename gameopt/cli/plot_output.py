"""The option `--plot FILE`, for built-in commands and for plugins' commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gameopt.core.errors import GameoptError

if TYPE_CHECKING:
    from matplotlib.figure import Figure, SubFigure


def _validate_plot_path(path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise GameoptError(f"--plot must end in .png, .pdf or .svg, got {path}.")
    if path and path.exists():
        raise GameoptError(f"--plot={path} exists already. Specify a new file.")
    return path


PlotFile = Annotated[
    Path | None, typer.Option(metavar="FILE", callback=_validate_plot_path, help="A new PNG, PDF or SVG file.")
]


def output_folder(name: str) -> Path:
    """Create a new directory under results/.

    Args:
        name: The directory's name. A number is appended if the directory exists.

    Returns:
        The path of the directory.
    """
    from gameopt.storage.file_system import create_output_directory

    return create_output_directory(None, Path("results", name))


def save_plot(figure: Figure | SubFigure, path: Path | None, default_name: str) -> None:
    """Save `figure` to `path`, or, if that is None, as PNG and PDF in a new directory results/`default_name`."""
    from gameopt.plotting.style import save_figure

    if path:
        save_figure(figure, path)
    else:
        path = output_folder(default_name) / f"{default_name}.png"
        save_figure(figure, path, path.with_suffix(".pdf"))
    print(f"Plot: {path}")
