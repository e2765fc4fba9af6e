"""The Nash equilibrium among the members of a hall of fame, updated by complementary pivoting.

A label is a member's index in the concatenation of all roles. For n labels, the linear system has the constraints

    payoff(label against the weights) + slack[label] - value[role of label] = 0     (n rows)
    sum of the weights of a role = 1                                                (one row per role)

and an equilibrium is a solution with weights >= 0, slacks >= 0, and weight * slack = 0 for each label. A new member
that gains against the previous equilibrium has a negative slack. The Lemke-Howson path that raises its weight restores
the equilibrium, as in van der Heyden's variable dimension algorithm. Only the rows and columns on that path are read.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from gameopt import games
from gameopt.core.typing import Array
from gameopt.parallel.blas import limit_blas_threads

TOLERANCE = 1e-9
"""The absolute tolerance for weights, and the tolerance for payoffs as a fraction of their range."""
MIN_PIVOT = 1e-11
MAX_PIVOTS_PER_LABEL = 4


class _PathError(Exception):
    """The path did not reach an equilibrium."""


class HallEquilibrium(NamedTuple):
    """An equilibrium, with the basis from which the next one is computed."""

    weights: list[Array]
    """The members' equilibrium weights, as one array per role."""
    is_basic: list[Array]
    """For each role, the members whose weight is a basic variable. In a degenerate game, some of those are 0."""


def _normalize_weights(weights: Sequence[Array]) -> list[Array]:
    clipped_weights = [np.where(role_weights > TOLERANCE, role_weights, 0) for role_weights in weights]
    return [role_weights / role_weights.sum() for role_weights in clipped_weights]


def solve_equilibrium(tables: Sequence[Array]) -> list[Array]:
    """Return an equilibrium's weights for each role. One table gives a symmetric equilibrium.

    `tables[role]` holds the role's payoffs, with its own members as rows.
    """
    row_payoffs = tables[0]
    column_payoffs = tables[-1].T
    if np.ptp(row_payoffs + column_payoffs) <= TOLERANCE * np.ptp(row_payoffs):
        weights = [games.maximin(table)[0] for table in tables]
    elif len(tables) == 1:  # The imitator's strategy in the imitation game is a symmetric equilibrium.
        weights = [
            games.lemke_howson(games.MatrixGame([row_payoffs, np.eye(len(row_payoffs))]), len(row_payoffs) - 1)[0][1]
        ]
    else:
        weights = list(games.lemke_howson(games.MatrixGame([row_payoffs, column_payoffs]), len(row_payoffs) - 1)[0])
    return _normalize_weights(weights)


class _Basis:
    """A basis of the linear system, restricted to the active rows. Every other row's slack is implicitly basic.

    Variable `label` is a weight, and variable `label_count + label` is a slack. The first basic variables are the
    roles' values, and the first active rows are the roles' sums of weights.
    """

    def __init__(self, tables: Sequence[Array], is_basic: Sequence[Array]) -> None:
        self._tables = tables
        self._role_count = len(tables)
        self._offsets = np.cumsum([0, *map(len, tables)])
        self._label_count = int(self._offsets[-1])
        # Payoffs are rescaled so that the tolerances do not depend on their unit.
        support_payoffs = [table[:, is_basic[role - 1]] for role, table in enumerate(tables)]
        self._minimums = [payoffs.min() for payoffs in support_payoffs]
        self._ranges = [np.ptp(payoffs) or 1 for payoffs in support_payoffs]

        support = np.flatnonzero(np.concatenate(is_basic))
        role_indices = np.arange(self._role_count)
        self._rows = np.append(self._label_count + role_indices, support)
        self._variables = np.append(2 * self._label_count + role_indices, support)
        self._columns = np.zeros((len(self._rows), self._label_count + self._role_count))
        basis_offset = self._role_count
        for role in range(self._role_count):
            self._columns[role, self._get_labels(role)] = -1
            columns = self._build_weight_columns(role, support_payoffs[role - 1])
            self._columns[basis_offset : basis_offset + len(columns)] = columns
            basis_offset += len(columns)
        self._inverse = np.linalg.inv(self._columns[:, self._rows].T)

    def _get_labels(self, role: int) -> slice:
        return slice(self._offsets[role], self._offsets[role + 1])

    def _build_weight_columns(self, role: int, opponent_payoffs: Array) -> Array:
        """Return one column of the system, as a row, for each column of `opponent_payoffs` against `role`."""
        opponent_role = (role + 1) % self._role_count
        columns = np.zeros((opponent_payoffs.shape[1], self._label_count + self._role_count))
        scaled_payoffs = (opponent_payoffs.T - self._minimums[opponent_role]) / self._ranges[opponent_role]
        columns[:, self._get_labels(opponent_role)] = scaled_payoffs
        columns[:, self._label_count + role] = 1
        return columns

    def _build_column(self, variable: int) -> Array:
        if variable >= self._label_count:
            return np.eye(1, self._label_count + self._role_count, variable - self._label_count)[0]
        role = int(variable >= self._offsets[1])
        return self._build_weight_columns(role, self._tables[role - 1][:, variable - self._offsets[role], None])[0]

    def _solve_system(self, column: Array) -> tuple[Array, Array]:
        """Return the coefficients of `column` in the basis: by basis index, and by weight or slack variable."""
        basis_coefficients = self._inverse @ column[self._rows]
        inactive_slacks = column - basis_coefficients @ self._columns
        inactive_slacks[self._rows] = 0
        variable_coefficients = np.append(np.zeros(self._label_count), inactive_slacks)
        variable_coefficients[self._variables] = basis_coefficients
        return basis_coefficients, variable_coefficients[: 2 * self._label_count]

    def _compute_solution(self) -> Array:
        """Return all weights, followed by all slacks."""
        return self._solve_system(np.append(np.zeros(self._label_count), np.ones(self._role_count)))[1]

    def compute_equilibrium(self) -> HallEquilibrium:
        """Follow one path for each label with a negative slack. No path makes another slack negative."""
        for _ in range(self._label_count + 1):
            weights, slacks = np.split(self._compute_solution(), 2)
            if slacks.min() >= -TOLERANCE:
                is_basic = np.isin(np.arange(self._label_count), self._variables)
                role_boundaries = self._offsets[1:-1]
                return HallEquilibrium(np.split(weights, role_boundaries), np.split(is_basic, role_boundaries))
            self._traverse_path(int(slacks.argmin()))
        raise _PathError

    def _activate_row(self, label: int) -> None:
        """Add the row of `label` to the active rows, with its slack as the last basic variable."""
        row_count = len(self._rows)
        inverse = np.zeros((row_count + 1, row_count + 1))
        inverse[:row_count, :row_count] = self._inverse
        inverse[row_count] = np.append(-self._columns[:, label] @ self._inverse, 1)
        self._inverse = inverse
        self._rows = np.append(self._rows, label)
        self._variables = np.append(self._variables, self._label_count + label)
        self._columns = np.vstack([self._columns, self._build_column(self._label_count + label)])

    def _pivot_variable(self, entering_variable: int, target_slack: int) -> int:
        """Pivot `entering_variable` into the basis, and return the leaving variable."""
        column = self._build_column(entering_variable)
        solution = self._compute_solution()
        direction, rates = self._solve_system(column)
        is_blocking = (rates > MIN_PIVOT) & (solution >= -TOLERANCE)
        is_blocking[target_slack] = rates[target_slack] < -MIN_PIVOT
        blocking_variables = np.flatnonzero(is_blocking)
        if not len(blocking_variables):
            raise _PathError
        ratios = np.maximum(solution[blocking_variables] / rates[blocking_variables], 0)
        tied_variables = blocking_variables[ratios <= ratios.min() + MIN_PIVOT]
        leaving_variable = (
            target_slack if target_slack in tied_variables else int(tied_variables[rates[tied_variables].argmax()])
        )
        if leaving_variable not in self._variables:
            self._activate_row(leaving_variable - self._label_count)
            direction = np.append(direction, rates[leaving_variable])
        basis_index = np.flatnonzero(self._variables == leaving_variable)[0]
        pivot_row = self._inverse[basis_index] / direction[basis_index]
        self._inverse -= np.outer(direction, pivot_row)
        self._inverse[basis_index] = pivot_row
        self._variables[basis_index] = entering_variable
        self._columns[basis_index] = column
        return leaving_variable

    def _traverse_path(self, label: int) -> None:
        """Increase the weight of `label` by complementary pivots, until its negative slack is 0."""
        target_slack = self._label_count + label
        entering_variable = label
        for _ in range(MAX_PIVOTS_PER_LABEL * self._label_count):
            leaving_variable = self._pivot_variable(entering_variable, target_slack)
            if leaving_variable == target_slack:
                return
            if leaving_variable == label:
                break
            entering_variable = (leaving_variable + self._label_count) % (2 * self._label_count)
        raise _PathError


def _is_equilibrium(tables: Sequence[Array], weights: Sequence[Array]) -> bool:
    """Return whether no member has a higher payoff against `weights` than its role's mixture has."""
    for role, table in enumerate(tables):
        support = np.flatnonzero(weights[role - 1])
        columns = table[:, support]
        payoffs = (columns - columns.min()) @ weights[role - 1][support]
        if payoffs.max() > weights[role] @ payoffs + 2 * TOLERANCE * np.ptp(columns):
            return False
    return True


def _is_strict_equilibrium(tables: Sequence[Array], profile: Sequence[int]) -> bool:
    """Return whether each role's member in `profile` is the unique best response to the opponent's."""
    for role, table in enumerate(tables):
        payoffs = table[:, profile[role - 1]]
        if np.count_nonzero(payoffs >= payoffs[profile[role]] - TOLERANCE * np.ptp(payoffs)) > 1:
            return False
    return True


def _pivot_from_basis(tables: Sequence[Array], is_basic: Sequence[Array]) -> HallEquilibrium | None:
    """Return a verified equilibrium, or None if the basis is singular or a path does not reach one."""
    with suppress(_PathError, np.linalg.LinAlgError), np.errstate(all="ignore"):
        equilibrium = _Basis(tables, is_basic).compute_equilibrium()
        weights = _normalize_weights(equilibrium.weights)
        if np.isfinite(np.concatenate(weights)).all() and _is_equilibrium(tables, weights):
            return equilibrium._replace(weights=weights)
    return None


def update_equilibrium(
    tables: Sequence[Array], previous_equilibrium: HallEquilibrium, indices_by_age: Sequence[Array]
) -> HallEquilibrium:
    """Return an equilibrium of `tables` after the insertion of new members.

    Args:
        tables: Each role's payoffs, with its own members as rows.
        previous_equilibrium: The equilibrium before the insertion, in which new members are nonbasic and have weight 0.
        indices_by_age: Each role's member indices, oldest first.
    """
    is_newest = [np.arange(len(indices)) == indices[-1] for indices in indices_by_age]
    # A general-sum game has several equilibria. Always continuing from the previous one would lock in an early one.
    if _is_strict_equilibrium(tables, [indices[-1] for indices in indices_by_age]):
        return HallEquilibrium([mask.astype(float) for mask in is_newest], is_newest)
    with limit_blas_threads():
        # The weights sum to less than 1 in an empty hall, and after a member with positive weight was evicted.
        is_feasible = all(abs(weights.sum() - 1) <= TOLERANCE for weights in previous_equilibrium.weights)
        if is_feasible and _is_equilibrium(tables, previous_equilibrium.weights):
            return previous_equilibrium
        if is_feasible and (equilibrium := _pivot_from_basis(tables, previous_equilibrium.is_basic)):
            return equilibrium
        if equilibrium := _pivot_from_basis(tables, is_newest):
            return equilibrium
    tables_by_age = [table[np.ix_(indices_by_age[role], indices_by_age[role - 1])] for role, table in enumerate(tables)]
    weights_and_indices = zip(solve_equilibrium(tables_by_age), indices_by_age, strict=True)
    weights = [role_weights[np.argsort(indices)] for role_weights, indices in weights_and_indices]
    return HallEquilibrium(weights, [role_weights > 0 for role_weights in weights])
