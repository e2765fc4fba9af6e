"""Score files from any tool: one point per row, with columns found by name. Without a header they are f1, f2, ..."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from gameopt.core.errors import MAX_LISTED_NAMES, GameoptError
from gameopt.core.fronts.score_arrays import find_columns

from .delimited import DelimitedTable, LineError, Row, describe_cell_count, read_table, resembles_number

_MISSING_SCORE = re.compile(r"|nan|n/?a|null|none", re.I)
_MAX_TITLE_ROWS = 100
_MAX_LISTED_NAME_LENGTH = 40
_COCO_COLUMNS = ("evaluation", "f1", "f2")
"""The columns of a bbob-biobj archive that precede the variables."""


def generate_column_names(column_count: int) -> list[str]:
    """Return the default names of `column_count` columns."""
    return [f"f{index + 1}" for index in range(column_count)]


class ScoreTable:
    """A score file. `is_run_output` means that gameopt wrote it, so that it has no summary rows."""

    def __init__(self, path: str | Path, is_run_output: bool = False) -> None:
        self._table = read_table(path)
        self._is_run_output = is_run_output
        self.is_coco_archive = Path(path).suffix.lower() == ".adat"
        if self.is_coco_archive:
            _label_coco_columns(self._table)

    def _list_header_candidates(self) -> list[Row]:
        """Return the rows above the first point, or else a generated header."""
        table = self._table
        title_rows = list(takewhile(lambda row: row.has_comment_prefix or not table.is_numeric_row(row), table.rows))
        first_row = table.rows[min(len(title_rows), len(table.rows) - 1)]
        if any(len(row.cells) >= len(first_row.cells) for row in title_rows) or not all(
            map(resembles_number, first_row.cells)
        ):
            return title_rows or table.rows[:1]
        # NumPy's savetxt writes the header as a comment.
        comments = ["", *(text for line_number, text in table.comments.items() if line_number < first_row.line_number)]
        names = re.split(rf"[{re.escape(table.separator)}]\s*", comments[-1].strip("#% "))
        is_header = len(names) == len(first_row.cells) and all(names) and not any(map(resembles_number, names))
        return [Row(first_row.line_number - 1, names if is_header else generate_column_names(len(first_row.cells)))]

    def find_header(self, names: Sequence[str] = ()) -> Row:
        """Return the first row that has all `names`. Without names, return the last row above the points."""
        candidate_rows = self._list_header_candidates()
        if not names:
            return candidate_rows[-1]
        for row in (*candidate_rows, *self._table.rows[:_MAX_TITLE_ROWS]):
            if all(find_columns(row.cells, name) for name in names):
                return row
        column_names = candidate_rows[-1].cells
        missing_name = next(name for name in names if not find_columns(column_names, name))
        column_listing = ", ".join(cell[:_MAX_LISTED_NAME_LENGTH] for cell in column_names[:MAX_LISTED_NAMES] if cell)
        raise GameoptError(f"{self._table.path} has no column {missing_name!r}. Its columns are: {column_listing}.")

    def read_scores(self, names: Sequence[str], group: str | None = None) -> tuple[list[list[float]], list[str]]:
        """Return each row's numbers in the columns `names`, and its cell in the column `group`.

        A row that has none of these numbers, such as a failed trial, is all NaN.
        """
        table = self._table
        selected_names = [*names, *([group] if group else [])]
        header = self.find_header(selected_names)
        column_indices = []
        for name in selected_names:
            index, *duplicate_indices = find_columns(header.cells, name)
            if duplicate_indices:
                raise LineError(table.path, header.line_number, f"two columns are named {name!r}. Keep one.")
            column_indices.append(index)
        if not header.text and _has_ambiguous_pandas_header(table):
            cause = "this could be a point, or the header that pandas writes. Name the columns in a header."
            raise LineError(table.path, table.rows[0].line_number, cause)
        data_rows = (row for row in table.rows if row.line_number > header.line_number and row.cells != header.cells)
        scores = []
        group_labels = []
        for row in table.drop_comments(data_rows, table.is_numeric_row):
            self._check_row(row, header)
            cells = row.select_cells(column_indices)
            is_unscored = table.separator in row.text and all(map(_MISSING_SCORE.fullmatch, cells[: len(names)]))
            scores.append(
                [float("nan") if is_unscored else table.parse_cell(row, cell) for cell in cells[: len(names)]]
            )
            group_labels.append(cells[-1] if group else "")
        return scores, group_labels

    def _check_row(self, row: Row, header: Row) -> None:
        if len(row.cells) > len(header.cells):
            raise self._table.build_error(row, describe_cell_count(row, header))
        if not self.is_coco_archive:
            self._table.check_alignment(row, header)
        if not self._is_run_output:
            self._table.reject_summary(row, header)


def _has_ambiguous_pandas_header(table: DelimitedTable) -> bool:
    """Return whether the first row is 0,1,... above columns as pandas writes them: all integers or all floats."""
    first_row, *data_rows = table.rows
    if table.separator == " " or first_row.cells != [str(index) for index in range(len(first_row.cells))]:
        return False
    columns = zip(*(row.cells for row in data_rows), strict=False)
    return all(len({cell.lstrip("-").isdigit() for cell in column}) == 1 for column in columns)


def _label_coco_columns(table: DelimitedTable) -> None:
    """Add a header and the column `instance` to a bbob-biobj archive, whose rows may omit the variables."""
    instances_by_line = {
        line_number: match[1]
        for line_number, text in table.comments.items()
        if (match := re.match(r"%\s*instance = (\d+)", text))
    }
    rows = [row for row in table.rows if not row.has_comment_prefix]
    variable_count = max((len(row.cells) for row in rows), default=0) - len(_COCO_COLUMNS)
    for row in rows:
        instance_line_number = max(
            (line_number for line_number in instances_by_line if line_number < row.line_number), default=0
        )
        row.cells.insert(0, instances_by_line.get(instance_line_number, "1"))
    column_names = ["instance", *_COCO_COLUMNS, *(f"x{index + 1}" for index in range(variable_count))]
    table.rows = [Row(0, column_names, table.separator.join(column_names)), *rows]
