"""A reader for payoffs in delimited text: one square table, one table of pairs such as (3, 0), or one per player.

A title, a header of column actions and a first column of row actions are all optional.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gameopt.core.errors import GameoptError
from gameopt.core.typing import Array
from gameopt.io.delimited import TWO_INTEGERS, DelimitedTable, Row, is_number, read_table, resembles_number

from .matrix import MatrixGame

_PAIR_COMMA = r"(?<!\.\d{3}),(?!0\d|\d{3}\b)"  # Excludes the commas of 1.250,5, 0,05 and 1,250.5.
_BRACKETED_SEPARATORS = (r"[;|]", r",\s", r",(?!0\d)", r"\s+")
_UNBRACKETED_SEPARATORS = (r"[;|]", r",\s", _PAIR_COMMA)
_ASYMMETRIC_HINT = (
    "For an asymmetric game, write pairs such as (3, 0), or put the column player's table below, under a heading."
)


class _Block(NamedTuple):
    """The unparsed rows of one table."""

    headings: list[Row]
    body: list[Row]


class _PayoffTable(NamedTuple):
    payoffs: Array
    """(payoffs per cell, rows, columns)"""
    row_labels: list[str]
    column_labels: list[str]


def split_payoff_pair(cell: str) -> list[str]:
    """Return the two payoffs of a `cell` such as "(3, 0)", or `[cell]` if it is not a pair."""
    is_bracketed = cell[:1] + cell[-1:] in ("()", "[]")
    content = cell[1:-1].strip() if is_bracketed else cell
    for separator in _BRACKETED_SEPARATORS if is_bracketed else _UNBRACKETED_SEPARATORS:
        tokens = [token.strip() for token in re.split(separator, content)]
        if len(tokens) == 2 and all(map(is_number, tokens)):
            return tokens
    return [cell]


def read_payoff_file(path: Path) -> MatrixGame:
    """Read the game in the delimited text file `path`. Raise `GameoptError` if its layout is ambiguous."""
    csv_table = read_table(path, group_brackets=True)
    tables = [_parse_block(csv_table, block) for block in _split_blocks(csv_table)]
    try:
        return _build_game(tables)
    except GameoptError as error:
        raise GameoptError(f"{path}: {error}") from None


def _split_blocks(csv_table: DelimitedTable) -> list[_Block]:
    """Split the rows into tables. A table ends at a heading, or at blank lines in the middle of the rows."""

    def is_data_row(row: Row) -> bool:
        return csv_table.is_numeric_row(row) or (row.cells[-1][0] in "([" and resembles_number(row.cells[-1]))

    blocks = [_Block([], [])]
    for row in csv_table.drop_comments(csv_table.rows, is_data_row):
        if is_data_row(row):
            blocks[-1].body.append(row)
        elif blocks[-1].body:
            blocks.append(_Block([row], []))
        else:
            blocks[-1].headings.append(row)
    headings, body = blocks[-1]
    if not blocks[0].body:
        raise GameoptError(f"{csv_table.path} contains no table of numbers.")
    if not body:
        raise csv_table.build_error(headings[0], f"this row has no payoffs, got cells {headings[0].cells!r:.80}.")
    if len(blocks) > 1 or not _has_central_gap([row.line_number for row in body]):
        return blocks
    midpoint = len(body) // 2
    last_cells = body[-1].cells
    is_square = len(body) == len(last_cells) - (not is_number(last_cells[0]))
    if not is_square and is_number(last_cells[-1]):
        return [_Block(headings, body[:midpoint]), _Block([], body[midpoint:])]
    raise csv_table.build_error(
        body[midpoint],
        f"a second table could start here, after row {midpoint} of {len(body)}. "
        "Remove the preceding blank lines, or replace them with a heading.",
    )


def _has_central_gap(indices: Sequence[int]) -> bool:
    """Return whether the unique largest gap in `indices` splits them into equal halves of at least two."""
    gaps = np.diff(indices)
    return len(indices) >= 4 and len(indices) % 2 == 0 and (gaps >= gaps[len(gaps) // 2]).sum() == 1


def _parse_block(csv_table: DelimitedTable, block: _Block) -> _PayoffTable:
    """Parse the payoffs of `block`, and its row and column labels if it has them."""
    headings, body = block
    has_numeric_header = _has_numeric_header(body)
    if has_numeric_header:
        headings = [body[0]]
        body = body[1:]
    has_blank_corner = bool(headings) and not headings[-1].cells[0] and len(headings[-1].cells) == len(body[0].cells)
    first_tokens = [split_payoff_pair(row.cells[0])[0] for row in body]
    starts_with_payoffs = any(map(is_number, first_tokens)) or all(map(resembles_number, first_tokens))
    has_row_labels = has_numeric_header or has_blank_corner or not starts_with_payoffs
    payoffs = _parse_payoff_rows(csv_table, [Row(row.line_number, row.cells[has_row_labels:]) for row in body])
    column_count = payoffs.shape[2]
    if _has_central_gap(csv_table.column_indices[-column_count:]):
        raise csv_table.build_error(
            body[0],
            f"these {column_count} columns could be two tables. Remove the empty column, or stack them vertically.",
        )
    row_labels = [row.cells[0] for row in body] if has_row_labels else []
    return _PayoffTable(payoffs, row_labels, _parse_column_labels(csv_table, headings, column_count, has_row_labels))


def _parse_column_labels(
    csv_table: DelimitedTable, headings: list[Row], column_count: int, has_row_labels: bool
) -> list[str]:
    """Return the labels of the last of `headings` that names `column_count` columns, or [] if there is none."""
    labels: list[str] = []
    for row in headings:
        if len(row.cells) in (column_count, column_count + has_row_labels) and all(row.cells[-column_count:]):
            may_be_title = csv_table.separator == " " and not has_row_labels
            labels = [] if may_be_title else row.cells[-column_count:]
        elif not row.cells[0] and sum(map(bool, row.cells)) > 1:
            raise csv_table.build_error(
                row, f"this header does not name the {column_count} columns of payoffs, got {row.cells!r:.80}."
            )
        elif labels and has_row_labels and column_count > 1:
            raise csv_table.build_error(row, f"this row has no payoffs, got cells {row.cells!r:.80}.")
    return labels


def _has_numeric_header(body: list[Row]) -> bool:
    """Return whether the first row of `body` labels the actions with numbers, as in a table of prices."""
    corner, *cells = body[0].cells
    row_labels = [row.cells[0] for row in body[1:]]
    if not row_labels or resembles_number(corner):
        return False
    is_consecutive = any(cells == [str(index + start) for index in range(len(cells))] for start in (0, 1))
    is_above_pairs = bool(cells) and all(map(is_number, cells)) and body[1].cells[-1].startswith("(")
    has_text_labels = all(label and not resembles_number(label) for label in row_labels)
    return sorted(cells) == sorted(row_labels) or is_above_pairs or (not corner and (is_consecutive or has_text_labels))


def _reject_ambiguous_pairs(csv_table: DelimitedTable, rows: list[Row], cells: list[str]) -> None:
    """Raise `GameoptError` if all `cells` could be either pairs or numbers, as "3,2" and "4/1" can."""
    has_only_fractions = all("/" in cell and is_number(cell) for cell in cells)
    # An integer-valued fraction such as 3/3 or 4/1 is more likely a textbook's notation for a pair.
    has_slashed_pairs = has_only_fractions and any(csv_table.parse_cell(rows[0], cell) % 1 == 0 for cell in cells)
    if cells and (has_slashed_pairs or all(map(TWO_INTEGERS.fullmatch, cells))):
        pair = re.sub("[,/]", ", ", cells[0])
        number_format = "fraction" if has_slashed_pairs else "decimal"
        hint = f"Write ({pair}) for pairs, or else decimals with a point."
        raise csv_table.build_error(rows[0], f"{cells[0]!r} could be a pair of payoffs or a {number_format}. {hint}")


def _parse_payoff_rows(csv_table: DelimitedTable, rows: list[Row]) -> Array:
    """Return the payoffs in `rows`, with shape (payoffs per cell, rows, columns)."""
    cells = [cell for row in rows for cell in row.cells]
    _reject_ambiguous_pairs(csv_table, rows, cells)
    has_pairs = any(not is_number(cell) and len(split_payoff_pair(cell)) == 2 for cell in cells)
    column_count = max(1, *(len(row.cells) for row in rows))
    payoffs = []
    for row in rows:
        tokens_by_cell = [split_payoff_pair(cell) if has_pairs else [cell] for cell in row.cells]
        payoffs.append([[csv_table.parse_cell(row, token) for token in tokens] for tokens in tokens_by_cell])
        if len(row.cells) != column_count:
            raise csv_table.build_error(
                row, f"this row has {len(row.cells)} of the {column_count} payoffs of the longest row."
            )
        if has_pairs and min(map(len, tokens_by_cell)) == 1:
            raise csv_table.build_error(
                row,
                f"some cells contain one payoff and others a pair, got the scalar {min(tokens_by_cell, key=len)[0]!r}.",
            )
    return np.moveaxis(np.array(payoffs), 2, 0)


def _align_labels(labels: list[str], expected_labels: list[str], hint: str) -> list[int] | slice:
    """Return the index that reorders `labels` to `expected_labels`, ignoring case. `hint` ends the error message."""
    if not labels or labels == expected_labels:
        return slice(None)
    index_by_label = {label.lower(): index for index, label in enumerate(labels)}
    if sorted(label.lower() for label in expected_labels) != sorted(index_by_label):
        raise GameoptError(
            f"The actions {', '.join(labels)} differ from {', '.join(expected_labels) or 'no labels'}. {hint}"
        )
    return [index_by_label[label.lower()] for label in expected_labels]


def _stack_player_tables(tables: list[_PayoffTable]) -> Array:
    """Return the payoffs of two `tables`, with the second table reordered to the labels of the first."""
    row_table, column_table, *extra_tables = tables
    if extra_tables or len(row_table.payoffs) == 2 or column_table.payoffs.shape != row_table.payoffs.shape:
        shape_text = ", ".join("×".join(map(str, table.payoffs.shape[1:])) for table in tables)
        raise GameoptError(f"Expected one table, or two of equal size with single payoffs, got tables of {shape_text}.")
    hint = "Both tables must have the row player's actions as rows, under the same labels."
    row_order = _align_labels(column_table.row_labels, row_table.row_labels, hint)
    column_order = _align_labels(column_table.column_labels, row_table.column_labels, hint)
    return np.vstack([row_table.payoffs, column_table.payoffs[:, row_order][:, :, column_order]])


def _build_game(tables: list[_PayoffTable]) -> MatrixGame:
    payoffs, row_labels, column_labels = tables[0]
    if len(tables) > 1:
        payoffs = _stack_player_tables(tables)
    if len(payoffs) == 2:
        default_labels = MatrixGame(payoffs).actions
        return MatrixGame(payoffs, [row_labels or default_labels[0], column_labels or default_labels[1]])
    _, row_count, column_count = payoffs.shape
    if row_count != column_count:
        raise GameoptError(
            f"A symmetric game must be square, got {row_count} rows of {column_count} payoffs. {_ASYMMETRIC_HINT}"
        )
    # Numeric labels on one axis and text on the other are indices, so they are not aligned.
    if row_labels and all(map(is_number, row_labels)) == all(map(is_number, column_labels)):
        hint = f"A symmetric game has the same labels on both axes. {_ASYMMETRIC_HINT}"
        payoffs = payoffs[:, :, _align_labels(column_labels, row_labels, hint)]
    return MatrixGame.symmetric(payoffs[0], row_labels or column_labels)
