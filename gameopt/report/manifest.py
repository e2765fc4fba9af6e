"""The manifest of a report: the hash of its results, and the names of its generated files."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from gameopt.storage.file_system import write_atomically

REPORT_FILE = "report.html"
PLUGIN_SECTIONS_FILE = "game-parts.json"
_MANIFEST_FILE = ".report.json"
_GENERATED_FILE = re.compile(r"figures/[a-z0-9-]+\.(png|pdf)|[a-z0-9-]+\.csv")


def _parse_generated_files(page_path: Path) -> list[str]:
    """Parse the generated file names from the captions in `page_path`. Return [] if that file does not exist."""
    html = page_path.read_text("utf-8", "replace") if page_path.exists() else ""
    matches = re.findall(rf'(?:\(|class="own" href=")({_GENERATED_FILE.pattern})(?:\)</|">)', html)
    return [name for file_name, _ in matches for name in (file_name, file_name.replace(".pdf", ".png"))]


@dataclass(frozen=True)
class Manifest:
    """A report's results hash and file names, used to detect a stale report and to delete its files."""

    files: list[str] = field(default_factory=list)
    """The report's figures and CSV tables, relative to its directory."""
    state: str = ""
    """A hash of the results that the report shows."""

    @classmethod
    def read(cls, directory: Path) -> Self:
        """Read the manifest in `directory`. If it is missing or invalid, parse `files` from `REPORT_FILE`."""
        with suppress(OSError, KeyError, TypeError, ValueError):
            record = json.loads((directory / _MANIFEST_FILE).read_bytes())
            return cls(record["files"], record["state"])
        return cls(_parse_generated_files(directory / REPORT_FILE))

    def write(self, directory: Path) -> None:
        """Replace the manifest in `directory`, and delete the files that only the previous manifest lists."""
        for file_name in set(Manifest.read(directory).files) - set(self.files):
            if _GENERATED_FILE.fullmatch(file_name):
                (directory / file_name).unlink(missing_ok=True)
        write_atomically(directory / _MANIFEST_FILE, json.dumps({"files": self.files, "state": self.state}).encode())


def remove_report(directory: Path) -> None:
    """Delete the report in `directory`, with its tables, its figures and the game's stored sections."""
    Manifest().write(directory)
    for file_name in (REPORT_FILE, PLUGIN_SECTIONS_FILE):
        (directory / file_name).unlink(missing_ok=True)
