"""Atomic writes, safe file names and the creation of output directories."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from gameopt.core.errors import GameoptError


def slugify(text: str) -> str:
    """Reduce `text` to at most 60 lowercase letters, digits and hyphens."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:60].strip("-") or "x"


def build_file_stems(labels: list[str]) -> dict[str, str]:
    """Return a distinct, safe file stem for each label."""
    stems = [slugify(label)[:30].strip("-") for label in labels]
    if len(set(stems)) < len(stems):
        stems = [f"{number}-{stem}" for number, stem in enumerate(stems, 1)]
    return dict(zip(labels, stems, strict=True))


def write_atomically(path: Path, data: bytes) -> None:
    """Write `data` so that `path` has either its old or its new contents if the process is killed."""
    temporary_path = path.with_name(f".{path.name}.partial")
    try:
        with temporary_path.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    except OSError as error:
        with suppress(OSError):
            temporary_path.unlink()
        raise GameoptError(f"Cannot write {path}: {error.strerror}.") from None


def iterate_numbered_paths(path: Path) -> Iterator[Path]:
    """Yield `path`, and then `path` with the suffixes -2, -3 and so on."""
    yield path
    yield from (path.with_name(f"{path.name}-{number}") for number in count(2))


def _reserve_directory(directory: Path, subdirectory: str) -> bool:
    try:
        directory.mkdir(parents=True, exist_ok=True)
        if any(directory.iterdir()):
            return False
        if subdirectory:
            (directory / subdirectory).mkdir()  # Atomic, so only one of two processes succeeds.
    except FileExistsError:
        return False
    except OSError as error:
        raise GameoptError(f"Cannot create {directory}: {error.strerror}.") from None
    return True


def create_output_directory(directory: str | Path | None, default_directory: Path, subdirectory: str = "") -> Path:
    """Create the new or empty `directory`. If it is None, create `default_directory`, numbered if that exists."""
    if directory is None:
        candidate_paths = iterate_numbered_paths(default_directory)
        return next(path for path in candidate_paths if not path.exists() and _reserve_directory(path, subdirectory))
    if not _reserve_directory(Path(directory), subdirectory):
        raise GameoptError(f"{directory} is not empty, and results never overwrite. Specify another directory.")
    return Path(directory)
