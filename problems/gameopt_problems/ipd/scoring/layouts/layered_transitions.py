"""The layout for kernels that hold one genome per SIMD lane and traverse the opponent's states round by round."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gameopt import Array
from gameopt.games import Machine

from .reachability import find_reachable_states, list_outgoing_transitions
from .transition_graph import TransitionGraph, build_transition_graph


class LayeredTransitions(NamedTuple):
    """Each machine's rounds, as transitions between the slots of consecutive layers.

    A slot is a reachable state within one layer. An arrival is a slot of the next layer with the outcome that leads to
    it, so each slot has four arrivals.
    """

    layer_by_round: Array
    """(machines, rounds)"""
    periods: Array
    """(machines,): the number of rounds after which the machine's layers repeat."""
    arrival_ranges: Array
    """(layers, 2): the first arrival that the layer leads to, and the slot count of the next layer."""
    first_transition: Array
    """(arrivals + 1,)"""
    sources: Array
    """(transitions,): `2 * source slot + genome's move`."""
    transition_probability: Array
    max_slot_count: int
    """The size of the largest layer."""


def _build_layer_transitions(graph: TransitionGraph, layer: Array, genome_noise: float) -> tuple[Array, Array, Array]:
    """Return the transition count of each arrival after `layer`, and the transitions' sources and probabilities."""
    source_states, edges, outcomes, targets = list_outgoing_transitions(graph, layer, 1)
    next_layer, target_slots = np.unique(targets, return_inverse=True)
    arrivals = 4 * target_slots + outcomes
    keys = np.concatenate([arrivals, arrivals ^ 1]) * len(layer) + np.tile(layer.searchsorted(source_states), 2)
    keys, transition_indices = np.unique(keys, return_inverse=True)
    flip_probability = [1 - genome_noise, genome_noise]
    probability = np.bincount(transition_indices, np.outer(flip_probability, graph.probability[edges]).ravel())
    is_possible = (
        np.bincount(transition_indices, np.repeat(flip_probability, len(edges))) > 0
    )  # Products may underflow.
    arrivals, source_slots = divmod(keys[is_possible], len(layer))
    transition_counts = np.bincount(arrivals, minlength=4 * len(next_layer))
    return transition_counts, 2 * source_slots + arrivals % 2, probability[is_possible]


def build_layered_transitions(
    machines: Sequence[Machine], noise: float, round_count: int, genome_noise: float
) -> LayeredTransitions:
    """Return the layout of `machines`, whose moves are flipped with probability `noise`.

    If `genome_noise` > 0, the transitions also include the genome's flips, and outcomes refer to its intended move.
    """
    layer_by_round, periods = [], []
    layer_transitions: list[tuple[Array, Array, Array]] = []
    for machine in machines:
        graph, layers, layer_indices = find_reachable_states(build_transition_graph([machine], noise), round_count)
        layer_by_round.append(layer_indices + len(layer_transitions))
        periods.append(len(layers) - layer_indices[len(layers)] if len(layers) < round_count else round_count)
        layer_transitions += [_build_layer_transitions(graph, layer, genome_noise) for layer in layers]
    transition_counts, sources, probabilities = zip(*layer_transitions, strict=True)
    arrival_counts = np.array(list(map(len, transition_counts)))
    return LayeredTransitions(
        layer_by_round=np.array(layer_by_round),
        periods=np.array(periods),
        arrival_ranges=np.column_stack([np.cumsum(arrival_counts) - arrival_counts, arrival_counts // 4]),
        first_transition=np.append(0, np.cumsum(np.concatenate(transition_counts))).astype(np.uint32),
        sources=np.concatenate(sources).astype(np.uint32),
        transition_probability=np.concatenate(probabilities),
        max_slot_count=int(arrival_counts.max() // 4),
    )


def count_traversed_transitions(transitions: LayeredTransitions) -> tuple[int, int]:
    """Return the number of transitions, and of nonempty arrivals, in one match against every machine."""

    def sum_over_rounds(values: Array) -> int:
        return int(np.add.reduceat(values, transitions.arrival_ranges[:, 0])[transitions.layer_by_round].sum())

    transition_counts = np.diff(transitions.first_transition).astype(int)
    return sum_over_rounds(transition_counts), sum_over_rounds(np.sign(transition_counts))
