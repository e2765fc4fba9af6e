"""Builds the machines and Axelrod players that the parsed `opponents` option specifies."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from gameopt import Array, GameoptError
from gameopt.games import Machine, explore, memory_one, periodic
from gameopt.toolkit import unknown_name
from gameopt_problems.ipd.match_settings import AXELROD_PREFIX, MatchSettings
from gameopt_problems.ipd.strategies.classics import CLASSIC_SETS, CLASSICS, LearnedOpponent, build_classic_machine
from gameopt_problems.ipd.strategies.detection import detect_genome_encoding

from .config import OpponentEntry, check_opponent_count, expand_name_entry


class OpponentSet(NamedTuple):
    """The fixed opponents. `names` and `weights` list the machines first, and then the players."""

    names: list[str]
    machines: list[Machine]
    """The opponents that are scored exactly."""
    players: list[Any]
    """The opponents that Axelrod simulates."""
    weights: Array
    learned: tuple[LearnedOpponent, ...] = ()
    """The opponents whose machines were learned, on both sides of a train-test split."""

    @property
    def has_axelrod_names(self) -> bool:
        """Whether any name starts with `AXELROD_PREFIX`."""
        return any(name.startswith(AXELROD_PREFIX) for name in self.names)

    def require_machines(self, operation: str) -> None:
        """Raise `GameoptError` if any opponent is simulated. `operation` is the subject of the message."""
        if self.players:
            raise GameoptError(f"{operation} needs exactly scored opponents, but Axelrod simulates {self.names[-1]}.")


class TrainTestSplit(NamedTuple):
    """Selects one side of a random split of the opponents."""

    test_fraction: float
    seed: int
    is_test_side: bool

    def select_side[Item](self, opponents: Sequence[Item]) -> list[Item]:
        """Return the `opponents` on this side. The split depends only on their count, not on how they are scored."""
        test_opponent_count = round(self.test_fraction * len(opponents))
        if not 0 < test_opponent_count < len(opponents):
            raise GameoptError(
                f"test_share={self.test_fraction:g} of {len(opponents):,} opponents leaves one side empty."
            )
        ranks = np.random.RandomState(self.seed).permutation(len(opponents))  # Stable across NumPy versions.
        return [
            item
            for item, rank in zip(opponents, ranks, strict=True)
            if (rank < test_opponent_count) == self.is_test_side
        ]


class _Opponent(NamedTuple):
    name: str
    strategy: object
    """A `Machine`, a `LearnedOpponent` or an Axelrod player."""
    weight: float


def _build_strategies(entry: OpponentEntry, match: MatchSettings) -> Iterator[tuple[str, object]]:
    """Yield the name and strategy of each opponent that `entry` specifies."""
    name = entry["name"]
    match entry:
        case {"genome": text}:
            encoding = detect_genome_encoding(text).encoding
            yield name, encoding.build_machine(encoding.space.parse(text))
        case {"pattern": moves}:
            yield name, periodic(moves, match.horizon)
        case {"chances": probabilities, "opening": opening}:
            yield name, memory_one(probabilities, opening)
        case {"states": states, "start": start}:

            def get_next_state(state: str, own_move: int, opponent_move: int) -> str:
                return states[state]["on_d" if opponent_move else "on_c"]

            yield name, explore(start, lambda state: 1 - states[state]["play"], get_next_state, match.horizon)
        case _ if "player" in entry or name.startswith(AXELROD_PREFIX):
            from gameopt_problems.ipd.axelrod.opponents import resolve_opponents

            yield from resolve_opponents(entry, match)
        case _:
            yield from (
                (classic_name, build_classic_machine(classic_name, match))
                for classic_name in CLASSIC_SETS.get(name, [name])
            )


def _resolve_learned_opponent(opponent: _Opponent, simulated_names: Collection[str]) -> _Opponent:
    """Replace a `LearnedOpponent` with its player if it is in `simulated_names`, and otherwise with its machine."""
    strategy = opponent.strategy
    if not isinstance(strategy, LearnedOpponent):
        return opponent
    return opponent._replace(strategy=strategy.player if strategy.name in simulated_names else strategy.machine)


def build_opponent_set(
    entries: str | Sequence[str | OpponentEntry],
    match: MatchSettings,
    split: TrainTestSplit | None = None,
    simulated_names: Collection[str] = (),
) -> OpponentSet:
    """Return the opponents of `entries`. Axelrod simulates those in `simulated_names` even if they have a machine."""
    opponents = [
        _Opponent(name, strategy, entry.get("weight", 1.0))
        for entry in map(expand_name_entry, [entries] if isinstance(entries, str) else entries)
        for name, strategy in _build_strategies(entry, match)
    ]
    check_opponent_count(len(opponents))  # One entry can expand to many opponents.
    all_names = [opponent.name for opponent in opponents]
    if unknown_names := {*simulated_names} - {*all_names}:
        raise unknown_name("opponent", min(unknown_names), all_names)
    learned_opponents = {
        strategy.name: strategy
        for _, strategy, _ in opponents
        if isinstance(strategy, LearnedOpponent) and strategy.name not in simulated_names
    }
    opponents = [_resolve_learned_opponent(opponent, simulated_names) for opponent in opponents]
    if split:
        opponents = split.select_side(opponents)
    opponents.sort(key=lambda opponent: not isinstance(opponent.strategy, Machine))
    return OpponentSet(
        names=[opponent.name for opponent in opponents],
        machines=[strategy for _, strategy, _ in opponents if isinstance(strategy, Machine)],
        players=[strategy for _, strategy, _ in opponents if not isinstance(strategy, Machine)],
        weights=np.array([opponent.weight for opponent in opponents], dtype=float),
        learned=tuple(learned_opponents.values()),
    )


def find_held_out_classics(opponents: OpponentSet, match: MatchSettings) -> list[str]:
    """Return the names of the classic strategies that are not in `opponents` and are defined for `match`."""
    if opponents.has_axelrod_names:  # Axelrod's players may be classic strategies under other names.
        return []
    names = []
    for name in CLASSICS:
        if name not in opponents.names:
            with suppress(GameoptError):
                build_classic_machine(name, match)
                names.append(name)
    return names
