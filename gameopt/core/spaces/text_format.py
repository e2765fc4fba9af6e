"""Converts genomes to and from text: input and display strings, and the cells of files.

A format calls the `parse`, `format` and `format_in_full` of its space, which a user's subclass may override.
"""

import os
import re
import reprlib
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import cache
from typing import TYPE_CHECKING, override

import numpy as np

from gameopt.core.errors import GameoptError, unknown_name
from gameopt.core.typing import Array

if TYPE_CHECKING:
    from .base import Space
    from .mixed import Mixed
    from .numeric import Bits

QUOTED_TEXT = r'"[^"]*"'
"""The pattern of a quoted `Choice` value in a genome's text."""
MIN_NAME_SIMILARITY = 0.8
"""Text with at least this `difflib` ratio to a name is a misspelling of it."""
MAX_NAME_LENGTH = 80
_MAX_QUOTED_CELL_LENGTH = 40
_COMPONENTS_OR_NUMBERS = re.compile(r"\w+=[^/\\]*|[-+.\d][-+.,\d\seE]*")
_SINGLE_NUMBER = re.compile(r"\s*[-+.\d][-+.\deE]*\s*")

type NumberParser = Callable[[str], float]


def create_length_error(n_var: int, actual_count: int) -> GameoptError:
    """Create the error for a genome that has `actual_count` genes instead of `n_var`."""
    return GameoptError(f"Expected a genome of {n_var} genes, but got {actual_count}.")


def _parse_float(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise GameoptError(
            f"A gene must be a number, but this genome has {text[:_MAX_QUOTED_CELL_LENGTH]!r}."
        ) from None


class TextFormat:
    """The default format: one number per gene, separated by spaces or commas."""

    is_single_column = False
    """Whether a file holds a genome in one cell, instead of one cell per gene."""
    has_categorical_genes = False
    """Whether the text of some gene is the name of a value, instead of the number that the genome holds."""

    def __init__(self, space: Space) -> None:
        self._space = space

    def format_genome(self, genome: Array) -> str:
        """Format `genome` for display, with real genes rounded."""
        return " ".join(f"{gene:{'.0f' if self._space.whole else '.4g'}}" for gene in genome)

    def format_exactly(self, genome: Array) -> str:
        """Format `genome` in full precision."""
        return " ".join(map(str, self.format_cells(genome)))

    def format_cells(self, genome: Array) -> list[object]:
        """Return the cells of `genome` in a file's row."""
        return [self._space.format(genome)] if self.is_single_column else genome.tolist()

    def get_column_names(self, gene_labels: Sequence[str]) -> Sequence[str]:
        """Return the header of the cells that `format_cells` returns."""
        return ["genome"] if self.is_single_column else gene_labels

    def parse_genome(self, text: str) -> Array:
        """Return the genome whose name or literal is `text`."""
        named_genomes = self._space.named
        if (text := text.strip()) in named_genomes:
            return named_genomes[text]
        try:
            return self._parse_literal(text)
        except GameoptError:
            if named_genomes and not self._has_literal_syntax(text):
                raise unknown_name("genome", text[:MAX_NAME_LENGTH], named_genomes) from None
            raise

    def parse_cells(self, cells: list[str], parse_number: NumberParser) -> Sequence[float]:
        """Parse one gene from each of `cells`. `parse_number` implements the file's number format."""
        return list(map(parse_number, cells))

    def split_genes(self, text: str) -> Sequence[str]:
        """Split `text` into the tokens of its genes, without validating them."""
        return [text] if self._space.n_var == 1 else text.replace(",", " ").split()

    def _parse_literal(self, text: str) -> Array:
        genome = np.array(self.parse_cells(list(self.split_genes(text)), _parse_float), dtype=float)
        if len(genome) != self._space.n_var:
            raise create_length_error(self._space.n_var, len(genome))
        return genome

    def convert_to_array(self, genomes: object) -> Array:
        """Convert a string, or a sequence of strings, rows or genes, to a numeric array."""
        if isinstance(genomes, str):
            genomes = [self._space.parse(genomes)]
        elif getattr(genomes, "ndim", 1) == 1 and np.iterable(genomes):
            genomes = [self._space.parse(str(item)) if self._is_genome_string(item) else item for item in genomes]
        try:
            array = np.asarray(genomes)
            return array if array.dtype.kind in "biuf" else self._convert_cells(np.asarray(genomes, dtype=object))
        except GameoptError:
            raise
        except TypeError, ValueError:
            raise GameoptError(
                f"Genomes must be rows of {self._space.n_var} numbers each, but got {reprlib.repr(genomes)}."
            ) from None

    def _convert_cells(self, cells: Array) -> Array:
        """Convert the object array `cells` to genes. Text in a `Choice` gene is a value, never an index."""
        is_text = [isinstance(cell, str) for cell in cells.flat]
        if not any(is_text) or not self.has_categorical_genes:
            return cells.astype(float)
        if not all(is_text):
            raise GameoptError(
                f"Genomes mix text and numbers, such as {cells.flat[is_text.index(True)]!r} and "
                f"{cells.flat[is_text.index(False)]!r}. Pass indices only, or convert values with space.encode."
            )
        return np.array([self.parse_cells(list(row), _parse_float) for row in np.atleast_2d(cells)], dtype=float)

    def _is_genome_string(self, item: object) -> bool:
        """Return whether the list `item` is a complete genome's text, rather than a row of genes or a single gene."""
        if not isinstance(item, str):
            return False
        return self.is_single_column or self._space.n_var == 1 or not _SINGLE_NUMBER.fullmatch(item)

    def _has_literal_syntax(self, text: str) -> bool:
        return bool(self.is_genome_like(text) or _COMPONENTS_OR_NUMBERS.fullmatch(text))

    def is_genome_like(self, text: str) -> bool:
        """Return whether the non-numeric `text` is a valid or malformed genome, rather than a title."""
        return False

    def is_name_like(self, text: str) -> bool:
        """Return whether `text` is a key of `space.named`, or a misspelling of one."""
        named_genomes = self._space.named
        return text in named_genomes or bool(
            get_close_matches(text[:MAX_NAME_LENGTH].lower(), named_genomes, 1, MIN_NAME_SIMILARITY)
        )

    def is_genome_literal(self, argument: str) -> bool:
        """Return whether `argument` is a genome's text or name, rather than a path. Existing paths take precedence."""
        if os.path.exists(argument):
            return False
        if self._has_literal_syntax(argument.strip()) or ("." not in argument and self.is_name_like(argument)):
            return True
        return self._can_parse(argument)

    def is_name_without_genome(self, row: object) -> bool:
        """Return whether `row` is a key of `space.named` whose look-up raises `GameoptError`."""
        return isinstance(row, str) and row in self._space.named and not self._can_parse(row)

    def _can_parse(self, text: str) -> bool:
        try:
            self._space.parse(text)
        except GameoptError:
            return False
        return True


class IntegersFormat(TextFormat):
    """The format of `Integers` and `Permutation`."""

    @override
    def format_genome(self, genome: Array) -> str:
        return " ".join(map(str, genome))


@cache
def _get_digit_translation(symbols: str) -> dict[int, int | None]:
    """Return the table that maps `symbols`, in either case, to 0 and 1, and deletes spaces."""
    return str.maketrans(symbols.upper() + symbols.lower(), "0101", " ")


@cache
def _get_symbol_translation(symbols: str) -> dict[int, int]:
    return str.maketrans("\0\1", symbols)


class BitsFormat(TextFormat):
    """The format of `Bits`: a string of its two symbols, or of 0 and 1."""

    _space: Bits
    is_single_column = True

    # The thresholds of `is_genome_like`.
    _MIN_BIT_COUNT = 3
    _MIN_BIT_FRACTION = 0.7
    _MIN_BIT_FRACTION_AT_FULL_LENGTH = 0.5

    @override
    def format_genome(self, genome: Array) -> str:
        characters = np.asarray(genome, dtype=bool).tobytes().decode()
        return characters.translate(_get_symbol_translation(self._space.symbols))

    @override
    def split_genes(self, text: str) -> str:
        return text.strip().translate(_get_digit_translation(self._space.symbols))

    @override
    def _parse_literal(self, text: str) -> Array:
        digits = self.split_genes(text)
        if invalid_text := digits.strip("01"):
            alphabets = " or ".join(dict.fromkeys(["/".join(self._space.symbols), "0/1"]))
            raise GameoptError(f"A genome must use the symbols {alphabets}, but this one has {invalid_text[0]!r}.")
        if len(digits) != self._space.n_var:
            raise GameoptError(f"Expected a genome of {self._space.n_var} bits, but this one has {len(digits)}.")
        return np.frombuffer(digits.encode(), np.uint8) == ord("1")

    @override
    def is_genome_like(self, text: str) -> bool:
        n_var = self._space.n_var
        digits = self.split_genes(text)
        bit_count = digits.count("0") + digits.count("1")
        min_fraction = self._MIN_BIT_FRACTION_AT_FULL_LENGTH if len(digits) == n_var else self._MIN_BIT_FRACTION
        return bit_count >= min(self._MIN_BIT_COUNT, n_var) and bit_count > min_fraction * len(digits)


class MixedFormat(TextFormat):
    """The format of `Mixed`: `name=genes` for each component, in the component's own format."""

    _space: Mixed

    def __init__(self, space: Mixed) -> None:
        super().__init__(space)
        self._component_formats = [component.text_format for component in space.parts.values()]
        self.has_categorical_genes = any(text_format.has_categorical_genes for text_format in self._component_formats)

    @override
    def format_genome(self, genome: Array) -> str:
        components = self._space._split_genome(genome)
        return ", ".join(f"{name}={component.format(genes)}" for name, component, genes in components)

    @override
    def format_exactly(self, genome: Array) -> str:
        components = self._space._split_genome(genome)
        return ", ".join(f"{name}={component.format_in_full(genes)}" for name, component, genes in components)

    @override
    def format_cells(self, genome: Array) -> list[object]:
        cells: list[object] = []
        for _, component, genes in self._space._split_genome(genome):
            text_format = component.text_format
            # Adding 0 converts bits to integers, one per cell.
            cells += (genes + 0).tolist() if text_format.is_single_column else text_format.format_cells(genes)
        return cells

    @override
    def parse_cells(self, cells: list[str], parse_number: NumberParser) -> Sequence[float]:
        if len(cells) != self._space.n_var:
            raise create_length_error(self._space.n_var, len(cells))
        return [
            gene
            for component, gene_slice in self._space.component_slices
            for gene in component.text_format.parse_cells(cells[gene_slice], parse_number)
        ]

    def has_component_prefix(self, text: str) -> bool:
        """Return whether `text` starts with `name=` for the first component."""
        return text.startswith(f"{next(iter(self._space.parts))}=")

    def _list_leaves(self) -> list[tuple[str, Space]]:
        """Return each component that is not itself a `Mixed`, with the prefix that `format_genome` writes before it."""
        leaves: list[tuple[str, Space]] = []
        for (name, component), text_format in zip(self._space.parts.items(), self._component_formats, strict=True):
            nested_leaves = text_format._list_leaves() if isinstance(text_format, MixedFormat) else [("", component)]
            first_prefix, first_leaf = nested_leaves[0]
            leaves += [(f"{name}={first_prefix}", first_leaf), *nested_leaves[1:]]
        return leaves

    def _split_at_prefixes(self, text: str, prefixes: list[str]) -> list[str]:
        """Return the segment of `text` after each of `prefixes`. Prefixes inside quotes are ignored."""
        segments = []
        start = 0
        for prefix in prefixes:
            matches = re.compile(rf"(?:^|[,\s]+)({re.escape(prefix)})|{QUOTED_TEXT}").finditer(text, start)
            if not (match := next((match for match in matches if match[1]), None)):
                component_names = ", ".join(self._space.parts)
                raise GameoptError(
                    f"The genome has no prefix {prefix!r}. Expected components, in order: {component_names}."
                )
            segments.append(text[start : match.start()])
            start = match.end()
        return [*segments[1:], text[start:].rstrip(", ")]

    @override
    def _parse_literal(self, text: str) -> Array:
        if not self.has_component_prefix(text):
            return super()._parse_literal(text)
        leaves = self._list_leaves()
        segments = self._split_at_prefixes(text, [prefix for prefix, _ in leaves])
        genes = []
        for (prefix, leaf), segment in zip(leaves, segments, strict=True):
            try:
                genes.append(leaf.parse(segment))
            except GameoptError as error:
                raise GameoptError(f"In {prefix[:-1]}: {error}") from None
        return np.concatenate(genes)

    @override
    def is_genome_like(self, text: str) -> bool:
        return any(
            text_format.is_genome_like(text)
            for text_format in self._component_formats
            if not text_format.is_single_column
        )
