"""The record of a Nash equilibrium, and verification of candidate equilibria."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from gameopt.core.typing import Array
from gameopt.games.matrix import MatrixGame
from gameopt.games.payoff_scaling import centred

REGRET_TOLERANCE = 1e-9
"""The permitted regret of a played action, relative to its mean absolute payoff difference from the best response."""
PROBABILITY_THRESHOLD = 1e-9
"""A candidate is first verified with smaller probabilities set to 0."""
DEDUPLICATION_DECIMALS = 7
DEDUPLICATION_OFFSET = 1e-9 / 3
"""Moves simple fractions off the rounding boundaries."""


@dataclass(frozen=True)
class Equilibrium:
    """A Nash equilibrium."""

    strategies: tuple[Array, ...]
    """For each player, the probability of each action."""
    payoffs: Array
    """Each player's expected payoff."""
    regret: float
    """The maximum gain of any player from a unilateral deviation."""


def _compute_sort_key(equilibrium: Equilibrium) -> tuple[int, list[float]]:
    probabilities = np.concatenate(equilibrium.strategies)
    return int(np.count_nonzero(probabilities)), (-probabilities).round(9).tolist()


def build_equilibria(game: MatrixGame, profiles: Iterable[Sequence[Array]]) -> list[Equilibrium]:
    """Return the strategy `profiles` with their payoffs and regrets, sorted by support size."""
    centered_game = centred(game)
    equilibria = [
        Equilibrium(
            strategies=tuple(profile),
            payoffs=game.payoffs_and_regrets(profile)[0],
            regret=float(centered_game.payoffs_and_regrets(profile)[1].max()),
        )
        for profile in profiles
    ]
    return sorted(equilibria, key=_compute_sort_key)


def _is_equilibrium(game: MatrixGame, strategies: list[Array]) -> bool:
    """Return whether `strategies` is an equilibrium of `game`. Only payoffs in the support determine the tolerance."""
    for player, strategy in enumerate(strategies):
        opponent_strategies = strategies[:player] + strategies[player + 1 :]
        weights = reduce(
            np.multiply.outer, [opponent_strategy[opponent_strategy > 0] for opponent_strategy in opponent_strategies]
        ).ravel()
        opponent_support = np.ix_(*(opponent_strategy > 0 for opponent_strategy in opponent_strategies))
        table = np.moveaxis(game.payoffs[player], player, 0)[:, *opponent_support].reshape(len(strategy), -1)
        best_action = ((table - table.max(axis=0)) @ weights).argmax()
        payoff_differences = table[best_action] - table[strategy > 0]
        if (payoff_differences @ weights > REGRET_TOLERANCE * (np.abs(payoff_differences) @ weights)).any():
            return False
    return True


def select_equilibria(game: MatrixGame, candidates: Iterable[Sequence[Array]]) -> list[Equilibrium]:
    """Return the distinct `candidates` that are equilibria of `game`, sorted by support size."""
    profiles_by_key: dict[bytes, list[Array]] = {}
    for candidate in candidates:
        for threshold in (PROBABILITY_THRESHOLD, 0):
            clipped_strategies = [np.where(strategy > threshold, strategy, 0.0) for strategy in candidate]
            if not all(np.isfinite(strategy).all() and strategy.any() for strategy in clipped_strategies):
                continue
            strategies = [strategy / strategy.sum() for strategy in clipped_strategies]
            if _is_equilibrium(game, strategies):
                key = (np.concatenate(strategies) + DEDUPLICATION_OFFSET).round(DEDUPLICATION_DECIMALS)
                profiles_by_key.setdefault(key.tobytes(), strategies)
                break
    return build_equilibria(game, profiles_by_key.values())
