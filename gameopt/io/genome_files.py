"""Genome files: one genome per row, with an optional title, header and other columns."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import dropwhile
from pathlib import Path

import numpy as np

from gameopt.core.errors import GameoptError
from gameopt.core.objectives import Objective
from gameopt.core.problem import Problem
from gameopt.core.spaces import Choice, Mixed, Space
from gameopt.core.spaces.text_format import MixedFormat
from gameopt.core.typing import Array

from .delimited import DelimitedTable, LineError, Row, describe_cell_count, read_table, resembles_number

_MAX_NAME_WORDS = 5
"""A row with more cells is not compared with the names of genomes."""


def tabulate_genomes(
    space: Space, labels: Sequence[str], objectives: Sequence[Objective], X: Iterable[Array | str], F: Array
) -> tuple[list[str], list[list[object]]]:
    """Return the header and rows of genomes and their scores, from which `read_genomes` recovers `X` exactly.

    A string in `X` is the name of a strategy that has no genome, and is written to the first column.
    """
    text_format = space.text_format
    gene_names = text_format.get_column_names(labels)
    objective_names = (objective.name for objective in objectives)
    header = [*gene_names, *(f"score_{name}" if name in gene_names else name for name in objective_names)]
    padding = [""] * (len(gene_names) - 1)
    gene_rows = ([genome, *padding] if isinstance(genome, str) else text_format.format_cells(genome) for genome in X)
    return header, [[*cells, *scores] for cells, scores in zip(gene_rows, F.tolist(), strict=True)]


def read_genomes(of: Problem | Space, path: str | Path, labels: Sequence[str] = ()) -> Array:
    """Read the genomes of a problem or a space from a file.

    Args:
        of: The problem or the space.
        path: A genome file, such as a run's `front.csv`.
        labels: For a space, the names of the genes' columns. Default: `of.labels()`.

    Returns:
        An (n, n_var) array.

    Raises:
        GameoptError: If the file has no genome, or an invalid or ambiguous row. The message names the line.
    """
    table = read_table(path)
    if isinstance(of, Space):
        reader = _GenomeReader(table, of, labels or of.text_format.get_column_names(of.labels()))
    else:
        reader = _GenomeReader(table, of.space, of.gene_labels(), [objective.name for objective in of.objectives])
    header = next(filter(reader.is_header, table.rows), None)
    if not (genomes := reader.read_by_name(header) if header else reader.read_by_position()):
        raise GameoptError(f"{path} holds no genome of {reader.space.n_var} genes.")
    return np.array(genomes)


def _normalize_name(name: str) -> str:
    return name.lstrip("'").strip().lower()


@dataclass
class _GenomeReader:
    """Extracts the genomes of `space` from `table`. `labels` are the names of the gene columns."""

    table: DelimitedTable
    space: Space
    labels: Sequence[str]
    objective_names: Collection[str] = ()

    def __post_init__(self) -> None:
        self._text_format = self.space.text_format

    def is_header(self, row: Row) -> bool:
        """Return whether `row` names the gene columns, and is not itself a genome."""
        return bool(self._find_gene_columns(row)) and not self._is_genome(row)

    def read_by_name(self, header: Row) -> list[Array]:
        """Read the columns that `header` names. The rows above it are titles."""
        for row in self.table.rows:
            if row.line_number < header.line_number and self._is_genome(row) and row.text not in self.space.named:
                cause = "this row above the header could be a title or a genome. Move it, or start it with '# '."
                raise LineError(self.table.path, row.line_number, cause)
        genomes = []
        column_indices = self._validate_header(header)
        for row in self.table.rows[self.table.rows.index(header) + 1 :]:
            cells = row.select_cells(column_indices)
            is_genome = partial(self._is_genome, row, cells)
            # Concatenated files repeat the header, but a Choice value may also equal a column name.
            if row.cells == header.cells or (self.is_header(row) and not is_genome()):
                header = row
                column_indices = self._validate_header(header)
            elif (
                len(header.cells) == 1 < len(row.cells) and header.cells[0].lower() == "genome" and self._is_genome(row)
            ):
                genomes.append(self._parse_genome(row))
            elif (row.has_comment_prefix and 0 in column_indices and is_genome()) or self._drop_comments([row]):
                extra_cells = row.cells[len(header.cells) :]
                if any(resembles_number(cell) or self._text_format.is_genome_like(cell) for cell in extra_cells):
                    raise self.table.build_error(row, describe_cell_count(row, header))
                self.table.check_alignment(row, header)
                if 0 not in column_indices:
                    self.table.reject_summary(row, header)
                genomes.append(self._parse_genome(row, cells))
        return genomes

    def read_by_position(self) -> list[Array]:
        """Read each row as one genome, starting at the first row that resembles one."""
        rows = [
            row
            for row in self.table.rows
            if (row.has_comment_prefix and self._is_genome(row)) or self._drop_comments([row])
        ]
        if not (data_rows := list(dropwhile(lambda row: not self._is_data(row), rows))):
            return []
        name_rows = [row for row in data_rows if " ".join(row.cells) in self.space.named]
        if self._find_gene_columns(data_rows[0]) or (len(data_rows) > 1 and name_rows == data_rows[:1]):
            cause = "this could be a title or a genome. Start it with '# ', or put the header 'genome' above it."
            raise LineError(self.table.path, data_rows[0].line_number, cause)
        if len(data_rows) < len(rows) and len((header := rows[-len(data_rows) - 1]).cells) == len(self.labels) > 1:
            header_names = {cell.lower() for cell in header.cells}
            missing_labels = [label for label in self.labels if label.lower() not in header_names]
            if len(data_rows[0].cells) == len(self.labels) and (
                0 < len(missing_labels) < len(self.labels) or "" in header_names
            ):
                raise self.table.build_error(
                    header, f"the header has no column {missing_labels[0]!r}. Name every gene, or none."
                )
        return list(map(self._parse_genome, data_rows))

    def _find_gene_columns(self, row: Row) -> list[int]:
        """Return the indices of the columns of all genes, or else of the column `genome`, if `row` names them."""
        label_alternatives = (
            [["genome"], self.labels] if self._text_format.is_single_column else [self.labels, ["genome"]]
        )
        for normalize in (str.strip, _normalize_name):
            indices_by_name = {normalize(name): index for index, name in enumerate(row.cells)}
            for labels in label_alternatives:
                if all(normalize(label) in indices_by_name for label in labels):
                    return [indices_by_name[normalize(label)] for label in labels]
        return []

    def _validate_header(self, row: Row) -> list[int]:
        """Return the gene column indices of `row`. Reject duplicate gene columns, and those of a longer genome."""
        column_indices = self._find_gene_columns(row)
        labels = set(row.select_cells(column_indices))
        if sum(name in labels for name in row.cells) > len(labels):
            raise self.table.build_error(
                row, f"two columns of genes have the same name. Keep one {max(labels, key=row.cells.count)!r}."
            )
        label_patterns = {re.sub(r"\d+", "0", label) for label in labels}
        for name in sorted(set(row.cells) - labels - set(self.objective_names)):
            if len(labels) > 1 and re.sub(r"\d+", "0", name) in label_patterns:
                cause = f"the column {name!r} is a gene of a larger genome than the expected {len(labels)} genes."
                raise LineError(self.table.path, row.line_number, f"{cause} Pass the options that it was written with.")
        return column_indices

    def _drop_comments(self, rows: list[Row]) -> list[Row]:
        return self.table.drop_comments(rows, self._is_data)

    def _is_data(self, row: Row) -> bool:
        """Return whether `row` is a valid or malformed genome, which must not be skipped as a title."""
        if self.table.is_numeric_row(row) or self._is_genome_text(row.cells) or self._is_genome(row):
            return True
        return any(map(self._text_format.is_genome_like, ["".join(row.cells), row.text, *row.cells]))

    def _is_genome_text(self, cells: list[str]) -> bool:
        """Return whether `cells` together are a genome's name, or the output of `Mixed.format`."""
        if isinstance(self._text_format, MixedFormat) and self._text_format.has_component_prefix(cells[0]):
            return True
        return (
            bool(self.space.named) and len(cells) <= _MAX_NAME_WORDS and self._text_format.is_name_like(" ".join(cells))
        )

    def _is_genome(self, row: Row, cells: list[str] | None = None) -> bool:
        try:
            self._parse_genome(row, cells)
        except GameoptError:
            return False
        return True

    def _parse_genome(self, row: Row, cells: list[str] | None = None) -> Array:
        """Parse the `cells` that a header selects from `row`, or by default all of `row.cells`."""
        space = self.space
        if cells is None and (
            isinstance(space, Choice) or (isinstance(space, Mixed) and self._is_genome_text(row.cells))
        ):
            with suppress(GameoptError):  # The output of `format` may contain any separator.
                return space.check(row.text)[0]
        has_cell_per_gene = cells is not None and len(cells) == space.n_var and not space.named
        cells = cells or row.cells
        try:
            if len(cells) == 1 < space.n_var or (not has_cell_per_gene and self._is_genome_text(cells)):
                return space.check(" ".join(cells).strip())[0]
            if self._text_format.is_single_column:
                return space.check(self._select_bit_string(cells))[0]
            return space.check([self._text_format.parse_cells(cells, partial(self.table.parse_cell, row))])[0]
        except LineError:
            raise
        except GameoptError as error:
            raise self.table.build_error(row, error) from None

    def _select_bit_string(self, cells: list[str]) -> str:
        """Return the cell that holds the genome, or else all cells joined, for a file with one gene per cell."""
        candidate_cells = [cell for cell in cells if len(cell) > 1 and self._text_format.is_genome_like(cell)]
        full_length_cells = [
            cell for cell in candidate_cells if len(self._text_format.split_genes(cell)) == self.space.n_var
        ]
        if len(full_length_cells) > 1:
            raise GameoptError(
                "several cells could be the genome. Keep one per row, or name its column 'genome'. "
                f"The cells are {full_length_cells!r:.80}."
            )
        is_grouped = self.table.separator == " " and len({cell.isdigit() for cell in cells}) == 1
        if full_length_cells or (candidate_cells and not is_grouped):
            return max(full_length_cells or candidate_cells, key=len)
        return "".join(cells)
