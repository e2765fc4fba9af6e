"""The compiled kernel, which plays one row machine against a column machine in each SIMD lane.

The row machine has S states and A actions, and the column machine U states and B actions. A machine is a flat table of
probabilities: with S states, that of the transition from s to n after the opponent's action b is at
S * (1 + b * S + s) + n. Each scoring method fills `occupancy[s * U + u]`: the fraction of rounds in which the row
machine is in state s and the column machine in state u.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from gameopt import Array, compiled
from gameopt_problems._shared.simd import LANE_COUNT, allocate_lane_table, broadcast_scalar, load_row, store_row

type Sizes = tuple[int, int, int, int]
"""(S, U, A, B)"""


class Method(IntEnum):
    """The kernel's code for each member of `Scoring`."""

    EXACT = 0
    MEAN_FIELD = 1
    LIMIT = 2


class Pairing(IntEnum):
    """Which column machines row machine i plays."""

    ALL = 0
    OFF_DIAGONAL = 1
    """All but column machine i."""
    UPPER_TRIANGLE = 2
    """Those after column machine i."""


class KernelSettings(NamedTuple):
    """The scalar arguments of `accumulate_rewards`. All are plain ints, which numba dispatches fastest."""

    row_state_count: int
    column_state_count: int
    method: int
    rounds: int
    pairing: int
    row_step: int


@compiled(forceinline=True)
def _normalize_rows(weights: Array, state_count: int, probabilities: Array) -> None:
    """Write each run of `state_count` `weights`, normalized, to `probabilities`. A run of zeros becomes uniform."""
    for start in range(0, len(weights), state_count):
        total_weight = 0.0
        for index in range(start, start + state_count):
            total_weight += weights[index]
        for index in range(start, start + state_count):
            probabilities[index] = weights[index] / total_weight if total_weight > 0 else 1 / state_count


@compiled(forceinline=True)
def _compute_exact_occupancy(
    machine: Array, opponents: Array, offset: int, sizes: Sizes, rounds: int, scratch: Array, occupancy: Array
) -> None:
    """Iterate the joint chain. Advancing one machine and then the other costs A·S³ per round, instead of S⁴."""
    S, U, A, B = sizes
    intermediate_offset = S * U  # The offset in `scratch` of the distribution after only the row machine has advanced.
    for s in range(S):
        for u in range(U):
            mass = load_row(opponents, offset + u) * machine[s]
            store_row(scratch, s * U + u, mass)
            store_row(occupancy, s * U + u, mass)
    for _ in range(rounds - 1):
        for a in range(A):
            for u in range(U):
                for target in range(S):
                    mass = broadcast_scalar(0.0)
                    for s in range(a, S, A):
                        mass += load_row(scratch, s * U + u) * machine[np.uint64(S * (1 + u % B * S + s) + target)]
                    store_row(scratch, intermediate_offset + target * A * U + a * U + u, mass)
        for s in range(S):
            for target in range(U):
                mass = broadcast_scalar(0.0)
                for row in range(A * U):
                    source_mass = load_row(scratch, intermediate_offset + s * A * U + row)
                    mass += source_mass * load_row(opponents, offset + U * (1 + row) + target)
                store_row(scratch, s * U + target, mass)
                store_row(occupancy, s * U + target, load_row(occupancy, s * U + target) + mass)
    for state_pair in range(S * U):
        store_row(occupancy, state_pair, load_row(occupancy, state_pair) * (1 / rounds))


@compiled(forceinline=True)
def _compute_mean_field_occupancy(
    machine: Array, opponents: Array, offset: int, sizes: Sizes, rounds: int, scratch: Array, occupancy: Array
) -> None:
    """Advance each machine's marginal distribution by the other's action distribution. Only the last round counts."""
    S, U, A, B = sizes
    # `scratch` holds both state distributions, then their successors, then both action distributions.
    next_offset = S + U
    action_offset = 2 * (S + U)
    for s in range(S):
        store_row(scratch, s, machine[s])
    for u in range(U):
        store_row(scratch, S + u, load_row(opponents, offset + u))
    for _ in range(rounds - 1):
        for action in range(A + B):
            store_row(scratch, action_offset + action, 0.0)
        for s in range(S):
            index = action_offset + s % A
            store_row(scratch, index, load_row(scratch, index) + load_row(scratch, s))
        for u in range(U):
            index = action_offset + A + u % B
            store_row(scratch, index, load_row(scratch, index) + load_row(scratch, S + u))
        row_total = column_total = broadcast_scalar(0.0)
        for target in range(S):
            mass = broadcast_scalar(0.0)
            for b in range(B):
                for s in range(S):
                    source_mass = load_row(scratch, action_offset + A + b) * load_row(scratch, s)
                    mass += source_mass * machine[np.uint64(S * (1 + b * S + s) + target)]
            store_row(scratch, next_offset + target, mass)
            row_total += mass
        for target in range(U):
            mass = broadcast_scalar(0.0)
            for a in range(A):
                for u in range(U):
                    probability = load_row(opponents, offset + U * (1 + a * U + u) + target)
                    mass += load_row(scratch, action_offset + a) * load_row(scratch, S + u) * probability
            store_row(scratch, next_offset + S + target, mass)
            column_total += mass
        # Each total is the product of both previous totals, so without normalization the error doubles every round.
        for state in range(S + U):
            total_mass = row_total if state < S else column_total
            store_row(scratch, state, load_row(scratch, next_offset + state) / total_mass)
    for s in range(S):
        for u in range(U):
            store_row(occupancy, s * U + u, load_row(scratch, s) * load_row(scratch, S + u))


@compiled()
def _compute_limit_occupancy(
    machine: Array, opponent: Array, sizes: Sizes, rates: Array, time_fractions: Array, occupancy: Array
) -> None:
    """Compute the Cesàro limit by Grassmann, Taksar and Heyman's state elimination. The other arrays are scratch.

    A state without a transition to any remaining state represents a recurrent class. There are no subtractions, so the
    result is accurate for slowly mixing and for periodic chains.
    """
    S, U, A, B = sizes
    state_count = S * U
    initial_row = state_count
    for source in range(state_count):
        s, u = divmod(source, U)
        rates[initial_row, source] = machine[s] * opponent[u]
        occupancy[source] = 0
        for target in range(state_count):
            row_probability = machine[S * (1 + u % B * S + s) + target // U]
            column_probability = opponent[U * (1 + s % A * U + u) + target % U]
            rates[source, target] = row_probability * column_probability
            time_fractions[source, target] = source == target
    is_eliminated = np.zeros(state_count + 1, np.bool_)
    for pivot in range(state_count):
        rates[pivot, pivot] = 0
        exit_rate = rates[pivot].sum()
        if exit_rate == 0:
            continue
        is_eliminated[pivot] = True
        for source in range(state_count + 1):
            entry_rate = rates[source, pivot]
            if is_eliminated[source] or entry_rate == 0:
                continue
            rates[source, pivot] = 0
            if source == initial_row:
                for target in range(state_count):
                    rates[initial_row, target] += entry_rate * (rates[pivot, target] / exit_rate)
                continue
            # `source` now represents the time spent in both states.
            source_weight = exit_rate / (entry_rate + exit_rate)
            pivot_weight = entry_rate / (entry_rate + exit_rate)
            for target in range(state_count):
                rates[source, target] = source_weight * rates[source, target] + pivot_weight * rates[pivot, target]
                time_fractions[source, target] = (
                    source_weight * time_fractions[source, target] + pivot_weight * time_fractions[pivot, target]
                )
    for root in range(state_count):
        for target in range(0 if is_eliminated[root] else state_count):
            occupancy[target] += rates[initial_row, root] * time_fractions[root, target]


@compiled(nogil=True)
def accumulate_rewards(
    row_machines: Array,
    column_machines: Array,
    rewards: Array,
    settings: KernelSettings,
    start_row: int,
    row_totals: Array,
    column_totals: Array,
    is_two_by_two: bool | None,
) -> None:
    """Play `row_machines[start_row::settings.row_step]`, and add each match's mean rewards to both machines' totals.

    `rewards[channel, a, b]` has any number of channels. `column_totals` receives them in reverse order, which converts
    (row payoff, column payoff) to (own, opponent's). `is_two_by_two` is True or None, and not False, because numba
    specializes on None: True compiles the sizes of the most common case in as constants.
    """
    row_state_count, column_state_count, method, rounds, pairing, row_step = settings
    if is_two_by_two is None:
        S = row_state_count
        U = column_state_count
        _, A, B = rewards.shape
    else:
        S = U = A = B = 2
    sizes = (S, U, A, B)
    column_count, gene_count = column_machines.shape
    block_count = -(-column_count // LANE_COUNT)
    channel_count = len(rewards)
    machine = np.empty(row_machines.shape[1])
    opponents = allocate_lane_table(block_count * gene_count)
    # `reward_sums` holds the channels of each block, then those of the current row machine, then the active lane mask.
    reward_sums = allocate_lane_table((block_count + 1) * channel_count + 1)
    row_offset = block_count * channel_count
    mask_offset = (block_count + 1) * channel_count
    scratch = allocate_lane_table(S * U * (1 + A) + 3 * (S + U))
    occupancy = allocate_lane_table(S * U)
    limit_scratch = np.empty((2, S * U + 1, S * U) if method == Method.LIMIT else (0, 0, 0))
    for column in range(column_count):
        offset = column // LANE_COUNT * gene_count
        _normalize_rows(column_machines[column], U, opponents[offset : offset + gene_count, column % LANE_COUNT])
    for column in range(column_count, block_count * LANE_COUNT):  # Inactive lanes also need a valid machine.
        for gene in range(gene_count):
            opponents[column // LANE_COUNT * gene_count + gene, column % LANE_COUNT] = 1 / U
    for row in range(start_row, len(row_machines), row_step):
        _normalize_rows(row_machines[row], S, machine)
        for block in range((row + 1) // LANE_COUNT if pairing == Pairing.UPPER_TRIANGLE else 0, block_count):
            offset = block * gene_count
            mask = broadcast_scalar(1.0)
            if block == block_count - 1 or (pairing != Pairing.ALL and block == row // LANE_COUNT):
                for lane in range(LANE_COUNT):
                    column = block * LANE_COUNT + lane
                    reward_sums[mask_offset, lane] = column < column_count and (
                        column > row or pairing == Pairing.ALL or (pairing == Pairing.OFF_DIAGONAL and column < row)
                    )
                mask = load_row(reward_sums, mask_offset)
            if method == Method.EXACT:
                _compute_exact_occupancy(machine, opponents, offset, sizes, rounds, scratch, occupancy)
            elif method == Method.MEAN_FIELD:
                _compute_mean_field_occupancy(machine, opponents, offset, sizes, rounds, scratch, occupancy)
            else:
                for lane in range(min(LANE_COUNT, column_count - block * LANE_COUNT)):
                    opponent = opponents[offset : offset + gene_count, lane]
                    _compute_limit_occupancy(
                        machine, opponent, sizes, limit_scratch[0], limit_scratch[1], occupancy[:, lane]
                    )
            for channel in range(channel_count):
                reward = broadcast_scalar(0.0)
                for s in range(S):
                    for u in range(U):
                        reward += load_row(occupancy, s * U + u) * rewards[channel, s % A, u % B]
                reward *= mask
                store_row(reward_sums, row_offset + channel, load_row(reward_sums, row_offset + channel) + reward)
                index = block * channel_count + channel
                store_row(reward_sums, index, load_row(reward_sums, index) + reward)
        for channel in range(channel_count):
            for lane in range(LANE_COUNT):
                row_totals[row, channel] += reward_sums[row_offset + channel, lane]
            store_row(reward_sums, row_offset + channel, 0.0)
    for column in range(column_count):
        for channel in range(channel_count):
            index = column // LANE_COUNT * channel_count + channel
            column_totals[column, channel_count - 1 - channel] += reward_sums[index, column % LANE_COUNT]
