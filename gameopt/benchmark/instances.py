"""The numbered instances of the suite. Published runtimes depend on them, so any change requires a new `VERSION`."""

from typing import NamedTuple

VERSION = 1
BUDGET = 20_000


class InstanceDefinition(NamedTuple):
    """A built-in game with fixed opponents."""

    family: str
    """The name of the built-in problem."""
    options: dict[str, object]


def _define_ipd(memory: int, opponents: str, **options: object) -> InstanceDefinition:
    return InstanceDefinition("ipd", {"memory": memory, "opponents": opponents, **options})


def _define_smm(game: str, states: int, rounds: int) -> InstanceDefinition:
    return InstanceDefinition("smm", {"game": game, "states": states, "rounds": rounds, "opponents": ["classic"]})


def _define_dollar(players: int, hidden: int) -> InstanceDefinition:
    return InstanceDefinition("dollar", {"players": players, "hidden": hidden, "opponents": "shifting"})


_ORDERED_DEFINITIONS = (
    _define_ipd(3, "classic16"),
    _define_ipd(3, "classic16", payoffs=[4, 0, 5, 1]),
    _define_ipd(3, "classic16", rounds=20),
    _define_ipd(3, "classic16", payoffs=[3, -1, 7, 0], rounds=30),
    _define_ipd(3, "classic23", rounds=30),
    _define_ipd(2, "extra7"),
    _define_ipd(4, "classic16", rounds=30),
    _define_ipd(4, "extra7", rounds=30),
    _define_smm("prisoners-dilemma", 4, 50),
    _define_smm("random-3", 3, 20),
    _define_smm("chicken", 4, 30),
    _define_smm("chicken", 6, 15),
    _define_smm("stag-hunt", 8, 10),
    _define_smm("random-3", 6, 10),
    _define_smm("random-4", 4, 10),
    _define_smm("random-5", 5, 10),
    _define_dollar(2, 2),
    _define_dollar(2, 4),
    _define_dollar(3, 2),
    _define_dollar(3, 4),
    _define_dollar(3, 8),
    _define_dollar(4, 2),
    _define_dollar(4, 4),
    _define_dollar(5, 3),
)
DEFINITIONS = dict(enumerate(_ORDERED_DEFINITIONS, 1))
