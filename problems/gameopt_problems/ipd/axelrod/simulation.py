"""Scores genomes by simulated matches against the Axelrod players that have no machine."""

import random
from collections.abc import Sequence
from time import perf_counter
from typing import NamedTuple

import axelrod as axl
import numpy as np

from gameopt import Array
from gameopt.toolkit import in_processes
from gameopt_problems.ipd.match_settings import MatchSettings
from gameopt_problems.ipd.strategies.encodings import Encoding

from .matches import MachineStepper, MatchHistory, get_library_name, is_deterministic_player, play_match

PROCESS_STARTUP_SECONDS = 5
"""A worker's time to import Axelrod. No worker is started until simulation has taken this long in total."""
MAX_STORED_ROUNDS = 10**6
"""The limit on the rounds in one player's match cache, and in one batch of histories."""
_ROOT_BRANCH = (b"", 0)

type _SeededMachines = list[tuple[MachineStepper, int]]


class _MatchCache:
    """A deterministic player's matches as a prefix tree.

    The key of a match is the machine moves of an earlier match, and the first turn in which the moves differ from them.
    """

    def __init__(self) -> None:
        self._branches: dict[tuple[bytes, int], tuple[bytes, bytes]] = {}

    def find_history(self, stepper: MachineStepper) -> MatchHistory | None:
        """Return the match of the deterministic `stepper`, or None if no cached machine made the same moves."""
        if (branch := self._branches.get(_ROOT_BRANCH)) is None:
            return None
        machine_moves, player_moves = branch
        rng = random.Random(0)
        state = stepper.sample_start_state(rng)
        states = []
        for turn in range(len(machine_moves)):
            if stepper.defection_probabilities[state] != machine_moves[turn]:
                if (branch := self._branches.get((machine_moves, turn))) is None:
                    return None
                machine_moves, player_moves = branch
            states.append(state)
            state = stepper.sample_next_state(state, machine_moves[turn], player_moves[turn], rng)
        return MatchHistory(machine_moves, player_moves, player_moves, states)

    def insert_history(self, history: MatchHistory) -> None:
        """Add `history`, after clearing the cache if it exceeds `MAX_STORED_ROUNDS`."""
        moves = history.machine_moves
        if len(self._branches) * len(moves) > MAX_STORED_ROUNDS:
            self._branches.clear()
        key = _ROOT_BRANCH
        while (branch := self._branches.get(key)) and branch[0] != moves:
            key = (branch[0], next(turn for turn, move in enumerate(branch[0]) if move != moves[turn]))
        self._branches[key] = (moves, history.player_moves)


class _LibraryPlayer(NamedTuple):
    """The data from which a worker constructs a library player."""

    class_name: str
    arguments: dict[str, object]


def _play_matches(
    player: axl.Player | _LibraryPlayer, match: MatchSettings, is_deterministic: bool, machines: _SeededMachines
) -> list[MatchHistory]:
    if isinstance(player, _LibraryPlayer):
        player = getattr(axl, player.class_name)(**player.arguments)
    return [play_match(stepper, player, match, seed, is_deterministic) for stepper, seed in machines]


class PlayerSimulator:
    """Plays genomes against Axelrod players. Each match has its own seed, so results do not depend on the process."""

    _total_seconds = 0.0

    def __init__(
        self, players: Sequence[axl.Player], match: MatchSettings, encoding: Encoding, use_cache: bool = True
    ) -> None:
        self._players = list(players)
        self._match = match
        self._encoding = encoding
        is_cacheable = use_cache and encoding.space.whole and not match.noise
        self._caches = {
            player_index: _MatchCache()
            for player_index, player in enumerate(players)
            if is_cacheable and is_deterministic_player(player, match)
        }
        self.is_stochastic = len(self._caches) < len(players)

    def simulate_histories(
        self, X: Array, rng: np.random.Generator | None, row_counts: Sequence[int] = ()
    ) -> dict[tuple[int, int], MatchHistory]:
        """Return one match for each pair (row of `X`, player index).

        With `row_counts`, player `i` plays only the first `row_counts[i]` rows. `rng` is required if `is_stochastic`.
        """
        steppers = [MachineStepper(self._encoding.build_machine(genome)) for genome in X]
        shape = (len(X), len(self._players))
        seeds = (rng.integers(2**62, size=shape) if rng else np.zeros(shape, int)).tolist()
        histories = {}
        uncached_rows: dict[int, list[int]] = {}
        for row, player_index in np.ndindex(shape):
            if row_counts and row >= row_counts[player_index]:
                continue
            if player_index in self._caches and (history := self._caches[player_index].find_history(steppers[row])):
                histories[row, player_index] = history
            else:
                uncached_rows.setdefault(player_index, []).append(row)
        schedule = {
            player_index: [(steppers[row], seeds[row][player_index]) for row in rows]
            for player_index, rows in uncached_rows.items()
        }
        for player_index, new_histories in self._play_schedule(schedule).items():
            for row, history in zip(uncached_rows[player_index], new_histories, strict=True):
                histories[row, player_index] = history
                if player_index in self._caches:
                    self._caches[player_index].insert_history(history)
        return histories

    def _play_schedule(self, schedule: dict[int, _SeededMachines]) -> dict[int, list[MatchHistory]]:
        """Play the matches in `schedule`. Library players run in workers once the startup time is amortized."""
        start_time = perf_counter()
        histories = {}
        worker_tasks = {}
        for player_index, machines in schedule.items():
            player = self._players[player_index]
            arguments = (self._match, player_index in self._caches, machines)
            if PlayerSimulator._total_seconds > PROCESS_STARTUP_SECONDS and (name := get_library_name(player)):
                worker_tasks[player_index] = (_LibraryPlayer(name, player.init_kwargs), *arguments)
            else:
                histories[player_index] = _play_matches(player, *arguments)
        histories.update(zip(worker_tasks, in_processes(_play_matches, list(worker_tasks.values())), strict=True))
        PlayerSimulator._total_seconds += perf_counter() - start_time
        return histories

    def compute_outcomes(self, X: Array, rng: np.random.Generator | None) -> tuple[Array, Array]:
        """Return the outcome counts, of shape (len(X), players, 4), and the lookup counts, of shape (len(X), n_var)."""
        outcomes = np.zeros((len(X), len(self._players), 4))
        visits = np.zeros((*self._encoding.build_machines(X).start.shape, 3))
        weights = self._match.round_weights
        batch_size = max(1, MAX_STORED_ROUNDS // (len(self._players) * self._match.horizon))
        for start in range(0, len(X), batch_size):
            histories = self.simulate_histories(X[start : start + batch_size], rng)
            # Sorted, so that the order of summation does not depend on the contents of the caches.
            for (row, player_index), history in sorted(histories.items()):
                machine_moves = np.frombuffer(history.machine_moves, np.uint8)
                player_moves = np.frombuffer(history.player_moves, np.uint8)
                states = np.array(history.machine_states)
                outcomes[start + row, player_index] = np.bincount(machine_moves + 2 * player_moves, weights, 4)
                np.add.at(visits[start + row, :, 0], states, weights)
                np.add.at(visits[start + row], (states[:-1], 1 + player_moves[:-1]), weights[1:])
        return outcomes, self._encoding.count_lookups(visits)
