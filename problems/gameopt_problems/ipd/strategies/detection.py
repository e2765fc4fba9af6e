"""Detects the encoding of a genome from its text or its file."""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, override

from gameopt import GameoptError
from gameopt.toolkit import read_text
from gameopt_problems.ipd.match_settings import MEMORY_BY_LENGTH

from .encodings import MAX_STATES, Encoding, LookUpTable, create_encoding

MAX_SCANNED_CHARACTERS = 1_000_000
_SMM_STATES_BY_LENGTH = {(1 + 2 * states) * states: states for states in range(2, MAX_STATES + 1)}
_NUMBERS_PATTERN = re.compile(r"[.\d][-+.\deE]*([,\s]+[.\d][-+.\deE]*)+")
_FSM_MOVES_PATTERN = re.compile(r"move=([CD01]+)", re.I)
_STATE_LABEL_PATTERNS = {"fsm": r"s(\d{1,9})\|C move", "smm": r"start>s(\d{1,9})"}


class EncodingSpec(NamedTuple):
    """A hashable identifier of an encoding."""

    strategy: str
    size: int
    """The memory of a table or gambler, or the state count of an fsm or smm."""

    @classmethod
    def from_encoding(cls, encoding: Encoding) -> EncodingSpec:
        """Return the spec of `encoding`."""
        return cls(encoding.strategy, encoding.memory if isinstance(encoding, LookUpTable) else encoding.max_size)

    @property
    def options(self) -> dict[str, str | int]:
        """The `IPD` options that select this encoding."""
        return {"strategy": self.strategy, "memory" if self.strategy in ("table", "gambler") else "states": self.size}

    @property
    def encoding(self) -> Encoding:
        """A cached instance, which must not be modified."""
        return _get_cached_encoding(self)

    @override
    def __str__(self) -> str:
        return ", ".join(f"{option}={value}" for option, value in self.options.items())


@lru_cache
def _get_cached_encoding(spec: EncodingSpec) -> Encoding:
    return create_encoding(spec.strategy, memory=spec.size, states=spec.size)


FALLBACK_SPECS = [EncodingSpec(strategy, memory) for strategy in ("table", "gambler") for memory in (3, 2, 4, 5, 1)]
"""The encodings to try, most likely first, if `detect_file_encoding` returns None."""


def is_genome_text(text: str) -> bool:
    """Return whether `text` has the syntax of a genome of any encoding. Its length is not checked."""
    text = text.strip()
    is_move_string = bool(text) and not text.upper().strip("CD01")
    return is_move_string or bool(_FSM_MOVES_PATTERN.match(text) or _NUMBERS_PATTERN.fullmatch(text))


def get_table_spec(bit_count: int) -> EncodingSpec:
    """Return the spec of the lookup table with `bit_count` bits. Raise `GameoptError` if there is none."""
    if bit_count not in MEMORY_BY_LENGTH:
        raise GameoptError(f"A genome has {', '.join(map(str, MEMORY_BY_LENGTH))} bits, but this one has {bit_count}.")
    return EncodingSpec("table", MEMORY_BY_LENGTH[bit_count])


def _get_machine_spec(strategy: str, state_count: int) -> EncodingSpec:
    if not 1 <= state_count <= MAX_STATES:
        raise GameoptError(f"An {strategy} genome must have 1 to {MAX_STATES} states, got {state_count}.")
    return EncodingSpec(strategy, state_count)


def detect_genome_encoding(text: str) -> EncodingSpec:
    """Return the encoding of the formatted genome `text`. Gambler and smm genomes never have the same length."""
    text = text.strip()
    if moves := _FSM_MOVES_PATTERN.match(text):
        return _get_machine_spec("fsm", len(moves[1]) // 2)
    symbols = text.upper().replace(" ", "")
    if _NUMBERS_PATTERN.fullmatch(text):
        gene_count = len(text.replace(",", " ").split())
        if gene_count in _SMM_STATES_BY_LENGTH:
            return EncodingSpec("smm", _SMM_STATES_BY_LENGTH[gene_count])
        if symbols.strip("01"):
            if gene_count not in MEMORY_BY_LENGTH:
                raise GameoptError(f"No gambler or smm genome has {gene_count} genes, got genome={text[:80]!r}.")
            return EncodingSpec("gambler", MEMORY_BY_LENGTH[gene_count])
    if not symbols or symbols.strip("CD01"):
        raise GameoptError(f"genome={text[:80]!r} is not a string of C and D.")
    return get_table_spec(len(symbols))


def detect_file_encoding(path: Path) -> EncodingSpec | None:
    """Return the fsm or smm encoding that the header or the first genome of the file `path` implies, or None."""
    text = read_text(path)[:MAX_SCANNED_CHARACTERS]
    for strategy, pattern in _STATE_LABEL_PATTERNS.items():
        if states := re.findall(pattern, text, re.I):
            return _get_machine_spec(strategy, max(map(int, states)) + 1)
    if moves := _FSM_MOVES_PATTERN.search(text):
        return detect_genome_encoding(moves[0])
    return None
