"""Gene usage of stochastic Moore machines."""

import numpy as np

from gameopt import Array
from gameopt.games import Machine


def count_transitions(machine: Machine, opponent: Machine, rounds: int) -> Array:
    """Return the expected number of uses of each entry of `machine` in one match, in the layout of its genome."""
    start, transitions, actions = machine.to_moore_form()
    opponent_start, opponent_transitions, opponent_actions = opponent.to_moore_form()
    own_transition_tensor = transitions[opponent_actions].swapaxes(0, 1)
    opponent_transition_tensor = opponent_transitions[actions]
    joint_distribution = np.outer(start, opponent_start)
    visit_counts = np.zeros(joint_distribution.shape)
    for _ in range(rounds - 1):
        visit_counts += joint_distribution
        intermediate_distribution = joint_distribution[:, :, None] * own_transition_tensor
        joint_distribution = np.tensordot(intermediate_distribution, opponent_transition_tensor, axes=([0, 1], [0, 1]))
    usage_by_row = (visit_counts @ np.eye(len(transitions))[opponent_actions]).T
    return np.vstack([start, (usage_by_row[:, :, None] * transitions).reshape(-1, len(start))])
