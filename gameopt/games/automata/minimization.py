"""State minimization of machines, for an unbounded or a finite horizon, and detection of memory-one strategies."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from gameopt.core.errors import GameoptError, whole_number
from gameopt.core.typing import Array

from .machine import Branches, C, D, Machine

PROBABILITY_DECIMALS = 12
"""Probabilities that agree to this many decimals are treated as equal."""
MAX_HORIZON = 2**62
_FIXED_POINT_ONE = 5**21
"""Probability 1 as an integer. It is odd, so multiplying a hash by it is a bijection."""
_GOLDEN_RATIO_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def _find_first_rounds(start: Array, successor: Array, horizon: int) -> Array:
    """Return the zero-based index of the first round in which each state is reachable, or `horizon` if none is."""
    first_rounds = np.full(len(start), horizon)
    frontier = start.nonzero()[0]
    for round_index in range(horizon):
        first_rounds[frontier] = round_index
        targets = successor[frontier].ravel()
        frontier = np.unique(targets[first_rounds[targets] == horizon])
        if not len(frontier):
            break
    return first_rounds


def _mask_possible_transitions(machine: Machine, is_noisy: bool) -> Array:
    """Return a mask over `machine.probability`. Without noise, it excludes transitions after unplayed actions."""
    return (machine.probability > 0) & (is_noisy | (machine.play > 0))[:, :, None, None]


def _find_reachable_states(machine: Machine, is_possible: Array) -> Array:
    """Return the sorted states that are reachable through the transitions in the mask `is_possible`."""
    state_count = len(machine.play)
    self_loops = np.arange(state_count)[:, None, None, None]
    successor = np.where(is_possible, machine.successor, self_loops)
    return np.flatnonzero(_find_first_rounds(machine.start, successor, state_count) < state_count)


def _select_states(machine: Machine, retained_states: Array, new_indices: Array) -> Machine:
    """Return a machine of `retained_states`, with the start and all transitions mapped through `new_indices`."""
    return Machine(
        np.bincount(new_indices, machine.start, len(retained_states)),
        machine.play[retained_states],
        new_indices[machine.successor[retained_states]],
        machine.probability[retained_states],
    )


def _index_keys(keys: list[Hashable]) -> list[int]:
    """Return the index of each key among the distinct `keys`, in order of first occurrence."""
    index_by_key: dict[Hashable, int] = {}
    return [index_by_key.setdefault(key, len(index_by_key)) for key in keys]


def _compute_bisimulation_classes(machine: Machine, states: Array, is_possible: Array) -> Array:
    """Partition `states` by Moore's refinement into Larsen and Skou's bisimulation. Other states get class 0."""

    def compute_signature(state: int) -> Hashable:
        transitions = is_possible[state].nonzero()
        own_actions, opponent_actions, _ = transitions
        target_classes = classes[machine.successor[state][transitions]]
        keys = zip(own_actions, opponent_actions, target_classes, strict=True)
        probability_by_transition: dict[tuple[int, ...], float] = defaultdict(float)
        for key, probability in zip(keys, machine.probability[state][transitions], strict=True):
            probability_by_transition[key] += float(probability)
        return classes[state], frozenset(
            (key, round(total_probability, PROBABILITY_DECIMALS))
            for key, total_probability in probability_by_transition.items()
        )

    classes = np.zeros(len(machine.play), int)
    classes[states] = _index_keys([tuple(row) for row in machine.play[states].round(PROBABILITY_DECIMALS)])
    class_count = 0
    while class_count <= classes.max():
        class_count = classes.max() + 1
        classes[states] = _index_keys([compute_signature(state) for state in states])
    return classes


def _minimize_unbounded(machine: Machine, is_noisy: bool) -> tuple[Machine, Array]:
    """Merge bisimilar states. The retained states stay in their original order."""
    is_possible = _mask_possible_transitions(machine, is_noisy)
    states = _find_reachable_states(machine, is_possible)
    classes = _compute_bisimulation_classes(machine, states, is_possible)
    retained_states = states[np.unique(classes[states], return_index=True)[1]]
    minimal_machine = _select_states(machine, retained_states, classes)
    return replace(minimal_machine, counting=machine.counting, recalls_only=machine.recalls_only), retained_states


def _mix_bits(values: Array) -> Array:
    """Apply a xorshift-multiply hash to the uint64 `values`."""
    for _ in range(2):
        values = (values ^ values >> np.uint64(31)) * _GOLDEN_RATIO_MULTIPLIER
    return values ^ values >> np.uint64(29)


def _to_fixed_point(probabilities: Array) -> Array:
    return np.rint(probabilities * _FIXED_POINT_ONE).astype(np.uint64)


def _find_representative_states(machine: Machine, first_rounds: Array, horizon: int) -> Array:
    """Return for each state the earliest state that is equivalent over the rounds that remain when it is reached.

    The states must be sorted by `first_rounds`. Equivalence is tested by a 64-bit hash of the behavior in those rounds.
    """
    weights = _to_fixed_point(machine.probability)
    outcome_offsets = np.arange(1, 5, dtype=np.uint64)
    action_hashes = _mix_bits(_to_fixed_point(machine.play[:, 1]) + np.uint64(1))
    hashes = action_hashes
    representatives = np.arange(len(first_rounds))
    class_count = 0
    for remaining_rounds in range(1, horizon + 1):
        _, earliest_states, classes = np.unique(hashes, return_index=True, return_inverse=True)
        representatives[: len(hashes)] = earliest_states[classes]
        if len(hashes) == len(first_rounds) and len(earliest_states) == class_count:  # The partition is stable.
            break
        class_count = len(earliest_states)
        active_state_count = first_rounds.searchsorted(horizon - remaining_rounds)
        successor_hashes = (
            (hashes[machine.successor[:active_state_count]] * weights[:active_state_count]).sum(axis=3).reshape(-1, 4)
        )
        hashes = _mix_bits(
            action_hashes[:active_state_count] + _mix_bits(successor_hashes + outcome_offsets).sum(axis=1)
        )
    return representatives


def _merge_branches(states: list[int], probabilities: list[float]) -> Branches:
    """Sum the `probabilities` of equal `states`, and drop branches of probability 0."""
    probability_by_state: dict[int, float] = defaultdict(float)
    for state, probability in zip(states, probabilities, strict=True):
        if probability:
            probability_by_state[state] += probability
    return (
        list(probability_by_state.items())
        if len(probability_by_state) > 1
        else [(next(iter(probability_by_state)), 1.0)]
    )


def _merge_parallel_transitions(machine: Machine) -> Machine:
    """Return `machine` with one branch per distinct target of each transition."""
    branch_count = machine.successor.shape[3]
    successors = machine.successor.reshape(-1, branch_count).tolist()
    probabilities = machine.probability.reshape(-1, branch_count).tolist()
    start = _merge_branches(list(range(len(machine.start))), machine.start.tolist())
    transitions = list(map(_merge_branches, successors, probabilities, strict=True))
    return Machine.from_branches(start, machine.play[:, 1].tolist(), transitions)


def _redirect_unplayed_actions(machine: Machine) -> Machine:
    """Replace the transitions after each action of probability 0 with those after the state's other action."""
    transition_index = np.arange(len(machine.play))[:, None], np.where(machine.play > 0, [C, D], [D, C])
    return replace(
        machine, successor=machine.successor[transition_index], probability=machine.probability[transition_index]
    )


def _minimize_for_horizon(machine: Machine, is_noisy: bool, horizon: int) -> tuple[Machine, Array]:
    """Merge states that are equivalent within `horizon` rounds. The retained states are in breadth-first order."""
    if not is_noisy:
        machine = _redirect_unplayed_actions(machine)
    first_rounds = _find_first_rounds(machine.start, machine.successor, horizon)
    reachable_states = np.argsort(first_rounds, kind="stable")[: np.count_nonzero(first_rounds < horizon)]
    new_indices = np.zeros(len(first_rounds), int)  # The target of a transition after the last round is arbitrary.
    new_indices[reachable_states] = np.arange(len(reachable_states))
    machine = _select_states(machine, reachable_states, new_indices)
    first_rounds = first_rounds[reachable_states]
    representatives = _find_representative_states(machine, first_rounds, horizon)
    retained_states, new_indices = np.unique(representatives, return_inverse=True)
    machine = _select_states(machine, retained_states, new_indices)
    if machine.successor.shape[3] > 1:
        machine = _merge_parallel_transitions(machine)
    # A machine that reaches new states after a third of the match is assumed to grow with the match length.
    is_counting = bool(3 * first_rounds[retained_states[-1]] >= horizon)
    return replace(machine, counting=is_counting), reachable_states[retained_states]


def minimised(machine: Machine, noisy: bool = False, horizon: int | None = None) -> tuple[Machine, Array]:
    """Remove the unreachable states of `machine`, and merge its equivalent states.

    The result plays identically against every opponent. Without a `horizon`, a deterministic machine gets the minimum
    number of states. In a stochastic machine, states are merged if they have the same action probabilities and the same
    probability of a transition to each class of states.

    Args:
        machine: The strategy.
        noisy: Whether the behavior must also be preserved after actions that noise flipped.
        horizon: The maximum match length, for a game of two actions. States are then also merged if they differ only
            after that many rounds. Default: unbounded.

    Returns:
        The minimized machine, and the original index of each of its states.

    Raises:
        GameoptError: If `horizon` is not a positive integer, or is set for a game that is not 2 × 2.
    """
    if horizon is None:
        return _minimize_unbounded(machine, noisy)
    action_counts = machine.successor.shape[1:3]
    if action_counts != (2, 2):
        raise GameoptError(f"horizon={horizon!r} requires two actions per player, got {action_counts}.")
    return _minimize_for_horizon(machine, noisy, whole_number(horizon, "horizon", 1, MAX_HORIZON))


def last_round_reactions(machine: Machine, noisy: bool = False) -> Array | None:
    """Return the action probabilities of `machine` as a function of the last round, if it is a memory-one strategy.

    Args:
        machine: The strategy.
        noisy: Whether noise can make it play any action.

    Returns:
        Probabilities indexed by (own action, opponent's action, next action), which are NaN after an own action that is
        never played. None if they depend on the state.
    """
    states = _find_reachable_states(machine, _mask_possible_transitions(machine, noisy))
    next_action_probabilities = (machine.probability[states, ..., None] * machine.play[machine.successor[states]]).sum(
        axis=3
    )
    reactions = np.full(next_action_probabilities.shape[1:], np.nan)
    for own_action in range(len(reactions)):
        reactions_by_state = next_action_probabilities[noisy | (machine.play[states, own_action] > 0), own_action]
        if len(reactions_by_state):
            if np.ptp(reactions_by_state, axis=0).max() > 10.0**-PROBABILITY_DECIMALS:
                return None
            reactions[own_action] = reactions_by_state[0]
    return reactions
