"""Converts Axelrod players to machines: from their tables, verified by replay, or by automaton learning."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, override

import axelrod as axl
import numpy as np

from gameopt import GameoptError
from gameopt.games import Machine, explore, memory_one, minimised, periodic

from .automaton_learning.instrumentation import ACTIONS
from .automaton_learning.learner import learn_machine
from .automaton_learning.machine_cache import load_cache
from .match_settings import MatchSettings
from .strategies.classics import build_classic_machine

MAX_QUERIES = 5_000
"""The limit on calls of `strategy` when a player is learned for settings that no cached machine covers."""
MAX_ACTIVE_STATES = 300
"""Above about this mean number of active states, a simulated match is faster than the exact score."""
REPLAY_COUNT = 24
MAX_REPLAY_ROUNDS = 400
REPLAY_NOISE = 0.2
PROBABILITY_TOLERANCE = 1e-12
_CLASSIC_NAMES = {
    "Cooperator": "always-cooperate",
    "Defector": "always-defect",
    "TitForTat": "tit-for-tat",
    "SuspiciousTitForTat": "suspicious-tit-for-tat",
    "Grudger": "spiteful",
    "TitFor2Tats": "tit-for-two-tats",
    "HardTitForTat": "hard-tit-for-tat",
    "GoByMajority": "soft-majority",
    "HardGoByMajority": "hard-majority",
    "OriginalGradual": "gradual",
    "Prober": "prober",
    "SoftGrudger": "soft-grudger",
    "ContriteTitForTat": "contrite-tit-for-tat",
    "WinStayLoseShift": "pavlov",
}
_MEMORY_ONE_CLASSES = ("Alternator", "Random", "NaiveProber")
_TABLE_CLASSES = ("FSMPlayer", "HMMPlayer", "Cycler", "MemoryOnePlayer", "MemoryTwoPlayer", "LookerUp", "Gambler")

type _Moves = tuple[axl.Action, ...]
type _Response = axl.Action | float
"""An action, or the probability of C."""


def build_match_attributes(match: MatchSettings) -> dict[str, object]:
    """Return `match` as the keyword arguments of `axelrod.Player.set_match_attributes`."""
    R, S, T, P = match.payoffs
    length = float("inf") if match.end_chance else match.rounds
    return {"length": length, "game": axl.Game(r=R, s=S, t=T, p=P), "noise": match.noise}


def clone_for_match(player: axl.Player, match: MatchSettings) -> axl.Player:
    """Return a copy of `player` with no history and the attributes of `match`."""
    clone = player.clone()
    clone.set_match_attributes(**build_match_attributes(match))
    return clone


def _get_defection_probability(response: _Response) -> float:
    return float(response.value) if isinstance(response, axl.Action) else 1 - float(response)


def _convert_fsm_player(player: axl.FSMPlayer, rounds: int) -> Machine:
    transitions = player.fsm.state_transitions
    return explore(
        (player.initial_state, player.initial_action),
        lambda state: state[1].value,
        lambda state, _, opponent_move: transitions[state[0], ACTIONS[opponent_move]],
        rounds,
    )


def _convert_hmm_player(player: axl.HMMPlayer, rounds: int) -> Machine:
    """Convert a hidden Markov model. The state None is the first round."""
    model = player.hmm

    def choose_move(state: int | None) -> float:
        response = player.initial_action if state is None else model.emission_probabilities[state]
        return _get_defection_probability(response)

    def update_state(state: int | None, own_move: int, opponent_move: int) -> dict[int, float]:
        transitions = model.transitions_D if opponent_move else model.transitions_C
        row = transitions[player.initial_state if state is None else state]
        return {next_state: probability / sum(row) for next_state, probability in enumerate(row) if probability}

    return explore(None, choose_move, update_state, rounds)


class _LookupDepths(NamedTuple):
    """The length of each component of a lookup table's key."""

    own: int
    opponent: int
    opponent_opening: int


def _append_move(moves: _Moves, move: int, max_length: int) -> _Moves:
    return (*moves, ACTIONS[move])[-max_length:] if max_length else ()


def _convert_lookup_table(
    opening: Sequence[_Response],
    depths: _LookupDepths,
    get_response: Callable[[_Moves, _Moves, _Moves], _Response],
    rounds: int,
) -> Machine:
    """Convert a player that plays `opening` and then `get_response(own_moves, opponent_moves, opponent_opening)`."""
    type State = tuple[int, _Moves, _Moves, _Moves]

    def choose_move(state: State) -> float:
        turn = state[0]
        return _get_defection_probability(opening[turn] if turn < len(opening) else get_response(*state[1:]))

    def update_state(state: State, own_move: int, opponent_move: int) -> State:
        turn, own_moves, opponent_moves, opponent_opening = state
        return (
            min(turn + 1, len(opening)),
            _append_move(own_moves, own_move, depths.own),
            _append_move(opponent_moves, opponent_move, depths.opponent),
            (*opponent_opening, ACTIONS[opponent_move])[: depths.opponent_opening],
        )

    return explore((0, (), (), ()), choose_move, update_state, rounds)


def _build_candidate_machine(player: axl.Player, match: MatchSettings) -> Machine | None:
    """Return the unverified machine that the class and the tables of `player` imply, or None for other classes."""
    rounds = match.horizon
    name = type(player).__name__
    if name in _CLASSIC_NAMES:
        return build_classic_machine(_CLASSIC_NAMES[name], match)
    if name in _MEMORY_ONE_CLASSES:
        p = getattr(player, "p", 0)
        probabilities = {"Alternator": [0, 0, 1, 1, 1], "Random": [p] * 5, "NaiveProber": [1 - p, 0, 1 - p, 0, 1]}[name]
        return memory_one(probabilities[:4], probabilities[4])
    if isinstance(player, axl.FSMPlayer):
        return _convert_fsm_player(player, rounds)
    if isinstance(player, axl.HMMPlayer):
        return _convert_hmm_player(player, rounds)
    if isinstance(player, axl.Cycler):
        return periodic(player.cycle, rounds)
    if isinstance(player, axl.MemoryOnePlayer):
        probabilities = [player._four_vector[own_key, opponent_key] for own_key in ACTIONS for opponent_key in ACTIONS]
        return memory_one(probabilities, 1 - player._initial.value)
    if isinstance(player, axl.MemoryTwoPlayer):
        vector = player._sixteen_vector
        depths = _LookupDepths(own=2, opponent=2, opponent_opening=0)
        return _convert_lookup_table(
            player._initial, depths, lambda own_key, opponent_key, _: vector[own_key, opponent_key], rounds
        )
    if isinstance(player, axl.LookerUp):
        table = player._lookup
        depths = _LookupDepths(table.player_depth, table.op_depth, table.op_openings_depth)
        return _convert_lookup_table(player.initial_actions, depths, table.get, rounds)
    return None


class _RecordingGenerator(axl.RandomGenerator):
    """A random generator that records the probability of C in its last `random_choice`."""

    last_probability: float | None = None

    @override
    def random_choice(self, p: float = 0.5) -> axl.Action:
        self.last_probability = p
        return super().random_choice(p)


def _is_replay_consistent(player: axl.Player, machine: Machine, match: MatchSettings, seed: int) -> bool:
    """Play `player` against random moves, and return whether a path of `machine` has the same move probabilities."""
    generator = _RecordingGenerator(seed)
    player = clone_for_match(player, match)
    player._random = generator
    if hasattr(player, "hmm"):
        player.hmm._random = generator
    opponent = axl.Player()
    rng = np.random.default_rng(seed)
    opponent_moves = rng.random(min(match.horizon, MAX_REPLAY_ROUNDS)) < (seed + 0.5) / REPLAY_COUNT
    flips = rng.random(len(opponent_moves)) < (REPLAY_NOISE if match.noise else 0)
    cooperation_probabilities = machine.play[:, 0]
    is_possible = machine.probability > 0
    states = machine.start.nonzero()[0].tolist()
    for opponent_move, is_flipped in zip(opponent_moves.tolist(), flips.tolist(), strict=True):
        generator.last_probability = None
        move = player.strategy(opponent).value
        probability = 1 - move if generator.last_probability is None else generator.last_probability
        states = [
            state for state in states if abs(cooperation_probabilities[state] - probability) < PROBABILITY_TOLERANCE
        ]
        if not states or probability == move:  # In the second case the move had the probability 0.
            return False
        move ^= is_flipped
        player.update_history(ACTIONS[move], ACTIONS[opponent_move])
        opponent.update_history(ACTIONS[opponent_move], ACTIONS[move])
        steps = [(state, move, int(opponent_move)) for state in states]
        states = list({int(successor) for step in steps for successor in machine.successor[step][is_possible[step]]})
    return True


def _has_custom_strategy(player: axl.Player) -> bool:
    """Return whether `player` overrides `strategy`. It is then not converted, as a replay can miss rare behavior."""
    if getattr(player, "memory", 0) or "strategy" in vars(player):  # `memory` is the window of a majority player.
        return True
    defining_class = next(base for base in type(player).__mro__ if "strategy" in vars(base))
    supported_classes = [getattr(axl, name, None) for name in (*_TABLE_CLASSES, *_CLASSIC_NAMES, *_MEMORY_ONE_CLASSES)]
    return defining_class not in supported_classes and type(player) not in supported_classes


def convert_table_player(player: axl.Player, match: MatchSettings) -> Machine | None:
    """Return the machine of a table-driven or classic `player`, or else None. These players form `axelrod:exact`."""
    if _has_custom_strategy(player):
        return None
    try:
        configured_player = clone_for_match(player, match)
    except ValueError, ZeroDivisionError:
        raise GameoptError(f"Axelrod's {player.name} does not support payoffs={match.payoffs}.") from None
    machine = _build_candidate_machine(configured_player, match)
    is_verified = machine and all(_is_replay_consistent(player, machine, match, seed) for seed in range(REPLAY_COUNT))
    return machine if is_verified else None


def is_within_state_limit(machine: Machine, match: MatchSettings) -> bool:
    """Return whether exact scoring of `machine` is faster than simulation. A deterministic match has a single path."""
    if machine.deterministic and not match.noise:
        return True
    return machine.compute_mean_active_state_count(match.horizon) <= MAX_ACTIVE_STATES


def get_learned_machine(player: axl.Player, match: MatchSettings) -> Machine | None:
    """Return the cached or relearned machine of a library `player` with default arguments.

    Return None if it cannot be learned, or if its machine exceeds `MAX_ACTIVE_STATES`.
    """
    name = type(player).__name__
    entries = load_cache().get(name)
    if not entries or type(player) is not getattr(axl, name, None):
        return None
    if player.init_kwargs != type(player).init_params() or "strategy" in vars(player):
        return None
    rounds = match.horizon
    has_noise = bool(match.noise)
    if entry := next((entry for entry in entries if entry.is_valid_for(match)), None):
        machine = minimised(entry.machine, has_noise, horizon=rounds)[0]
    elif any(entry.supports_noise or not has_noise for entry in entries) and rounds <= MAX_QUERIES:
        result = learn_machine(player, build_match_attributes(match), rounds, has_noise, MAX_QUERIES)
        if result is None:
            return None
        machine = result.machine
    else:
        return None
    return machine if is_within_state_limit(machine, match) else None


def machine_of(player: axl.Player, match: MatchSettings) -> Machine | None:
    """Convert an Axelrod player to a machine.

    Args:
        player: The player.
        match: The match settings, such as `problem.conditions`.

    Returns:
        The machine, or None if Axelrod must simulate the player.

    Raises:
        GameoptError: If the player does not support the payoffs of `match`.
    """
    return convert_table_player(player, match) or get_learned_machine(player, match)


def is_learned(player: axl.Player, match: MatchSettings) -> bool:
    """Check whether an Axelrod player's machine comes from automaton learning.

    Args:
        player: The player.
        match: The match settings, such as `problem.conditions`.

    Returns:
        True if `machine_of` returns a learned machine, and False if it converts a table or returns None.

    Raises:
        GameoptError: If the player does not support the payoffs of `match`.
    """
    return convert_table_player(player, match) is None and get_learned_machine(player, match) is not None
