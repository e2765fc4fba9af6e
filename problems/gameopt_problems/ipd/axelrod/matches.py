"""Simulates one match between a machine and an Axelrod player, and tests whether a player is deterministic."""

import random
from functools import lru_cache
from typing import NamedTuple, Never

import axelrod as axl
import numpy as np

from gameopt import Array, GameoptError
from gameopt.games import Machine, memory_one
from gameopt_problems.ipd.automaton_learning.instrumentation import ACTIONS
from gameopt_problems.ipd.axelrod_machines import build_match_attributes, clone_for_match
from gameopt_problems.ipd.match_settings import MatchSettings

MAX_PROBE_ROUNDS = 400
PROBE_STRATEGIES = [(1, 1, 1, 1), (0, 0, 0, 0), (0.5, 0.5, 0.5, 0.5), (0.9, 0.1, 0.9, 0.1)]
"""Memory-one strategies. A deterministic player must reproduce its match against each."""


class MatchHistory(NamedTuple):
    """The moves and states of one match, by round."""

    machine_moves: bytes
    player_moves: bytes
    intended_moves: bytes
    """The player's moves before noise."""
    machine_states: list[int]

    def to_events(self) -> Array:
        """Encode each round from the player's perspective, as an event for `fit_hmm`."""
        machine_moves, player_moves, intended_moves = (np.frombuffer(moves, np.uint8) for moves in self[:3])
        return 4 * intended_moves + 2 * player_moves + machine_moves


class MachineStepper:
    """A machine stored as nested lists, which are faster than arrays for scalar indexing."""

    def __init__(self, machine: Machine) -> None:
        self.defection_probabilities = machine.play[:, 1].tolist()
        self._start = machine.start.tolist()
        self._successor = machine.successor.tolist()
        self._probability = machine.probability.tolist()

    def sample_start_state(self, rng: random.Random) -> int:
        """Return the state in the first round."""
        return rng.choices(range(len(self._start)), self._start)[0]

    def sample_next_state(self, state: int, own_move: int, opponent_move: int, rng: random.Random) -> int:
        """Return the successor of `state` after the two moves."""
        successors = self._successor[state][own_move][opponent_move]
        if len(successors) == 1:
            return successors[0]
        return rng.choices(successors, self._probability[state][own_move][opponent_move])[0]


class _UnexpectedDrawError(GameoptError):
    """A player that was assumed to be deterministic drew a random number."""


class _RaisingGenerator(axl.RandomGenerator):
    """The generator of a deterministic player. It raises on any draw whose probability is not 0 or 1."""

    def __init__(self, player_name: str) -> None:
        self._player_name = player_name

    @property
    def _random(self) -> Never:
        raise _UnexpectedDrawError(
            f"The Axelrod player {self._player_name} draws random numbers. Set classifier['stochastic'] = True."
        )


def play_match(
    stepper: MachineStepper, player: axl.Player, match: MatchSettings, seed: int, is_deterministic: bool = False
) -> MatchHistory:
    """Play `stepper` against a clone of `player`, with the same steps as `axelrod.Match`.

    If `is_deterministic` is true, raise `GameoptError` when the player draws a random number.
    """
    rng = random.Random(seed)
    player = clone_for_match(player, match)
    proxy = axl.Player()  # Exposes the machine's history to the player.
    proxy.set_match_attributes(**build_match_attributes(match))
    if is_deterministic:
        player._random = _RaisingGenerator(player.name)
    else:
        player.set_seed(rng.getrandbits(32))
    noise = match.noise
    state = stepper.sample_start_state(rng)
    rounds = []
    for _ in range(match.horizon):
        machine_move = int(rng.random() < stepper.defection_probabilities[state])
        player_move = intended_move = player.strategy(proxy).value
        if noise:
            machine_move ^= rng.random() < noise
            player_move ^= rng.random() < noise
        proxy.update_history(ACTIONS[machine_move], ACTIONS[player_move])
        player.update_history(ACTIONS[player_move], ACTIONS[machine_move])
        rounds.append((machine_move, player_move, intended_move, state))
        state = stepper.sample_next_state(state, machine_move, player_move, rng)
    machine_moves, player_moves, intended_moves, states = zip(*rounds, strict=True)
    return MatchHistory(bytes(machine_moves), bytes(player_moves), bytes(intended_moves), list(states))


def get_library_name(player: axl.Player) -> str:
    """Return the name of the class of `player` in the `axelrod` module, or "" if it is user-defined or patched."""
    name = type(player).__name__
    return name if getattr(axl, name, None) is type(player) and "strategy" not in vars(player) else ""


def _check_determinism(player: axl.Player, match: MatchSettings) -> bool:
    if axl.Classifiers["stochastic"](player) or not axl.Classifiers.obey_axelrod(player):
        return False
    probe_match = MatchSettings(match.payoffs, min(match.horizon, MAX_PROBE_ROUNDS), 0, match.end_chance)
    probes = [MachineStepper(memory_one(probabilities, probabilities[0])) for probabilities in PROBE_STRATEGIES]
    try:
        first_histories, second_histories = (
            [play_match(probe, player, probe_match, 0, is_deterministic=True) for probe in probes] for _ in range(2)
        )
    except _UnexpectedDrawError:
        return False
    return first_histories == second_histories


@lru_cache(maxsize=1024)
def _check_library_determinism(class_name: str, match: MatchSettings) -> bool:
    return _check_determinism(getattr(axl, class_name)(), match)


def is_deterministic_player(player: axl.Player, match: MatchSettings) -> bool:
    """Return whether `player` is classified as deterministic, and reproduces probe matches without random draws."""
    if (class_name := get_library_name(player)) and player.init_kwargs == type(player).init_params():
        return _check_library_determinism(class_name, match)
    return _check_determinism(player, match)
