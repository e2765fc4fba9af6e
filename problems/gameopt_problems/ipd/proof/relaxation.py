"""Upper bounds on the score of a partially fixed lookup table against one opponent.

Backward induction follows the fixed bits, and chooses the free bits optimally and independently in each round. Each
SIMD lane maximizes one weighted sum of the objectives. A row is the opponent's state, the genome's suffix (its last
`memory - 1` outcomes) and the genome's intended move. A transition is one possible result of the round at a row.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gameopt import Array, compiled
from gameopt.games import Machine
from gameopt_problems._shared.simd import (
    LANE_COUNT,
    allocate_lane_table,
    broadcast_scalar,
    load_row,
    select_less_equal,
    store_row,
)
from gameopt_problems.ipd.match_settings import MatchSettings
from gameopt_problems.ipd.scoring.layouts.transition_graph import build_transition_graph
from gameopt_problems.ipd.time_limits import TimeEstimateError

FREE = 2
"""The value of a bit that is not fixed."""
MAX_ROWS = 2**23
MAX_TRANSITIONS = 2**25
BRANCHING_SCORE_ROUNDS = 24
"""The number of rounds that are simulated to estimate how often a bit is looked up."""
MIN_BRANCHING_SCORE = 1e-30
"""Marks a free bit as reachable."""
_FIRST_GAIN_WEIGHTS = np.array([1, 0.8, 0.65, 0.53, 0.43, 0.33, 0.2, 0])
DIRECTIONS = np.column_stack([_FIRST_GAIN_WEIGHTS, 1 - _FIRST_GAIN_WEIGHTS])
"""Each lane's weights for the two gains. They sum to 1, so adding ε to both gains adds ε to every lane."""
_ONE = np.uint64(1)


class OpponentTables(NamedTuple):
    """The concatenated opponent machines. A choice is `2 * opponent's state + genome's intended move`."""

    starts: Array
    weights: Array
    """(opponents,): normalized to sum to 1."""
    is_counting: Array
    is_deterministic: Array
    """(opponents,): whether the match has no randomness."""
    is_nice: Array
    """(opponents,): whether the opponent never defects first."""
    round_weights: Array
    rewards: Array
    """(choices, LANE_COUNT): the expected reward of the round."""
    first_edge: Array
    """(choices + 1,)"""
    outcome: Array
    probability: Array
    target: Array
    merges: Array
    """(states, 2): the round from which the state is equivalent to another state, and that state."""


class RowBuffers(NamedTuple):
    """One thread's workspace for the reachable rows of one match.

    Row 0 is the end of the match, and row 1 its start. A counting opponent has separate rows for each round.
    """

    row_by_key: Array
    """Indexed by `choice * suffix_count + suffix`: the latest row with that key, or 0."""
    choices: Array
    suffixes: Array
    first_row_by_round: Array
    first_transition: Array
    transitions: Array
    """(transitions, 3): the next rows for C and D, which are equal if the bit is fixed, and the index of that bit."""
    probability: Array
    values: Array
    visits: Array


def _find_state_merges(machine: Machine, match: MatchSettings) -> Array:
    """Return the `merges` of one machine.

    Near the end of a match, many states of a counting machine are equivalent, such as leads that cannot be reversed.
    """
    states = np.arange(len(machine.play))
    merges = np.column_stack([np.full(len(states), match.horizon), states])
    if not machine.counting or not machine.deterministic or match.noise:
        return merges
    move = machine.play.argmax(axis=1)
    branch = machine.probability[states, move].argmax(axis=2)
    successors_after_c, successors_after_d = (
        machine.successor[states, move, opponent_move, branch[:, opponent_move]] for opponent_move in (0, 1)
    )
    classes = np.zeros(len(states), np.int64)
    for t in range(match.horizon - 1, -1, -1):
        signatures = (classes[successors_after_c] * len(states) + classes[successors_after_d]) * 2 + move
        _, reversed_indices, reversed_classes = np.unique(signatures[::-1], return_index=True, return_inverse=True)
        classes = reversed_classes[::-1]
        representatives = states[::-1][reversed_indices][classes]  # The last state of each class.
        is_merged = representatives != states
        merges[is_merged, 0] = t
        merges[is_merged, 1] = representatives[is_merged]
    return merges


def _concatenate_state_merges(machines: Sequence[Machine], match: MatchSettings) -> Array:
    blocks = []
    offset = 0
    for machine in machines:
        merges = _find_state_merges(machine, match)
        if np.count_nonzero(machine.start) > 1:  # `build_transition_graph` adds a state for a random start.
            merges = np.vstack([merges, [match.horizon, 0]])
        blocks.append(merges + np.array([0, offset]))
        offset += len(merges)
    return np.vstack(blocks)


def build_opponent_tables(
    machines: Sequence[Machine], weights: Array, is_nice: Array, match: MatchSettings, gains: Array
) -> OpponentTables:
    """Return the tables of `machines`. `gains`, (4, 2), holds the two maximized payoffs of each outcome."""
    graph = build_transition_graph(machines, match.noise)
    choice_count = 2 * (len(graph.first_edge) - 1)
    edge_states = np.repeat(np.arange(choice_count // 2), np.diff(graph.first_edge))
    unflipped_choices = 2 * edge_states + graph.outcome % 2
    choices = np.concatenate([unflipped_choices, unflipped_choices ^ 1])
    probability = np.concatenate([graph.probability * (1 - match.noise), graph.probability * match.noise])
    selected_indices = np.flatnonzero(probability)
    selected_indices = selected_indices[np.argsort(choices[selected_indices], kind="stable")]
    choices, probability = choices[selected_indices], probability[selected_indices]
    edges = selected_indices % len(edge_states)
    outcome_probability = np.bincount(4 * choices + graph.outcome[edges], probability, 4 * choice_count).reshape(-1, 4)
    rewards = allocate_lane_table(choice_count)
    rewards[:] = outcome_probability @ gains @ DIRECTIONS.T
    return OpponentTables(
        starts=graph.starts,
        weights=weights / weights.sum(),
        is_counting=np.array([machine.counting for machine in machines]),
        is_deterministic=np.array([machine.deterministic and not match.noise for machine in machines]),
        is_nice=is_nice,
        round_weights=match.round_weights,
        rewards=rewards,
        first_edge=choices.searchsorted(np.arange(choice_count + 1)).astype(np.uint32),
        outcome=graph.outcome[edges].astype(np.uint32),
        probability=probability,
        target=graph.target[edges].astype(np.uint32),
        merges=_concatenate_state_merges(machines, match),
    )


def _allocate_uninitialized_table(row_count: int) -> Array:
    """Return an aligned table like `allocate_lane_table`, whose pages are committed only when they are written."""
    buffer = np.empty((row_count + 1) * LANE_COUNT)
    offset = -buffer.ctypes.data // buffer.itemsize % LANE_COUNT
    return buffer[offset : offset + row_count * LANE_COUNT].reshape(row_count, LANE_COUNT)


def allocate_row_buffers(opponents: OpponentTables, history_count: int) -> RowBuffers:
    """Return buffers for a match against any of `opponents`, limited to `MAX_ROWS` and `MAX_TRANSITIONS`."""
    key_count = len(opponents.rewards) * history_count // 4
    round_count = len(opponents.round_weights)
    row_count = min(MAX_ROWS, 5 + key_count * (round_count + 1 if opponents.is_counting.any() else 1))
    transition_count = min(MAX_TRANSITIONS, row_count * int(np.diff(opponents.first_edge).max()))
    return RowBuffers(
        row_by_key=np.zeros(key_count, np.uint32),
        choices=np.empty(row_count, np.uint32),
        suffixes=np.empty(row_count, np.uint32),
        first_row_by_round=np.empty(round_count + 2, np.int64),
        first_transition=np.empty(row_count + 1, np.uint32),
        transitions=np.empty((transition_count, 3), np.uint32),
        probability=np.empty(transition_count),
        values=_allocate_uninitialized_table(2 * row_count),
        visits=_allocate_uninitialized_table(2 * row_count),
    )


@compiled()
def list_reachable_rows(
    opponents: OpponentTables, opponent: int, node: Array, buffers: RowBuffers, branching_scores: Array
) -> tuple[int, int]:
    """Write the rows that `node` can reach against `opponent` to `buffers`, breadth first.

    Sets `branching_scores` to `MIN_BRANCHING_SCORE` for reachable free bits and to 0 elsewhere. Returns the row count,
    and the first free bit that is reached or -1.
    """
    row_by_key, choices, suffixes, first_row_by_round, first_transition, transitions, probability, _, _ = buffers
    first_edge = opponents.first_edge
    outcome = opponents.outcome
    target = opponents.target
    merges = opponents.merges
    is_counting = opponents.is_counting[opponent]
    round_count = len(opponents.round_weights)
    history_count = len(branching_scores)
    suffix_count = history_count // 4
    choices[1] = 2 * opponents.starts[opponent] + node[history_count + 1]
    suffixes[1] = node[history_count]
    branching_scores[:] = 0
    row = first_reusable_row = 1
    row_count = 2
    transition_count = 0
    t = first_free_bit = -1
    while row < row_count:
        if is_counting and row == first_reusable_row:
            t += 1
            first_reusable_row = row_count
            first_row_by_round[t] = row
            first_row_by_round[t + 1] = row_count
        first_transition[row] = transition_count
        choice = choices[np.uint64(row)]
        for edge in range(first_edge[choice], first_edge[choice + _ONE]):
            if row_count + 2 > len(choices) or transition_count == len(transitions):
                raise TimeEstimateError(
                    "The proof is not computed: a match has too many reachable states. Reduce `rounds`."
                )
            transition = np.uint64(transition_count)
            history = np.uint64(4 * suffixes[np.uint64(row)] + outcome[edge])
            suffix = np.int64(history) & (suffix_count - 1)
            bit = node[history]
            if bit == FREE:
                branching_scores[history] = MIN_BRANCHING_SCORE
                first_free_bit = int(np.int64(history)) if first_free_bit < 0 else first_free_bit
            if t == round_count - 1:
                transitions[transition, 0] = transitions[transition, 1] = 0
            else:
                state = np.uint64(target[edge])
                while merges[state, 0] <= t + 1:
                    state = np.uint64(merges[state, 1])
                for move in range(2):
                    # Branch-free, because the processor cannot predict whether the row is new.
                    next_choice = 2 * np.int64(state) + (move if bit == FREE else np.int64(bit))
                    key = np.uint64(next_choice * suffix_count + suffix)
                    is_new = row_by_key[key] < first_reusable_row
                    choices[np.uint64(row_count)] = next_choice
                    suffixes[np.uint64(row_count)] = suffix
                    row_by_key[key] = transitions[transition, move] = row_count if is_new else np.int64(row_by_key[key])
                    row_count += is_new
            transitions[transition, 2] = history
            probability[transition] = opponents.probability[edge]
            transition_count += 1
        row += 1
    first_transition[row_count] = transition_count
    for index in range(_ONE, np.uint64(row_count)):
        row_by_key[np.uint64(choices[index] * suffix_count + suffixes[index])] = 0
    return row_count, first_free_bit


@compiled(inline="always")
def _apply_bellman_update(
    buffers: RowBuffers, rewards: Array, weight: float, start: int, stop: int, current_offset: int, next_offset: int
) -> None:
    """Compute the values of rows `start` to `stop - 1` at `current_offset`, from the next round's at `next_offset`."""
    values = buffers.values
    transitions = buffers.transitions
    first_transition = buffers.first_transition
    for row in range(np.uint64(start), np.uint64(stop)):
        value = weight * load_row(rewards, np.int64(buffers.choices[row]))
        transition = np.uint64(first_transition[row])
        transition_stop = np.uint64(first_transition[row + _ONE])
        while transition < transition_stop:
            c = load_row(values, next_offset + np.int64(transitions[transition, 0]))
            d = load_row(values, next_offset + np.int64(transitions[transition, 1]))
            value += buffers.probability[transition] * select_less_equal(c, d, d, c)
            transition += _ONE
        store_row(values, current_offset + np.int64(row), value)


@compiled()
def compute_row_values(opponents: OpponentTables, opponent: int, buffers: RowBuffers, row_count: int) -> int:
    """Write the value of each listed row to `buffers.values`. Return the cost, in traversed transitions."""
    weights = opponents.round_weights
    rewards = opponents.rewards
    is_counting = opponents.is_counting[opponent]
    for row in range(1 if is_counting else 2 * row_count):
        store_row(buffers.values, row, 0.0)
    for t in range(len(weights) - 1, -1, -1):
        start = buffers.first_row_by_round[t] if is_counting else 1
        stop = buffers.first_row_by_round[t + 1] if is_counting else row_count
        current_offset = 0 if is_counting else t % 2 * row_count
        next_offset = 0 if is_counting else (t + 1) % 2 * row_count
        _apply_bellman_update(buffers, rewards, weights[t], start, stop, current_offset, next_offset)
    # Listing a transition costs about as much as 7 traversals.
    return buffers.first_transition[row_count] * (8 if is_counting else len(weights))


@compiled()
def add_branching_scores(
    opponents: OpponentTables, opponent: int, buffers: RowBuffers, row_count: int, branching_scores: Array
) -> None:
    """Add to `branching_scores` each free bit's lookup count under optimal play, times the loss of the worse move."""
    _, _, _, first_row_by_round, first_transition, transitions, probability, values, visits = buffers
    is_counting = opponents.is_counting[opponent]
    losses = allocate_lane_table(len(branching_scores))
    for row in range(2 * row_count):
        store_row(visits, row, 1.0 if row == 1 else 0.0)
    for t in range(min(len(opponents.round_weights), BRANCHING_SCORE_ROUNDS)):
        start = first_row_by_round[t] if is_counting else 1
        stop = first_row_by_round[t + 1] if is_counting else row_count
        current_offset = t % 2 * row_count
        next_offset = (t + 1) % 2 * row_count
        for row in range(start, stop):
            mass = load_row(visits, current_offset + row)
            store_row(visits, current_offset + row, broadcast_scalar(0.0))
            for transition in range(first_transition[row], first_transition[row + 1]):
                c = np.int64(transitions[transition, 0])
                d = np.int64(transitions[transition, 1])
                bit = np.int64(transitions[transition, 2])
                flow = mass * probability[transition]
                advantage = load_row(values, d) - load_row(values, c)
                c_flow = select_less_equal(advantage, 0.0, flow, 0.0)
                d_flow = select_less_equal(advantage, 0.0, 0.0, flow)
                store_row(visits, next_offset + c, load_row(visits, next_offset + c) + c_flow)
                store_row(visits, next_offset + d, load_row(visits, next_offset + d) + d_flow)
                loss = select_less_equal(advantage, 0.0, 0.0 - advantage, advantage)
                store_row(losses, bit, load_row(losses, bit) + flow * loss)
    for history in range(len(branching_scores)):
        for lane in range(LANE_COUNT):
            branching_scores[history] += opponents.weights[opponent] * losses[history, lane]
