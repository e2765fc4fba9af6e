"""The bundled cache of learned machines, and the match settings for which each is valid."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import axelrod as axl
import numpy as np

from gameopt.games import Machine
from gameopt_problems.ipd.match_settings import MatchSettings

CACHE_PATH = Path(__file__).with_name("machine_cache.npz")
_ARRAY_NAMES = ("start", "play", "successor", "probability")
"""The stored key of an array is its name followed by the index of its entry."""


class CacheEntry(NamedTuple):
    """A player's machine, with the settings under which it was learned. The file stores the fields in this order."""

    class_name: str
    axelrod_version: str
    rounds: int
    supports_noise: bool
    """Whether the machine has the transitions for the player's own flipped moves."""
    required_conditions: dict[str, object]
    """The items of `get_match_conditions` that the player reads. Its moves do not depend on the other items."""
    machine: Machine

    def is_valid_for(self, match: MatchSettings) -> bool:
        """Return whether `machine` is equivalent to the installed Axelrod's player in `match`."""
        return (
            self.axelrod_version == axl.__version__
            and match.horizon <= self.rounds
            and (self.supports_noise or not match.noise)
            and self.required_conditions.items() <= get_match_conditions(match).items()
        )


def get_match_conditions(match: MatchSettings) -> dict[str, object]:
    """Return the match attributes that a player can read, as JSON data with Axelrod's keys."""
    return {"length": None if match.end_chance else match.rounds, "game": list(match.payoffs), "noise": match.noise}


def save_cache(entries: Sequence[CacheEntry]) -> None:
    """Overwrite the bundled cache with `entries`."""
    arrays = {
        f"{name}{index}": getattr(entry.machine, name) for index, entry in enumerate(entries) for name in _ARRAY_NAMES
    }
    np.savez_compressed(CACHE_PATH, index=json.dumps([entry[:-1] for entry in entries]), **arrays)


@cache
def load_cache() -> dict[str, list[CacheEntry]]:
    """Return the bundled entries by the name of the player's class."""
    entries: dict[str, list[CacheEntry]] = {}
    with np.load(CACHE_PATH) as archive:
        records = json.loads(archive["index"].item())
        for index, (class_name, version, rounds, supports_noise, conditions) in enumerate(records):
            machine = Machine(*(archive[f"{name}{index}"] for name in _ARRAY_NAMES))
            entry = CacheEntry(class_name, version, rounds, supports_noise, conditions, machine)
            entries.setdefault(class_name, []).append(entry)
    return entries
