"""One generation of evolsim, compiled because NumPy's overhead dominates at its population sizes."""

from enum import IntEnum

import numpy as np

from gameopt.core.typing import Array
from gameopt.parallel.jit import compiled


class Selection(IntEnum):
    """The values of the option `parents`. Kernels take `int` values, which numba dispatches faster."""

    TRUNCATION = 0
    UNIFORM = 1
    ROULETTE = 2


TRUNCATION = Selection.TRUNCATION.value
UNIFORM = Selection.UNIFORM.value


@compiled()
def _shuffle_rows(rows: Array, uniforms: Array) -> None:
    for last_index in range(len(rows) - 1, 0, -1):
        swap_index = int(uniforms[last_index] * (last_index + 1))
        rows[last_index], rows[swap_index] = rows[swap_index], rows[last_index]


@compiled()
def _sort_by_cost(rows: Array, costs: Array) -> Array:
    return rows[np.argsort(costs[rows], kind="mergesort")]


@compiled()
def _select_parents(rows: Array, costs: Array, selection_method: int, uniforms: Array) -> Array:
    if selection_method == TRUNCATION:
        return _sort_by_cost(rows, costs)
    # Roulette is proportional to the score, measured from the lowest score if that is negative.
    cumulative_weights = np.cumsum(max(costs[rows].max(), 0.0) - costs[rows])
    if selection_method == UNIFORM or cumulative_weights[-1] == 0:
        cumulative_weights = np.arange(1.0, len(rows) + 1)
    parent_rows = rows.copy()
    for index in range(len(rows)):
        selected_index = np.searchsorted(cumulative_weights, uniforms[index] * cumulative_weights[-1], side="right")
        parent_rows[index] = rows[min(selected_index, len(rows) - 1)]
    return parent_rows


@compiled()
def _mutate_genome(genome: Array, row_length: int, uniforms: Array, transfer_amounts: Array) -> None:
    """Apply each of `transfer_amounts` between two random entries of a row of `genome`, keeping both in [0, 1]."""
    for transfer_index in range(len(genome) if row_length > 1 else 0):
        source_column, offset = divmod(int(uniforms[transfer_index] * row_length * (row_length - 1)), row_length - 1)
        row_start = transfer_index - transfer_index % row_length
        source_gene = row_start + source_column
        target_gene = row_start + (source_column + 1 + offset) % row_length
        transfer_amount = min(transfer_amounts[transfer_index], genome[source_gene], 1 - genome[target_gene])
        genome[source_gene] -= transfer_amount
        genome[target_gene] = min(genome[target_gene] + transfer_amount, 1.0)


@compiled()
def advance_generation(
    survivors: Array,
    children: Array,
    cost_column: Array,
    uniforms: Array,
    transfer_amounts: Array,
    row_length: int,
    parent_selection: int,
    has_uniform_survival: bool,
    has_overlap: bool,
    next_X: Array,
    next_costs: Array,
) -> None:
    """Fill `next_X` with the new survivors followed by their children, and `next_costs` with the survivors' costs.

    `cost_column` has the costs of `survivors`, followed by those of `children`.
    """
    costs = cost_column.ravel()
    survivor_count = len(next_costs)
    n_var = next_X.shape[1]
    rows = np.arange(len(costs))
    _shuffle_rows(rows, uniforms)  # Breaks ties at random.
    survivor_rows = (rows if has_uniform_survival else _sort_by_cost(rows, costs))[:survivor_count]
    parent_rows = _select_parents(
        survivor_rows if has_overlap else rows, costs, parent_selection, uniforms[len(rows) :]
    )
    mutation_uniforms = uniforms[len(uniforms) - len(transfer_amounts) :]
    for index in range(len(next_X)):
        row = survivor_rows[index] if index < survivor_count else parent_rows[index - survivor_count]
        genome = survivors[row] if row < len(survivors) else children[row - len(survivors)]
        for gene in range(n_var):
            next_X[index, gene] = genome[gene]
        if index < survivor_count:
            next_costs[index, 0] = costs[row]
        else:
            gene_offset = (index - survivor_count) * n_var
            _mutate_genome(next_X[index], row_length, mutation_uniforms[gene_offset:], transfer_amounts[gene_offset:])
