"""Learns an Axelrod player's machine by querying its move in every configuration that it can distinguish.

A configuration is the round, the player's attributes, and a summary of each player's moves. The summaries start empty
and grow whenever the player reads more, so every history is covered, however improbable.
"""

import io
import pickle
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import axelrod as axl

from gameopt.games import Machine, minimised

from .instrumentation import (
    DrawScript,
    OpponentStub,
    RecordingAttributes,
    ScriptedGenerator,
    SummarizedHistory,
    Summary,
    SummarySize,
)

MAX_CONFIGURATIONS_PER_ROUND = 2100
_EXCLUDED_ATTRIBUTES = ("_history", "_random", "match_attributes", "classifier", "init_kwargs")
_EMPTY_SUMMARY = (0, 0, 0, 0)
_INSTRUMENTATION_MODULE = SummarizedHistory.__module__.encode()


class LearningResult(NamedTuple):
    """A player's machine, and the names of the match attributes that the player reads."""

    machine: Machine
    attributes_read: set[str]


class _UnlearnableError(Exception):
    """The player has too many configurations, or uses an operation that the instrumentation does not support."""


class _SummaryResizedError(Exception):
    """The summary sizes have increased, so learning must restart."""


class _PlayerOracle:
    """Answers queries for a player's move in any configuration."""

    def __init__(self, player: axl.Player, attributes: Mapping[str, object], rounds: int, max_queries: int) -> None:
        self._player = player.clone()
        self._remaining_queries = max_queries
        self.match_attributes = self._player.match_attributes = RecordingAttributes(attributes)
        self._player.receive_match_attributes()
        for name, value in vars(self._player).items():
            if isinstance(value, Iterator):  # A list iterator can be pickled, but a generator cannot.
                setattr(self._player, name, iter(list(islice(value, rounds))))
        self._excluded_attributes = {
            name: value for name, value in vars(self._player).items() if name in _EXCLUDED_ATTRIBUTES
        }
        self.summary_sizes = [SummarySize(), SummarySize()]
        self.initial_snapshot = self._take_snapshot()

    def _take_snapshot(self) -> bytes:
        """Pickle the player's attributes, to compare and restore them. The bytes are used only in this process."""
        stream = io.BytesIO()
        pickler = pickle.Pickler(stream)
        pickler.fast = True  # Without memoization, the bytes do not depend on object identity.
        pickler.dump([item for item in vars(self._player).items() if item[0] not in _EXCLUDED_ATTRIBUTES])
        snapshot = stream.getvalue()
        if b"numpy.random" in snapshot or _INSTRUMENTATION_MODULE in snapshot:
            raise _UnlearnableError  # The player stores a random generator or an instrumented object.
        return snapshot

    def query_move(
        self, turn: int, snapshot: bytes, own_summary: Summary, opponent_summary: Summary
    ) -> list[tuple[bytes, float, float]]:
        """Return each snapshot that can follow the move, its probability, and the conditional probability of D."""
        history = SummarizedHistory(self.summary_sizes[0], own_summary, turn)
        opponent = OpponentStub(SummarizedHistory(self.summary_sizes[1], opponent_summary, turn))
        move_probabilities: dict[bytes, list[float]] = defaultdict(lambda: [0.0, 0.0])
        scripts: list[DrawScript] = [()]
        for script in scripts:  # The loop appends to this list.
            self._remaining_queries -= 1
            if self._remaining_queries < 0:
                raise _UnlearnableError
            generator = ScriptedGenerator(script)
            self._player.__dict__ = dict(pickle.loads(snapshot), **self._excluded_attributes)
            self._player._history = history
            self._player._random = generator
            try:
                move = self._player.strategy(opponent).value
                move_probabilities[self._take_snapshot()][move] += generator.probability
            except Exception as error:
                raise _UnlearnableError from error
            finally:
                required_sizes = [history.required_size, opponent.history.required_size]
                if required_sizes != self.summary_sizes:
                    self.summary_sizes = required_sizes
                    raise _SummaryResizedError
            scripts += generator.alternative_scripts
        return [
            (next_snapshot, c + d if len(move_probabilities) > 1 else 1.0, d / (c + d))
            for next_snapshot, (c, d) in move_probabilities.items()
        ]


def _build_unrolled_machine(oracle: _PlayerOracle, rounds: int, has_noise: bool) -> Machine:
    """Return the machine with a state for each configuration of each round."""
    defection_probabilities: list[float] = []
    transitions: list[list[tuple[int, float]]] = []
    frontier: list[tuple[bytes, Summary, Summary]] = [(oracle.initial_snapshot, _EMPTY_SUMMARY, _EMPTY_SUMMARY)]
    own_summary_size, opponent_summary_size = oracle.summary_sizes
    for turn in range(rounds):
        configurations = dict.fromkeys(frontier)
        if len(configurations) > MAX_CONFIGURATIONS_PER_ROUND:
            raise _UnlearnableError
        first_index = len(defection_probabilities)
        states: dict[tuple[bytes, Summary, Summary, float], int] = {}
        branches = {}
        for snapshot, own_summary, opponent_summary in configurations:
            branches[snapshot, own_summary, opponent_summary] = [
                (
                    states.setdefault(
                        (next_snapshot, own_summary, opponent_summary, defection), first_index + len(states)
                    ),
                    probability,
                )
                for next_snapshot, probability, defection in oracle.query_move(
                    turn, snapshot, own_summary, opponent_summary
                )
            ]
        transitions += [branches[configuration] for configuration in frontier]
        frontier = []
        for snapshot, own_summary, opponent_summary, defection in states:
            defection_probabilities.append(defection)
            summary_after_c, summary_after_d = (
                opponent_summary_size.append_move(opponent_summary, turn, move) for move in (0, 1)
            )
            # An impossible move reuses the successors of the possible one.
            for move in (0, 1) if has_noise or 0 < defection < 1 else (int(defection), int(defection)):
                next_own_summary = own_summary_size.append_move(own_summary, turn, move)
                frontier += [
                    (snapshot, next_own_summary, summary_after_c),
                    (snapshot, next_own_summary, summary_after_d),
                ]
    transitions += [[(0, 1.0)]] * len(frontier)  # The successors of the last round are never used.
    return Machine.from_branches(transitions[0], defection_probabilities, transitions[1:])


def learn_machine(
    player: axl.Player, attributes: Mapping[str, object], rounds: int, has_noise: bool, max_queries: int
) -> LearningResult | None:
    """Learn the minimal machine of `player` for matches of up to `rounds` with the match `attributes`.

    Return None if that is impossible, or takes more than `max_queries` calls of `strategy`.
    """
    if any(getattr(type(player), hook) is not getattr(axl.Player, hook) for hook in ("update_history", "set_seed")):
        return None  # It may change its state or draw random numbers outside `strategy`.
    try:
        oracle = _PlayerOracle(player, attributes, rounds, max_queries)
        while True:
            with suppress(_SummaryResizedError):
                machine = _build_unrolled_machine(oracle, rounds, has_noise)
                minimal_machine = minimised(machine, has_noise, horizon=rounds)[0]
                return LearningResult(minimal_machine, oracle.match_attributes.names_read)
    except _UnlearnableError:
        return None
