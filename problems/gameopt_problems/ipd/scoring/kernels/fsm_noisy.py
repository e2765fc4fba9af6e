"""The kernel for `fsm` genomes in any stochastic match, as a Markov chain.

Helpers that allocate nothing use `_nrt=False`, because reference counting would cost more than their computation.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from gameopt import Array, compiled
from gameopt_problems._shared.simd import (
    LANE_COUNT,
    add_scaled_rows,
    allocate_lane_table,
    broadcast_scalar,
    create_zero_rows,
    load_row,
    multiply_add,
    store_row,
    transpose_block,
)
from gameopt_problems.ipd.scoring.layouts.lane_groups import LaneGroups

from .common import KernelBatch, MatchParameters, record_match

_ONE = np.uint64(1)  # Unsigned indices avoid numba's check for negative indices.


@compiled(forceinline=True, _nrt=False)
def _gather_step(
    mass: Array, offset: int, chunk_count: int, sources: Array, probability: Array, first_transition: int, step: int
) -> Any:
    """Return one row of the weighted sum of the two sources of `step`."""
    transition = np.uint64(first_transition + 2 * step)
    first_term = load_row(mass, offset + sources[transition] * chunk_count) * probability[transition]
    return multiply_add(
        load_row(mass, offset + sources[transition + _ONE] * chunk_count), probability[transition + _ONE], first_term
    )


@compiled(forceinline=True, _nrt=False)
def _read_row(table: Array, row: int) -> Any:
    """Wrap the intrinsic `load_row`, so that it can be passed to `_read_block`."""
    return load_row(table, row)


@compiled(forceinline=True, _nrt=False)
def _read_block(read_row: Callable[..., object], args: tuple[object, ...], start: int) -> tuple[Any, ...]:
    """Return the rows `read(*args, index)` for the `LANE_COUNT` indices from `start`."""
    low = read_row(*args, start), read_row(*args, start + 1), read_row(*args, start + 2), read_row(*args, start + 3)
    high = (
        read_row(*args, start + 4),
        read_row(*args, start + 5),
        read_row(*args, start + 6),
        read_row(*args, start + 7),
    )
    return low + high


@compiled(forceinline=True, _nrt=False)
def _sum_rows(rows: tuple[Any, ...]) -> object:
    return ((rows[0] + rows[1]) + (rows[2] + rows[3])) + ((rows[4] + rows[5]) + (rows[6] + rows[7]))


@compiled(_nrt=False)
def _count_outcomes(visits: Array, groups: LaneGroups, buffer: Array, outcome_counts: Array) -> None:
    """Write each machine's outcome counts to `outcome_counts`, and reset `visits` to 0.

    `visits` holds, for each slot, the expected number of rounds in which the genome intended C and D.
    """
    outcome_counts[:] = 0.0
    cc = dc = cd = dd = broadcast_scalar(0.0)
    for block in range(len(groups.machine_by_slot)):
        c = load_row(visits, 2 * block)
        d = load_row(visits, 2 * block + 1)
        defect_probability = load_row(groups.defect_probability, block)
        cc += c * (1 - defect_probability)
        dc += d * (1 - defect_probability)
        cd += c * defect_probability
        dd += d * defect_probability
        store_row(visits, 2 * block, 0.0)
        store_row(visits, 2 * block + 1, 0.0)
        if groups.is_last_block[block]:
            for outcome, outcome_count in enumerate((cc, dc, cd, dd)):
                store_row(buffer, outcome, outcome_count)
                for lane in range(LANE_COUNT):
                    outcome_counts[groups.machine_by_slot[block, lane], outcome] += buffer[outcome, lane]
            cc = dc = cd = dd = broadcast_scalar(0.0)


@compiled(_nrt=False)
def _play_group(
    groups: LaneGroups,
    group: int,
    round_weights: Array,
    noise: float,
    routes: Array,
    mass: Array,
    intended_mass: Array,
    lookups: Array,
    visits: Array,
    chunks: tuple[int, ...],
) -> None:
    """Play all rounds but the first, whose distribution is at the start of `mass`. Its halves alternate by round.

    A player's transition moves entire rows if the other player's states are across the lanes. So the opponents advance
    with the genome's states across the lanes. Then each block is transposed, the genome advances into `intended_mass`,
    and the block is transposed back.
    """
    layer_by_round, layers, _, _, _, partial_sum_ends, sources, probability = groups
    chunk_count = len(chunks)
    current_offset = 0
    next_offset = len(mass) // 2
    for t in range(1, len(round_weights)):
        previous_layer = layer_by_round[group, t - 1]
        layer = layer_by_round[group, t]
        weight = round_weights[t]
        partial_sum_offset = current_offset + 2 * LANE_COUNT * chunk_count * layers[previous_layer, 1]
        first_transition = np.uint64(layers[previous_layer, 2])
        for index in range(layers[previous_layer, 4]):
            partial_sum = create_zero_rows(chunks)
            transition_stop = np.uint64(partial_sum_ends[np.uint64(layers[previous_layer, 3] + index)])
            for transition in range(first_transition, transition_stop):
                source_row = current_offset + sources[transition] * chunk_count
                partial_sum = add_scaled_rows(partial_sum, mass, source_row, probability[transition])
            for chunk in range(chunk_count):
                store_row(mass, partial_sum_offset + index * chunk_count + chunk, partial_sum[chunk])
            first_transition = transition_stop
        for block in range(layers[layer, 1]):
            for rule_chunk in range(2 * chunk_count):
                offset = current_offset + rule_chunk % chunk_count
                args = mass, offset, chunk_count, sources, probability, np.int64(first_transition)
                rule_mass = _read_block(_gather_step, args, (2 * block + rule_chunk // chunk_count) * LANE_COUNT)
                if len(lookups):
                    total = multiply_add(_sum_rows(rule_mass), weight, load_row(lookups, rule_chunk))
                    store_row(lookups, rule_chunk, total)
                rule_mass = transpose_block(rule_mass)
                for lane in range(LANE_COUNT):
                    route = np.uint64(2 * (rule_chunk * LANE_COUNT + lane))
                    store_row(
                        intended_mass, routes[route], load_row(intended_mass, routes[route + _ONE]) + rule_mass[lane]
                    )
            visit_row = 2 * (layers[layer, 0] + block)
            for chunk in range(chunk_count):
                c = _read_block(_read_row, (intended_mass,), chunk * LANE_COUNT)
                d = _read_block(_read_row, (intended_mass,), (chunk_count + chunk) * LANE_COUNT)
                store_row(visits, visit_row, multiply_add(_sum_rows(c), weight, load_row(visits, visit_row)))
                store_row(visits, visit_row + 1, multiply_add(_sum_rows(d), weight, load_row(visits, visit_row + 1)))
                c = transpose_block(c)
                d = transpose_block(d)
                for slot in range(LANE_COUNT):
                    target = next_offset + 2 * (block * LANE_COUNT + slot) * chunk_count + chunk
                    store_row(mass, target, multiply_add(c[slot], 1 - noise, d[slot] * noise))
                    store_row(mass, target + chunk_count, multiply_add(d[slot], 1 - noise, c[slot] * noise))
        current_offset, next_offset = next_offset, current_offset


@compiled(nogil=True)
def play_noisy_fsms(
    moves: Array,
    next_states: Array,
    batch: KernelBatch,
    parameters: MatchParameters,
    groups: LaneGroups,
    chunks: tuple[int, ...],
) -> None:
    """Play one genome at a time against each machine of `groups`.

    `chunks` has one item per `LANE_COUNT` genome states. It is a tuple, so that its length is a compile-time constant.
    Each rule has two entries in `routes`: its target row in `intended_mass`, and the row to add to. For the first rule
    with that target, the latter is a row of zeros, so `intended_mass` needs no clearing between blocks.
    """
    self_indices, _, usage, _ = batch
    round_weights, _, noise, opponent_indices, _ = parameters
    layer_by_round, layers, machine_by_slot = groups[:3]
    state_count = moves.shape[1] // 2
    chunk_count = len(chunks)
    padded_rule_count = 2 * chunk_count * LANE_COUNT
    zero_row = padded_rule_count
    discard_row = padded_rule_count + 1
    mass = allocate_lane_table(2 * (padded_rule_count * layers[:, 1] + chunk_count * layers[:, 4]).max())
    intended_mass = allocate_lane_table(padded_rule_count + 2)
    lookups = allocate_lane_table(2 * chunk_count if len(usage) else 0)
    visits = allocate_lane_table(2 * len(machine_by_slot))
    buffer = allocate_lane_table(4)
    outcome_counts = np.empty((len(opponent_indices), 4))
    routes = np.full(2 * padded_rule_count, discard_row, np.uint32)
    has_route = np.empty(padded_rule_count, np.bool_)
    rules = np.arange(2 * state_count)
    padded_indices = rules // state_count * chunk_count * LANE_COUNT + rules % state_count
    for row in range(len(moves)):
        intended_mass[:] = 0.0
        lookups[:] = 0.0
        has_route[:] = False
        for rule in range(2 * state_count):
            target = moves[row, rule] * chunk_count * LANE_COUNT + next_states[row, rule]
            routes[2 * padded_indices[rule]] = target
            routes[2 * padded_indices[rule] + 1] = target if has_route[target] else zero_row
            has_route[target] = True
        first_move = moves[row, -1]
        for group in range(len(layer_by_round)):
            first_block, block_count, _, _, _, slot_count = layers[layer_by_round[group, 0]]
            mass[: padded_rule_count * block_count] = 0.0
            for slot in range(slot_count):
                block = first_block + slot // LANE_COUNT
                lane = slot % LANE_COUNT
                if opponent_indices[machine_by_slot[block, lane]] != self_indices[row]:
                    mass[(2 * slot + first_move) * chunk_count, 0] = 1 - noise
                    mass[(2 * slot + 1 - first_move) * chunk_count, 0] = noise
                    visits[2 * block + first_move, lane] = round_weights[0]
            _play_group(groups, group, round_weights, noise, routes, mass, intended_mass, lookups, visits, chunks)
        _count_outcomes(visits, groups, buffer, outcome_counts)
        for machine in range(len(opponent_indices)):
            record_match(batch, parameters, row, machine, outcome_counts[machine], noise)
        for rule in range(2 * state_count if len(usage) else 0):
            usage[row, rule] += lookups[padded_indices[rule] // LANE_COUNT, padded_indices[rule] % LANE_COUNT]
