"""A game in normal form."""

from collections.abc import Sequence
from typing import Any, override

import numpy as np
from numpy.typing import ArrayLike

from gameopt.core.errors import GameoptError
from gameopt.core.typing import Array

MAX_PAYOFF_COUNT = 20_000_000
MAX_PLAYERS = 20
MAX_PAYOFF_MAGNITUDE = 1e100
RAGGED_PAYOFFS_MESSAGE = "payoffs must be a table of numbers, with rows of equal length."


def _to_payoff_array(values: ArrayLike) -> Array:
    """Return a validated float copy of `values`."""
    try:
        payoffs = np.array(values, dtype=float)
    except TypeError, ValueError:
        raise GameoptError(RAGGED_PAYOFFS_MESSAGE) from None
    if not payoffs.size or payoffs.size > MAX_PAYOFF_COUNT:
        raise GameoptError(f"payoffs must have 1 to {MAX_PAYOFF_COUNT:,} entries, got {payoffs.size:,}.")
    is_valid = np.abs(payoffs) <= MAX_PAYOFF_MAGNITUDE
    if not is_valid.all():
        raise GameoptError(
            f"payoffs must be finite and at most {MAX_PAYOFF_MAGNITUDE:g} in magnitude, got {payoffs[~is_valid][0]:g}."
        )
    return payoffs


class MatrixGame:
    """A game in normal form, with any number of players.

    Args:
        payoffs: One table per player. `payoffs[player, a1, a2, ...]` is its payoff for the actions a1, a2, ...
        actions: Each player's action labels. Default: numbers from 1.
        name: The name that `get_game` resolves to this game, if any.

    Raises:
        GameoptError: If `payoffs` is not finite or has the wrong shape, or `actions` has a duplicate or a wrong length.
    """

    def __init__(self, payoffs: ArrayLike, actions: Sequence[Sequence[str]] | None = None, name: str = "") -> None:
        self.payoffs = _to_payoff_array(payoffs)
        self.name = name
        self.payoffs.flags.writeable = False
        shape = self.payoffs.shape
        if not 2 <= len(shape) - 1 <= MAX_PLAYERS or shape[0] != len(shape) - 1:
            raise GameoptError(
                f"payoffs must have one table per player, each with one axis per player, got shape {shape}."
            )
        default_labels = [range(1, action_count + 1) for action_count in self.shape]
        self.actions = tuple(tuple(map(str, labels)) for labels in actions or default_labels)
        label_counts = [len(labels) for labels in self.actions]
        if tuple(label_counts) != self.shape:
            raise GameoptError(f"actions must have {list(self.shape)} labels per player, got {label_counts}.")
        for labels in self.actions:
            if len(set(labels)) < len(labels):
                raise GameoptError(f"actions must have unique labels for each player, got {', '.join(labels)}.")

    @classmethod
    def symmetric(cls, row_payoffs: ArrayLike, actions: Sequence[str] | None = None, name: str = "") -> "MatrixGame":
        """Build the symmetric two-player game in which each player's own action indexes the rows of `row_payoffs`.

        Args:
            row_payoffs: A square table.
            actions: The action labels of both players.
            name: The name that `get_game` resolves to this game, if any.

        Returns:
            The game with the tables `row_payoffs` and its transpose.

        Raises:
            GameoptError: If `row_payoffs` is not a square table of finite numbers.
        """
        table = _to_payoff_array(row_payoffs)
        if table.ndim != 2 or table.shape[0] != table.shape[1]:
            shape_text = "×".join(map(str, table.shape)) or "a scalar"
            raise GameoptError(f"row_payoffs, the single table of a symmetric game, must be square, got {shape_text}.")
        return cls([table, table.T], [actions, actions] if actions else None, name)

    @property
    def n_players(self) -> int:
        """The number of players."""
        return len(self.payoffs)

    @property
    def shape(self) -> tuple[int, ...]:
        """Each player's number of actions."""
        return self.payoffs.shape[1:]

    @property
    def is_symmetric(self) -> bool:
        """Whether it has two players whose tables are transposes of each other."""
        return self.n_players == 2 and np.array_equal(self.payoffs[0], self.payoffs[1].T)

    @property
    def summary(self) -> str:
        """The game's size, symmetry and payoff sum in one line, for checking that it was parsed as intended."""
        payoff_sums = self.payoffs.sum(axis=0)
        tolerances = 4 * np.finfo(float).eps * np.abs(self.payoffs).sum(axis=0)
        if (np.abs(payoff_sums) <= tolerances).all():
            sum_type = "zero"
        elif np.ptp(payoff_sums) <= tolerances.max():
            sum_type = "constant"
        else:
            sum_type = "general"
        symmetry = ("symmetric, " if self.is_symmetric else "asymmetric, ") if self.n_players == 2 else ""
        return f"Game: {self.n_players} players, {'x'.join(map(str, self.shape))} actions, {symmetry}{sum_type}-sum."

    def two_tables(self, user: str) -> tuple[Array, Array]:
        """Return copies of both players' tables, each indexed by (own action, opponent's action).

        Args:
            user: The name of the caller, for the error message.

        Raises:
            GameoptError: If the game has more than two players.
        """
        if self.n_players != 2:
            raise GameoptError(f"{user} requires a game of two players, got {self.n_players}.")
        return self.payoffs[0].copy(), self.payoffs[1].T.copy()

    def action_values(self, player: int, strategies: Sequence[Array]) -> Array:
        """Compute the expected payoff of each action of `player` against the other players' mixed strategies.

        Args:
            player: The zero-based player index.
            strategies: A mixed strategy for each player, optionally with a leading batch axis.

        Returns:
            An array of shape (..., actions).
        """
        operands: list[Any] = [self.payoffs[player], list(range(self.n_players))]
        for opponent, strategy in enumerate(strategies):
            if opponent != player:
                operands += [strategy, [..., opponent]]
        return np.einsum(*operands, [..., player], optimize=self.n_players > 3)

    def payoffs_and_regrets(self, strategies: Sequence[ArrayLike]) -> tuple[Array, Array]:
        """Compute each player's expected payoff, and its gain from switching to a best response.

        Args:
            strategies: A mixed strategy for each player, optionally with a leading batch axis.

        Returns:
            The payoffs and the regrets, both of shape (..., players).

        Raises:
            GameoptError: If the lengths of `strategies` differ from `shape`.
        """
        mixtures = [np.asarray(strategy, dtype=float) for strategy in strategies]
        if [mixture.shape[-1:] for mixture in mixtures] != [(action_count,) for action_count in self.shape]:
            raise GameoptError(
                f"strategies must have one mixture per player, of lengths {list(self.shape)}, "
                f"got shapes {[mixture.shape for mixture in mixtures]}."
            )
        payoffs = []
        regrets = []
        for player, mixture in enumerate(mixtures):
            action_payoffs = self.action_values(player, mixtures)
            payoffs.append((action_payoffs * mixture).sum(axis=-1))
            regrets.append(((action_payoffs.max(axis=-1, keepdims=True) - action_payoffs) * mixture).sum(axis=-1))
        return np.stack(payoffs, axis=-1), np.stack(regrets, axis=-1)

    def describe(self) -> str | dict[str, object]:
        """Return JSON-serializable data from which `get_game` rebuilds this game: its name, or payoffs and labels."""
        return self.name or {"payoffs": self.payoffs.tolist(), "actions": [list(labels) for labels in self.actions]}

    @override
    def __repr__(self) -> str:
        return f"<MatrixGame {self.name or '×'.join(map(str, self.shape))}>"
