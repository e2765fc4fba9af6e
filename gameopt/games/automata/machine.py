"""The finite-state representation of a strategy for a repeated two-player game, which permits exact scoring."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gameopt.core.errors import GameoptError
from gameopt.core.typing import Array

C = 0
D = 1
MAX_STATES = 1_100_000

type Branches = Sequence[tuple[int, float]]
"""A distribution over states, as (state, probability) pairs."""


@dataclass(frozen=True)
class Machine:
    """A strategy for a repeated game. Each state samples an action, and both actions determine the transition."""

    start: Array
    """(states,): the initial probability of each state."""
    play: Array
    """(states, actions): the probability of each action."""
    successor: Array
    """(states, own action, opponent's action, branches): the possible next states."""
    probability: Array
    """The probability of each entry of `successor`."""
    counting: bool = False
    """Whether the number of states grows with the match length."""
    recalls_only: bool = False
    """Whether the state encodes only the last few outcomes."""

    @classmethod
    def from_successors(cls, play: Array, successor: Array, start: int = 0, recalls_only: bool = False) -> "Machine":
        """Build a machine with deterministic transitions.

        Args:
            play: (states, actions): the probability of each action.
            successor: The next state, as `successor[state, own action, opponent's action]`. Axes of length 1 are
                broadcast.
            start: The initial state.
            recalls_only: Whether the state encodes only the last few outcomes.

        Returns:
            A machine with one branch per transition.
        """
        successor = np.broadcast_to(successor[..., None], (*play.shape, successor.shape[2], 1))
        start_probabilities = np.eye(1, len(play), start)[0]
        probability = np.broadcast_to(1.0, successor.shape)
        return cls(start_probabilities, play, successor, probability, recalls_only=recalls_only)

    @classmethod
    def from_rows(cls, rows: Array, actions: int) -> "Machine":
        """Build a stochastic Moore machine whose state s plays action s % `actions`.

        Args:
            rows: Distributions over states: the initial one, then one for each opponent's action and each state.
            actions: The number of the machine's own actions.

        Returns:
            A machine with one state per column of `rows`.
        """
        states = np.arange(rows.shape[1])
        transitions = rows[1:].reshape(-1, 1, len(states), len(states)).swapaxes(0, 2)
        successor, probability, _ = np.broadcast_arrays(states, transitions, np.empty((actions, 1, 1)))
        return cls(rows[0], np.eye(actions)[states % actions], successor, probability)

    @classmethod
    def from_branches(
        cls, start: Branches, defect_probabilities: Sequence[float], transitions: Sequence[Branches]
    ) -> "Machine":
        """Build a machine for two actions from lists of (state, probability) pairs.

        Args:
            start: The distribution of the initial state.
            defect_probabilities: The probability of action 1 in each state.
            transitions: Four distributions of the next state per state, ordered by own and then opponent's action.

        Returns:
            A machine whose shorter transitions are padded with branches of probability 0.
        """
        branch_count = max(map(len, transitions))
        padded_transitions = np.array(
            [[*branches, *[(branches[0][0], 0.0)] * (branch_count - len(branches))] for branches in transitions]
        )
        successor, probability = np.moveaxis(padded_transitions.reshape(-1, 2, 2, branch_count, 2), -1, 0)
        start_probabilities = np.bincount(
            [state for state, _ in start], [weight for _, weight in start], len(defect_probabilities)
        )
        play = np.column_stack([1 - np.array(defect_probabilities), defect_probabilities])
        return cls(start_probabilities, play, successor.astype(np.int64), probability)

    @property
    def deterministic(self) -> bool:
        """Whether every probability is 0 or 1."""
        return not any((probabilities % 1).any() for probabilities in (self.start, self.play, self.probability))

    def estimate_active_state_count(self, rounds: int) -> float:
        """Estimate `compute_mean_active_state_count` in constant time.

        Args:
            rounds: The match length.
        """
        state_count = len(self.play)
        return max(min(state_count, rounds / 2), state_count / rounds) if self.counting else state_count

    def compute_mean_active_state_count(self, rounds: int) -> float:
        """Return the mean number of states that are reachable in a round. Noisy scoring time is linear in it.

        Args:
            rounds: The match length.
        """
        is_active = self.start > 0
        total_state_count = 0
        for _ in range(rounds):
            total_state_count += int(is_active.sum())
            is_active = np.bincount(self.successor[is_active].ravel(), minlength=len(is_active)) > 0
        return total_state_count / rounds

    def to_moore_form(self) -> tuple[Array, Array, Array]:
        """Convert to a Moore machine for noiseless play, with one state for each (state, action) pair that can occur.

        Returns:
            The initial probabilities, `transitions[opponent's action, source, target]`, and each state's action.
        """
        states, actions = self.play.nonzero()
        action_probabilities = self.play[states, actions]
        successor = self.successor[states, actions]
        sources = np.arange(len(states))[:, None, None]
        opponent_actions = np.arange(successor.shape[1])[:, None]
        transitions = np.zeros((successor.shape[1], len(states), len(self.play)))
        np.add.at(transitions, (opponent_actions, sources, successor), self.probability[states, actions])
        return self.start[states] * action_probabilities, transitions[:, :, states] * action_probabilities, actions


def explore(start: Hashable, choose: Callable[[Any], float], update: Callable[..., object], rounds: int) -> Machine:
    """Build the machine of a rule for the actions C (0) and D (1), by breadth-first search to a depth of `rounds`.

    Args:
        start: The rule's initial state.
        choose: `choose(state)` returns the probability of D, so the actions C and D are valid results.
        update: `update(state, own_action, opponent_action)` returns the next state after the executed actions, or a
            dictionary from next states to their probabilities.
        rounds: The maximum match length.

    Returns:
        A machine with the states that are reachable within `rounds`.

    Raises:
        GameoptError: If more than 1,100,000 states are reachable.

    Example:
        >>> grudger = games.explore(False, lambda angry: angry, lambda angry, own, other: angry or other == 1, 10)
        >>> grudger.play.tolist()
        [[1.0, 0.0], [0.0, 1.0]]
    """
    index_by_state = {start: 0}
    states = [start]
    depths = [1]
    transitions: list[list[tuple[int, float]]] = []
    is_truncated = False
    for index, state in enumerate(states):  # `states` is also the queue of the search.
        for own_action, opponent_action in ((C, C), (D, C), (C, D), (D, D)):
            next_state = update(state, own_action, opponent_action)
            branches = next_state.items() if isinstance(next_state, dict) else ((next_state, 1.0),)
            transitions.append([])
            for target, probability in branches:
                if target not in index_by_state and depths[index] < rounds:
                    index_by_state[target] = len(states)
                    states.append(target)
                    depths.append(depths[index] + 1)
                is_truncated = is_truncated or target not in index_by_state
                # The target of a transition after the last round is arbitrary.
                transitions[-1].append((index_by_state.get(target, index), probability))
        if len(states) > MAX_STATES:
            raise GameoptError(f"the machine has over {MAX_STATES:,} states for rounds={rounds:,}")
    branch_count = max(map(len, transitions))
    padded_transitions = np.array([row + [(0, 0.0)] * (branch_count - len(row)) for row in transitions])
    successor, probability = padded_transitions.reshape(-1, 2, 2, branch_count, 2).transpose(4, 0, 2, 1, 3)
    defect_probabilities = np.array([choose(state) for state in states], dtype=float)
    play = np.column_stack([1 - defect_probabilities, defect_probabilities])
    return Machine(np.eye(1, len(states))[0], play, successor.astype(np.int64), probability, is_truncated)
