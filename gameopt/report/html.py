"""Write a self-contained HTML page, and its figures and tables as files in the same directory."""

import os
import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import ClassVar, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gameopt.io.delimited import write_csv
from gameopt.storage.file_system import slugify, write_atomically

from .explorer import Explorer
from .items import Picture, RenderedFigure, ReportItem, Section
from .manifest import REPORT_FILE, Manifest
from .tables import Table

MAX_PAGE_ROWS = 1000
MAX_PAGE_COLUMNS = 60
MAX_CELL_CHARACTERS = 1500
_FILE_NAME = re.compile(r"(?<![\w./\\-])((?:figures/)?[a-z0-9-]+\.(?:csv|json|pdf|png|tex|toml))(?![\w/-]|\.\w)")


@dataclass(frozen=True)
class _ItemView:
    """The view model of an item for templates/page.html, which selects the markup by `item_type`."""

    item_type: ClassVar[str]
    file_names: list[str]
    """The files that were written for the item, relative to the page."""


@dataclass(frozen=True)
class _TextView(_ItemView):
    item_type = "text"
    text: str


@dataclass(frozen=True)
class _FigureView(_ItemView):
    item_type = "figure"
    caption: str
    png_base64: str
    width: int


@dataclass(frozen=True)
class _TableView(_ItemView):
    item_type = "table"
    table: Table
    header: list[tuple[str, bool]]
    """The text of each visible heading, and whether its column is numeric. `rows` has the same pairs for cells."""
    rows: list[list[tuple[str, bool]]]


@dataclass(frozen=True)
class _ExplorerView(_ItemView):
    item_type = "explorer"
    explorer: Explorer


class _SectionView(NamedTuple):
    title: str
    items: list[_ItemView]


def _write_figure(figure: RenderedFigure, output_directory: Path) -> _FigureView:
    png_name = f"figures/{slugify(figure.name)}.png"
    pdf_name = f"figures/{slugify(figure.name)}.pdf"
    (output_directory / "figures").mkdir(exist_ok=True, parents=True)
    (output_directory / png_name).write_bytes(figure.png)
    (output_directory / pdf_name).write_bytes(figure.pdf)
    return _FigureView([png_name, pdf_name], figure.caption, b64encode(figure.png).decode(), figure.width)


def _truncate_cell(text: str) -> str:
    return text if len(text) <= MAX_CELL_CHARACTERS else f"{text[:MAX_CELL_CHARACTERS]}…"


def _write_table(table: Table, output_directory: Path) -> _TableView:
    """Write `table` as CSV if `table.name` is set. Return its view, truncated to the page's size limits."""
    file_names = []
    if table.name:
        file_names.append(f"{slugify(table.name)}.csv")
        write_csv(output_directory / file_names[0], table.header, table.values())
    truncated_table = replace(
        table,
        header=table.header[:MAX_PAGE_COLUMNS],
        rows=[row[:MAX_PAGE_COLUMNS] for row in table.rows[:MAX_PAGE_ROWS]],
    )
    is_numeric = truncated_table.numeric_columns()
    header = list(zip(truncated_table.header, is_numeric, strict=True))
    rows = [list(zip(map(_truncate_cell, row), is_numeric, strict=True)) for row in truncated_table.cells()]
    return _TableView(file_names, table, header, rows)


def _write_item(item: ReportItem, output_directory: Path) -> _ItemView:
    """Write the files of `item`, if it has any, and return its view."""
    match item:
        case Picture():
            return _write_figure(item.drawn(), output_directory)
        case RenderedFigure():
            return _write_figure(item, output_directory)
        case Table():
            return _write_table(item, output_directory)
        case str():
            return _TextView([], item)
    return _ExplorerView([], item)


def _link_file_names(text: str, directory: Path | None) -> Markup:
    """HTML-escape `text`, and convert each name of a file that exists in `directory` to a hyperlink."""
    segments = _FILE_NAME.split(text)
    for index in range(1, len(segments), 2):
        if directory and os.path.isfile(directory / segments[index]):
            segments[index] = Markup('<a href="{0}">{0}</a>').format(segments[index])
    return Markup().join(segments)


def _render_page(title: str, sections: Sequence[_SectionView], directory: Path | None) -> str:
    environment = Environment(loader=PackageLoader("gameopt.report"), autoescape=True, undefined=StrictUndefined)
    environment.filters["link_file_names"] = partial(_link_file_names, directory=directory)
    explorers = [view.explorer for section in sections for view in section.items if isinstance(view, _ExplorerView)]
    plotly_source = ""
    if any(explorer.has_plot for explorer in explorers):
        plotly_source = (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")
    template = environment.get_template("page.html")
    return template.render(title=title, sections=sections, has_explorers=bool(explorers), plotly_source=plotly_source)


def render_explorer_page(title: str, explorer: Explorer) -> str:
    """Return a self-contained HTML page that shows only `explorer`."""
    return _render_page(title, [_SectionView("", [_ExplorerView([], explorer)])], None)


def write_page(folder: Path, title: str, sections: Iterable[Section], state: str = "") -> Path:
    """Write report.html, with the files of its figures and tables.

    Args:
        folder: The output directory.
        title: The page's title.
        sections: The page's `Section`s. With a generator, only one section's figures are in memory at a time.
        state: A hash of the results that the page shows.

    Returns:
        The path of report.html.
    """
    section_views = [
        _SectionView(section.title, [_write_item(item, folder) for item in section.parts]) for section in sections
    ]
    Manifest([name for section in section_views for view in section.items for name in view.file_names], state).write(
        folder
    )
    write_atomically(folder / REPORT_FILE, _render_page(title, section_views, folder).encode())
    return folder / REPORT_FILE
