"""A results directory: the index `store.json`, and one file per run under `runs/`."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from gameopt.core.errors import GameoptError
from gameopt.core.result import Result

from .file_system import create_output_directory, slugify, write_atomically
from .result_codec import FORMAT, CorruptFileError, decode_result, encode_result
from .run_spec import RunSpec, decode_run_spec, encode_run_spec

SINGLE_RUN_KEY = "result"
LOCK_FILE = ".lock"


class _ProblemEntry(BaseModel):
    label: str
    key: str
    budget: int
    known_front: list[list[float]] | None
    reference_point: list[float] | None
    measure: str | None
    target: float | None
    proven_epsilon: float | None = None


class _ExperimentEntry(BaseModel):
    problem: str
    optimizer: str
    key: str


class _StudyIndex(BaseModel):
    kind: Literal["study"]
    title: str
    seeds: list[int]
    problems: list[_ProblemEntry]
    pairings: list[_ExperimentEntry]


class Store:
    """Reads the files of one results directory and, while it holds the directory's lock, writes them."""

    def __init__(self, directory: str | Path) -> None:
        self.directory = Path(directory)
        """The path as the caller specified it, for messages and return values."""
        self.absolute_directory = self.directory.absolute()
        """For file access, because a game or a study may change the working directory."""
        self.index_path = self.absolute_directory / "store.json"
        self._is_locked = False

    def read_index(self) -> dict[str, Any]:
        """Return the contents of store.json. For a single run, a missing or corrupt index is not an error."""
        has_single_run = self.get_run_path(SINGLE_RUN_KEY).is_file()
        if not self.index_path.is_file() and not has_single_run:
            raise GameoptError(f"{self.directory} holds no gameopt results: it has no store.json.")
        try:
            index = json.loads(self.index_path.read_bytes())
            is_newer_format = index["format"] > FORMAT
            if not (is_newer_format or index["kind"] == "run"):
                _StudyIndex.model_validate(index)
        except FileNotFoundError, KeyError, TypeError, ValueError:
            if has_single_run:
                return {"kind": "run"}
            raise CorruptFileError(f"{self.index_path} is damaged. The study's command writes it again.") from None
        if is_newer_format:
            raise GameoptError(
                f"{self.directory} was written by a newer gameopt (format {index['format']} > {FORMAT})."
            )
        return index

    def get_run_path(self, key: str, suffix: str = "npz") -> Path:
        """Return the path of a run's result file or, by `suffix`, of its journal or error file."""
        if not re.fullmatch(r"[a-z0-9-]+", key):
            raise GameoptError(f"{self.index_path} is damaged: {key!r} is not a valid key ([a-z0-9-]+).")
        return self.absolute_directory / "runs" / f"{key}.{suffix}"

    def read_run(self, key: str) -> Result:
        """Return the stored result of the run `key`."""
        path = self.get_run_path(key)
        try:
            return decode_result(path.read_bytes(), path)
        except OSError as error:
            raise GameoptError(f"Cannot read {path}: {error.strerror}.") from None

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Acquire the directory's exclusive lock. The operating system releases the lock if this process is killed."""
        from filelock import FileLock, Timeout

        try:
            file_lock = FileLock(self.absolute_directory / LOCK_FILE).acquire(blocking=False)
        except Timeout:
            raise GameoptError(f"Another gameopt process is working in {self.directory}.") from None
        with file_lock:
            self._is_locked = True
            try:
                yield
            finally:
                self._is_locked = False

    def write_file(self, path: Path, data: bytes) -> None:
        """Atomically write `data` to `path`. The caller must hold the lock."""
        if not self._is_locked:
            raise RuntimeError(f"Writing {path} requires Store.lock().")
        write_atomically(path, data)

    def write_index(self, **contents: object) -> None:
        """Replace store.json with `contents`, in the current format."""
        self.write_file(self.index_path, json.dumps({"format": FORMAT, **contents}, indent=1).encode())

    def commit_run(self, key: str, data: bytes) -> None:
        """Store the encoded result of a study's run, which embeds its journal, and delete the run's other files."""
        self.write_file(self.get_run_path(key), data)
        for suffix in ("journal", "error"):
            self.get_run_path(key, suffix).unlink(missing_ok=True)

    def read_spec(self) -> RunSpec | None:
        """Return the specification of the directory's single run, or None if the index has no valid one."""
        try:
            return decode_run_spec(self.read_index()["recipe"])
        except AttributeError, KeyError, TypeError, ValueError:
            return None

    def write_spec(self, spec: RunSpec) -> None:
        """Store the specification of the directory's single run."""
        self.write_index(kind="run", recipe=encode_run_spec(spec))

    def commit_single_run(self, result: Result, spec: RunSpec) -> None:
        """Store the result of the directory's single run. The index comes first, because it declares the format."""
        self.write_spec(spec)
        self.write_file(self.get_run_path(SINGLE_RUN_KEY), encode_result(result))


@contextmanager
def create_store(directory: str | Path | None, problem: str, optimizer: str, seed: int) -> Iterator[Store]:
    """Yield a new, locked store for one run, by default under `results/`. Remove it if no index was written."""
    is_existing = directory is not None and Path(directory).exists()
    default_directory = Path("results", slugify(f"{problem}-{optimizer}-seed{seed}"))
    store = Store(create_output_directory(directory, default_directory, "runs"))
    try:
        with store.lock():
            yield store
    finally:
        if not store.index_path.exists():
            with suppress(OSError):
                (store.absolute_directory / "runs").rmdir()
                (store.absolute_directory / LOCK_FILE).unlink(missing_ok=True)
                if not is_existing:
                    store.absolute_directory.rmdir()


def load_result(folder: str | Path) -> Result:
    """Load the result that `gameopt run` or `gameopt.save` stored. Loading runs no code.

    Args:
        folder: The run's results directory.

    Returns:
        The result, whose `source` is None.

    Raises:
        GameoptError: If the directory holds no finished or interrupted single run, or its result file is damaged.
    """
    store = Store(folder)
    if store.read_index().get("kind") != "run":
        raise GameoptError(f"{folder} holds a study. Open it with gameopt.load_study.")
    if not store.get_run_path(SINGLE_RUN_KEY).exists():
        raise GameoptError(f"The run in {folder} has no result yet. Finish it with `gameopt resume {folder}`.")
    return store.read_run(SINGLE_RUN_KEY)
