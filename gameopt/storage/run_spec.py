"""The specification of a run, as JSON-serializable data."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from .migrations import migrate_run_spec

_STORED_KEYS = {
    "problem": "problem",
    "problem_options": "problem_options",
    "optimizer": "optimizer",
    "optimizer_options": "optimizer_options",
    "seed": "seed",
    "budget": "budget",
    "initial": "initial",
    "resolved_options": "resolved_options",
    "problem_version": "problem_version",
    "optimizer_version": "optimizer_version",
    "problem_hash": "problem_source_hash",
    "optimizer_hash": "optimizer_source_hash",
    "inputs": "inputs",
}
"""The field of `RunSpec` for each key of `recipe` in store.json."""


@dataclass(frozen=True)
class RunSpec:
    """The parameters of a run. Its paths are portable, and relative ones start from the working directory."""

    problem: str
    """An installed name, or `file.py:Name` as the user specified it. It is empty for an object that has neither."""
    problem_options: dict[str, object]
    """The options to build the problem with."""
    optimizer: str
    optimizer_options: dict[str, object]
    seed: int
    budget: int
    initial: list[list[list[int | float]]] = field(default_factory=list)
    """The initial genomes of each population."""
    resolved_options: dict[str, object] = field(default_factory=dict)
    """Every option of the problem after validation, defaults included."""
    problem_version: int | None = None
    optimizer_version: int | None = None
    problem_source_hash: str = ""
    """Empty for a built-in problem, and if the source is unknown."""
    optimizer_source_hash: str = ""
    inputs: dict[str, str] = field(default_factory=dict)
    """The hash of each file that the game has read through Python."""


def encode_run_spec(spec: RunSpec) -> dict[str, object]:
    """Return `spec` as JSON data."""
    return {key: getattr(spec, name) for key, name in _STORED_KEYS.items()}


def decode_run_spec(stored_spec: dict[str, Any]) -> RunSpec:
    """Invert `encode_run_spec`, for any format. Raise `ValueError` if a value is missing or has the wrong type."""
    stored_spec = migrate_run_spec(stored_spec)
    field_values = {name: stored_spec[key] for key, name in _STORED_KEYS.items() if key in stored_spec}
    return TypeAdapter(RunSpec).validate_python(field_values)
