"""Exact matches of genomes against copies of themselves. The two copies draw random numbers independently.

Each round has two stages: the first copy makes its transition, and then the second. That costs the sum of their branch
counts instead of the product. A pair is the two copies' states; a half step is the node between the two stages.
"""

from typing import NamedTuple

import numpy as np

from gameopt import Array, compiled, in_threads
from gameopt_problems.ipd.match_settings import MatchSettings
from gameopt_problems.ipd.strategies.encodings import MachineBatch

TRANSIENT_ROUNDS = 5
"""After these rounds a gambler's history contains no premise, so far fewer pairs are reachable."""
_NODE_COUNT, _TRANSITION_COUNT = range(2)


class _Stage(NamedTuple):
    """The transitions of one copy in a round, and their target nodes in order of discovery."""

    sizes: Array
    """(2,): the numbers of nodes and transitions in use, at `_NODE_COUNT` and `_TRANSITION_COUNT`."""
    index_by_node: Array
    """-1 for an undiscovered node."""
    nodes: Array
    transitions: Array
    """(transitions, 2): the source's index in the other stage, and the target's index in this one."""
    probability: Array


@compiled()
def _allocate_stage(max_nodes: int, max_transitions: int) -> _Stage:
    return _Stage(
        np.zeros(2, np.int64),
        np.full(max_nodes, -1, np.int32),
        np.empty(max_nodes, np.int64),
        np.empty((max_transitions, 2), np.uint32),
        np.empty(max_transitions),
    )


@compiled(forceinline=True, _nrt=False)
def _add_node(stage: _Stage, node: int) -> int:
    """Add `node` to `stage` if it is new, and return its index."""
    if stage.index_by_node[node] < 0:
        stage.index_by_node[node] = stage.sizes[_NODE_COUNT]
        stage.nodes[stage.sizes[_NODE_COUNT]] = node
        stage.sizes[_NODE_COUNT] += 1
    return stage.index_by_node[node]


@compiled(forceinline=True, _nrt=False)
def _add_transition(stage: _Stage, source: int, node: int, probability: float) -> None:
    if probability > 0:
        transition = stage.sizes[_TRANSITION_COUNT]
        stage.transitions[transition, 0] = source
        stage.transitions[transition, 1] = _add_node(stage, node)
        stage.probability[transition] = probability
        stage.sizes[_TRANSITION_COUNT] += 1


@compiled(forceinline=True, _nrt=False)
def _propagate_mass(stage: _Stage, source_mass: Array, target_mass: Array) -> None:
    for index in range(stage.sizes[_NODE_COUNT]):
        target_mass[index] = 0.0
    for transition in range(stage.sizes[_TRANSITION_COUNT]):
        target_mass[stage.transitions[transition, 1]] += (
            source_mass[stage.transitions[transition, 0]] * stage.probability[transition]
        )


@compiled(_nrt=False)
def _clear_stage(stage: _Stage) -> None:
    for index in range(stage.sizes[_NODE_COUNT]):
        stage.index_by_node[stage.nodes[index]] = -1
    stage.sizes[_NODE_COUNT] = stage.sizes[_TRANSITION_COUNT] = 0


@compiled(_nrt=False)
def _explore_pairs(
    move_probability: Array, successor: Array, probability: Array, half_steps: _Stage, pairs: _Stage
) -> None:
    """Add every node and transition that is reachable from the nodes of `pairs`, breadth first."""
    state_count = len(move_probability)
    pair = half_step = 0
    while pair < pairs.sizes[_NODE_COUNT]:
        a, b = divmod(pairs.nodes[pair], state_count)
        for outcome in range(4):
            own_move = outcome & 1
            opponent_move = outcome >> 1
            for branch in range(successor.shape[3]):
                flow = (
                    move_probability[a, own_move]
                    * move_probability[b, opponent_move]
                    * probability[a, own_move, opponent_move, branch]
                )
                _add_transition(
                    half_steps,
                    pair,
                    4 * (successor[a, own_move, opponent_move, branch] * state_count + b) + outcome,
                    flow,
                )
        pair += 1
        while half_step < half_steps.sizes[_NODE_COUNT]:
            node = half_steps.nodes[half_step]
            a, b = divmod(node >> 2, state_count)
            own_move = node & 1
            opponent_move = node >> 1 & 1
            for branch in range(successor.shape[3]):
                target = a * state_count + successor[b, opponent_move, own_move, branch]
                _add_transition(pairs, half_step, target, probability[b, opponent_move, own_move, branch])
            half_step += 1


@compiled(nogil=True)
def _play_batch(
    machines: MachineBatch, move_probability: Array, round_weights: Array, outcome_counts: Array, visits: Array
) -> None:
    """Add each machine's results to `outcome_counts` and `visits`. `move_probability` is `machines.play` with noise."""
    start, _, successor, probability = machines
    state_count = start.shape[1]
    round_count = len(round_weights)
    max_transitions = 4 * state_count**2 * successor.shape[4]
    pairs = _allocate_stage(state_count**2, max_transitions)
    half_steps = _allocate_stage(4 * state_count**2, max_transitions)
    mass = np.empty(state_count**2)
    half_step_mass = np.empty(4 * state_count**2)
    for row in range(len(start)):
        for a in range(state_count):
            for b in range(state_count if start[row, a] else 0):
                if start[row, b]:
                    mass[_add_node(pairs, a * state_count + b)] = start[row, a] * start[row, b]
        for first_round, stop in ((0, min(TRANSIENT_ROUNDS, round_count)), (TRANSIENT_ROUNDS, round_count)):
            initial_pair_count = pairs.sizes[_NODE_COUNT]
            _explore_pairs(move_probability[row], successor[row], probability[row], half_steps, pairs)
            pair_count = pairs.sizes[_NODE_COUNT]
            mass[initial_pair_count:pair_count] = 0.0
            pair_visits = np.zeros(pair_count)
            pair_exits = np.zeros(pair_count)
            for t in range(first_round, stop):
                weight = round_weights[t]
                next_weight = round_weights[t + 1] if t + 1 < round_count else 0.0
                for pair in range(pair_count):
                    pair_visits[pair] += mass[pair] * weight
                    pair_exits[pair] += mass[pair] * next_weight
                _propagate_mass(half_steps, mass, half_step_mass)
                _propagate_mass(pairs, half_step_mass, mass)
            _clear_stage(half_steps)
            _clear_stage(pairs)
            for pair in range(pair_count):
                a, b = divmod(pairs.nodes[pair], state_count)
                visits[row, a, 0] += pair_visits[pair]
                for opponent_move in range(2):
                    opponent_probability = move_probability[row, b, opponent_move]
                    visits[row, a, 1 + opponent_move] += pair_exits[pair] * opponent_probability
                    for own_move in range(2):
                        outcome_counts[row, own_move + 2 * opponent_move] += (
                            pair_visits[pair] * move_probability[row, a, own_move] * opponent_probability
                        )
                if first_round == 0 and mass[pair] > 0:
                    mass[_add_node(pairs, pairs.nodes[pair])] = mass[pair]


def play_against_copies(machines: MachineBatch, match: MatchSettings) -> tuple[Array, Array]:
    """Return (n, 4) expected outcome counts, and one copy's visits in the format of `Encoding.count_lookups`."""
    visits = np.zeros((*machines.start.shape, 3))
    outcome_counts = np.zeros((len(machines.start), 4))
    round_weights = match.round_weights
    move_probability = machines.play * (1 - match.noise) + machines.play[:, :, ::-1] * match.noise

    def play_chunk(start: int, stop: int) -> None:
        chunk = MachineBatch._make(array[start:stop] for array in machines)
        _play_batch(chunk, move_probability[start:stop], round_weights, outcome_counts[start:stop], visits[start:stop])

    transition_count = 8 * machines.successor[:1, :, 0, 0].size if (move_probability % 1).any() else 8
    in_threads(play_chunk, len(outcome_counts), 2e-9 * transition_count * len(round_weights))
    return outcome_counts, visits
