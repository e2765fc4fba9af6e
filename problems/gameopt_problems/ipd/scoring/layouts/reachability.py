"""The nodes of a transition graph that are reachable in each round.

A node is `state * suffix_count + suffix`, where the suffix is the genome's last `memory - 1` outcomes. With
`suffix_count=1` the nodes are the states. A layer is the sorted set of nodes that are reachable in one round.
"""

from typing import NamedTuple

import numpy as np

from gameopt import Array, GameoptError
from gameopt.games import Machine

from .transition_graph import TransitionGraph

MAX_REACHABLE_STATES = 30_000_000
MAX_UNROLLED_STATES = 200_000


class ReachableSets(NamedTuple):
    """The distinct layers of a graph."""

    graph: TransitionGraph
    layers: list[Array]
    layer_by_round: Array
    """(rounds,): indices into `layers`."""


class OutgoingTransitions(NamedTuple):
    """The transitions that leave a set of nodes, as parallel arrays."""

    source: Array
    edge: Array
    history: Array
    """The source's suffix, extended by the edge's outcome."""
    target: Array


def list_outgoing_transitions(graph: TransitionGraph, nodes: Array, suffix_count: int) -> OutgoingTransitions:
    """Return one transition for each edge of each of `nodes`."""
    states = nodes // suffix_count
    edge_counts = graph.first_edge[states + 1] - graph.first_edge[states]
    edges = np.repeat(graph.first_edge[states + 1] - np.cumsum(edge_counts), edge_counts) + np.arange(edge_counts.sum())
    sources = np.repeat(nodes, edge_counts)
    histories = 4 * (sources % suffix_count) + graph.outcome[edges]
    return OutgoingTransitions(sources, edges, histories, graph.target[edges] * suffix_count + histories % suffix_count)


def find_reachable_sets(
    graph: TransitionGraph, suffix_count: int, round_count: int, max_nodes: int
) -> ReachableSets | None:
    """Return the layers of the first `round_count` rounds, or None if their total size exceeds `max_nodes`."""
    nodes = (graph.starts[:, None] * suffix_count + np.arange(suffix_count)).ravel()
    layers: list[Array] = []
    layer_indices: dict[bytes, int] = {}
    node_count = 0
    while len(layers) < round_count and (key := nodes.tobytes()) not in layer_indices:
        layer_indices[key] = len(layers)
        layers.append(nodes)
        node_count += len(nodes)
        if node_count > max_nodes:
            return None
        nodes = np.unique(list_outgoing_transitions(graph, nodes, suffix_count).target)
    cycle_start = layer_indices.get(nodes.tobytes(), 0)
    t = np.arange(round_count)
    periodic_layers = cycle_start + (t - cycle_start) % (len(layers) - cycle_start)
    return ReachableSets(graph, layers, np.where(t < len(layers), t, periodic_layers))


def find_reachable_states(graph: TransitionGraph, round_count: int) -> ReachableSets:
    """Return the layers of states, without suffixes. Raise `GameoptError` above `MAX_REACHABLE_STATES`."""
    reachable_sets = find_reachable_sets(graph, 1, round_count, MAX_REACHABLE_STATES)
    if reachable_sets is None:
        raise GameoptError(
            f"An opponent has too many states to score rounds={round_count} exactly: "
            f"more than {MAX_REACHABLE_STATES:,} are reachable."
        )
    return reachable_sets


def unroll_machine(machine: Machine, round_count: int) -> Machine:
    """Return `machine` with separate states for each round, merging those that are equivalent until the match ends.

    Returns `machine` itself if more than `MAX_UNROLLED_STATES` states would have to be enumerated.
    """
    layers = [machine.start.nonzero()[0]]
    is_possible = machine.probability > 0
    enumerated_count = 0
    while len(layers) < round_count:
        layers.append(np.unique(machine.successor[layers[-1]][is_possible[layers[-1]]]))
        enumerated_count += len(layers[-1])
        if enumerated_count > MAX_UNROLLED_STATES:
            return machine
    # States are numbered from the last round, whose successor is arbitrary and set to 0.
    new_indices = np.zeros(len(machine.play), int)
    state_count = 0
    representatives, successors = [], []
    for layer in reversed(layers):
        successor = new_indices[machine.successor[layer]] * is_possible[layer]
        columns = machine.play[layer], machine.probability[layer], successor
        signatures = np.hstack([array.reshape(len(layer), -1) for array in columns])
        keys = signatures.view(f"V{signatures[0].nbytes}").ravel()
        _, first_indices, classes = np.unique(keys, return_index=True, return_inverse=True)
        order = np.argsort(first_indices)  # Preserves the order of the states, for memory locality.
        new_indices[layer] = state_count + np.argsort(order)[classes]
        state_count += len(first_indices)
        representatives.append(layer[first_indices[order]])
        successors.append(successor[first_indices[order]])
    start = np.bincount(new_indices[layers[0]], machine.start[layers[0]], state_count)
    states = np.concatenate(representatives)
    return Machine(start, machine.play[states], np.concatenate(successors), machine.probability[states], counting=True)
