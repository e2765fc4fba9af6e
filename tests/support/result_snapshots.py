"""Snapshots of results and of results directories, for comparison."""

import dataclasses
import zlib
from pathlib import Path

import numpy as np


def flatten_record(value, path=""):
    """Return every stored leaf of a result by its attribute path. An array becomes its shape and checksum."""
    if dataclasses.is_dataclass(value):
        children = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.compare}
    elif isinstance(value, dict):
        children = value
    elif isinstance(value, tuple | list):
        children = dict(enumerate(value))
    elif isinstance(value, np.ndarray):
        return {path: f"{value.dtype}{value.shape} {zlib.crc32(value.tobytes())}"}
    else:
        return {path: value if isinstance(value, str | int | float | None) else repr(value)}
    leaves_by_path = {}
    for name, child in children.items():
        leaves_by_path |= flatten_record(child, f"{path}.{name}".lstrip("."))
    return leaves_by_path


def read_store_files(directory):
    """Return the contents of each file in a results directory, except its lock file."""
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file() and path.name != ".lock"}
