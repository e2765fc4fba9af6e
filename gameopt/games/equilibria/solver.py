"""Selection of the equilibrium algorithm by the size of the game."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from gameopt.core.errors import GameoptError
from gameopt.core.typing import Array
from gameopt.games.catalog import GameLike, get_game
from gameopt.games.matrix import MatrixGame
from gameopt.games.payoff_scaling import centred, is_constant_sum

from .equilibrium import Equilibrium, build_equilibria, select_equilibria
from .pivoting import lemke_howson, maximin
from .vertex_enumeration import enumerate_equilibria

MAX_PURE_EQUILIBRIA = 1000
SHORT_PATH_COUNT = 100
LONG_PATH_COUNT = 2
MAX_TABLEAU_UPDATES = 4e9
"""The number of tableau entries that one set of Lemke-Howson paths may update in total."""
NEWTON_START_COUNT = 40
NEWTON_TOLERANCE = 1e-15
MAX_NEWTON_EVALUATIONS = 50
MAX_JACOBIAN_OPERATIONS = 5e6


class Solution(NamedTuple):
    """The result of `solve`."""

    equilibria: list[Equilibrium]
    complete: bool
    """Whether `equilibria` contains all extreme equilibria."""
    note: str
    """A sentence that states whether the list is complete."""


def _find_pure_equilibria(game: MatrixGame) -> Iterator[list[Array]]:
    is_best_response = [table == table.max(axis=player, keepdims=True) for player, table in enumerate(game.payoffs)]
    for profile in np.argwhere(np.all(is_best_response, axis=0))[:MAX_PURE_EQUILIBRIA]:
        yield [
            (np.arange(action_count) == action).astype(float)
            for action, action_count in zip(profile, game.shape, strict=True)
        ]


def _run_lemke_howson_paths(game: MatrixGame, max_path_count: int) -> Iterator[Sequence[Array]]:
    """Yield the end points of paths from evenly spaced labels, within `MAX_TABLEAU_UPDATES` in total."""
    label_count = sum(game.shape)
    path_count = min(label_count, max_path_count)
    max_pivots = int(MAX_TABLEAU_UPDATES / path_count / label_count**2 * 2)
    for path_index in range(path_count):
        with suppress(GameoptError):
            yield lemke_howson(game, path_index * label_count // path_count, max_pivots)[0]


def _solve_complementarity(game: MatrixGame) -> Iterator[list[Array]]:
    """Yield least-squares solutions of the Fischer-Burmeister equilibrium conditions, from random starts."""
    if game.payoffs.size * sum(game.shape) > MAX_JACOBIAN_OPERATIONS:
        return
    scaled_game = MatrixGame([table / (np.ptp(table) or 1) for table in centred(game).payoffs])
    split_indices = np.cumsum(game.shape)
    rng = np.random.default_rng(0)

    def compute_residuals(variables: Array) -> Array:
        *strategies, player_payoffs = np.split(variables, split_indices)
        slacks = np.concatenate(
            [payoff - scaled_game.action_values(player, strategies) for player, payoff in enumerate(player_payoffs)]
        )
        probabilities = variables[: split_indices[-1]]
        complementarity = np.hypot(probabilities, slacks) - probabilities - slacks
        return np.append(complementarity, [strategy.sum() - 1 for strategy in strategies])

    for _ in range(NEWTON_START_COUNT):
        initial_strategies = [rng.dirichlet(np.ones(action_count)) for action_count in game.shape]
        initial_payoffs = [
            scaled_game.action_values(player, initial_strategies).max() for player in range(game.n_players)
        ]
        solution = least_squares(
            compute_residuals,
            np.concatenate([*initial_strategies, initial_payoffs]),
            xtol=NEWTON_TOLERANCE,
            ftol=NEWTON_TOLERANCE,
            gtol=NEWTON_TOLERANCE,
            max_nfev=MAX_NEWTON_EVALUATIONS,
        )
        yield np.split(solution.x, split_indices)[:-1]


def _generate_candidate_sets(game: MatrixGame) -> Iterator[Iterable[Sequence[Array]]]:
    """Yield the candidates of each applicable method lazily, so that a method runs only if the earlier ones failed."""
    if game.n_players > 2:
        yield _solve_complementarity(game)
        return
    if is_constant_sum(game):
        yield [[maximin(table)[0] for table in game.two_tables("A linear program")]]
    yield _run_lemke_howson_paths(game, SHORT_PATH_COUNT)
    yield _run_lemke_howson_paths(game, LONG_PATH_COUNT)


def solve(game: GameLike) -> Solution:
    """Find Nash equilibria: all extreme equilibria of a small two-player game, and otherwise a subset by search.

    Args:
        game: Any argument of `get_game`.

    Returns:
        `equilibria`, a list of `Equilibrium`; `complete`, whether it contains all extreme equilibria; and `note`, a
        sentence that states the completeness.

    Raises:
        GameoptError: If the game cannot be enumerated and the search finds no equilibrium.

    Example:
        >>> [float(equilibrium.payoffs[0]) for equilibrium in games.solve("stag-hunt").equilibria]
        [4.0, 2.0, 2.5]

    References:
        Avis, Rosenberg, Savani and von Stengel (2010), "Enumeration of Nash equilibria for two-player games".
    """
    game = get_game(game)
    is_bimatrix = game.n_players == 2
    if is_bimatrix and (enumeration := enumerate_equilibria(game)):
        note = "This game is nondegenerate, and these are all its equilibria."
        if enumeration.is_degenerate:
            note = "This game is degenerate. These are all its extreme equilibria; mixtures of some may be others."
        return Solution(build_equilibria(game, enumeration.profiles), True, note)
    reason = (
        "The game is too large to enumerate" if is_bimatrix else "With more than two players there is no enumeration"
    )
    for candidates in _generate_candidate_sets(game):
        if equilibria := select_equilibria(game, [*_find_pure_equilibria(game), *candidates]):
            return Solution(equilibria, False, f"{reason}. These were found by search, so the list may be incomplete.")
    raise GameoptError(f"{reason}, and the search found no equilibrium. Try `gameopt run nash`.")
