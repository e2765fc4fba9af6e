"""The kernel for `fsm` genomes without noise against stochastic machines.

Few pairs of the two players' states are reachable. They form a small Markov chain, whose matrix powers are summed.
Dense matrices are stored in strips of `2 * LANE_COUNT` columns, so a matrix row takes two lane-table rows per strip.
"""

from typing import Any

import numpy as np

from gameopt import Array, compiled
from gameopt_problems._shared.simd import (
    LANE_COUNT,
    add_scaled_rows,
    allocate_lane_table,
    create_zero_rows,
    load_row,
    store_row,
)
from gameopt_problems.ipd.scoring.layouts.transition_graph import TransitionGraph

from .common import KernelBatch, MatchParameters, record_match

MAX_DENSE_PAIRS = 16 * LANE_COUNT
_TWO_ROWS = (0, 1)
# The columns of `transitions`: the source pair, the target pair, the genome's rule and the opponent's edge.
_SOURCE, _TARGET, _RULE, _EDGE = range(4)


@compiled(_nrt=False)
def _multiply_sparse_by_dense(
    transitions: Array, probability: Array, matrix: Array, product: Array, strip_height: int, row_count: int
) -> None:
    """Write the sparse transition matrix (`transitions`, `probability`) times the dense `matrix` to `product`."""
    for strip in range(0, row_count, strip_height):
        total = create_zero_rows(_TWO_ROWS)
        for transition in range(len(transitions)):
            if transition and transitions[transition, _SOURCE] != transitions[transition - 1, _SOURCE]:
                total = create_zero_rows(_TWO_ROWS)
            total = add_scaled_rows(
                total, matrix, strip + 2 * transitions[transition, _TARGET], probability[transition]
            )
            store_row(product, strip + 2 * transitions[transition, _SOURCE], total[0])
            store_row(product, strip + 2 * transitions[transition, _SOURCE] + 1, total[1])


@compiled(forceinline=True, _nrt=False)
def _multiply_vector_by_strip(vector: Array, matrix: Array, strip: int, pair_count: int) -> tuple[Any, ...]:
    """Return `vector` times the strip of `matrix` at row `strip`. Four accumulators hide the addition latency."""
    a = b = c = d = create_zero_rows(_TWO_ROWS)
    for group in range(-(-pair_count // 4)):
        pair = np.uint64(4 * group)
        row = strip + 8 * group
        a = add_scaled_rows(a, matrix, row, vector[pair])
        b = add_scaled_rows(b, matrix, row + 2, vector[pair + np.uint64(1)])
        c = add_scaled_rows(c, matrix, row + 4, vector[pair + np.uint64(2)])
        d = add_scaled_rows(d, matrix, row + 6, vector[pair + np.uint64(3)])
    return (a[0] + b[0]) + (c[0] + d[0]), (a[1] + b[1]) + (c[1] + d[1])


@compiled()
def _sum_matrix_powers(
    pair_count: int,
    transitions: Array,
    probability: Array,
    step_count: int,
    power: Array,
    buffer: Array,
    vectors: Array,
) -> Array:
    """Return the expected visits to each pair in `step_count` rounds, starting from pair 0.

    If that is cheaper, a dense matrix power advances `stride` rounds at a time, and Horner's rule fills in the rounds
    between. `power`, `buffer` and `vectors` are workspace.
    """
    vector_length = -(-pair_count // (2 * LANE_COUNT)) * 2
    strip_height = -(-pair_count // 4) * 8
    for row in range(4 * vector_length):
        store_row(vectors, row, 0.0)
    # The offsets of four vectors in `vectors`. `elements` is a view of the same four, by pair.
    stride_sum = 0
    distribution = vector_length
    visits = 2 * vector_length
    product = 3 * vector_length
    elements = vectors[: 4 * vector_length].reshape(4, -1)
    elements[1, 0] = 1.0
    stride = int(np.sqrt(step_count * pair_count / (2 * len(transitions))))
    remainder = step_count
    if stride > 1 and pair_count <= MAX_DENSE_PAIRS:
        row_count = strip_height * vector_length // 2
        for row in range(row_count):
            store_row(power, row, 0.0)
        for transition in range(len(transitions)):
            column, lane = divmod(np.int64(transitions[transition, _TARGET]), LANE_COUNT)
            power[column // 2 * strip_height + 2 * transitions[transition, _SOURCE] + column % 2, lane] += probability[
                transition
            ]
        for _ in range(stride - 1):
            _multiply_sparse_by_dense(transitions, probability, power, buffer, strip_height, row_count)
            power, buffer = buffer, power
        for _ in range(step_count // stride):
            for row in range(0, vector_length, 2):
                low, high = _multiply_vector_by_strip(elements[1], power, row // 2 * strip_height, pair_count)
                store_row(vectors, product + row, low)
                store_row(vectors, product + row + 1, high)
            for row in range(vector_length):
                total = load_row(vectors, stride_sum + row) + load_row(vectors, distribution + row)
                store_row(vectors, stride_sum + row, total)
                store_row(vectors, distribution + row, load_row(vectors, product + row))
        remainder = step_count % stride
        step_count = stride
    for step in range(step_count - 1, -1, -1):
        for row in range(vector_length):
            total = load_row(vectors, stride_sum + row) + load_row(vectors, distribution + row) * (step < remainder)
            store_row(vectors, product + row, total)
        for transition in range(len(transitions)):
            elements[3, transitions[transition, _TARGET]] += (
                elements[2, transitions[transition, _SOURCE]] * probability[transition]
            )
        for row in range(vector_length):
            store_row(vectors, visits + row, load_row(vectors, product + row))
    return elements[2]


@compiled(nogil=True)
def play_noiseless_fsms(
    moves: Array,
    next_states: Array,
    batch: KernelBatch,
    parameters: MatchParameters,
    graph: TransitionGraph,
    first_edge_by_move: Array,
    max_opponent_states: int,
    max_opponent_edges: int,
) -> None:
    """Play each genome against each machine of `graph`.

    A pair is the opponent's state together with the genome's node, which is `2 * state + move`.
    """
    self_indices, _, usage, _ = batch
    round_weights, _, _, opponent_indices, _ = parameters
    starts, _, edge_outcome, edge_probability, edge_target = graph
    state_count = moves.shape[1] // 2
    round_count = len(round_weights)
    discount = round_weights[min(1, round_count - 1)]
    state_mask = 2 ** int(np.log2(max_opponent_states) + 1) - 1
    max_pairs = max_opponent_states * 2 * state_count + 1
    max_transitions = max_opponent_edges * state_count
    pair_indices = np.full((state_mask + 1, 2 * state_count), -1, np.int32)
    pairs = np.empty((max_pairs, 2), np.uint32)
    transitions = np.empty((max_transitions, 4), np.uint32)
    probability = np.empty(max_transitions)
    power = allocate_lane_table(MAX_DENSE_PAIRS**2 // LANE_COUNT)
    buffer = allocate_lane_table(MAX_DENSE_PAIRS**2 // LANE_COUNT)
    vectors = allocate_lane_table(4 * (max_pairs // LANE_COUNT + 2))
    total_visits = np.empty(max_pairs)
    outcome_counts = np.empty(4)
    for row in range(len(moves)):
        for machine in range(len(starts)):
            if opponent_indices[machine] == self_indices[row]:
                continue
            pairs[0, 0] = starts[machine]
            pairs[0, 1] = moves[row, -1]
            pair_indices[starts[machine] & state_mask, moves[row, -1]] = 0
            pair = transition_count = 0
            pair_count = 1
            while pair < pair_count:
                node = pairs[pair, 1]
                edge_group = np.uint64(2 * pairs[pair, 0] + (node & 1))
                for edge in range(first_edge_by_move[edge_group], first_edge_by_move[edge_group + np.uint64(1)]):
                    target = edge_target[edge]
                    rule = np.uint64((edge_outcome[edge] >> 1) * state_count + (node >> 1))
                    next_node = np.uint64(2 * next_states[row, rule] + moves[row, rule])
                    # Branch-free, because the processor cannot predict whether the pair is new.
                    stored_index = pair_indices[np.uint64(target & state_mask), next_node]
                    next_pair = stored_index + (stored_index < 0) * (pair_count + 1)
                    pair_indices[np.uint64(target & state_mask), next_node] = next_pair
                    pairs[pair_count, 0] = target
                    pairs[pair_count, 1] = next_node
                    transitions[transition_count, _SOURCE] = pair
                    transitions[transition_count, _TARGET] = next_pair
                    transitions[transition_count, _RULE] = rule
                    transitions[transition_count, _EDGE] = edge
                    probability[transition_count] = edge_probability[edge] * discount
                    pair_count += stored_index < 0
                    transition_count += 1
                pair += 1
            visits = _sum_matrix_powers(
                pair_count, transitions[:transition_count], probability, round_count - 1, power, buffer, vectors
            )
            for pair in range(pair_count):
                pair_indices[pairs[pair, 0] & state_mask, pairs[pair, 1]] = -1
                total_visits[pair] = pair == 0
            # Each visit before the last round causes one lookup, and one visit in the next round.
            for transition in range(transition_count):
                flow = visits[transitions[transition, _SOURCE]] * probability[transition]
                total_visits[transitions[transition, _TARGET]] += flow
                if len(usage):
                    usage[row, transitions[transition, _RULE]] += flow
            outcome_counts[:] = 0.0
            for transition in range(transition_count):
                edge = transitions[transition, _EDGE]
                outcome_counts[edge_outcome[edge]] += (
                    total_visits[transitions[transition, _SOURCE]] * edge_probability[edge]
                )
            record_match(batch, parameters, row, machine, outcome_counts, 0.0)
