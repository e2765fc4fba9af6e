"""The sections of a report, and the items that they contain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from matplotlib.figure import Figure, SubFigure

from gameopt.plotting.style import render_figure

from .explorer import Explorer
from .tables import Table

CSS_PIXELS_PER_INCH = 120


@dataclass(frozen=True)
class RenderedFigure:
    """A `Picture` as PNG and PDF data. `width` is its display width in CSS pixels."""

    name: str
    caption: str
    width: int
    png: bytes
    pdf: bytes


@dataclass(frozen=True)
class Picture:
    """A figure in a report."""

    name: str
    """The file stem. The figure is written to figures/NAME.png and figures/NAME.pdf."""
    figure: Figure | SubFigure
    """A matplotlib figure, such as one from `gameopt.toolkit.new_figure`."""
    caption: str
    """The caption, as plain text."""

    def drawn(self) -> RenderedFigure:
        """Render the figure, and clear it to free its memory.

        Returns:
            The name, the caption, and the figure as PNG and PDF data.
        """
        root_figure = self.figure.figure
        png = render_figure(root_figure, "png")
        pdf = render_figure(root_figure, "pdf")
        root_figure.clear()
        return RenderedFigure(
            self.name, self.caption, round(root_figure.get_figwidth() * CSS_PIXELS_PER_INCH), png, pdf
        )


type ReportItem = str | Table | Picture | RenderedFigure | Explorer
"""An item of a section. A string is a paragraph of plain text."""


@dataclass(frozen=True)
class Section:
    """A section of a report, with a heading."""

    key: str
    """The identifier. A game's section replaces the standard section that has the same key."""
    title: str
    """The heading."""
    parts: Sequence[ReportItem]
    """The paragraphs of plain text, figures and tables, in order."""


def collect_items(sections: Sequence[Section], key: str) -> list[ReportItem]:
    """Return the items of those `sections` that have `key`."""
    return [item for section in sections if section.key == key for item in section.parts]


def add_name_prefix(items: Sequence[ReportItem], prefix: str) -> list[ReportItem]:
    """Return `items` with `prefix` and a hyphen prepended to each nonempty `name`."""
    return [
        replace(item, name=f"{prefix}-{item.name}")
        if isinstance(item, Table | Picture | RenderedFigure) and item.name
        else item
        for item in items
    ]
