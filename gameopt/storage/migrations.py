"""Converts the stored data of formats 1 to 3 to the current layout, in memory. No other module reads those formats."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gameopt.core.typing import Array

_SURROGATE_NOTE_SUFFIX = "Only real scores are reported."


def _derive_run_key(seconds: float) -> str:
    """Return the run key of formats 1 to 3: `seconds` as JSON text, so that stored report hashes stay valid."""
    return repr(float(seconds))


def _migrate_problem(problem: dict[str, Any]) -> None:
    fields = problem["fields"]
    fields["noisy"] = fields.get("noisy") or fields["kind"] == "sampled"  # Format 1 has only `kind`.


def migrate_result(document: dict[str, Any]) -> None:
    """Update the JSON document of a result file in place."""
    fields = document["fields"]
    if "run_key" in fields:
        return
    if "annex" in fields:  # Format 1.
        fields["measurements"] = fields.pop("annex")
    fields["run_key"] = _derive_run_key(fields["seconds"])
    fields["surrogate"] = any(note.endswith(_SURROGATE_NOTE_SUFFIX) for note in fields.get("notes", ()))
    _migrate_problem(fields["problem"])
    if fields.get("coevolution") and (reference_problem := fields["coevolution"]["fields"]["yardstick"]):
        _migrate_problem(reference_problem)
    for role_document in fields.get("by_role", {"fields": {}})["fields"].values():
        migrate_result(role_document)


def migrate_cross_play(arrays: dict[str, Array]) -> None:
    """Update the arrays of a cross-play file in place."""
    if "run_keys" not in arrays:
        arrays["run_keys"] = np.array([_derive_run_key(seconds) for seconds in arrays["seconds"]])


def migrate_journal_frame(arrays: dict[str, Array], gene_count: int) -> dict[str, Array] | None:
    """Return the arrays of a journal frame, or None for format 1, whose unfinished runs restart."""
    if "by_opponent" in arrays:
        return arrays
    if "lacks_usage" not in arrays:
        return None
    # The opponent scores were additional columns of the gene usage.
    usage = np.atleast_2d(arrays["usage"])
    objective_count = arrays["F"].shape[1]
    opponent_count = max(0, usage.shape[1] - gene_count) // objective_count
    return arrays | {
        "usage": usage[:, :gene_count] if usage.size else arrays["usage"],
        "by_opponent": usage[:, gene_count:].reshape(len(usage) * opponent_count, objective_count),
        "by_opponent_rows": arrays["usage_rows"] * opponent_count,
        "used_rng": np.zeros(len(arrays["checksums"]), bool),
        "inputs": np.array("{}"),
        "outputs": np.empty(0, np.uint8),
        "outputs_rows": np.zeros(len(arrays["checksums"]), int),
    }


def migrate_run_spec(stored_spec: dict[str, Any]) -> dict[str, Any]:
    """Return the `recipe` of an index. Format 3's bytecode fingerprints are dropped, so only rescoring verifies it."""
    if not stored_spec.get("identity"):
        return stored_spec
    problem_version, optimizer_version, *_ = stored_spec["identity"]
    return stored_spec | {"problem_version": problem_version, "optimizer_version": optimizer_version}


def find_legacy_key(index: dict[str, Any], problem_label: str, optimizer_label: str, key: str) -> str:
    """Return the other key under which formats 1 to 3 stored the runs of an experiment, or an empty string.

    Their keys contain a bytecode fingerprint, so the labels identify the experiment. `index` is the study's previous
    index. After the upgrade it stores the previous key as `legacy_key`, while the experiment's `key` is unchanged.
    """
    for experiment in index.get("pairings", ()):
        if index["format"] >= 4:
            if experiment["key"] == key:
                return experiment.get("legacy_key", "")
        elif (experiment["problem"], experiment["optimizer"]) == (problem_label, optimizer_label):
            return "" if experiment["key"] == key else experiment["key"]
    return ""


def migrate_study_source(index: dict[str, Any], hash_source: Callable[[str], str]) -> str:
    """Return the hash of the study file's path. Formats 1 to 3 stored the path itself."""
    return index["source"] if index["format"] >= 4 else hash_source(index["source"])


def is_result_read_only(index: dict[str, Any]) -> bool:
    """Return whether `index` has format 1, whose result file must not be modified when a report is written."""
    return index.get("format") == 1
