"""The schema of a study's definition, and the location of each key in its file."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from gameopt.core.errors import GameoptError, unknown_name
from gameopt.io.delimited import read_text, read_toml
from gameopt.run.optimize import MAX_BUDGET, MAX_SEED

from .bundled import find_bundled_studies

MAX_RUNS = 1_000_000
Budget = Annotated[int, Field(ge=1, le=MAX_BUDGET)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]


def _expand_seeds(seeds: object) -> object:
    """Convert an integer `seeds` to the list [1, ..., seeds]. Pydantic validates any other value."""
    if isinstance(seeds, str) or (isinstance(seeds, int) and not 1 <= seeds <= MAX_RUNS):
        raise GameoptError(f"expected a count from 1 to {MAX_RUNS:,} or a list, without quotes, got seeds={seeds!r}.")
    if isinstance(seeds, list) and len(set(map(str, seeds))) < len(seeds):
        raise GameoptError(f"a seed is listed twice in seeds={seeds!r:.200}. Each seed must be unique.")
    return list(range(1, seeds + 1)) if isinstance(seeds, int) else seeds


def _normalize_tables(entries: object) -> list[Mapping[str, object]]:
    """Wrap a single entry in a list, and convert each name or object to a table with that `name`."""
    entry_list = entries if isinstance(entries, list | tuple) else [entries]
    return [entry if isinstance(entry, Mapping) else {"name": entry} for entry in entry_list]


Seeds = Annotated[list[Annotated[int, Field(ge=0, le=MAX_SEED)]], BeforeValidator(_expand_seeds), Field(min_length=1)]
Tables = Annotated[list[dict[str, object]], BeforeValidator(_normalize_tables), Field(min_length=1)]


class StudyConfig(BaseModel):
    """The top-level keys of a study."""

    model_config = ConfigDict(extra="forbid")

    title: str = ""
    seeds: Seeds
    budget: Budget | None = None
    time_limit: Seconds | None = None
    problems: Tables
    optimizers: Tables


class Entry(BaseModel):
    """One table of `problems` or `optimizers`. Its other keys are options."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    name: object
    label: str = ""
    options: dict[str, object] = {}
    """For options whose names are also keys of the study."""


class ProblemEntry(Entry):
    """One table of `problems`."""

    budget: Budget | None = None
    reference_point: list[float] | None = None
    measure: str | None = None
    target: float | None = None
    stop_at_target: bool = False
    time_limit: Seconds | None = None
    initial: object = None
    callback: Any = None


class OptimizerEntry(Entry):
    """One table of `optimizers`."""

    problems: list[str] | None = None


@dataclass(frozen=True)
class StudyFile:
    """A study's unvalidated definition. `path` is None if it was passed as a dictionary."""

    name: str
    contents: Mapping[str, object]
    path: Path | None = None
    text: str = ""

    @classmethod
    def from_source(cls, source: str | Path | Mapping[str, object]) -> Self:
        """Read `source`: a path, the name of a bundled study, or a dictionary with a file's keys."""
        if isinstance(source, Mapping):
            return cls(str(source.get("title") or "study"), source)
        path = Path(source)
        if not path.is_file() and not path.suffix and len(path.parts) == 1:
            bundled_paths = find_bundled_studies()
            if path.name not in bundled_paths:
                raise unknown_name("study", path.name, bundled_paths)
            path = bundled_paths[path.name]
        return cls(path.stem, read_toml(path), path, read_text(path))

    @cached_property
    def base_directory(self) -> Path:
        """The directory against which the study's relative paths are resolved."""
        return (self.path.parent if self.path else Path()).resolve()

    def get_source(self, output_directory: Path) -> str | None:
        """Return the file's path relative to `output_directory`, a bundled study's name, or None for a dictionary."""
        if self.path is None or self.path in find_bundled_studies().values():
            return self.name if self.path else None
        path = self.base_directory / self.path.name
        try:
            return os.path.relpath(path, output_directory.resolve())
        except ValueError:  # The two are on different Windows drives.
            return str(path)

    def _find_line_number(self, key: str, table_name: str, index: int) -> int:
        """Return the line of `key` in the table `table_name[index]`, or else that of the table's header, or else 0."""
        numbered_lines = list(enumerate(self.text.splitlines(), 1))
        header_line_numbers = [
            line_number
            for line_number, line in numbered_lines
            if re.match(rf"\s*\[+\s*{table_name or '(?!)'}\s*\]", line)
        ]
        start_line = header_line_numbers[index] if index < len(header_line_numbers) else 0
        end_line = next(
            (
                line_number
                for line_number, line in numbered_lines
                if line_number > start_line and re.match(r"\s*\[+\s*[a-z]+\s*\]", line)
            ),
            len(numbered_lines) + 1,
        )
        key_pattern = rf"""\s*\[*\s*["']?{re.escape(key)}["']?\s*[=\]]"""
        table_lines = numbered_lines[start_line : end_line - 1] if start_line else numbered_lines
        return next(
            (line_number for line_number, line in table_lines if key and re.match(key_pattern, line)), start_line
        )

    def _format_location(self, key: str, table_name: str, index: int) -> str:
        entry_name = f"{table_name} entry {index + 1}" if table_name else ""
        if self.path is None:
            return entry_name or "The study"
        if line_number := self._find_line_number(key, table_name, index):
            return f"{self.path}, line {line_number}"
        return f"{self.path}, {entry_name}" if entry_name else str(self.path)

    @contextmanager
    def add_error_location(self, key: str = "", table_name: str = "", index: int = 0) -> Iterator[None]:
        """Prefix a `GameoptError` with the location in `table_name[index]` of `error.option`, or else of `key`."""
        try:
            yield
        except GameoptError as error:
            location = self._format_location(getattr(error, "option", "") or key, table_name, index)
            raise GameoptError(f"{location}: {error}") from None
