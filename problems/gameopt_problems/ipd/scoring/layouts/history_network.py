"""The layout for lookup tables against small machines: all reachable combinations of state and history suffix."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gameopt import Array

from .reachability import ReachableSets, list_outgoing_transitions
from .transition_graph import TransitionGraph, compute_defect_probabilities, rank_duplicates


class HistoryNetwork(NamedTuple):
    """Every transition that is possible in each round of a match with any lookup table.

    A node is a machine state with the genome's suffix: its last `memory - 1` outcomes. It has two rows, for the
    genome's C and D. A layer lists the transitions into each node of a round, two per step, because a loop of fixed
    length is much faster.
    """

    machines: Array
    """(machines, 4): the first initial node, the node capacity, and the machine's range in `transitions`."""
    layer_by_round: Array
    """(machines, rounds)"""
    first_step: Array
    """(layers + 1,)"""
    steps: Array
    """(steps, 5): the two source rows within their layer; `2 * history` for the two resulting histories; and the target
    node's first row in the visit table, or -1 if the next step has the same target."""
    step_probability: Array
    """(steps, 2): 0 for a padding transition."""
    transitions: Array
    """(transitions, 2): every transition that leaves a row of the visit table, as that row and `2 * history`."""
    transition_probability: Array


def _group_nodes_by_outcomes(graph: TransitionGraph, nodes: Array, suffix_count: int) -> tuple[Array, Array]:
    """Return one representative per group of `nodes` with equal suffix and move, and each node's group index.

    The groups of the initial nodes come first, as in the first layer.
    """
    move_classes = np.unique(compute_defect_probabilities(graph), return_inverse=True)[1][nodes // suffix_count]
    initial_class = move_classes[nodes.searchsorted(graph.starts[0] * suffix_count)]
    keys = np.where(move_classes == initial_class, 0, move_classes + 1) * suffix_count + nodes % suffix_count
    _, first_indices, groups = np.unique(keys, return_index=True, return_inverse=True)
    return nodes[first_indices], groups


def _list_transitions_by_target(
    graph: TransitionGraph, nodes: Array, suffix_count: int
) -> tuple[Array, Array, Array, Array]:
    """Return the source, probability, history and target of the transitions that leave `nodes`, sorted by target."""
    sources, edges, histories, targets = list_outgoing_transitions(graph, nodes, suffix_count)
    order = np.argsort(targets, kind="stable")
    return sources[order], graph.probability[edges[order]], histories[order], targets[order]


def _build_layer_steps(
    graph: TransitionGraph, layer: Array, suffix_count: int, nodes: Array, visit_indices: Array
) -> tuple[Array, Array]:
    """Return the `steps` and `step_probability` that leave `layer`. `visit_indices` is parallel to `nodes`."""
    sources, probability, histories, targets = _list_transitions_by_target(graph, layer, suffix_count)
    column = rank_duplicates(targets) % 2
    step = np.cumsum(column == 0) - 1
    steps = np.full((step[-1] + 1, 5), [0, 0, 0, 0, -1], np.int32)
    steps[step, column] = 2 * layer.searchsorted(sources) + histories % 2
    steps[step, 2 + column] = 2 * histories
    # Targets of the last round may be missing from `nodes`. The kernel never follows those transitions.
    is_last = np.diff(targets, append=-1) != 0
    steps[step[is_last], 4] = 2 * visit_indices.take(nodes.searchsorted(targets[is_last]), mode="clip")
    step_probability = np.zeros((len(steps), 2))
    step_probability[step, column] = probability
    return steps, step_probability


def build_history_network(
    reachable_sets: Sequence[ReachableSets], suffix_count: int, counting_flags: Sequence[bool]
) -> HistoryNetwork:
    """Return the network of the machines that have these `reachable_sets`.

    A counting machine has far more nodes in total than in any round, so its nodes share rows of the visit table.
    """
    machines, layer_by_round, step_probability, transitions, transition_probability = [], [], [], [], []
    steps: list[Array] = []
    transition_count = 0
    for (graph, layers, layer_indices), is_counting in zip(reachable_sets, counting_flags, strict=True):
        nodes = np.unique(np.concatenate(layers))
        if is_counting:
            representatives, visit_indices = _group_nodes_by_outcomes(graph, nodes, suffix_count)
        else:
            representatives = nodes
            visit_indices = np.arange(len(nodes))
        layer_by_round.append(layer_indices + len(steps))
        for layer in layers:
            layer_steps, probability = _build_layer_steps(graph, layer, suffix_count, nodes, visit_indices)
            steps.append(layer_steps)
            step_probability.append(probability)
        sources, probability, histories, _ = _list_transitions_by_target(graph, representatives, suffix_count)
        transitions.append(
            np.column_stack([2 * visit_indices[nodes.searchsorted(sources)] + histories % 2, 2 * histories])
        )
        transition_probability.append(probability)
        start_node = visit_indices[nodes.searchsorted(layers[0][0])]
        capacity = max(len(representatives), *map(len, layers))
        machines.append((start_node, capacity, transition_count, transition_count + len(sources)))
        transition_count += len(sources)
    return HistoryNetwork(
        machines=np.array(machines),
        layer_by_round=np.array(layer_by_round),
        first_step=np.cumsum([0, *map(len, steps)]),
        steps=np.concatenate(steps),
        step_probability=np.concatenate(step_probability),
        transitions=np.concatenate(transitions),
        transition_probability=np.concatenate(transition_probability),
    )
