"""Tables for reports and for the terminal."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

MISSING_TEXT = "–"
_NON_TERMINAL_WIDTH = 160


@dataclass(frozen=True)
class Shown:
    """A table cell that is displayed as `text` and written to CSV as `value`, such as `Shown(0.12, "12%")`."""

    value: float | None
    """The number, or None if it is missing."""
    text: str
    """The displayed text."""


def create_percent_cell(fraction: float) -> Shown:
    """Return a cell that displays `fraction` as a percentage. A `fraction` below 1 is never displayed as 100%."""
    if np.isnan(fraction):
        return Shown(None, MISSING_TEXT)
    text = f"{fraction:.2%}"
    return Shown(fraction, "over 99.99%" if text == "100.00%" and fraction < 1 else text)


def _get_csv_value(cell: object) -> object:
    value = cell.value if isinstance(cell, Shown) else cell
    return None if isinstance(value, float) and np.isnan(value) else value


def shown(cell: object, largest: float = 0) -> str:
    """Format `cell` for display. Files store numbers in full precision instead.

    Args:
        cell: Text, a number, a `Shown` or None.
        largest: The largest magnitude in the cell's column, which determines the number of decimals.

    Returns:
        The displayed text.
    """
    if isinstance(cell, Shown):
        return cell.text
    if cell is None or (isinstance(cell, float) and np.isnan(cell)):
        return MISSING_TEXT
    if isinstance(cell, bool | np.bool_) or not isinstance(cell, numbers.Real):
        return str(cell)
    if isinstance(cell, numbers.Integral):
        return f"{cell:,}"
    magnitude = abs(float(cell))
    if magnitude >= 1e12 or 0 < magnitude < 0.01:
        return f"{cell:.3g}"
    # Adding 0.0 turns -0.0 into 0.0.
    return f"{cell + 0.0:,.2f}" if max(magnitude, largest) >= 10 and not 0 < magnitude < 1 else f"{cell + 0.0:.4f}"


@dataclass(frozen=True)
class Table:
    """A table for a report, the terminal, CSV or LaTeX. A cell is text, a number, a `Shown`, or None if it is empty."""

    caption: str
    """The caption, as plain text."""
    header: Sequence[str]
    """The name of each column."""
    rows: Sequence[Sequence[object]]
    """The cells, row by row."""
    name: str = ""
    """If it is not empty, the complete table is also written to NAME.csv."""
    folded: bool = False
    """Whether the table is collapsed in the report until its caption is clicked."""

    def cells(self) -> list[list[str]]:
        """Format the cells for display.

        Returns:
            The text of each cell, row by row.
        """
        max_magnitudes = [
            max((abs(cell) for cell in column if isinstance(cell, float) and np.isfinite(cell)), default=0)
            for column in zip(*self.rows, strict=True)
        ]
        return [list(map(shown, row, max_magnitudes, strict=True)) for row in self.rows]

    def values(self) -> list[list[object]]:
        """Convert the cells for CSV.

        Returns:
            The rows, with numbers in full precision and None for missing numbers.
        """
        return [list(map(_get_csv_value, row)) for row in self.rows]

    def numeric_columns(self) -> list[bool]:
        """Find the numeric columns.

        Returns:
            For each column, whether any of its cells is a number or a `Shown`.
        """
        columns = zip(*self.rows, strict=True) if self.rows else [()] * len(self.header)
        return [any(isinstance(cell, numbers.Real | Shown) for cell in column) for column in columns]


def print_table(table: Table) -> None:
    """Print `table` to standard output. Long text is wrapped, never truncated, and never parsed as markup.

    Args:
        table: The table to print.
    """
    from rich import box
    from rich.console import Console
    from rich.table import Table as RichTable
    from rich.text import Text

    if table.caption:
        print(table.caption)
    rich_table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(table.header))
    for heading, is_numeric in zip(table.header, table.numeric_columns(), strict=True):
        rich_table.add_column(Text(heading), justify="right" if is_numeric else "left", overflow="fold")
    for row in table.cells():
        rich_table.add_row(*map(Text, row))
    console = Console()
    if not console.is_terminal:
        console.width = _NON_TERMINAL_WIDTH
    with console.capture() as capture:
        console.print(rich_table)
    print("\n".join(line.rstrip() for line in capture.get().splitlines()) + "\n")
