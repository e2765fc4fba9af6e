"""The text format of `Choice`, in which a gene is the name of its value, and never its index."""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, override

from gameopt.core.errors import GameoptError, unknown_name
from gameopt.core.typing import Array

from .text_format import MIN_NAME_SIMILARITY, QUOTED_TEXT, NumberParser, TextFormat

if TYPE_CHECKING:
    from .choice import Choice

_SPREADSHEET_TOLERANCE = 1e-14
"""The relative error of a number after a spreadsheet has rounded it to 15 digits."""
_WORD = re.compile(rf"{QUOTED_TEXT}|[^\s,]+")
_UNQUOTED_NAME = re.compile(r'[^\s,"=]+((, |,| )[^\s,"=]+)*')
_NUMERIC_TEXT = re.compile(r"[-+−\d.,/eE]*\d")
_LEGACY_REPLACED = re.compile(r"^[#']|[;|\"]|[^\S ]|^ | $|^$")
"""The characters that CSV files of store formats 1 to 3 hold as an underscore."""


def get_value_name(value: object) -> str:
    """Return the name of `value` in text and files."""
    return str(getattr(value, "__name__", value))


def _split_words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text))


def _quote_name(name: str) -> str:
    """Return `name` as a JSON string with no inner double quote, so that `QUOTED_TEXT` matches it."""
    segments = (json.dumps(segment, ensure_ascii=not segment.isprintable())[1:-1] for segment in name.split('"'))
    return '"' + r"\u0022".join(segments) + '"'


def _strip_quotes(cell: str) -> str:
    if cell.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(cell))
    return cell


class NameIndex:
    """The look-up tables of the names of one `Choice`."""

    def __init__(self, names: list[str]) -> None:
        self.indices = {name: index for index, name in enumerate(names)}

    @cached_property
    def names_by_words(self) -> dict[tuple[str, ...], str]:
        """The names that need no quotes, by their sequence of words."""
        return {_split_words(name): name for name in self.indices if _UNQUOTED_NAME.fullmatch(name)}

    @cached_property
    def is_prefix_free(self) -> bool:
        """Whether no name starts with the words of another, so that a sequence of names has one segmentation."""
        word_sequences = sorted(_split_words(name) for name in self.indices if _UNQUOTED_NAME.fullmatch(name))
        return all(
            next_words[: len(previous_words)] != previous_words
            for previous_words, next_words in pairwise(word_sequences)
        )


class ChoiceFormat(TextFormat):
    """The names of the values, separated by spaces, and quoted where they would be ambiguous."""

    _space: Choice
    has_categorical_genes = True

    def __init__(self, space: Choice, name_index: NameIndex) -> None:
        super().__init__(space)
        self._name_index = name_index

    @override
    def format_genome(self, genome: Array) -> str:
        return " ".join(self._format_name(self._space.names[int(gene)]) for gene in genome)

    @override
    def format_exactly(self, genome: Array) -> str:
        return self._space.format(genome)

    def _format_name(self, name: str) -> str:
        """Return `name`, quoted if `split_genes` could not find its boundaries otherwise."""
        is_delimited = self._space.n_var == 1 or len(_split_words(name)) == 1 or self._name_index.is_prefix_free
        return name if is_delimited and name.isprintable() and _UNQUOTED_NAME.fullmatch(name) else _quote_name(name)

    @override
    def format_cells(self, genome: Array) -> list[object]:
        return [self._format_cell(int(gene)) for gene in genome]

    def _format_cell(self, index: int) -> object:
        """Return the cell of the value at `index`, quoted if a CSV reader or a spreadsheet would strip characters."""
        value = self._space.values[index]
        if type(value) in (int, float):
            return value
        name = self._space.names[index]
        is_preserved = name and name == name.strip() and name.isprintable() and name[0] not in "'\""
        return name if is_preserved else _quote_name(name)

    @override
    def split_genes(self, text: str) -> Sequence[str]:
        if self._space.n_var == 1:
            return [text]
        words = _split_words(text)
        if len(words) <= self._space.n_var:
            return words
        names_by_words = self._name_index.names_by_words
        if max(map(len, names_by_words), default=1) == 1:
            return words
        if not self._name_index.is_prefix_free:
            raise GameoptError(f"The text {text!r:.80} may match several genomes. Enclose each value in double quotes.")
        names: list[str] = []
        start = 0
        for stop in range(1, len(words) + 1):
            if words[start].startswith('"') or words[start:stop] in names_by_words:
                names.append(names_by_words.get(words[start:stop], words[start]))
                start = stop
        return [*names, *words[start:]]

    @override
    def parse_cells(self, cells: list[str], parse_number: NumberParser) -> Sequence[float]:
        return [self.find_index(_strip_quotes(cell), parse_number) for cell in cells]

    def find_index(self, name: str, parse_number: NumberParser) -> int:
        """Return the index of `name`. A spreadsheet may add an apostrophe, and write True as TRUE and 1.0 as 1."""
        indices_by_name = self._name_index.indices
        text = name if name in indices_by_name else name.removeprefix("'")
        if text in indices_by_name:
            return indices_by_name[text]
        matching_indices = [
            index
            for candidate_name, index in indices_by_name.items()
            if _LEGACY_REPLACED.sub("_", candidate_name) == text
        ]
        matching_indices = matching_indices or [
            index for candidate_name, index in indices_by_name.items() if candidate_name.casefold() == text.casefold()
        ]
        if not matching_indices and _NUMERIC_TEXT.fullmatch(text):
            number = parse_number(text)
            matching_indices = [
                index
                for index, value in enumerate(self._space.values)
                if isinstance(value, Real) and math.isclose(value, number, rel_tol=_SPREADSHEET_TOLERANCE)
            ]
        if len(matching_indices) != 1:
            raise unknown_name("choice", name, self._space.names)
        return matching_indices[0]

    @override
    def is_genome_like(self, text: str) -> bool:
        names = map(str.casefold, self._space.names)
        return bool(get_close_matches(text.removeprefix("'").casefold(), names, 1, MIN_NAME_SIMILARITY))
