"""Enumeration of all extreme equilibria of a two-player game, from the vertices of its best-response polytopes.

The method is in Avis, Rosenberg, Savani and von Stengel, "Enumeration of Nash equilibria for two-player games" (2010).
All arithmetic is in integers, so ties are detected without a tolerance.
"""

from collections.abc import Iterator
from math import comb
from typing import NamedTuple

import numpy as np

from gameopt.core.typing import Array
from gameopt.games.matrix import MatrixGame
from gameopt.games.payoff_scaling import scale_to_integers

MAX_OPERATIONS = 2 * 10**7
"""The limit on the tableau size times the worst-case number of vertices."""
REFERENCE_BIT_LENGTH = 128
"""For longer integer payoffs, the operation count is scaled quadratically."""


class Enumeration(NamedTuple):
    """The result of `enumerate_equilibria`."""

    profiles: list[tuple[Array, Array]]
    is_degenerate: bool
    """Whether some mixed strategy with a support of size k has more than k best responses."""


class _Tableau(NamedTuple):
    """A basis of {x ≥ 0, Mx + slacks = 1}. The x variables precede the slacks. All entries are over `divisor`."""

    basic: list[int]
    nonbasic: list[int]
    columns: list[list[int]]
    """One for each nonbasic variable, followed by the values of the basic variables."""
    divisor: int

    def pivot_on(self, row: int, column_index: int) -> _Tableau:
        """Return the tableau after an integer pivot that exchanges `basic[row]` and `nonbasic[column_index]`."""
        entering_column = self.columns[column_index]
        divisor = self.divisor
        pivot = entering_column[row]
        columns = []
        for column in self.columns:
            factor = column[row]
            updated_column = [
                (entry * pivot - entering_entry * factor) // divisor
                for entry, entering_entry in zip(column, entering_column, strict=True)
            ]
            updated_column[row] = factor
            columns.append(updated_column)
        columns[column_index] = [-entry for entry in entering_column]
        columns[column_index][row] = divisor
        basic = self.basic.copy()
        nonbasic = self.nonbasic.copy()
        basic[row], nonbasic[column_index] = nonbasic[column_index], basic[row]
        return _Tableau(basic, nonbasic, columns, pivot)

    def find_leaving_row(self, column_index: int) -> int:
        """Apply the lexicographic ratio test, under which a degenerate polytope has no more bases than a simple one."""
        entering_column = self.columns[column_index]
        candidate_rows = [row for row, entry in enumerate(entering_column) if entry > 0]
        candidate_rows = _find_min_ratio_rows(self.columns[-1], entering_column, candidate_rows)
        slack_variable = len(self.nonbasic)
        while len(candidate_rows) > 1:
            if slack_variable in self.nonbasic:
                candidate_rows = _find_min_ratio_rows(
                    self.columns[self.nonbasic.index(slack_variable)], entering_column, candidate_rows
                )
            else:
                candidate_rows = [row for row in candidate_rows if self.basic[row] != slack_variable]
            slack_variable += 1
        return candidate_rows[0]


def _find_min_ratio_rows(numerators: list[int], denominators: list[int], rows: list[int]) -> list[int]:
    """Return those `rows` that minimize `numerators[row] / denominators[row]`, for positive denominators."""
    min_rows = rows[:1]
    for row in rows[1:]:
        difference = numerators[row] * denominators[min_rows[0]] - numerators[min_rows[0]] * denominators[row]
        if difference < 0:
            min_rows = [row]
        elif difference == 0:
            min_rows.append(row)
    return min_rows


def _traverse_bases(table: Array) -> Iterator[_Tableau]:
    """Yield each basis but the origin of the best-response polytope of `table`, whose rows are the responses."""
    response_count, action_count = table.shape
    tableau = _Tableau(
        basic=list(range(action_count, action_count + response_count)),
        nonbasic=list(range(action_count)),
        columns=[*(table + 1).T.tolist(), [1] * response_count],
        divisor=1,
    )
    basis_key = 0  # The bit set of the variables whose membership in the basis differs from that at the origin.
    visited_keys = {basis_key}
    stack = []
    while True:
        for column_index, entering_variable in enumerate(tableau.nonbasic):
            row = tableau.find_leaving_row(column_index)
            neighbor_key = basis_key ^ (1 << entering_variable) ^ (1 << tableau.basic[row])
            if neighbor_key not in visited_keys:
                visited_keys.add(neighbor_key)
                stack.append((neighbor_key, tableau, row, column_index))
        if not stack:
            return
        basis_key, parent_tableau, row, column_index = stack.pop()
        tableau = parent_tableau.pivot_on(row, column_index)
        yield tableau


class _Vertex(NamedTuple):
    weights: dict[int, int]
    """The unnormalized probability of each action in the support."""
    suboptimal_responses: list[int]

    def to_mixture(self, action_count: int) -> Array:
        total_weight = sum(self.weights.values())
        return np.array([self.weights.get(action, 0) / total_weight for action in range(action_count)])


def _enumerate_vertices(table: Array) -> list[_Vertex]:
    """Return the distinct vertices, except the origin, of the best-response polytope of `table`."""
    action_count = table.shape[1]
    vertices_by_support = {}
    for tableau in _traverse_bases(table):
        nonzero_values = {
            variable: value for variable, value in zip(tableau.basic, tableau.columns[-1], strict=True) if value
        }
        weights = {variable: value for variable, value in nonzero_values.items() if variable < action_count}
        suboptimal_responses = [variable - action_count for variable in nonzero_values if variable >= action_count]
        vertices_by_support[tuple(sorted(nonzero_values))] = _Vertex(weights, suboptimal_responses)
    return list(vertices_by_support.values())


def _find_complementary_pairs(
    row_vertices: list[_Vertex], column_vertices: list[_Vertex], shape: tuple[int, ...]
) -> Iterator[tuple[Array, Array]]:
    """Yield the pairs of mixed strategies in which each support contains only best responses to the other."""
    row_count, column_count = shape
    is_best_response = np.ones((row_count, len(column_vertices)), dtype=bool)
    is_unplayed = np.ones((column_count, len(column_vertices)), dtype=bool)
    for index, vertex in enumerate(column_vertices):
        is_best_response[vertex.suboptimal_responses, index] = False
        is_unplayed[list(vertex.weights), index] = False
    for vertex in row_vertices:
        is_row_optimal = is_best_response[list(vertex.weights)].all(axis=0)
        is_column_optimal = is_unplayed[vertex.suboptimal_responses].all(axis=0)
        for index in np.flatnonzero(is_row_optimal & is_column_optimal).tolist():
            yield vertex.to_mixture(row_count), column_vertices[index].to_mixture(column_count)


def _compute_max_vertex_count(dimension: int, facet_count: int) -> int:
    """Return McMullen's upper bound on the number of vertices of a polytope."""
    first_term = comb(facet_count - (dimension + 1) // 2, dimension // 2)
    second_term = comb(facet_count - dimension // 2 - 1, (dimension - 1) // 2)
    return first_term + second_term


def enumerate_equilibria(game: MatrixGame) -> Enumeration | None:
    """Return all extreme equilibria of the two-player `game`, or None if that could exceed `MAX_OPERATIONS`."""
    row_count, column_count = game.shape
    max_vertex_count = sum(_compute_max_vertex_count(dimension, row_count + column_count) for dimension in game.shape)
    operation_count = max_vertex_count * row_count * column_count
    if operation_count > MAX_OPERATIONS:
        return None
    row_table, column_table = map(scale_to_integers, game.two_tables("Enumeration"))
    bit_length = max(row_table.max(), column_table.max()).bit_length()
    if operation_count * (bit_length / REFERENCE_BIT_LENGTH) ** 2 > MAX_OPERATIONS:
        return None
    row_vertices = _enumerate_vertices(column_table)
    column_vertices = _enumerate_vertices(row_table)
    is_degenerate = any(
        len(vertex.weights) < response_count - len(vertex.suboptimal_responses)
        for vertices, response_count in ((row_vertices, column_count), (column_vertices, row_count))
        for vertex in vertices
    )
    return Enumeration(list(_find_complementary_pairs(row_vertices, column_vertices, game.shape)), is_degenerate)
