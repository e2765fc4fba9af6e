"""The kernel for stochastic matches of lookup tables against small machines. Each SIMD lane holds one genome."""

import numpy as np

from gameopt import Array, compiled
from gameopt.toolkit import inner
from gameopt_problems._shared.simd import LANE_COUNT, allocate_lane_table, broadcast_scalar, load_row, store_row
from gameopt_problems.ipd.scoring.layouts.history_network import HistoryNetwork

from .common import KernelBatch, MatchParameters, flush_lookups, load_tables, record_match


@inner()
def _play_rounds(
    network: HistoryNetwork,
    machine: int,
    mass: Array,
    visits: Array,
    move_probability: Array,
    round_weights: Array,
    start: int,
    stop: int,
) -> None:
    """Add rounds `start` to `stop - 1` against `machine` to `visits`. The halves of `mass` alternate by round."""
    _, layer_by_round, first_step, steps, step_probability, _, _ = network
    half_length = len(mass) // 2
    for t in range(start, stop):
        previous_mass = mass[(t - 1) % 2 * half_length :]
        current_mass = mass[t % 2 * half_length :]
        layer = layer_by_round[machine, t - 1]
        weight = round_weights[t]
        row = 0
        cooperate_mass = total_mass = broadcast_scalar(0.0)
        for step in range(np.uint64(first_step[layer]), np.uint64(first_step[layer + 1])):
            for transition in range(2):
                flow = load_row(previous_mass, steps[step, transition]) * step_probability[step, transition]
                total_mass += flow
                cooperate_mass += flow * load_row(move_probability, steps[step, 2 + transition])
            visit_row = steps[step, 4]
            if visit_row >= 0:
                defect_mass = total_mass - cooperate_mass
                store_row(current_mass, row, cooperate_mass)
                store_row(current_mass, row + 1, defect_mass)
                store_row(visits, visit_row, load_row(visits, visit_row) + cooperate_mass * weight)
                store_row(visits, visit_row + 1, load_row(visits, visit_row + 1) + defect_mass * weight)
                cooperate_mass = total_mass = broadcast_scalar(0.0)
                row += 2


@compiled(nogil=True, error_model="numpy")
def play_history_networks(
    X: Array, batch: KernelBatch, parameters: MatchParameters, history_count: int, network: HistoryNetwork
) -> None:
    """Play each table of `X` against each machine of `network`, as a Markov chain.

    A node has two rows of `mass`: the probabilities of being at the node and playing C and D. Each round gathers them
    from the node's predecessors.
    """
    self_indices, _, usage, _ = batch
    round_weights, _, noise, opponent_indices, _ = parameters
    machines, _, _, _, _, transitions, transition_probability = network
    round_count = len(round_weights)
    max_row_count = 0
    for machine in range(len(machines)):  # ndarray.max() is slow to compile.
        max_row_count = max(max_row_count, 2 * machines[machine, 1])
    mass = allocate_lane_table(2 * max_row_count)
    visits = allocate_lane_table(max_row_count)
    initial_probability = allocate_lane_table(history_count)
    move_probability = allocate_lane_table(2 * history_count)
    lookups = allocate_lane_table(history_count)
    outcome_counts = allocate_lane_table(4)
    lane_mask = allocate_lane_table(1)
    for first_row in range(0, len(X), LANE_COUNT):
        lane_count = min(LANE_COUNT, len(X) - first_row)
        load_tables(X[first_row : first_row + lane_count], noise, initial_probability, move_probability)
        for machine in range(len(machines)):
            start_node = machines[machine, 0]
            machine_transitions = range(machines[machine, 2], machines[machine, 3])
            for row in range(2 * machines[machine, 1]):
                store_row(mass, row, 0.0)
                store_row(visits, row, 0.0)
            for lane in range(LANE_COUNT):
                lane_mask[0, lane] = lane < lane_count and opponent_indices[machine] != self_indices[first_row + lane]
            for history in range(history_count):
                flow = load_row(initial_probability, history) * load_row(lane_mask, 0)
                store_row(lookups, history, load_row(lookups, history) + flow)
                for move in range(2):
                    row = 2 * (history & (history_count // 4 - 1)) + move
                    store_row(mass, row, load_row(mass, row) + flow * load_row(move_probability, 2 * history + move))
                    store_row(visits, 2 * start_node + row, load_row(mass, row))
            _play_rounds(network, machine, mass, visits, move_probability, round_weights, np.int64(1), round_count - 1)
            if round_count > 1:
                # Each visit before the last round causes one lookup in the next round.
                for transition in machine_transitions if len(usage) else range(0):
                    flow = load_row(visits, transitions[transition, 0]) * (
                        transition_probability[transition] * round_weights[1]
                    )
                    store_row(
                        lookups,
                        transitions[transition, 1] // 2,
                        load_row(lookups, transitions[transition, 1] // 2) + flow,
                    )
                _play_rounds(
                    network, machine, mass, visits, move_probability, round_weights, round_count - 1, round_count
                )
            for outcome in range(4):
                store_row(outcome_counts, outcome, 0.0)
            for transition in machine_transitions:
                outcome = transitions[transition, 1] // 2 % 4
                flow = load_row(visits, transitions[transition, 0]) * transition_probability[transition]
                store_row(outcome_counts, outcome, load_row(outcome_counts, outcome) + flow)
            for lane in range(lane_count):
                record_match(batch, parameters, first_row + lane, machine, outcome_counts[:, lane], 0.0)
        flush_lookups(lookups, usage[first_row : first_row + lane_count])
