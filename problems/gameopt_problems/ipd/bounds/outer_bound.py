"""The outer bound: scores that no strategy of any memory can exceed.

For a weighted sum of the objectives, dynamic programming gives the best response to each opponent separately. No single
strategy scores more against all opponents, so each weight vector (a direction) excludes a half-plane.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gameopt import Array, compiled
from gameopt.games import Machine
from gameopt_problems.ipd.match_settings import RELATIVE_TOLERANCE, MatchSettings
from gameopt_problems.ipd.scoring.layouts.transition_graph import TransitionGraph, build_transition_graph
from gameopt_problems.ipd.time_limits import TimeEstimateError, check_time_estimate

DIRECTION_COUNT = 129
MAX_COUNTING_ROUNDS = 5000
"""The maximum match length against a counting opponent."""
MAX_VALUES_PER_CHUNK = 10**7
"""Limits memory use: states times directions."""


@compiled(error_model="numpy", _nrt=False)
def _run_backward_induction(
    graph: TransitionGraph,
    rewards: Array,
    noise: float,
    round_weights: Array,
    state_ranges: Array,
    values: Array,
    move_values: Array,
) -> None:
    """Fill `values[t % 2, state, direction]` from the last round to the first, with `move_values` as workspace.

    `state_ranges[t]` is the inclusive range of the states that are reachable in round `t`.
    """
    _, first_edge, outcome, probability, target = graph
    for t in range(len(round_weights) - 1, -1, -1):
        for state in range(state_ranges[t, 0], state_ranges[t, 1] + 1):
            for direction in range(rewards.shape[1]):
                move_values[0, direction] = move_values[1, direction] = 0.0
            for edge in range(first_edge[state], first_edge[state + 1]):
                for direction in range(rewards.shape[1]):
                    future_value = values[(t + 1) % 2, target[edge], direction]
                    edge_value = round_weights[t] * rewards[outcome[edge], direction] + future_value
                    move_values[outcome[edge] % 2, direction] += probability[edge] * edge_value
            for direction in range(rewards.shape[1]):
                c = move_values[0, direction]
                d = move_values[1, direction]
                values[t % 2, state, direction] = max(c + noise * (d - c), d + noise * (c - d))


def compute_best_response_values(machine: Machine, match: MatchSettings, rewards: Array) -> Array:
    """Return the maximum expected total against `machine` for each column of `rewards`, (4, k), indexed by outcome."""
    graph = build_transition_graph([machine], match.noise)
    first_edge = graph.first_edge
    state_count = len(first_edge) - 1
    state_ranges = np.tile([0, state_count - 1], (match.horizon, 1))
    if machine.counting:  # Only a narrow range of its states is reachable in each round.
        state_ranges[0] = graph.starts[0]
        for t in range(1, match.horizon):
            targets = graph.target[first_edge[state_ranges[t - 1, 0]] : first_edge[state_ranges[t - 1, 1] + 1]]
            state_ranges[t] = targets.min(), targets.max()
    best_values = []
    for chunk in np.array_split(rewards, -(-len(first_edge) * DIRECTION_COUNT // MAX_VALUES_PER_CHUNK), axis=1):
        values = np.zeros((2, state_count, chunk.shape[1]))
        move_values = np.empty((2, chunk.shape[1]))
        _run_backward_induction(
            graph, chunk.copy(), float(match.noise), match.round_weights, state_ranges, values, move_values
        )
        best_values.append(values[0, graph.starts[0]])
    return np.concatenate(best_values)


def _check_bound_cost(machines: Sequence[Machine], match: MatchSettings, max_seconds: float) -> None:
    if match.horizon > MAX_COUNTING_ROUNDS and any(machine.counting for machine in machines):
        raise TimeEstimateError(
            f"Against an opponent that counts, the bound is computed for at most {MAX_COUNTING_ROUNDS:,} rounds."
        )
    # The state range of a counting machine also contains unreachable states.
    state_count = sum(
        machine.estimate_active_state_count(match.horizon) * (2 if machine.counting else 1) for machine in machines
    )
    seconds = 2e-4 * len(machines) + 3e-9 * DIRECTION_COUNT * match.horizon * state_count
    check_time_estimate("The bound", seconds, max_seconds)


def compute_outer_bound(machines: Sequence[Machine], weights: Array, match: MatchSettings, max_seconds: float) -> Array:
    """Return the vertices (own, opponent) of the bound, from the highest own score to the lowest opponent score.

    Raises `TimeEstimateError` if the estimated time exceeds `max_seconds`.
    """
    _check_bound_cost(machines, match, max_seconds)
    own_weights = np.linspace(1, 0, DIRECTION_COUNT)
    directions = np.column_stack([own_weights, own_weights - 1])
    rewards = match.both_payoffs @ directions.T
    values = [compute_best_response_values(machine, match, rewards) for machine in machines]
    direction_bounds = np.average(values, axis=0, weights=weights)
    adjacent_pairs = pairwise(range(DIRECTION_COUNT))
    vertices = np.array([np.linalg.solve(directions[[a, b]], direction_bounds[[a, b]]) for a, b in adjacent_pairs])
    # Adjacent directions are nearly parallel, which amplifies the rounding error of their intersection.
    tolerance = DIRECTION_COUNT * RELATIVE_TOLERANCE * np.abs(vertices).max()
    is_distinct = np.abs(np.diff(vertices, axis=0)).max(axis=1) > tolerance
    return vertices[np.append(True, is_distinct)]
