"""The kernel for lookup tables against machines whose `HistoryNetwork` would be too large.

Each SIMD lane holds one genome. A suffix is a history without its oldest outcome.
"""

import numpy as np

from gameopt import Array, compiled
from gameopt.toolkit import inner
from gameopt_problems._shared.simd import (
    LANE_COUNT,
    add_scaled_rows,
    allocate_lane_table,
    broadcast_scalar,
    create_zero_rows,
    load_row,
    multiply_add,
    store_row,
)
from gameopt_problems.ipd.scoring.layouts.layered_transitions import LayeredTransitions

from .common import KernelBatch, MatchParameters, flush_lookups, load_tables, record_match

_OLDEST_OUTCOMES = (0, 1, 2, 3)


def sort_histories_by_newest_outcome(memory: int) -> Array:
    """Return the history indices with the newest outcome most significant. `memory=1` is padded to two rounds."""
    digit_count = max(2, memory)
    return np.arange(4**digit_count).reshape((4,) * digit_count).T.ravel() % 4**memory


@inner()
def _play_round(
    transitions: LayeredTransitions,
    layer: int,
    current_mass: Array,
    next_mass: Array,
    cooperate_probability: Array,
    outcome_counts: Array,
    lookups: Array,
    weights: Array,
) -> None:
    """Propagate `current_mass` to `next_mass`.

    Adds the outcomes of the current round to `outcome_counts` with `weights[0]`, and the lookups of the next round to
    `lookups`, unless it is empty, with `weights[1]`. The four histories that share a suffix are summed.
    """
    _, _, arrival_ranges, first_transition, sources, transition_probability, _ = transitions
    suffix_count = len(cooperate_probability) // 4
    first_arrival = arrival_ranges[layer, 0]
    outcome_weight = weights[0]
    lookup_weight = weights[1]
    for arrival in range(4 * arrival_ranges[layer, 1]):
        transition_start = np.uint64(first_transition[np.uint64(first_arrival + arrival)])
        transition_stop = np.uint64(first_transition[np.uint64(first_arrival + arrival + 1)])
        slot = arrival >> 2
        outcome = arrival & 3
        arrival_mass = broadcast_scalar(0.0)
        for group in range(suffix_count >> 2):
            flows = create_zero_rows(_OLDEST_OUTCOMES)
            history = outcome * suffix_count + 4 * group
            for transition in range(transition_start, transition_stop):
                source_row = sources[transition] * suffix_count + 4 * group
                flows = add_scaled_rows(flows, current_mass, source_row, transition_probability[transition])
            cooperate_mass = flows[0] * load_row(cooperate_probability, history)
            total_mass = flows[0]
            for oldest_outcome in range(1, 4):
                cooperate_mass = multiply_add(
                    flows[oldest_outcome], load_row(cooperate_probability, history + oldest_outcome), cooperate_mass
                )
                total_mass = total_mass + flows[oldest_outcome]
            store_row(next_mass, 2 * slot * suffix_count + (history >> 2), cooperate_mass)
            store_row(next_mass, (2 * slot + 1) * suffix_count + (history >> 2), total_mass - cooperate_mass)
            arrival_mass += total_mass
            if len(lookups):
                for oldest_outcome in range(4):
                    row = history + oldest_outcome
                    store_row(lookups, row, multiply_add(flows[oldest_outcome], lookup_weight, load_row(lookups, row)))
        store_row(
            outcome_counts, outcome, multiply_add(arrival_mass, outcome_weight, load_row(outcome_counts, outcome))
        )


@compiled(nogil=True, error_model="numpy")
def play_table_chains(
    X: Array,
    batch: KernelBatch,
    parameters: MatchParameters,
    history_count: int,
    transitions: LayeredTransitions,
    history_order: Array,
) -> None:
    """Play each table of `X` against each machine of `transitions`, as a Markov chain.

    For each slot, the mass tables hold the probabilities of playing C after each suffix, and then those of playing D.
    `history_order` is the result of `sort_histories_by_newest_outcome`.
    """
    self_indices, _, usage, _ = batch
    round_weights, _, noise, opponent_indices, _ = parameters
    suffix_count = len(history_order) // 4
    padded_weights = np.zeros(len(round_weights) + 1)
    for t in range(len(round_weights)):
        padded_weights[t] = round_weights[t]
    current_mass = allocate_lane_table(2 * suffix_count * transitions.max_slot_count)
    next_mass = allocate_lane_table(2 * suffix_count * transitions.max_slot_count)
    initial_probability = allocate_lane_table(history_count)
    move_probability = allocate_lane_table(2 * history_count)
    cooperate_probability = allocate_lane_table(len(history_order))
    lookups = allocate_lane_table(history_count)
    sorted_lookups = allocate_lane_table(len(history_order) if len(usage) else 0)
    lane_mask = allocate_lane_table(1)
    outcome_counts = allocate_lane_table(4)
    for first_row in range(0, len(X), LANE_COUNT):
        lane_count = min(LANE_COUNT, len(X) - first_row)
        load_tables(X[first_row : first_row + lane_count], noise, initial_probability, move_probability)
        for index in range(len(history_order)):
            store_row(cooperate_probability, index, load_row(move_probability, 2 * history_order[index]))
        for machine in range(len(opponent_indices)):
            for lane in range(LANE_COUNT):
                lane_mask[0, lane] = lane < lane_count and opponent_indices[machine] != self_indices[first_row + lane]
            for row in range(2 * suffix_count):
                store_row(current_mass, row, 0.0)
            for index in range(0, len(history_order), len(history_order) // history_count):
                history = history_order[index]
                flow = load_row(initial_probability, history) * load_row(lane_mask, 0)
                store_row(lookups, history, load_row(lookups, history) + flow)
                for move in range(2):
                    row = move * suffix_count + index // 4
                    move_flow = flow * load_row(move_probability, 2 * history + move)
                    store_row(current_mass, row, load_row(current_mass, row) + move_flow)
            for outcome in range(4):
                store_row(outcome_counts, outcome, 0.0)
            for t in range(len(round_weights)):
                layer = transitions.layer_by_round[machine, t]
                weights = padded_weights[t:]
                _play_round(
                    transitions,
                    layer,
                    current_mass,
                    next_mass,
                    cooperate_probability,
                    outcome_counts,
                    sorted_lookups,
                    weights,
                )
                current_mass, next_mass = next_mass, current_mass
            for lane in range(lane_count):
                record_match(batch, parameters, first_row + lane, machine, outcome_counts[:, lane], 0.0)
        for index in range(len(sorted_lookups)):
            history = history_order[index]
            store_row(lookups, history, load_row(lookups, history) + load_row(sorted_lookups, index))
            store_row(sorted_lookups, index, 0.0)
        flush_lookups(lookups, usage[first_row : first_row + lane_count])
