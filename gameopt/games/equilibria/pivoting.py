"""Linear programming for zero-sum games, and the Lemke-Howson algorithm."""

import numpy as np
from scipy.optimize import linprog

from gameopt.core.errors import GameoptError
from gameopt.core.typing import Array
from gameopt.games.matrix import MatrixGame

MAX_PIVOTS = 100_000
PIVOT_TOLERANCE = 1e-11


def _normalize_range(table: Array) -> Array:
    return (table - table.min()) / (np.ptp(table) or 1)


def maximin(table: Array) -> tuple[Array, float]:
    """Find the mixed strategy of the row player that maximizes its worst-case payoff.

    Args:
        table: The row player's payoffs.

    Returns:
        The probability of each row, and the payoff that this strategy guarantees.
    """
    row_count, column_count = table.shape
    solution = linprog(
        c=np.append(np.zeros(row_count), -1),
        A_ub=np.column_stack([-_normalize_range(table).T, np.ones(column_count)]),
        b_ub=np.zeros(column_count),
        A_eq=[np.append(np.ones(row_count), 0)],
        b_eq=[1],
    )
    weights = np.maximum(solution.x[:row_count], 0)
    mixture = weights / weights.sum()
    return mixture, float(table.min() + (mixture @ (table - table.min())).min())


def minimax(table: Array) -> tuple[Array, float]:
    """Find the mixed strategy of the column player that minimizes the row player's best-response payoff.

    Args:
        table: The row player's payoffs.

    Returns:
        The probability of each column, and the row player's best-response payoff against this strategy.
    """
    mixture, negated_value = maximin(-table.T)
    return mixture, -negated_value + 0.0  # Adding 0 removes a negative zero.


def _pivot_tableau(tableau: Array, basis: list[int], entering_label: int, slack_labels: range) -> int:
    """Pivot `entering_label` into `basis`, and return the leaving label. The lexicographic rule prevents cycling."""
    candidate_rows = np.flatnonzero(tableau[:, entering_label] > PIVOT_TOLERANCE)
    for column in (-1, *slack_labels):
        ratios = tableau[candidate_rows, column] / tableau[candidate_rows, entering_label]
        candidate_rows = candidate_rows[ratios <= ratios.min(initial=np.inf) + PIVOT_TOLERANCE]
        if len(candidate_rows) <= 1:
            break
    if not len(candidate_rows):
        raise GameoptError(f"Lemke-Howson found no pivot row for label {entering_label}, because of rounding errors.")
    pivot_row_index = candidate_rows[0]
    pivot_row = tableau[pivot_row_index] / tableau[pivot_row_index, entering_label]
    tableau -= np.outer(tableau[:, entering_label], pivot_row)
    tableau[pivot_row_index] = pivot_row
    leaving_label = basis[pivot_row_index]
    basis[pivot_row_index] = entering_label
    return leaving_label


def lemke_howson(game: MatrixGame, label: int = 0, max_pivots: int = MAX_PIVOTS) -> tuple[tuple[Array, Array], int]:
    """Find one Nash equilibrium of a two-player game by the Lemke-Howson algorithm.

    Args:
        game: A `MatrixGame`.
        label: The initially dropped label. The row player's actions count from 0, and the column player's follow.
        max_pivots: The maximum path length.

    Returns:
        The equilibrium, as a mixed strategy for each player, and the number of pivots.

    Raises:
        GameoptError: If `game` has more than two players, the path exceeds `max_pivots`, or rounding errors end it.

    Example:
        >>> (rows, columns), pivots = games.lemke_howson(games.get_game("matching-pennies"))
        >>> rows.round(6).tolist()
        [0.5, 0.5]

    References:
        Lemke and Howson (1964), "Equilibrium points of bimatrix games", Journal of the Society for Industrial and
        Applied Mathematics 12(2), 413-423.
    """
    row_table, column_table = (1 + _normalize_range(table) for table in game.two_tables("Lemke-Howson"))
    row_count, column_count = game.shape
    tableaus = [
        np.hstack([column_table, np.eye(column_count), np.ones((column_count, 1))]),
        np.hstack([np.eye(row_count), row_table, np.ones((row_count, 1))]),
    ]
    slack_labels = [range(row_count, row_count + column_count), range(row_count)]
    bases = [list(labels) for labels in slack_labels]
    player = int(label >= row_count)
    entering_label = label
    for pivot_count in range(1, max_pivots + 1):
        entering_label = _pivot_tableau(tableaus[player], bases[player], entering_label, slack_labels[player])
        player = 1 - player
        if entering_label == label:
            variable_values = np.zeros((2, row_count + column_count))
            variable_values[0, bases[0]] = tableaus[0][:, -1]
            variable_values[1, bases[1]] = tableaus[1][:, -1]
            row_weights = variable_values[0, :row_count]
            column_weights = variable_values[1, row_count:]
            return (row_weights / row_weights.sum(), column_weights / column_weights.sum()), pivot_count
    raise GameoptError(f"Lemke-Howson did not terminate within max_pivots={max_pivots:,}.")
