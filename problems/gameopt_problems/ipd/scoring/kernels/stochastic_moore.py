"""The kernel for `smm` genomes, as Markov chains. Each SIMD lane holds one genome."""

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
    select_less_equal,
    store_row,
)
from gameopt_problems.ipd.scoring.layouts.layered_transitions import LayeredTransitions

from .common import KernelBatch, MatchParameters, record_match

MIN_CYCLE_LENGTH = 4
CONVERGENCE_TOLERANCE = 1e-12
"""The maximum L1 error in the state distribution of any round after a match is treated as converged."""


@compiled(forceinline=True, _nrt=False)
def _update_checkpoint(mass: Array, checkpoint: Array, row_count: int) -> object:
    """Copy `mass` to `checkpoint`, and return their L1 distance per lane, or at least 1 if the support has grown."""
    distance = broadcast_scalar(0.0)
    for row in range(row_count):
        current_mass = load_row(mass, row)
        checkpoint_mass = load_row(checkpoint, row)
        is_positive = select_less_equal(current_mass, 0.0, 0.0, 1.0)
        distance += select_less_equal(
            checkpoint_mass,
            0.0,
            is_positive,
            select_less_equal(
                current_mass, checkpoint_mass, checkpoint_mass - current_mass, current_mass - checkpoint_mass
            ),
        )
        store_row(checkpoint, row, current_mass)
    return distance


@compiled(_nrt=False)
def _play_round(
    transitions: LayeredTransitions,
    layer: int,
    current_mass: Array,
    next_mass: Array,
    genome_transitions: Array,
    rule_mass: Array,
    outcome_counts: Array,
    lookups: Array,
    weights: Array,
    state_pairs: tuple[int, ...],
    tile: tuple[int, ...],
) -> None:
    """Propagate `current_mass` to `next_mass`, with `rule_mass` as workspace.

    Adds the outcomes of the current round, by intended move, to `outcome_counts` with `weights[0]`, and the lookups of
    the next round to `lookups`, unless it is empty, with `weights[1]`.
    """
    _, _, arrival_ranges, first_transition, sources, transition_probability, _ = transitions
    pair_count = len(state_pairs)
    for slot in range(arrival_ranges[layer, 1]):
        outcome_mask = 0
        for outcome in range(4):
            arrival = np.uint64(arrival_ranges[layer, 0] + 4 * slot + outcome)
            transition_start = np.uint64(first_transition[arrival])
            transition_stop = np.uint64(first_transition[arrival + np.uint64(1)])
            if transition_start == transition_stop:
                continue
            outcome_mask |= 1 << outcome
            flows = create_zero_rows(state_pairs)
            for transition in range(transition_start, transition_stop):
                flows = add_scaled_rows(
                    flows, current_mass, sources[transition] * pair_count, transition_probability[transition]
                )
            total_mass = flows[0]
            for pair in range(pair_count):
                store_row(rule_mass, outcome * pair_count + pair, flows[pair])
                total_mass = total_mass + flows[pair] if pair else total_mass
            store_row(
                outcome_counts,
                outcome,
                multiply_add(total_mass, load_row(weights, 0), load_row(outcome_counts, outcome)),
            )
            if len(lookups):
                for pair in range(pair_count):
                    row = outcome * pair_count + pair
                    store_row(lookups, row, multiply_add(flows[pair], load_row(weights, 1), load_row(lookups, row)))
        for tile_start in range(0, 2 * pair_count, len(tile)):
            tile_mass = create_zero_rows(tile)
            for outcome in range(4):
                if outcome_mask >> outcome & 1:
                    for pair in range(pair_count):
                        row = outcome * pair_count + pair
                        source_row = row * 2 * pair_count + tile_start
                        tile_mass = add_scaled_rows(tile_mass, genome_transitions, source_row, load_row(rule_mass, row))
            for index in range(len(tile)):
                store_row(next_mass, 2 * slot * pair_count + tile_start + index, tile_mass[index])


@compiled(nogil=True)
def play_stochastic_moore(
    genomes: Array,
    batch: KernelBatch,
    parameters: MatchParameters,
    transitions: LayeredTransitions,
    state_pairs: tuple[int, ...],
    tile: tuple[int, ...],
) -> None:
    """Play each of the normalized `genomes`, (n, 1 + 2 * states, states), against each machine of `transitions`.

    `state_pairs` has one item per two genome states, and `tile` one per state that is accumulated at a time; its length
    divides the padded state count. Both are tuples, so that their lengths are compile-time constants.

    For each slot, the mass tables hold the probabilities of the genome's C states, and then those of its D states. Once
    a lane's distribution repeats after a cycle, one more cycle, weighted by all remaining cycles, completes its match.
    """
    self_indices, _, usage, _ = batch
    round_weights, _, noise, opponent_indices, _ = parameters
    layer_by_round, periods, arrival_ranges = transitions[:3]
    state_count = genomes.shape[2]
    pair_count = len(state_pairs)
    round_count = len(round_weights)
    row_count = 2 * pair_count * transitions.max_slot_count
    current_mass = allocate_lane_table(row_count)
    next_mass = allocate_lane_table(row_count)
    checkpoint = allocate_lane_table(row_count)
    genome_transitions = allocate_lane_table(8 * pair_count * pair_count)
    rule_mass = allocate_lane_table(4 * pair_count)
    lookups = allocate_lane_table(4 * pair_count if len(usage) else 0)
    outcome_counts = allocate_lane_table(4)
    convergence_rounds = allocate_lane_table(1)
    weights = allocate_lane_table(2)
    padded_weights = np.append(round_weights, 0.0)
    tail_weights = np.zeros(round_count + 1)
    row_by_state = np.arange(state_count) % 2 * pair_count + np.arange(state_count) // 2
    for first_row in range(0, len(genomes), LANE_COUNT):
        lane_count = min(LANE_COUNT, len(genomes) - first_row)
        for lane in range(lane_count):
            for opponent_move in range(2):
                for state in range(state_count):
                    for target in range(state_count):
                        row = (2 * pair_count * opponent_move + row_by_state[state]) * 2 * pair_count + row_by_state[
                            target
                        ]
                        genome_transitions[row, lane] = genomes[
                            first_row + lane, 1 + opponent_move * state_count + state, target
                        ]
        for machine in range(len(layer_by_round)):
            cycle_length = -(-MIN_CYCLE_LENGTH // periods[machine]) * periods[machine]
            for t in range(round_count - 1, -1, -1):
                tail_weights[t] = round_weights[t] + tail_weights[min(t + cycle_length, round_count)]
            current_mass[: 2 * pair_count] = 0.0
            outcome_counts[:] = 0.0
            for lane in range(lane_count):
                is_active = opponent_indices[machine] != self_indices[first_row + lane]
                for state in range(state_count):
                    current_mass[row_by_state[state], lane] = genomes[first_row + lane, 0, state] * is_active
            store_row(convergence_rounds, 0, round_count)
            store_row(weights, 1, round_weights[0])
            t = 1
            end = round_count
            next_checkpoint_round = cycle_length
            while t <= end:
                layer = layer_by_round[machine, t - 1]
                converged_at = load_row(convergence_rounds, 0)
                tail_weight = select_less_equal(t - cycle_length, converged_at, tail_weights[t], 0.0)
                store_row(weights, 0, load_row(weights, 1))
                store_row(weights, 1, select_less_equal(t, converged_at, padded_weights[t], tail_weight))
                _play_round(
                    transitions,
                    layer,
                    current_mass,
                    next_mass,
                    genome_transitions,
                    rule_mass,
                    outcome_counts,
                    lookups,
                    weights,
                    state_pairs,
                    tile,
                )
                current_mass, next_mass = next_mass, current_mass
                if t == next_checkpoint_round and t < round_count:
                    next_checkpoint_round = t + cycle_length
                    distance = _update_checkpoint(current_mass, checkpoint, 2 * pair_count * arrival_ranges[layer, 1])
                    if t > cycle_length and layer_by_round[machine, t] == layer_by_round[machine, t - cycle_length]:
                        tolerance = CONVERGENCE_TOLERANCE * cycle_length / round_count
                        candidate_round = select_less_equal(distance, tolerance, t, round_count)
                        store_row(
                            convergence_rounds, 0, select_less_equal(converged_at, t, converged_at, candidate_round)
                        )
                        end = 0
                        for lane in range(LANE_COUNT):
                            end = max(end, min(round_count, int(convergence_rounds[0, lane]) + cycle_length + 1))
                t += 1
            for lane in range(lane_count):
                record_match(batch, parameters, first_row + lane, machine, outcome_counts[:, lane], noise)
        for lane in range(lane_count if len(usage) else 0):
            for opponent_move in range(2):
                for state in range(state_count):
                    first_gene = (1 + opponent_move * state_count + state) * state_count
                    usage[first_row + lane, first_gene] += lookups[
                        2 * pair_count * opponent_move + row_by_state[state], lane
                    ]
        lookups[:] = 0.0
