"""Exact matches between any two machines, such as two classic strategies."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from math import log2
from typing import NamedTuple

import numpy as np

from gameopt import Array, compiled
from gameopt.games import Machine
from gameopt_problems.ipd.match_settings import MatchSettings

from .layouts.transition_graph import TransitionGraph, build_transition_graph

INITIAL_CAPACITY = 1024
"""A power of 2, as is every later capacity."""
CAPACITY_GROWTH_FACTOR = 4
HASH_MULTIPLIER = 0x2545F4914F6CDD1D
# Rows 0 and 1 of `pairs` list the state pairs of even and odd rounds. The hash table holds indices into the new list.
# The bucket of each index distinguishes a live entry from a stale one, so the table needs no clearing.
_HASH_TABLE = 2
_BUCKET_BY_INDEX = 3


@compiled(error_model="numpy", _nrt=False)
def _play_stochastic_match(
    state_a: int,
    state_b: int,
    round_weights: Array,
    graph: TransitionGraph,
    pairs: Array,
    mass: Array,
    outcome_counts: Array,
) -> bool:
    """Add the outcomes from the perspective of `state_a` to `outcome_counts`. Return False if `pairs` is too small."""
    _, first_edge, outcome, probability, target = graph
    state_count = len(first_edge)
    capacity = pairs.shape[1]
    pairs[0, 0] = state_a * state_count + state_b
    mass[0, 0] = 1.0
    pair_count = 1
    for t in range(len(round_weights)):
        current_row = t % 2
        next_row = 1 - current_row
        next_pair_count = 0
        for index in range(pair_count):
            state_a = pairs[current_row, index] // state_count
            state_b = pairs[current_row, index] % state_count
            for edge_a in range(first_edge[state_a], first_edge[state_a + 1]):
                for edge_b in range(first_edge[state_b], first_edge[state_b + 1]):
                    outcome_a = outcome[edge_b]  # An edge's outcome is from the perspective of its opponent.
                    flow = mass[current_row, index] * probability[edge_a] * probability[edge_b]
                    if outcome[edge_a] != outcome_a // 2 + outcome_a % 2 * 2 or flow == 0:
                        continue
                    outcome_counts[outcome_a] += round_weights[t] * flow
                    pair = target[edge_a] * state_count + target[edge_b]
                    bucket = (pair * HASH_MULTIPLIER >> 24) & (capacity - 1)
                    entry = pairs[_HASH_TABLE, bucket]
                    while 0 <= entry < next_pair_count and pairs[_BUCKET_BY_INDEX, entry] == bucket:
                        if pairs[next_row, entry] == pair:
                            break
                        bucket = (bucket + 1) & (capacity - 1)
                        entry = pairs[_HASH_TABLE, bucket]
                    else:
                        if 2 * next_pair_count >= capacity:
                            return False
                        entry = pairs[_HASH_TABLE, bucket] = next_pair_count
                        pairs[_BUCKET_BY_INDEX, entry] = bucket
                        pairs[next_row, entry] = pair
                        mass[next_row, entry] = 0
                        next_pair_count += 1
                    mass[next_row, entry] += flow
        pair_count = next_pair_count
    return True


@compiled(_nrt=False)
def _play_deterministic_matches(
    player_index: int, opponent_indices: Array, round_weights: Array, graph: TransitionGraph, outcome_counts: Array
) -> None:
    """Add the outcomes of `player_index` against `opponent_indices` to `outcome_counts`.

    Each state of `graph` has one edge for C and one for D.
    """
    starts, first_edge, outcome, _, target = graph
    for row in range(len(opponent_indices)):
        state_a = starts[player_index]
        state_b = starts[opponent_indices[row]]
        for t in range(len(round_weights)):
            move_a = outcome[first_edge[state_a]] >> 1
            move_b = outcome[first_edge[state_b]] >> 1
            outcome_counts[row, move_a + 2 * move_b] += round_weights[t]
            state_a = target[first_edge[state_a] + move_b]
            state_b = target[first_edge[state_b] + move_a]


class _PairEvaluator:
    """Plays matches between `machines`, which are identified by index."""

    def __init__(self, machines: Sequence[Machine], match: MatchSettings) -> None:
        self._is_deterministic = np.array([machine.deterministic and not match.noise for machine in machines])
        self._round_weights = match.round_weights
        self._graph = build_transition_graph(machines, match.noise)
        self._allocate_buffers(INITIAL_CAPACITY)

    def _allocate_buffers(self, capacity: int) -> None:
        self._pairs = np.zeros((4, capacity), np.int64)
        self._mass = np.zeros((2, capacity))

    def count_outcomes(self, player_index: int, opponent_indices: Array) -> Array:
        """Return (opponents, 4) expected outcome counts, from the perspective of `player_index`."""
        graph = self._graph
        outcome_counts = np.zeros((len(opponent_indices), 4))
        is_deterministic = self._is_deterministic[opponent_indices] & self._is_deterministic[player_index]
        deterministic_counts = outcome_counts[is_deterministic]
        _play_deterministic_matches(
            player_index, opponent_indices[is_deterministic], self._round_weights, graph, deterministic_counts
        )
        outcome_counts[is_deterministic] = deterministic_counts
        for row in np.flatnonzero(~is_deterministic):
            starts = graph.starts[player_index], graph.starts[opponent_indices[row]]
            while not _play_stochastic_match(
                *starts, self._round_weights, graph, self._pairs, self._mass, outcome_counts[row]
            ):
                outcome_counts[row] = 0
                self._allocate_buffers(CAPACITY_GROWTH_FACTOR * self._pairs.shape[1])
        return outcome_counts


def play_machine_pairs(players: Sequence[Machine], opponents: Sequence[Machine], match: MatchSettings) -> Array:
    """Return (players, opponents, 4): the expected number of rounds with each outcome, from the player's side."""
    evaluator = _PairEvaluator([*players, *opponents], match)
    opponent_indices = len(players) + np.arange(len(opponents))
    return np.array([evaluator.count_outcomes(player_index, opponent_indices) for player_index in range(len(players))])


def compute_self_play_scores(machines: Sequence[Machine], match: MatchSettings) -> Array:
    """Return the expected score of each of `machines` against a copy of itself."""
    return np.array([play_machine_pairs([machine], [machine], match)[0, 0] for machine in machines]) @ match.own_payoffs


def play_round_robin(machines: Sequence[Machine], match: MatchSettings) -> Array:
    """Return the matrix of the row machine's score against the column machine. Each pair is played once."""
    evaluator = _PairEvaluator(machines, match)
    payoffs = np.empty((len(machines), len(machines)))
    for player_index in range(len(machines)):
        outcomes = evaluator.count_outcomes(player_index, np.arange(player_index, len(machines)))
        payoffs[player_index, player_index:], payoffs[player_index:, player_index] = (outcomes @ match.both_payoffs).T
    return payoffs


class _CostClass(NamedTuple):
    """The properties of a machine that determine the time of its matches."""

    active_state_count: float
    is_deterministic: bool
    has_finite_memory: bool


def _count_cost_classes(machines: Sequence[Machine], match: MatchSettings) -> Counter[_CostClass]:
    """Count `machines` by cost class. State counts are rounded to powers of sqrt(2), so that there are few classes."""
    return Counter(
        _CostClass(
            2 ** (round(2 * log2(machine.estimate_active_state_count(match.horizon))) / 2),
            machine.deterministic and not match.noise,
            machine.recalls_only,
        )
        for machine in machines
    )


def _estimate_round_seconds(cost_class_a: _CostClass, cost_class_b: _CostClass) -> float:
    if cost_class_a.is_deterministic and cost_class_b.is_deterministic:
        return 1e-8
    if (
        cost_class_a.has_finite_memory and cost_class_b.has_finite_memory
    ):  # The longer memory determines the state of the shorter.
        return 2e-7 + 1e-7 * max(cost_class_a.active_state_count, cost_class_b.active_state_count)
    return 2e-7 + 3e-8 * cost_class_a.active_state_count * cost_class_b.active_state_count


def estimate_pair_seconds(players: Sequence[Machine], opponents: Sequence[Machine], match: MatchSettings) -> float:
    """Return the estimated time of `play_machine_pairs` with the same arguments."""
    pairs = product(_count_cost_classes(players, match).items(), _count_cost_classes(opponents, match).items())
    round_seconds = sum(count_a * count_b * _estimate_round_seconds(a, b) for (a, count_a), (b, count_b) in pairs)
    branching_factor = 3 if match.noise else 1
    return branching_factor * match.horizon * round_seconds
