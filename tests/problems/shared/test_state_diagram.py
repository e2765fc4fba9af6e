"""The content of state diagrams."""

from itertools import permutations

import numpy as np
import pytest

from gameopt.games import Machine
from gameopt_problems._shared.state_diagram import build_state_diagram


def build_machine(start_distribution, transitions):
    """Return a Moore machine whose state i plays action i, and which ignores the opponent."""
    state_count = len(start_distribution)
    transition_probabilities = np.broadcast_to(
        np.array(transitions, float)[:, None, None], (state_count, state_count, 2, state_count)
    )
    return Machine(
        np.array(start_distribution, float),
        np.eye(state_count),
        np.broadcast_to(np.arange(state_count), transition_probabilities.shape),
        transition_probabilities,
    )


@pytest.mark.parametrize("state_order", list(permutations(range(3))))
@pytest.mark.parametrize(("start_probability", "transition_probability"), [(3e-16, 0), (0, 3e-16), (0.01, 0.01)])
def test_diagram_omits_a_state_that_no_drawn_edge_reaches(state_order, start_probability, transition_probability):
    start_distribution = np.array([1 - start_probability, 0, start_probability])
    transitions = np.array([[0, 1 - transition_probability, transition_probability], [1, 0, 0], [1, 0, 0]])
    state_names = np.array(["first", "second", "improbable"])[list(state_order)].tolist()
    diagram = build_state_diagram(
        build_machine(start_distribution[list(state_order)], transitions[np.ix_(state_order, state_order)]),
        "abc",
        "xy",
        state_names,
    )
    edges = {(diagram.state_names[source], diagram.state_names[target]) for source, target in diagram.edges}
    assert sorted(diagram.state_names) == ["first", "second"] and edges == {("first", "second"), ("second", "first")}
    assert [diagram.state_names[state] for state in diagram.start_labels] == ["first"]
    assert diagram.state_actions == [state_names.index(name) for name in diagram.state_names]
    assert "1 state that cannot be reached" in diagram.caption


def test_diagram_includes_a_state_that_a_drawn_edge_reaches():
    diagram = build_state_diagram(build_machine([1, 0], [[0.97, 0.03], [0, 1]]), "ab", "xy", ["first", "second"])
    assert diagram.state_names == ["first", "second"] and "left out" not in diagram.caption
