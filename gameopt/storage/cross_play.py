"""The stored cross-play of a study's runs on one problem."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gameopt.core.result import Result
from gameopt.core.typing import Array

from .migrations import migrate_cross_play
from .store import Store

_STORED_KEYS = ("keys", "run_keys", "seeds", "panel", "final", "first", "matches")
"""In the order of the fields of `CrossPlay`."""


class CrossPlay(NamedTuple):
    """The payoff of each run's strategy against the final strategies of some runs, averaged over the roles."""

    keys: Array
    """The key of each run's file in the store."""
    run_keys: Array
    """Each run's `Result.run_key`, which changes if the run is repeated."""
    seeds: Array
    opponent_indices: Array
    """The indices of the opponents in `keys`."""
    final_payoffs: Array
    """(runs, opponents) payoffs of the final strategies."""
    first_payoffs: Array
    """(runs, opponents) payoffs of the champions of the first generation."""
    matches: Array


def _get_path(store: Store, problem_key: str) -> Path:
    return store.absolute_directory / "cross-play" / store.get_run_path(problem_key).name


def write_cross_play(store: Store, problem_key: str, cross_play: CrossPlay) -> None:
    """Store `cross_play` under `cross-play/`."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **dict(zip(_STORED_KEYS, cross_play, strict=True)))
    path = _get_path(store, problem_key)
    path.parent.mkdir(exist_ok=True)
    store.write_file(path, buffer.getvalue())


def read_cross_play(store: Store, problem_key: str, runs: Mapping[str, Result]) -> CrossPlay | None:
    """Return the stored cross-play, or None if it is missing, is corrupt or does not match the keys of `runs`."""
    try:
        with np.load(io.BytesIO(_get_path(store, problem_key).read_bytes()), allow_pickle=False) as archive:
            arrays = dict(archive)
        migrate_cross_play(arrays)
        cross_play = CrossPlay._make(arrays[key] for key in _STORED_KEYS)
    except Exception:  # The study's command replaces a missing or corrupt file.
        return None
    stored_run_keys = dict(zip(cross_play.keys.tolist(), cross_play.run_keys.tolist(), strict=True))
    return cross_play if stored_run_keys == {key: run.run_key for key, run in runs.items()} else None
