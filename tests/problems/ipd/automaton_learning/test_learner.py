"""Automaton learning of user-defined Axelrod players."""

from itertools import product

import pytest

from tests.support.ipd_analyses import create_match_settings

pytestmark = pytest.mark.axelrod


@pytest.fixture
def learn_strategy(axl):
    """Return a function that learns the machine of a `strategy` method, or returns None."""
    from gameopt_problems.ipd.automaton_learning.learner import learn_machine
    from gameopt_problems.ipd.axelrod_machines import build_match_attributes

    def learn_from_method(strategy, rounds):
        player = type("Custom", (axl.Player,), {"strategy": strategy})()
        result = learn_machine(player, build_match_attributes(create_match_settings(rounds)), rounds, True, 20_000)
        return result and result.machine

    return learn_from_method


def get_defection_probability(machine, opponent_moves):
    state = machine.start.argmax()
    for move in opponent_moves:
        state = machine.successor[state, 0, move, 0]
    return machine.play[state, 1]


def test_rule_for_a_single_opening_is_learned(axl, learn_strategy):
    C, D = axl.Action
    trigger_moves = [D, C, D, D, C, C, D]

    def choose_move(self, opponent):
        return D if len(self.history) == 10 and opponent.history[:7] == trigger_moves else C

    machine = learn_strategy(choose_move, 12)
    openings = [moves[:7] for moves in product((0, 1), repeat=10) if get_defection_probability(machine, moves)]
    assert openings == [(1, 0, 1, 1, 0, 0, 1)] * 8


def test_defection_threshold_is_learned(axl, learn_strategy):
    C, D = axl.Action
    machine = learn_strategy(lambda self, opponent: D if opponent.defections >= 20 else C, 60)
    assert len(machine.play) == 21
    assert [get_defection_probability(machine, [0] * 30 + [1] * defection_count) for defection_count in (19, 20)] == [
        0,
        1,
    ]


def test_player_that_catches_exceptions_is_learned(axl, learn_strategy):
    def choose_move(self, opponent):
        try:
            return opponent.history[-2]
        except Exception:
            return axl.Action.C

    machine = learn_strategy(choose_move, 20)
    assert [get_defection_probability(machine, moves) for moves in ([1], [1, 0], [1, 0, 1])] == [0, 1, 0]


def test_unsupported_operations_return_none(axl, learn_strategy):
    C, D = axl.Action
    assert learn_strategy(lambda self, opponent: D if opponent.name == "Defector" else C, 20) is None
    assert learn_strategy(lambda self, opponent: D if str(opponent.history).count("CD") % 3 else C, 40) is None


def test_player_that_stores_the_instrumented_history_returns_none(axl, learn_strategy):
    def choose_move(self, opponent):
        self.opponent_history = opponent.history  # In Axelrod, later moves mutate this aliased history.
        return axl.Action.C

    assert learn_strategy(choose_move, 3) is None
