"""Best responses to stochastic Moore machines, exact where that is tractable and otherwise as upper bounds.

`start` and `transitions` are those of `Machine.to_moore_form`. `rewards[b, s]` is the responder's payoff for its action
b against state s.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from gameopt import Array
from gameopt.games import Machine
from gameopt_problems._shared.best_response import RELATIVE_TOLERANCE, Reply

from .kernel import Pairing
from .matches import MatchScorer
from .rules import Scoring, Side

MAX_BELIEFS = 200_000
MAX_BELIEF_ENTRIES = 4_000_000
MAX_TREE_DEPTH = 64
MAX_ENUMERATED_RESPONSES = 5000
MAX_VALUE_ITERATIONS = 1000


def _solve_observable_mdp(start: Array, transitions: Array, rewards: Array, rounds: int) -> float:
    """Return the optimal payoff per round of a responder that observes each state after playing against it."""
    future_values = np.zeros(transitions.shape[:2])  # The value of the remaining rounds, after action b met state s.
    for _ in range(rounds - 1):
        future_values = (transitions @ (rewards + future_values).T).max(axis=2)
    return float(((rewards + future_values) @ start).max()) / rounds


def _compute_odoni_bound(start: Array, transitions: Array, rewards: Array) -> float:
    """Return Odoni's upper bound on the long-run average payoff: the maximum increment of a value iteration step."""
    is_reachable = start > 0
    for _ in start:
        is_reachable |= transitions[:, is_reachable].any(axis=(0, 1))
    transitions = transitions[:, is_reachable][:, :, is_reachable]
    rewards = rewards[:, is_reachable]
    future_values = np.zeros(rewards.shape)
    for _ in range(MAX_VALUE_ITERATIONS):
        increments = (transitions @ (rewards + future_values).T).max(axis=2) - future_values
        if np.ptp(increments) <= RELATIVE_TOLERANCE * np.ptp(rewards):
            break
        future_values += (increments - increments.max()) / 2  # Damping ensures convergence for periodic chains.
    return float(increments.max())


def _can_enumerate_responses(side: Side, state_count: int) -> bool:
    response_count = len(side.opponent_actions) ** (1 + side.payoffs[1].size)
    return state_count == len(side.actions) and response_count <= MAX_ENUMERATED_RESPONSES


def _maximize_over_pure_responses(start: Array, transitions: Array, side: Side) -> float:
    """Return the maximum long-run payoff of all deterministic machines with one state per action.

    One of them is a best response if the actions identify the states. A linear program would lose the tiny
    probabilities that determine the long run.
    """
    action_count = len(side.opponent_actions)
    target_states = np.array(list(product(range(action_count), repeat=1 + side.payoffs[1].size)))
    response_genomes = np.eye(action_count)[target_states].reshape(len(target_states), -1)
    scorer = MatchScorer(side.payoffs[1:], (len(start), action_count), Scoring.LIMIT, 1, Pairing.ALL)
    return float(scorer.score_columns(np.append(start, transitions)[None], response_genomes).max())


def _can_search_tree(branching_factor: int, rounds: int, state_count: int) -> bool:
    if rounds > MAX_TREE_DEPTH:
        return False
    belief_count = branching_factor ** (rounds - 1)
    return belief_count <= MAX_BELIEFS and belief_count * state_count <= MAX_BELIEF_ENTRIES


def _search_belief_tree(machines: Sequence[Machine], weights: Array, side: Side, rounds: int) -> float:
    """Return the optimal payoff per round of a responder that observes only actions, by backward induction."""
    action_count, response_count = side.payoffs[1].shape
    rewards_by_depth = [np.zeros(((action_count * response_count) ** depth, response_count)) for depth in range(rounds)]
    for machine, weight in zip(machines, weights, strict=True):
        start, transitions, actions = machine.to_moore_form()
        emissions = actions[:, None] == np.arange(action_count)
        beliefs = weight * start[None]  # Unnormalized: each row sums to the probability of its history.
        for depth in range(rounds):
            if depth:
                beliefs = np.einsum("ns,sa,bst->nbat", beliefs, emissions, transitions, optimize=len(start) > 8)
                beliefs = beliefs.reshape(-1, len(start))
            rewards_by_depth[depth] += beliefs @ side.payoffs[1][actions]
    belief_values = rewards_by_depth.pop().max(axis=1)
    for rewards in reversed(rewards_by_depth):
        belief_values = (rewards + belief_values.reshape(len(rewards), response_count, action_count).sum(axis=2)).max(
            axis=1
        )
    return float(belief_values[0]) / rounds


def _solve_mean_field_response(start: Array, transitions: Array, rewards: Array, rounds: int) -> float:
    """Return the maximum payoff in the last round, or an upper bound if there are too many action sequences.

    That payoff is linear in each round's action distribution, so a fixed sequence of actions is optimal.
    """
    if _can_search_tree(len(transitions), rounds, len(start)):
        beliefs = start[None]
        for _ in range(rounds - 1):
            beliefs = (beliefs @ transitions).reshape(-1, len(start))
        return float((beliefs @ rewards.T).max())
    state_values = rewards.max(axis=0)  # The values for a responder that observes each state.
    for _ in range(rounds - 1):
        state_values = (transitions @ state_values).max(axis=0)
    return float(start @ state_values)


def _compute_response_payoff(machine: Machine, side: Side, scoring: Scoring, rounds: int) -> float:
    """Return the best-response payoff against the known `machine`, or an upper bound on it."""
    start, transitions, actions = machine.to_moore_form()
    rewards = side.payoffs[1][actions].T
    if scoring == Scoring.MEAN_FIELD:
        return _solve_mean_field_response(start, transitions, rewards, rounds)
    if scoring == Scoring.EXACT:
        return _solve_observable_mdp(start, transitions, rewards, rounds)
    if _can_enumerate_responses(side, len(start)):
        return _maximize_over_pure_responses(start, transitions, side)
    return _compute_odoni_bound(start, transitions, rewards)


def is_response_exact(side: Side, state_count: int, scoring: Scoring, rounds: int, is_mixture: bool) -> bool:
    """Return whether `compute_best_response` is exact for one machine of this size or, if `is_mixture`, for several."""
    if scoring == Scoring.MEAN_FIELD:
        return not is_mixture and _can_search_tree(len(side.opponent_actions), rounds, state_count)
    if scoring == Scoring.LIMIT:
        return not is_mixture and _can_enumerate_responses(side, state_count)
    if _can_search_tree(side.payoffs[1].size, rounds, state_count):
        return True
    return not is_mixture and state_count == len(side.actions)  # Each action then identifies the state.


def compute_best_response(
    machines: Sequence[Machine], weights: Array, side: Side, scoring: Scoring, rounds: int
) -> Reply:
    """Return the maximum payoff per round of an opponent of any size against `machines`, sampled with `weights`.

    If the game tree is too large, the result is an upper bound: the opponent observes the machine and its states.
    """
    state_count = len(machines[0].start)
    is_exact = is_response_exact(side, state_count, scoring, rounds, is_mixture=len(machines) > 1)
    is_observable = len(machines) == 1 and state_count == len(side.actions)
    if is_exact and scoring == Scoring.EXACT and not is_observable:
        return Reply(_search_belief_tree(machines, weights, side, rounds), True)
    payoffs = [_compute_response_payoff(machine, side, scoring, rounds) for machine in machines]
    return Reply(float(weights @ payoffs), is_exact)
