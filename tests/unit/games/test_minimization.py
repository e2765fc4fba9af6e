"""A minimized machine behaves like the original, with the minimum number of states."""

from itertools import product

import numpy as np
import pytest

from gameopt import GameoptError
from gameopt.games import Machine, classic_strategy, last_round_reactions, memory_one, minimised
from tests.support.matrix_games import DILEMMA


def simulate_responses(machine, state, opponent_actions):
    """Return the actions of the deterministic `machine` from `state`, and its final state."""
    actions = [machine.play[state].argmax()]
    for opponent_action in opponent_actions:
        state = machine.successor[state, actions[-1], opponent_action, 0]
        actions.append(machine.play[state].argmax())
    return tuple(actions), state


def generate_machine(seed):
    rng = np.random.default_rng(seed)
    return Machine.from_successors(np.eye(2)[rng.integers(2, size=6)], rng.integers(6, size=(6, 2, 2)))


def list_responses(machine, state, sequence_length):
    return tuple(
        simulate_responses(machine, state, sequence)[0] for sequence in product((0, 1), repeat=sequence_length)
    )


@pytest.mark.parametrize("seed", range(25))
def test_retained_states_are_the_distinct_reachable_behaviors(seed):
    machine = generate_machine(seed)
    sequences = [sequence for length in range(7) for sequence in product((0, 1), repeat=length)]
    reachable_states = {simulate_responses(machine, 0, sequence)[1] for sequence in sequences}
    minimal_machine, original_states = minimised(machine)
    assert len(minimal_machine.play) == len({list_responses(machine, state, 6) for state in reachable_states})
    for state, original_state in enumerate(original_states):
        assert list_responses(minimal_machine, state, 6) == list_responses(machine, original_state, 6)


@pytest.mark.parametrize("seed", range(25))
def test_behavior_is_preserved_within_the_horizon(seed):
    machine = generate_machine(seed)
    unbounded_state_count = len(minimised(machine)[0].play)
    for horizon in range(1, 6):
        minimal_machine, original_states = minimised(machine, horizon=horizon)
        assert list_responses(minimal_machine, 0, horizon - 1) == list_responses(machine, 0, horizon - 1)
        assert np.array_equal(minimal_machine.play, machine.play[original_states])
        assert len(minimal_machine.play) <= unbounded_state_count
    assert len(minimised(machine, horizon=1)[0].play) == 1
    assert len(minimised(machine, horizon=100)[0].play) == unbounded_state_count


def test_invalid_horizon_is_rejected():
    with pytest.raises(GameoptError, match="horizon must be"):
        minimised(generate_machine(0), horizon=0)
    with pytest.raises(GameoptError, match=r"horizon=5 requires two actions per player, got \(3, 3\)"):
        minimised(classic_strategy("cycle", np.eye(3), 5), horizon=5)


def test_stochastic_states_merge_if_their_class_probabilities_are_equal():
    cooperating_rows = [[0.1, 0.3, 0.2, 0.4], [0.3, 0.7, 0, 0]]
    defecting_rows = [[0, 1, 0, 0], [0, 0, 0, 1]]
    rows = np.array([[0.25] * 4, *[cooperating_rows[0], defecting_rows[0], cooperating_rows[1], defecting_rows[1]] * 2])
    minimal_machine, original_states = minimised(Machine.from_rows(rows, 2))
    assert original_states.tolist() == [0, 1]
    assert minimal_machine.start.tolist() == [0.5, 0.5]


def test_memory_one_strategies_are_detected():
    assert last_round_reactions(memory_one([0.9, 0.1, 0.7, 0.2], 1))[:, :, 0].ravel() == pytest.approx(
        [0.9, 0.1, 0.7, 0.2]
    )
    assert last_round_reactions(classic_strategy("spiteful", DILEMMA, 50))[:, :, 0].tolist() == [[1, 0], [0, 0]]
    assert last_round_reactions(classic_strategy("tit-for-two-tats", DILEMMA, 50)) is None
    assert last_round_reactions(classic_strategy("spiteful", DILEMMA, 50), noisy=True) is None
