"""Minimization for a finite horizon, which the learner applies to its unrolled machines."""

import numpy as np
import pytest

from gameopt.games import explore, minimised


def minimize_machine(machine, rounds, has_noise=True):
    return minimised(machine, has_noise, horizon=rounds)[0]


def test_states_that_a_match_cannot_distinguish_are_merged():
    defection_counter = explore(
        0,
        lambda defection_count: defection_count >= 3,
        lambda defection_count, own_move, _: defection_count + own_move,
        50,
    )
    assert len(minimize_machine(defection_counter, 50).play) == 4
    assert (
        len(minimize_machine(defection_counter, 50, has_noise=False).play)
        == len(minimize_machine(defection_counter, 3).play)
        == 1
    )
    assert not minimize_machine(defection_counter, 50).counting


def test_round_counter_retains_a_state_for_each_round():
    round_counter = minimize_machine(explore(0, lambda turn: turn == 40, lambda turn, *_: turn + 1, 50), 50)
    assert round_counter.counting
    assert round_counter.compute_mean_active_state_count(50) == 1
    assert np.flatnonzero(round_counter.play[:, 1]).tolist() == [40]


@pytest.mark.parametrize("seed", range(20))
def test_minimal_machine_is_equivalent_on_every_history(seed):
    rounds = 5
    rng = np.random.default_rng(seed)
    defection_probabilities = rng.choice([0, 0, 0, 0, 0.5, 1], 40)
    successors = rng.integers(40, size=(40, 2, 2))
    original_machine = explore(
        0, lambda state: defection_probabilities[state], lambda *transition_key: successors[transition_key], rounds
    )
    minimal_machine = minimize_machine(original_machine, rounds)
    original_states = np.array([0])
    minimal_states = minimal_machine.start.nonzero()[0]
    for _ in range(rounds):
        assert (original_machine.play[original_states] == minimal_machine.play[minimal_states]).all()
        original_states = original_machine.successor[original_states].ravel()
        minimal_states = minimal_machine.successor[minimal_states].ravel()
    assert (
        len(minimize_machine(minimal_machine, rounds).play) == len(minimal_machine.play) <= len(original_machine.play)
    )
