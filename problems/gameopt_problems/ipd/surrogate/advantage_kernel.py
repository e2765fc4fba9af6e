"""The compiled forward-backward pass that computes the action values of every rule of an `fsm`."""

from typing import NamedTuple

import numpy as np

from gameopt import Array, compiled
from gameopt_problems._shared.simd import LANE_COUNT, allocate_lane_table, load_row, multiply_add, store_row
from gameopt_problems.ipd.scoring.layouts.transition_graph import TransitionGraph


class AdvantageTables(NamedTuple):
    """The inputs of `accumulate_action_values` that are the same for every genome."""

    round_weights: Array
    sample_weights: Array
    """The weight of each round's lookups in the estimate. Rounds with the weight 0 are not sampled."""
    noise: float
    graph: TransitionGraph
    state_offsets: Array
    """The index in `graph` of each opponent's first state, and finally the total number of states."""
    rewards: Array
    """The expected payoff, at index `2 * opponent state + genome's move`."""
    blocks: tuple[int, ...]
    """An element for each block of `LANE_COUNT` genome states. A tuple's length is a compile-time constant."""


@compiled(forceinline=True, _nrt=False)
def _apply_noise(table: Array, state_count: int, block_count: int, noise: float) -> None:
    """Mix the rows of the genome's two moves in place. The operator is symmetric, so both passes use it."""
    for state in range(state_count):
        for row in range(2 * state * block_count, (2 * state + 1) * block_count):
            c = load_row(table, row)
            d = load_row(table, row + block_count)
            store_row(table, row, multiply_add(d - c, noise, c))
            store_row(table, row + block_count, multiply_add(c - d, noise, d))


@compiled(nogil=True)
def accumulate_action_values(
    choices: Array, opening: int, values: Array, usage: Array, tables: AdvantageTables
) -> None:
    """Add to `values[rule, choice]` the score that follows if `rule` makes `choice` once, summed over its lookups.

    With `stride = len(tables.blocks) * LANE_COUNT`, a rule is `opponent's move * stride + state` and a choice is
    `move * stride + next state`. `choices[rule]` is the genome's choice, and `opening` its first move. Each rule's
    lookup count is added to `usage`.
    """
    round_weights, sample_weights, noise, graph, state_offsets, rewards, blocks = tables
    start_states, first_edge, outcome, probability, target = graph
    block_count = len(blocks)
    round_count = len(round_weights)
    max_states = np.diff(state_offsets).max()
    rule_count = 2 * block_count * LANE_COUNT
    choice_rows = allocate_lane_table(2 * block_count * max_states)
    rule_rows = allocate_lane_table(2 * block_count * max_states)
    value_rows = values.reshape(-1, LANE_COUNT)
    values_by_choice = choice_rows.reshape(max_states, rule_count)
    values_by_rule = rule_rows.reshape(max_states, rule_count)
    sampled_lookups = np.empty((np.count_nonzero(sample_weights), max_states, rule_count))
    for opponent in range(len(start_states)):
        offset = state_offsets[opponent]
        state_count = state_offsets[opponent + 1] - offset
        row_count = 2 * block_count * state_count
        edge_offset = first_edge[offset]
        edge_probabilities = probability[edge_offset : first_edge[offset + state_count]]
        edge_count = len(edge_probabilities)
        source_rows = np.empty(edge_count, np.uint32)
        target_rows = np.empty(edge_count, np.uint32)
        for state in range(state_count):
            for edge in range(first_edge[offset + state], first_edge[offset + state + 1]):
                source_rows[edge - edge_offset] = (2 * state + (outcome[edge] & 1)) * block_count
                target_rows[edge - edge_offset] = (2 * (target[edge] - offset) + (outcome[edge] >> 1)) * block_count

        # Forward pass: the two tables hold probabilities.
        sample_index = 0
        for row in range(row_count):
            store_row(choice_rows, row, 0.0)
        values_by_choice[start_states[opponent] - offset, opening * block_count * LANE_COUNT] = 1.0
        for t in range(1, round_count):
            _apply_noise(choice_rows, state_count, block_count, noise)
            for row in range(row_count):
                store_row(rule_rows, row, 0.0)
            for edge in range(edge_count):
                for block in range(block_count):
                    row = target_rows[edge] + block
                    mass = load_row(choice_rows, source_rows[edge] + block)
                    store_row(rule_rows, row, multiply_add(mass, edge_probabilities[edge], load_row(rule_rows, row)))
            for row in range(row_count):
                store_row(choice_rows, row, 0.0)
            for rule in range(rule_count):
                for state in range(state_count):
                    values_by_choice[state, choices[rule]] += values_by_rule[state, rule]
            if sample_weights[t]:
                for state in range(state_count):
                    for rule in range(rule_count):
                        sampled_lookups[sample_index, state, rule] = values_by_rule[state, rule] * sample_weights[t]
                sample_index += 1

        # Backward pass: they hold the expected remaining score.
        for row in range(row_count):
            store_row(rule_rows, row, 0.0)
        for t in range(round_count - 1, 0, -1):
            for state_move in range(2 * state_count):
                for block in range(block_count):
                    reward = rewards[2 * offset + state_move] * round_weights[t]
                    store_row(choice_rows, state_move * block_count + block, reward)
            for edge in range(edge_count):
                for block in range(block_count):
                    row = source_rows[edge] + block
                    value = load_row(rule_rows, target_rows[edge] + block)
                    total = multiply_add(value, edge_probabilities[edge], load_row(choice_rows, row))
                    store_row(choice_rows, row, total)
            _apply_noise(choice_rows, state_count, block_count, noise)
            for rule in range(rule_count):
                for state in range(state_count):
                    values_by_rule[state, rule] = values_by_choice[state, choices[rule]]
            if sample_weights[t]:
                sample_index -= 1
                for state in range(state_count):
                    for rule in range(rule_count):
                        lookups = sampled_lookups[sample_index, state, rule]
                        usage[rule] += lookups * round_weights[t]
                        for block in range(2 * block_count):
                            row = 2 * block_count * rule + block
                            value = load_row(choice_rows, 2 * block_count * state + block)
                            store_row(value_rows, row, multiply_add(value, lookups, load_row(value_rows, row)))
