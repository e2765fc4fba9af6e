"""The names and machines of the classic strategies."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gameopt import Array
from gameopt.games import Machine, classic_strategy
from gameopt_problems.ipd.match_settings import AXELROD_PREFIX, MatchSettings

from .detection import EncodingSpec

_CLASSIC16 = """always-cooperate always-defect tit-for-tat suspicious-tit-for-tat pavlov spiteful periodic-cd
    periodic-ddc periodic-ccd tit-for-two-tats hard-tit-for-tat soft-majority hard-majority random naive-prober
    remorseful-prober"""
_EXTRA7 = "gradual prober soft-grudger generous-tit-for-tat contrite-tit-for-tat zd-extort-2 zd-gtft-2"
CLASSICS = _CLASSIC16.split() + _EXTRA7.split()
CLASSIC_SETS = {"classic16": _CLASSIC16.split(), "extra7": _EXTRA7.split(), "classic23": CLASSICS}


class LearnedOpponent(NamedTuple):
    """An Axelrod player, with the machine that automaton learning inferred from it."""

    name: str
    machine: Machine
    player: Any


def normalize_name(name: str) -> str:
    """Return `name` in lowercase with hyphens. In an Axelrod name, only the prefix is normalized."""
    name = name.strip()
    if name.lower().startswith(AXELROD_PREFIX):
        return AXELROD_PREFIX + name[len(AXELROD_PREFIX) :].strip()
    return name.lower().replace("_", "-").replace(" ", "-")


@lru_cache(maxsize=128)
def build_classic_machine(name: str, match: MatchSettings) -> Machine:
    """Return the machine of the classic strategy `name`. Raise `GameoptError` if it is undefined for `match`."""
    return classic_strategy(name, np.reshape(match.normalized_payoffs, (2, 2)), match.horizon, match.noise)


def build_table_machine(genome: Array, memory: int) -> Machine:
    """Return the machine of the lookup table `genome`."""
    return EncodingSpec("table", memory).encoding.build_machine(genome)
