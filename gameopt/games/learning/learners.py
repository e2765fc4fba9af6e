"""Learning rules, and matches between them in a repeated two-player game."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from gameopt.core.errors import GameoptError, unknown_name, whole_number
from gameopt.core.options import Configurable
from gameopt.core.typing import Array
from gameopt.games.automata.machine import Machine
from gameopt.games.catalog import GameLike, get_game
from gameopt.games.matrix import MatrixGame
from gameopt.games.payoff_scaling import scale_to_unit_interval
from gameopt.games.randomness import create_rng

from .records import (
    FINISHED,
    PARAMETER_COUNT,
    PUNISHMENTS,
    STATUS_LENGTH,
    VECTOR_COUNT,
    MatchConfig,
    MatchState,
    UpdateRule,
)


class LearnerType(NamedTuple):
    """The behavior that a learner's name selects."""

    update_rule: UpdateRule
    is_rational: bool
    """Whether it first explores all cells, and punishes any deviation from its rule."""


LEARNERS = {
    "fictitious-play": LearnerType(UpdateRule.FICTITIOUS_PLAY, is_rational=False),
    "regret-matching": LearnerType(UpdateRule.REGRET_MATCHING, is_rational=False),
    "rational-fictitious-play": LearnerType(UpdateRule.FICTITIOUS_PLAY, is_rational=True),
    "rational-regret-matching": LearnerType(UpdateRule.REGRET_MATCHING, is_rational=True),
    "q-learning": LearnerType(UpdateRule.Q_LEARNING, is_rational=False),
    "boltzmann": LearnerType(UpdateRule.BOLTZMANN, is_rational=False),
}
MAX_ROUNDS = 10**8
MAX_Q_VALUES = 10**8
STOCHASTIC_MATCH_COUNT = 30
RELATIVE_TIE_TOLERANCE = 1e-13
_NO_ACTIONS = np.empty((0, 2), np.int32)


def _normalize_learner_name(name: object) -> str:
    normalized_name = str(name).lower().replace("_", "-")
    if normalized_name not in LEARNERS:
        raise unknown_name("learner", name, LEARNERS)
    return normalized_name


LearnerName = Annotated[str, BeforeValidator(_normalize_learner_name), Field(description="The learning rule.")]
"""The annotation of a problem option that names a learning rule."""


class Learner(Configurable):
    """A learning rule. The numeric options apply only to `q-learning` and `boltzmann`."""

    rule: LearnerName
    rate: Annotated[float, Field(gt=0, le=1)] = 0.1
    """The learning rate."""
    discount: Annotated[float, Field(ge=0, lt=1)] = 0.9
    """The discount factor of future payoffs, in `q-learning`."""
    exploration: Annotated[float, Field(ge=0, le=1)] = 0.1
    """The probability of a random action, in `q-learning`."""
    beta: Annotated[float, Field(ge=0, le=1e100)] = 1
    """The inverse temperature of `boltzmann`, which plays in proportion to exp(beta × Q)."""

    @property
    def randomizes(self) -> bool:
        """Whether its matches depend on the seed."""
        return self.rule != "fictitious-play"


def _compute_tie_tolerance(table: Array) -> float:
    """Return the rounding error that one round may add to a regret, from the median rather than the maximum regret."""
    regrets = table.max(axis=0) - table
    return RELATIVE_TIE_TOLERANCE * float(np.median(regrets[regrets > 0])) if regrets.any() else 0.0


def _compute_unobserved_payoff(table: Array) -> float:
    """Return the payoff assumed for unobserved cells, in units of the range of `table` from its minimum.

    It is the payoff 0 if that is less than one range below the minimum, and otherwise one range below it.
    """
    return float(-table.min() / np.ptp(table)) if 0 < table.min() < np.ptp(table) else -1.0


def _to_transition_table(machine: Machine) -> Array:
    """Return a row per state of `machine`: its action, then its next state after each of the opponent's actions."""
    if not machine.deterministic or not machine.start[0]:
        raise GameoptError(
            "A machine that plays a learner must be deterministic and start in state 0, "
            f"got deterministic={machine.deterministic} and start[0]={machine.start[0]:g}."
        )
    states, actions = machine.play.nonzero()
    next_states = (machine.successor[states, actions] * machine.probability[states, actions]).sum(axis=2)
    return np.column_stack([actions, next_states])


def _pack_machines(players: tuple[Learner | Machine, ...], max_action_count: int) -> Array:
    """Return the zero-padded transition tables of `players`. That of a learner is all zeros."""
    state_count = max(len(player.play) if isinstance(player, Machine) else 1 for player in players)
    transition_tables = np.zeros((2, state_count, 1 + max_action_count), dtype=np.int64)
    for player_index, player in enumerate(players):
        if isinstance(player, Machine):
            table = _to_transition_table(player)
            transition_tables[player_index, : len(table), : table.shape[1]] = table
    return transition_tables


class Encounter:
    """A game and two players, preprocessed for repeated matches.

    Args:
        game: A game of two players.
        first: The row player: a `Learner`, or a deterministic `Machine`.
        second: The column player, with the same accepted types as `first`.

    Raises:
        GameoptError: If `game` has more than two players or is too large for Q-learning, or a machine is stochastic.
    """

    def __init__(self, game: MatrixGame, first: Learner | Machine, second: Learner | Machine) -> None:
        payoffs = game.two_tables("A learner")
        self._shape = game.shape
        self.scaled_tables = [scale_to_unit_interval(table) for table in payoffs]
        self.tie_tolerances = np.array([_compute_tie_tolerance(table) for table in self.scaled_tables])
        self._unobserved_payoffs = [
            _compute_unobserved_payoff(table) * (scaled_table.max() or 1)
            for table, scaled_table in zip(payoffs, self.scaled_tables, strict=True)
        ]
        cell_payoffs = game.payoffs.reshape(2, -1)
        # Means are computed relative to the payoff of the smallest magnitude, to preserve their precision.
        self._origins = cell_payoffs[[0, 1], np.abs(cell_payoffs).argmin(axis=1)]
        self._relative_payoffs = cell_payoffs - self._origins[:, None]
        self.machines = _pack_machines((first, second), max(game.shape))
        self._config = self._build_config((first, second), payoffs)
        state_count = 1 + (UpdateRule.Q_LEARNING in self._config.update_rules) * game.shape[0] * game.shape[1]
        self._q_shape = (2 * state_count, max(game.shape))
        if self._q_shape[0] * self._q_shape[1] > MAX_Q_VALUES:
            raise GameoptError(f"q-learning requires over {MAX_Q_VALUES:,} Q-values for a game of shape {game.shape}.")
        self._punishment_cache: dict[tuple[int, bytes], Array] = {}

    def _build_config(self, players: tuple[Learner | Machine, ...], payoffs: tuple[Array, Array]) -> MatchConfig:
        max_action_count = max(self._shape)
        config = MatchConfig(
            payoffs=np.zeros((2, max_action_count, max_action_count)),
            action_counts=np.array(self._shape),
            update_rules=np.full(2, UpdateRule.MACHINE, dtype=np.int64),
            is_rational=np.zeros(2, dtype=np.int64),
            parameters=np.zeros((2, PARAMETER_COUNT)),
            tie_tolerances=self.tie_tolerances,
        )
        for player_index, (player, table) in enumerate(zip(players, self.scaled_tables, strict=True)):
            config.payoffs[player_index, : len(table), : table.shape[1]] = table
            if isinstance(player, Learner):
                payoff_unit = np.ptp(payoffs[player_index]) / (table.max() or 1)
                config.update_rules[player_index], config.is_rational[player_index] = LEARNERS[player.rule]
                config.parameters[player_index] = (
                    player.rate,
                    player.discount,
                    player.exploration,
                    player.beta * payoff_unit,
                )
        return config

    def _compute_punishment(self, player_index: int, is_observed: Array) -> Array:
        """Return the minimax strategy against the opponent, whose unobserved cells count as its worst payoffs."""
        from gameopt.games.equilibria.pivoting import minimax

        cache_key = (player_index, np.packbits(is_observed).tobytes())
        if cache_key not in self._punishment_cache:
            opponent_index = 1 - player_index
            mask = is_observed if player_index else is_observed.T
            table = np.where(mask, self.scaled_tables[opponent_index], self._unobserved_payoffs[opponent_index])
            self._punishment_cache[cache_key] = minimax(table)[0]
        return self._punishment_cache[cache_key]

    def simulate_match(
        self, rounds: int, seed: int, moves: Array | None = None, machines: Array | None = None
    ) -> MatchState:
        """Play one match, and return the kernel's final state.

        Args:
            rounds: The match length.
            seed: The random seed of the learners.
            moves: An int32 output array of shape (rounds, 2) for the actions.
            machines: Transition tables that override the attribute `machines` in this match.
        """
        from .kernel import play_rounds

        state = MatchState(
            np.zeros(STATUS_LENGTH, dtype=np.int64),
            np.zeros((VECTOR_COUNT, 2, max(self._shape))),
            np.zeros(self._q_shape),
            np.zeros(self._shape),
            _NO_ACTIONS if moves is None else moves,
        )
        machines = self.machines if machines is None else machines
        while (player_index := play_rounds(self._config, machines, seed, rounds, state)) != FINISHED:
            punishment = self._compute_punishment(player_index, state.visit_counts > 0)
            state.vectors[PUNISHMENTS, player_index, : self._shape[player_index]] = punishment
        return state

    def compute_mean_payoffs(self, visit_counts: Array, round_count: int) -> Array:
        """Return each player's mean payoff per round.

        Args:
            visit_counts: The number of rounds played in each cell.
            round_count: The sum of `visit_counts`.
        """
        return self._origins + self._relative_payoffs @ visit_counts.ravel() / round_count

    def play(self, rounds: int, seed: int, moves: Array | None = None, machines: Array | None = None) -> Array:
        """Play one match.

        Args:
            rounds: The match length.
            seed: The random seed of the learners.
            moves: An int32 array of shape (rounds, 2), which is filled with the actions.
            machines: Replacements for the attribute `machines` in this match. For each player and state, it holds the
                action and then the next state after each of the opponent's actions.

        Returns:
            Each player's mean payoff per round.
        """
        return self.compute_mean_payoffs(self.simulate_match(rounds, seed, moves, machines).visit_counts, rounds)


def _resolve_player(game: MatrixGame, player_index: int, player: Learner | str) -> Learner | Machine:
    """Convert a rule's name to a `Learner`, and "always:ACTION" to a constant `Machine`."""
    if isinstance(player, Learner):
        return player
    if not str(player).lower().startswith("always:"):
        return Learner(rule=player)
    action_label = player.partition(":")[2]
    labels = game.actions[player_index]
    index_by_label = {str(index + 1): index for index in range(len(labels))}
    index_by_label |= {label: index for index, label in enumerate(labels)}
    if action_label not in index_by_label:
        raise unknown_name("action", action_label, labels)
    successor = np.zeros((1, 1, game.shape[1 - player_index]), int)
    return Machine.from_successors(np.eye(1, len(labels), index_by_label[action_label]), successor)


@dataclass(frozen=True)
class Play:
    """The result of `learn`."""

    game: MatrixGame
    moves: Array
    """The actions, with shape (rounds, 2)."""
    values: Array
    """Each player's mean payoff per round."""

    @property
    def frequencies(self) -> list[Array]:
        """For each player, the relative frequency of each action."""
        return [
            np.bincount(actions, minlength=action_count) / len(actions)
            for actions, action_count in zip(self.moves.T, self.game.shape, strict=True)
        ]


def validate_rounds(rounds: int) -> int:
    """Return `rounds` as an int. Raise `GameoptError` unless it is an integer from 1 to `MAX_ROUNDS`."""
    return whole_number(rounds, "number of rounds", 1, MAX_ROUNDS)


def derive_match_seeds(seed: int, is_stochastic: bool) -> list[int]:
    """Return one seed for each match of a mean: `STOCHASTIC_MATCH_COUNT` if `is_stochastic`, and otherwise one."""
    match_count = STOCHASTIC_MATCH_COUNT if is_stochastic else 1
    return create_rng(seed).integers(2**62, size=match_count).tolist()


def learn(game: GameLike, first: Learner | str, second: Learner | str, rounds: int = 10_000, seed: int = 0) -> Play:
    """Play one match between two learners.

    Args:
        game: Any argument of `get_game`, with two players.
        first: The row player: a rule's name, a `Learner`, or "always:ACTION".
        second: The column player, with the same accepted types as `first`.
        rounds: The match length.
        seed: The random seed of the players.

    Returns:
        `moves`, the actions with shape (rounds, 2); `values`, each player's mean payoff; and `frequencies`, the
        relative frequencies of each player's actions.

    Raises:
        GameoptError: If a rule or an action is unknown, `rounds` or `seed` is out of range, or `game` has more than two
        players.

    Example:
        >>> play = games.learn("matching-pennies", "fictitious-play", "fictitious-play")
        >>> play.frequencies[0].round(1).tolist()
        [0.5, 0.5]

    References:
        Brown (1951), "Iterative solution of games by fictitious play".
        Hart and Mas-Colell (2000), "A simple adaptive procedure leading to correlated equilibrium".
    """
    game = get_game(game)
    rounds = validate_rounds(rounds)
    actions = np.empty((rounds, 2), np.int32)
    encounter = Encounter(game, _resolve_player(game, 0, first), _resolve_player(game, 1, second))
    (match_seed,) = derive_match_seeds(seed, is_stochastic=False)
    return Play(game, actions, encounter.play(rounds, match_seed, actions))


def compute_mean_payoffs(
    game: MatrixGame, row_player: Learner | str, column_player: Learner | str, rounds: int, seed: int = 0
) -> Array:
    """Return each player's mean payoff per round, over `STOCHASTIC_MATCH_COUNT` matches if either is stochastic."""
    players = _resolve_player(game, 0, row_player), _resolve_player(game, 1, column_player)
    is_stochastic = any(isinstance(player, Learner) and player.randomizes for player in players)
    encounter = Encounter(game, *players)
    rounds = validate_rounds(rounds)
    match_seeds = derive_match_seeds(seed, is_stochastic)
    visit_counts = [encounter.simulate_match(rounds, match_seed).visit_counts for match_seed in match_seeds]
    return encounter.compute_mean_payoffs(np.sum(visit_counts, axis=0), rounds * len(match_seeds))
