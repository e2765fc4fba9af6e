"""The layout for `fsm` genomes, which play one at a time with the opponents' states across the SIMD lanes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gameopt import Array
from gameopt.games import Machine
from gameopt_problems._shared.simd import LANE_COUNT

from .reachability import find_reachable_states, list_outgoing_transitions
from .transition_graph import build_transition_graph, compute_defect_probabilities, rank_duplicates

MAX_GROUP_STATES = 64
"""The working set of a group with this many states fits in the L1 cache."""


class LaneGroups(NamedTuple):
    """Machines in groups that play one genome in lockstep, so that their states fill the lanes.

    A slot is a state within one layer of its group. Each layer is padded to blocks of `LANE_COUNT` slots. The
    transitions that leave a layer first compute partial sums. Then, two per step, they compute each block of the next
    layer: its slots after the machine's C, and after its D.
    """

    layer_by_round: Array
    """(groups, rounds)"""
    layers: Array
    """(layers, 6): first block, block count, first transition, first partial sum, partial sum count, slot count."""
    machine_by_slot: Array
    """(blocks, LANE_COUNT)"""
    defect_probability: Array
    """(blocks, LANE_COUNT)"""
    is_last_block: Array
    """(blocks,): whether the next block has different machines in its lanes."""
    partial_sum_ends: Array
    """The end offset of each partial sum's transitions."""
    sources: Array
    """(transitions,): `2 * slot + genome's move`, within the layer. Partial sums are numbered after the last block."""
    transition_probability: Array


def _group_machines(machines: Sequence[Machine]) -> list[list[int]]:
    """Pack the machine indices, smallest first, into groups of at most `MAX_GROUP_STATES` states or one machine."""
    groups: list[list[int]] = []
    capacity = 0
    for index in sorted(range(len(machines)), key=lambda index: len(machines[index].play)):
        state_count = len(machines[index].play)
        if state_count > capacity:
            groups.append([])
            capacity = MAX_GROUP_STATES
        groups[-1].append(index)
        capacity -= state_count
    return groups


def _pack_transitions(
    arrivals: Array, sources: Array, probability: Array, row_count: int
) -> tuple[Array, Array, Array]:
    """Return the sources and probabilities with exactly two transitions per arrival, and the ends of the partial sums.

    For an arrival with more than two transitions, all but the first form a partial sum. As sources, the partial sums
    are numbered from `row_count`.
    """
    order = np.argsort(arrivals, kind="stable")
    arrivals, sources, probability = arrivals[order], sources[order], probability[order]
    ranks = rank_duplicates(arrivals)
    transition_counts = np.bincount(arrivals)
    is_summed = (transition_counts[arrivals] > 2) & (ranks > 0)
    summed_arrivals = np.flatnonzero(transition_counts > 2)
    transition_indices = np.append((2 * arrivals + ranks)[~is_summed], 2 * summed_arrivals + 1)
    step_transition_count = 4 * LANE_COUNT * (arrivals[-1] // (2 * LANE_COUNT) + 1)
    partial_sum_rows = row_count + np.arange(len(summed_arrivals))
    step_sources = np.bincount(
        transition_indices, np.append(sources[~is_summed], partial_sum_rows), step_transition_count
    )
    step_probability = np.bincount(
        transition_indices, np.append(probability[~is_summed], np.ones(len(summed_arrivals))), step_transition_count
    )
    return (
        np.append(sources[is_summed], step_sources).astype(np.uint32),
        np.append(probability[is_summed], step_probability),
        np.cumsum(transition_counts[summed_arrivals] - 1),
    )


def build_lane_groups(machines: Sequence[Machine], noise: float, round_count: int) -> LaneGroups:
    """Return the layout of `machines`, whose moves are flipped with probability `noise`."""
    layer_by_round, machine_blocks, defect_blocks, all_sources, all_probabilities = [], [], [], [], []
    layer_headers: list[tuple[int, ...]] = []
    partial_sum_ends: list[int] = []
    block_count = transition_count = 0
    for group in _group_machines(machines):
        graph = build_transition_graph([machines[index] for index in group], noise)
        _, layers, layer_indices = find_reachable_states(graph, round_count)
        layer_by_round.append(layer_indices + len(layer_headers))
        machine_by_state = np.full(len(graph.first_edge) - 1, -1)
        machine_by_state[graph.starts] = group
        defect_probability = compute_defect_probabilities(graph)
        for layer in layers:
            source_states, edges, outcomes, targets = list_outgoing_transitions(graph, layer, 1)
            machine_by_state[targets] = machine_by_state[source_states]
            blocks, lanes = divmod(np.unique(targets, return_inverse=True)[1], LANE_COUNT)
            arrivals = (2 * blocks + outcomes // 2) * LANE_COUNT + lanes
            sources = 2 * layer.searchsorted(source_states) + outcomes % 2
            padded_layer = np.append(layer, np.full(-len(layer) % LANE_COUNT, layer[-1])).reshape(-1, LANE_COUNT)
            sources, probability, ends = _pack_transitions(
                arrivals, sources, graph.probability[edges], 2 * padded_layer.size
            )
            layer_headers.append(
                (block_count, len(padded_layer), transition_count, len(partial_sum_ends), len(ends), len(layer))
            )
            partial_sum_ends += (ends + transition_count).tolist()
            machine_blocks.append(machine_by_state[padded_layer])
            defect_blocks.append(defect_probability[padded_layer])
            all_sources.append(sources)
            all_probabilities.append(probability)
            block_count += len(padded_layer)
            transition_count += len(sources)
    machine_by_slot = np.concatenate(machine_blocks)
    return LaneGroups(
        layer_by_round=np.array(layer_by_round),
        layers=np.array(layer_headers),
        machine_by_slot=machine_by_slot,
        defect_probability=np.concatenate(defect_blocks),
        is_last_block=np.diff(machine_by_slot, axis=0, append=-1).any(axis=1),
        partial_sum_ends=np.array(partial_sum_ends, np.uint32),
        sources=np.concatenate(all_sources),
        transition_probability=np.concatenate(all_probabilities),
    )
