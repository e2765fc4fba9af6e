"""Reads delimited text files, and writes CSV that reads back unchanged."""

import csv
import math
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, dropwhile, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from gameopt.core.errors import GameoptError

MAX_BYTES = 500_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")
SEPARATORS = "\t;|, "
"""In order of precedence. The last one is the default."""
TWO_INTEGERS = re.compile(r"([+\-−]?[1-9]\d*|0),(0|[1-9]\d*)")
"""Text such as 3,2, which is either two integers or a number with a decimal comma."""
_SUMMARY_LABEL = re.compile(r"((sub|grand )?totals?|sum|mean|average|median):?", re.I)
_NUMBER = re.compile(r"[+\-−]?(\d+/0*[1-9]\d*|(\d+([.,]\d*)?|[.,]\d+)([eE][+\-]?\d+)?)")
_GROUPED_NUMBER = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")
_CELL_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]")
_MALFORMED_NUMBER = r"\W*[\d¼-¾⅐-⅞](?!.*([^\W\d]{3}|\\)).*"  # Matches 5% and 1 1/2, but not "2x2 game" or "1\2".
_NUMBER_LIKE = re.compile(rf"[+\-]?(nan|inf|infinity)|n/?a|null|{_CELL_ERROR.pattern}|{_MALFORMED_NUMBER}", re.I)
_IGNORED_LINE = re.compile(r'\s*#+( |$)|```|(?=.*---)[-|: ]+$|"?sep=.\W*$', re.I)  # Comments, Markdown, Excel's hint.
_ENCLOSED = r'"[^"]*"|\([^()"]*\)|\[[^\[\]"]*\]'
_FORMULA_START = re.compile(r" *[=+\-@\t\r]")
_REQUIRES_QUOTES = re.compile(rf'[,;|"\t\r\n]|^\s*[#%`]|^(?:{_SUMMARY_LABEL.pattern})$', re.I)


def read_text(path: str | Path) -> str:
    """Read a text file in UTF-8, UTF-16 or Windows-1252.

    Args:
        path: A file of at most 500 MB.

    Returns:
        The text, with line feeds as line endings.

    Raises:
        GameoptError: If the file is unreadable, too large or binary.
    """
    from charset_normalizer import from_bytes

    if Path(path).suffix.lower() in WORKBOOK_SUFFIXES:
        raise GameoptError(f"{path} is a workbook. Save the sheet as CSV, and pass that file.")
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise GameoptError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")
        file_bytes = Path(path).read_bytes()
    except OSError as error:
        raise GameoptError(f"Cannot read {path}: {error.strerror}.") from None
    # The library ranks by resemblance to prose, which would reject a table of symbols or decode UTF-8 as cp1252.
    charset_matches = from_bytes(file_bytes, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf)
    best_match = min(charset_matches, key=lambda match: match.encoding == "cp1252", default=None)
    if best_match is None or "\0" in str(best_match):
        raise GameoptError(f"{path} is not a text file. Save it as UTF-8, and a workbook as CSV UTF-8.")
    return re.sub(r"\r\n?", "\n", str(best_match))


def read_toml(path: str | Path) -> dict[str, Any]:
    """Read a TOML file.

    Args:
        path: The file.

    Returns:
        The top-level table.

    Raises:
        GameoptError: If the file is unreadable or invalid.
    """
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise GameoptError(f"{path} is not valid TOML: {error}.") from None


def is_number(cell: str) -> bool:
    """Return whether `cell` is a fraction, or a number with a decimal point or a decimal comma."""
    return _NUMBER.fullmatch(cell) is not None


def resembles_number(cell: str) -> bool:
    """Return whether `cell` is a valid or malformed number, which must not be read as a label."""
    return _NUMBER_LIKE.fullmatch(cell) is not None


def parse_number(cell: str) -> float:
    """Parse `cell` as a fraction or a decimal. Raise `GameoptError` unless it is a finite number."""
    if not is_number(cell):
        raise GameoptError(f"{cell!r} is not a number." if cell else "a number is missing.")
    numerator, _, denominator = cell.replace(",", ".").replace("−", "-").partition("/")
    value = float(numerator) / float(denominator or 1)
    if not math.isfinite(value):
        raise GameoptError(f"{cell!r} is too large.")
    return value


class LineError(GameoptError):
    """An error in one line of a file."""

    def __init__(self, path: str, line_number: int, cause: object) -> None:
        super().__init__(f"{path}, line {line_number}: {cause}")
        self.line = line_number


class Row(NamedTuple):
    """A line's number, its cells up to the last nonempty one, and its source text."""

    line_number: int
    cells: list[str]
    text: str = ""

    @property
    def is_quoted(self) -> bool:
        """Whether the first cell is in quotes, which marks it as data."""
        return self.text.startswith('"')

    @property
    def has_comment_prefix(self) -> bool:
        """Whether the row starts like "#note", which is either a comment or data."""
        return self.cells[0].startswith(("#", "%")) and not (self.is_quoted or _CELL_ERROR.fullmatch(self.cells[0]))

    def select_cells(self, column_indices: Iterable[int]) -> list[str]:
        """Return the cells at `column_indices`. Those beyond the end of the row are empty."""
        return [self.cells[index] if index < len(self.cells) else "" for index in column_indices]


def describe_cell_count(row: Row, header: Row) -> str:
    """Return the error message for a `row` that has more or fewer cells than `header`."""
    return f"this row has {len(row.cells)} cells, and the header {len(header.cells)}."


@dataclass
class DelimitedTable:
    """A table without its empty rows and empty columns. `column_indices` holds each column's index in the file."""

    path: str
    separator: str
    rows: list[Row]
    column_indices: list[int]
    comments: dict[int, str]
    """The comment lines, by line number."""

    def build_error(self, row: Row, cause: object) -> GameoptError:
        """Return an error that names the line of `row`."""
        is_numeric = 2 * sum(map(resembles_number, row.cells)) > len(row.cells)
        hint = "" if is_numeric else " If the line is a comment, start it with '# '."
        return LineError(self.path, row.line_number, f"{cause}{hint}")

    def is_numeric_row(self, row: Row) -> bool:
        """Return whether `row` is data. A title such as "Game 2 of 3" is mostly non-numeric, and not full width."""
        is_numeric = list(map(resembles_number, row.cells))
        is_full_width = len(row.cells) == len(self.rows[-1].cells)
        return is_numeric[0] or 2 * sum(is_numeric) > len(is_numeric) or (any(is_numeric) and is_full_width)

    def drop_comments(self, rows: Iterable[Row], is_data: Callable[[Row], bool]) -> list[Row]:
        """Return the `rows` without a comment prefix. Raise `LineError` if a prefixed row satisfies `is_data`."""
        data_rows = []
        for row in rows:
            if not row.has_comment_prefix:
                data_rows.append(row)
            elif is_data(row):
                cause = "this could be data or a comment. Put the first cell in quotes, or start the line with '# '."
                raise LineError(self.path, row.line_number, cause)
        return data_rows

    def check_alignment(self, row: Row, header: Row) -> None:
        """Reject a row with fewer cells than `header` if the missing cell may precede others, which shifts them."""
        if len(row.cells) >= len(header.cells):
            return
        if self.separator == " " or (
            is_number(row.cells[0]) and not row.text.endswith(self.separator) and self._has_label_column
        ):
            cause = describe_cell_count(row, header)
            raise self.build_error(row, f"{cause} Fill the blank cell, or write one comma between all cells.")

    def reject_summary(self, row: Row, header: Row) -> None:
        """Reject a row labeled "Total" or "Mean", unless quotes that `header` lacks mark it as data."""
        if _SUMMARY_LABEL.fullmatch(row.cells[0]) and (header.is_quoted or not row.is_quoted):
            cause = f"the row {row.cells[0]!r} could be a summary or data. Remove or rename it."
            raise LineError(self.path, row.line_number, cause)

    @cached_property
    def _has_label_column(self) -> bool:
        return any(not resembles_number(row.cells[0]) and any(map(is_number, row.cells)) for row in self.rows[1:])

    def parse_cell(self, row: Row, cell: str) -> float:
        """Parse `cell` of `row` as a number. Reject a cell such as 1,000 if the decimal separator is ambiguous."""
        if _GROUPED_NUMBER.fullmatch(cell) and cell[-4] != self._decimal_separator:
            raise self.build_error(row, f"{cell!r} could be a decimal or thousands. Drop the grouping, or append a 0.")
        try:
            return parse_number(cell)
        except GameoptError as error:
            raise self.build_error(row, error) from None

    @cached_property
    def _decimal_separator(self) -> str | None:
        """The decimal separator of unambiguous cells such as 0,5, or else the usual one for the cell separator."""
        numeric_cells = (cell for row in self.rows for cell in row.cells if is_number(cell))
        decimal_separators = {
            character
            for cell in numeric_cells
            if not _GROUPED_NUMBER.fullmatch(cell)
            for character in ".,"
            if character in cell
        }
        if len(decimal_separators) > 1:
            return "." if self.separator == "," else None
        return decimal_separators.pop() if decimal_separators else "," if self.separator == ";" else "."


def _detect_separator(lines: list[str], separators: str) -> str:
    """Return the member of `separators` that delimits the last `lines`. Titles may contain any punctuation."""
    lines = [re.sub(_ENCLOSED, "", line) if '"' in line else line for line in reversed(lines)]
    last_lines = [re.sub(_ENCLOSED, "", line) for line in lines[:2]]

    def count_numbers(separator: str) -> int:
        cells = last_lines[0].split(separator)
        return sum(bool(re.fullmatch(r"[-+−\d.,/eE ]*\d *", cell)) for cell in cells)

    def is_inside_text(inner_separator: str, outer_separator: str) -> bool:
        """Return whether `inner_separator` is punctuation within the cells that `outer_separator` delimits."""
        data_lines = list(takewhile(lambda line: inner_separator in line, lines))
        if not all(outer_separator in line for line in data_lines):
            return False
        if len(data_lines) < len(lines) and lines[len(data_lines)].count(outer_separator) == lines[0].count(
            outer_separator
        ):  # A header.
            return count_numbers(outer_separator) >= count_numbers(inner_separator)
        return count_numbers(outer_separator) > 0 and count_numbers(inner_separator) == 0

    line_counts = {separator: sum(separator in line for line in last_lines) for separator in separators[:-1]}
    candidate_separators = [
        separator for separator, line_count in line_counts.items() if line_count == max(line_counts.values()) > 0
    ]
    for index, separator in enumerate(candidate_separators):
        if not any(is_inside_text(separator, outer_separator) for outer_separator in candidate_separators[index + 1 :]):
            return separator
    return separators[-1]


def read_table(path: str | Path, separators: str = SEPARATORS, group_brackets: bool = False) -> DelimitedTable:
    """Read a table with one of `separators`. With `group_brackets`, text such as (3, 0) is one cell."""
    lines = read_text(path).replace("\xa0", " ").split("\n")
    content_lines = (line.strip() for line in lines if not (_IGNORED_LINE.match(line) or line.startswith(("#", "%"))))
    separator = _detect_separator(list(filter(None, content_lines)), separators)
    comments_by_line = {
        line_number: line
        for line_number, line in enumerate(lines, 1)
        if _IGNORED_LINE.match(line) or (line.startswith("%") and (separator == " " or separator not in line))
    }
    csv_lines = ["" if line_number in comments_by_line else f"{line}\n" for line_number, line in enumerate(lines, 1)]
    if group_brackets:
        enclosed_pattern = re.compile(rf'"[^"]*"|(?<![^{separator}]) *({_ENCLOSED})(?= *({re.escape(separator)}|$))')
        csv_lines = [
            enclosed_pattern.sub(lambda match: f'"{match[1]}"' if match[1] else match[0], line) for line in csv_lines
        ]
    reader = csv.reader(csv_lines, delimiter=separator, skipinitialspace=True)
    try:
        rows = [
            Row(reader.line_num, list(map(_clean_cell, cells)), lines[reader.line_num - 1].strip(" "))
            for cells in reader
        ]
    except csv.Error as error:
        raise LineError(str(path), reader.line_num, f"{error}.") from None
    if not (rows := [row for row in rows if any(row.cells)]):
        raise GameoptError(f"{path} is empty.")
    if unclosed_cells := [cell for row in rows for cell in row.cells if "\n" in cell and separator in cell]:
        raise GameoptError(f"{path}: the quotation mark before {unclosed_cells[0][:20]!r} is not closed on its line.")
    column_indices = sorted({index for row in rows for index, cell in enumerate(row.cells) if cell})
    for row in rows:
        row.cells[:] = row.select_cells(column_indices)
        while not row.cells[-1]:
            row.cells.pop()
    return DelimitedTable(str(path), separator, rows, column_indices, comments_by_line)


def _clean_cell(cell: str) -> str:
    """Strip padding, and the apostrophe that `_format_cell` adds."""
    return (cell[1:] if cell[:1] == "'" and _FORMULA_START.match(cell, 1) else cell).strip()


def _format_cell(cell: object) -> str:
    """Return a CSV field that no spreadsheet evaluates, and that `read_table` reads as one cell of data."""
    if isinstance(cell, int | float):
        return str(cell)
    text = "" if cell is None else str(cell)
    if isinstance(cell, str) and _FORMULA_START.match(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if _REQUIRES_QUOTES.search(text) else text


def format_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a table as CSV, with numbers in full precision."""
    lines = (",".join(map(_format_cell, row)) or '""' * len(row) for row in chain([header], rows))
    return "".join(f"{line}\n" for line in lines)


def write_csv(path: str | Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table as UTF-8 CSV, with numbers in full precision.

    Args:
        path: The file, which is replaced if it exists.
        header: The names of the columns.
        rows: The cells. Text that a spreadsheet would evaluate as a formula is prefixed with an apostrophe.
    """
    Path(path).write_text(format_csv(header, rows), encoding="utf-8")


def format_records_csv(records: Sequence[Mapping[str, object]], first_columns: Sequence[str] = ()) -> str:
    """Return `records` as CSV, starting with `first_columns`. Missing values and NaN are blank."""
    header = list(dict.fromkeys([*first_columns, *(key for record in records for key in record)]))
    rows = ([record.get(key, math.nan) for key in header] for record in records)
    return format_csv(header, (["" if cell != cell else cell for cell in row] for row in rows))


def read_numbers(path: str | Path) -> list[float]:
    """Read one column or one row of numbers, below an optional title.

    Args:
        path: A text or CSV file.

    Returns:
        The numbers, in the file's order.

    Raises:
        GameoptError: If the file has several columns, or an invalid or ambiguous number.
    """
    table = read_table(path)
    is_comma_separated = table.separator == ","
    # In a single column, a comma between digits is a decimal separator.
    if is_number((single_column := read_table(path, ";\t")).rows[-1].cells[0]):
        table = single_column

    def is_data(row: Row) -> bool:
        return table.is_numeric_row(row) or re.fullmatch(r"(\S+ )?[^\d\s]*\d+[.,]\d\S*", row.cells[0]) is not None

    rows = list(dropwhile(lambda row: not is_data(row), table.drop_comments(table.rows, is_data)))
    if not rows:
        raise GameoptError(f"{path} holds no column of numbers.")
    if wide_rows := [row for row in rows if len(row.cells) > 1 and len(rows) > 1]:
        raise table.build_error(
            wide_rows[0],
            f"there are several columns. Keep only the one with the samples, instead of {len(wide_rows[0].cells)}.",
        )
    if is_comma_separated and all(TWO_INTEGERS.fullmatch(row.cells[0]) for row in rows):
        cause = f"{rows[0].cells[0]!r} could be two columns or a decimal. Keep one column, with decimal points."
        raise table.build_error(rows[0], cause)
    return [table.parse_cell(row, cell) for row in rows for cell in row.cells]
