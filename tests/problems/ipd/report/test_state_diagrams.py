"""State diagrams of finite-state genomes."""

import numpy as np
import pytest

from gameopt_problems._shared.graph_layout import STATE_RADIUS, compute_state_positions, route_edges
from gameopt_problems._shared.state_diagram import build_state_diagram
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.report.explanation import plot_strategy


@pytest.mark.parametrize("seed", range(10))
def test_diagram_has_the_moves_of_its_genome(seed):
    problem = IPD(strategy="fsm", states=7)
    rng = np.random.default_rng(seed)
    genome = problem.space.sample(1, rng)[0]
    next_states = problem.encoding.get_next_states(genome[None])[0].tolist()
    diagram = build_state_diagram(problem.encoding.build_machine(genome), "CD", "CD", next_states, mealy=True)
    transitions = {
        (source, move): (target, label) for (source, target), labels in diagram.edges.items() for move, label in labels
    }
    ((node, start_label),) = diagram.start_labels.items()
    assert start_label == f"start/{'CD'[int(genome[14])]}"
    state = 0
    for opponent_move in rng.integers(2, size=200):
        node, label = transitions[node, opponent_move]
        assert label == f"{'CD'[opponent_move]}/{'CD'[int(genome[7 * opponent_move + state])]}"
        state = int(genome[15 + 7 * opponent_move + state])


def test_tit_for_tat_with_redundant_states_is_plotted_as_one_state():
    genome = [0, 0, 0, 1, 1, 1, 1, 0, 0, 1, 2, 0, 3, 2, 0, 1, 3]
    assert "in 1 state," in plot_strategy(IPD(strategy="fsm", states=4).encoding, genome).caption


@pytest.mark.parametrize("seed", range(2))
def test_no_edge_of_a_large_machine_intersects_a_state(seed):
    successors = np.random.default_rng(seed).integers(16, size=(16, 2))
    edges = {(source, target) for source, targets in enumerate(successors) for target in targets}
    positions = compute_state_positions(16, edges)
    for edge_points in route_edges(positions, edges, [0]).values():
        assert np.abs(edge_points[1:-1, None] - positions).min() > STATE_RADIUS
