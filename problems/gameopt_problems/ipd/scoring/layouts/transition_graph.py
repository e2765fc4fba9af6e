"""Machines as one graph in compressed sparse row format, from which the other layouts are derived."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gameopt import Array
from gameopt.games import Machine

_OUTCOMES_BY_MOVE = np.array([0, 2, 1, 3])
"""The outcomes from the perspective of the machine's opponent, sorted by that opponent's move."""


class TransitionGraph(NamedTuple):
    """Concatenated machines. An edge is one possible result of a round, including noise.

    Outcomes are from the perspective of the machine's opponent, and probabilities are conditional on its move.
    """

    starts: Array
    """(machines,): each machine's initial state."""
    first_edge: Array
    """(states + 1,): the offset of each state's edges, which are sorted by the opponent's move."""
    outcome: Array
    probability: Array
    target: Array


def _build_edge_blocks(machine: Machine, noise: float) -> list[tuple[Array, Array]]:
    """Return (probability, target) blocks, indexed by state, opponent's move, machine's move and branch.

    A random initial state adds a second block: one extra state that has the edges of all possible initial states.
    """
    cooperate_probability = machine.play[:, 0] * (1 - noise) + (1 - machine.play[:, 0]) * noise
    move_probability = np.column_stack([cooperate_probability, 1 - cooperate_probability])[:, :, None, None]
    probability = (move_probability * machine.probability).swapaxes(1, 2)
    target = machine.successor.swapaxes(1, 2)
    blocks = [(probability, target)]
    initial_states = machine.start.nonzero()[0]
    if len(initial_states) > 1:
        start_probability = machine.start[initial_states, None, None, None] * probability[initial_states]
        blocks.append((np.moveaxis(start_probability, 0, 2)[None], np.moveaxis(target[initial_states], 0, 2)[None]))
    return blocks


def build_transition_graph(machines: Sequence[Machine], noise: float) -> TransitionGraph:
    """Return the graph of `machines`, whose moves are flipped with probability `noise`."""
    starts, edge_counts, outcomes, probabilities, targets = [], [], [], [], []
    offset = 0
    for machine in machines:
        blocks = _build_edge_blocks(machine, noise)
        starts.append(offset + (machine.start.argmax() if len(blocks) == 1 else len(machine.play)))
        for probability, target in blocks:
            is_possible = probability > 0
            is_possible_by_outcome = is_possible.reshape(len(probability), 4, -1)
            edge_counts.append(is_possible_by_outcome.sum(axis=(1, 2)))
            outcomes.append(_OUTCOMES_BY_MOVE[is_possible_by_outcome.nonzero()[1]])
            probabilities.append(probability[is_possible])
            targets.append(target[is_possible] + offset)
        offset += len(machine.play) + len(blocks) - 1
    first_edge = np.append(0, np.cumsum(np.concatenate(edge_counts)))
    return TransitionGraph(np.array(starts), first_edge, *map(np.concatenate, (outcomes, probabilities, targets)))


def index_edges_by_move(graph: TransitionGraph) -> Array:
    """Return (2 * states + 1,) edge offsets, indexed by `2 * state + opponent's move`."""
    states = np.arange(len(graph.first_edge) - 1)
    keys = 2 * np.repeat(states, np.diff(graph.first_edge)) + graph.outcome % 2
    return keys.searchsorted(np.arange(2 * len(states) + 1)).astype(np.uint64)


def compute_defect_probabilities(graph: TransitionGraph) -> Array:
    """Return the probability that each state of `graph` plays D."""
    return np.add.reduceat(graph.probability * (graph.outcome == 2), graph.first_edge[:-1])


def rank_duplicates(sorted_keys: Array) -> Array:
    """Return, for each of `sorted_keys`, the number of equal keys before it."""
    return np.arange(len(sorted_keys)) - sorted_keys.searchsorted(sorted_keys)
