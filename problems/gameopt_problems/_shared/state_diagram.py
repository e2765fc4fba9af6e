"""State diagrams of minimized machines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.path import Path

from gameopt import Array, GameoptError
from gameopt.games import Machine, minimised
from gameopt.toolkit import COLOURS, new_figure, styled

from .graph_layout import STATE_RADIUS, compute_label_positions, compute_state_positions, route_edges
from .text import format_count

MAX_STATES = 32
MAX_MINIMIZED_STATES = 1100
"""A larger machine is rejected without minimization."""
MIN_PROBABILITY = 0.02
PROBABILITY_TOLERANCE = 1e-9
MAX_EDGES_PER_STATE = 2
"""On average, but the limit on the total is at least `MIN_EDGE_LIMIT`."""
MIN_EDGE_LIMIT = 16
MAX_SPACING_FACTOR = 3
"""The maximum factor by which the layout is scaled to fit long labels."""
INCHES_PER_UNIT = 1.05
CHARACTER_WIDTH = 0.056
LINE_HEIGHT = 0.11
FIGURE_MARGIN = 0.35 + 0.25j
COLOR_COUNT = 6

type EdgeLabels = dict[tuple[int, int], list[tuple[int, str]]]
"""By (source, target): each opponent's action that causes the transition, with its label."""


class TooManyStatesError(GameoptError):
    """The machine has too many states for a legible diagram."""


class StateDiagram(NamedTuple):
    """The content of a diagram, independent of its layout."""

    state_names: list[str]
    state_actions: list[int | None]
    """None in a Mealy diagram, whose edges show the actions."""
    start_labels: dict[int, str]
    edges: EdgeLabels
    caption: str


class _MooreMachine(NamedTuple):
    """The result of `Machine.to_moore_form`, with the names of the states."""

    start: Array
    transitions: Array
    actions: Array
    state_names: list[str]


def _check_state_count(state_count: int, max_state_count: int) -> None:
    if state_count > max_state_count:
        raise TooManyStatesError(f"A machine with over {MAX_STATES} states is not drawn.")


def _build_minimal_moore_machine(machine: Machine, state_names: Sequence[str]) -> _MooreMachine:
    if len(machine.play) <= MAX_MINIMIZED_STATES:
        machine, retained_states = minimised(machine)
        state_names = [state_names[state] for state in retained_states[machine.play.nonzero()[0]]]
    # A Mealy diagram can merge pairs of these states, and drop the initial one.
    _check_state_count(len(machine.play), 2 * MAX_STATES + 1)
    start, transitions, actions = machine.to_moore_form()
    one_hot = np.eye(machine.play.shape[1])
    successor, probability, _ = np.broadcast_arrays(
        np.arange(len(start)), transitions.swapaxes(0, 1)[:, None], one_hot[:, :1, None]
    )
    # The conversion splits states by action, which can create equivalent states.
    machine, retained_states = minimised(Machine(start, one_hot[actions], successor, probability))
    return _MooreMachine(*machine.to_moore_form(), [state_names[state] for state in retained_states])


def _compute_edge_threshold(transitions: Array) -> float:
    """Return the minimum probability of a drawn edge: the lowest integer percentage that satisfies the edge limit."""
    probabilities = np.sort(transitions.max(axis=0), axis=None)[::-1]
    edge_limit = max(MIN_EDGE_LIMIT, MAX_EDGES_PER_STATE * transitions.shape[1])
    max_omitted_probability = probabilities[edge_limit] if edge_limit < len(probabilities) else 0
    return min(1.0, max(MIN_PROBABILITY, np.floor(100 * max_omitted_probability + 1) / 100))


def _find_likely_states(start: Array, transitions: Array) -> Array:
    """Return the states that are reachable by `transitions` with a probability of at least `MIN_PROBABILITY`."""
    is_likely = transitions.max(axis=0) >= MIN_PROBABILITY - PROBABILITY_TOLERANCE
    is_reached = start >= min(MIN_PROBABILITY, start.max())
    for _ in start:
        is_reached |= is_likely[is_reached].any(axis=0)
    return np.flatnonzero(is_reached)


def _format_label(text: str, probability: float) -> str:
    return text if probability > 1 - PROBABILITY_TOLERANCE else f"{text} {probability:.2f}"


def _build_moore_diagram(machine: _MooreMachine, opponent_labels: Sequence[str]) -> StateDiagram:
    """Return the diagram of `machine`, without its improbable transitions and the states that only they reach."""
    start = machine.start
    states = _find_likely_states(start, machine.transitions)
    outgoing_transitions = machine.transitions[:, states]
    transitions = outgoing_transitions[:, :, states]
    threshold = _compute_edge_threshold(transitions)
    is_drawn = transitions >= threshold - PROBABILITY_TOLERANCE
    edges: EdgeLabels = {}
    for opponent_action, source, target in np.argwhere(is_drawn):
        label = _format_label(opponent_labels[opponent_action], transitions[opponent_action, source, target])
        edges.setdefault((source, target), []).append((opponent_action, label))
    start_labels = {
        index: _format_label("start", start[state])
        for index, state in enumerate(states)
        if start[state] >= threshold or state == start.argmax()
    }
    caption = "A state shows its action. An arrow gives the other's action, and its probability unless that is 1."
    if is_drawn.sum() < np.count_nonzero(outgoing_transitions) or len(start_labels) < np.count_nonzero(start):
        drawn_fraction = transitions[is_drawn].sum() / outgoing_transitions.sum()
        caption += (
            f" Arrows under {threshold:g} are left out, and those drawn hold {drawn_fraction:.1%} of the probability."
        )
    if omitted_count := len(start) - len(states):
        caption += (
            f" Also left out: {format_count(omitted_count, 'state')} that cannot be reached without an arrow under "
            f"{MIN_PROBABILITY:g}."
        )
    state_names = [machine.state_names[state] for state in states]
    return StateDiagram(state_names, machine.actions[states].tolist(), start_labels, edges, caption)


def _build_mealy_diagram(
    machine: _MooreMachine, action_labels: Sequence[str], opponent_labels: Sequence[str]
) -> StateDiagram:
    """Return the diagram of the deterministic `machine`, in which states with equal successors share a node."""
    successors = machine.transitions.argmax(axis=2).T
    _, representative_states, node_by_state = np.unique(successors, axis=0, return_index=True, return_inverse=True)
    edges: EdgeLabels = {}
    for opponent_action, source_node, target_state in np.argwhere(machine.transitions[:, representative_states]):
        label = f"{opponent_labels[opponent_action]}/{action_labels[machine.actions[target_state]]}"
        edges.setdefault((source_node, node_by_state[target_state]), []).append((opponent_action, label))
    initial_state = machine.start.argmax()
    return StateDiagram(
        state_names=[machine.state_names[state] for state in representative_states],
        state_actions=[None] * len(representative_states),
        start_labels={node_by_state[initial_state]: f"start/{action_labels[machine.actions[initial_state]]}"},
        edges=edges,
        caption="An arrow gives the other's last move, and after the slash the reply.",
    )


def build_state_diagram(
    machine: Machine,
    action_labels: Sequence[str],
    opponent_labels: Sequence[str],
    state_names: Sequence[str],
    mealy: bool = False,
) -> StateDiagram:
    """Build the diagram of the noiseless behavior of `machine`, without unreachable and equivalent states.

    Args:
        machine: The strategy.
        action_labels: The names of its actions.
        opponent_labels: The names of the opponent's actions.
        state_names: The name of each state of `machine`.
        mealy: Whether to show the actions on the edges, which needs fewer states. `machine` must be deterministic.

    Raises:
        TooManyStatesError: If the diagram would have more than `MAX_STATES` states.
    """
    moore_machine = _build_minimal_moore_machine(machine, state_names)
    if mealy:
        diagram = _build_mealy_diagram(moore_machine, action_labels, opponent_labels)
    else:
        diagram = _build_moore_diagram(moore_machine, opponent_labels)
    _check_state_count(len(diagram.state_names), MAX_STATES)
    return diagram


def _compute_label_size(diagram: StateDiagram) -> complex:
    """Return the maximum width and height of an edge label, in layout units."""
    character_count = max((len(text) for labels in diagram.edges.values() for _, text in labels), default=0)
    line_count = max(map(len, diagram.edges.values()), default=0)
    return complex(CHARACTER_WIDTH * max(character_count, 2), LINE_HEIGHT * line_count)


def _draw_state(ax: Axes, position: complex, text: str, action: int | None) -> None:
    fill_color = "#eeeeee" if action is None else COLOURS[action % COLOR_COUNT] + "44"
    center = (position.real, position.imag)
    ax.add_patch(Circle(center, STATE_RADIUS, facecolor=fill_color, edgecolor="black", zorder=3))
    ax.text(*center, text, ha="center", va="center", size=9 if len(text) < 8 else 6, zorder=4)


def _draw_edge(ax: Axes, points: Array, label_position: complex, text: str, color: str) -> None:
    path = Path(np.column_stack([points.real, points.imag]))
    ax.add_patch(FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=12, color=color, linewidth=1))
    label_box_style = {"facecolor": "white", "edgecolor": "none", "alpha": 0.9, "pad": 0.6}
    ax.text(
        label_position.real,
        label_position.imag,
        text,
        ha="center",
        va="center",
        size=7,
        color=color,
        bbox=label_box_style,
    )


@styled
def plot_state_diagram(diagram: StateDiagram, action_labels: Sequence[str]) -> Axes:
    """Draw `diagram` in a new figure that is sized to fit it, and return the axes."""
    label_size = _compute_label_size(diagram)
    spacing_factor = np.clip(2.6 * abs(label_size), 1, MAX_SPACING_FACTOR)
    positions = compute_state_positions(len(diagram.state_names), diagram.edges) * spacing_factor
    routes = route_edges(positions, diagram.edges, diagram.start_labels)
    label_positions = compute_label_positions(routes, positions, label_size)
    all_points = np.concatenate([positions, label_positions, *routes.values()])
    margin = label_size / 2 + FIGURE_MARGIN
    left = all_points.real.min() - margin.real
    right = all_points.real.max() + margin.real
    bottom = all_points.imag.min() - margin.imag
    top = all_points.imag.max() + margin.imag
    _, ax = new_figure(INCHES_PER_UNIT * (right - left), INCHES_PER_UNIT * (top - bottom) + 0.2)
    for position, name, action in zip(positions, diagram.state_names, diagram.state_actions, strict=True):
        _draw_state(ax, position, name if action is None else f"{name}\n{action_labels[action]}", action)
    for ((source, target), points), label_position in zip(routes.items(), label_positions, strict=True):
        if source is None:
            _draw_edge(ax, points, label_position, diagram.start_labels[target], "black")
        else:
            opponent_actions, labels = zip(*diagram.edges[source, target], strict=True)
            color = COLOURS[opponent_actions[0] % COLOR_COUNT] if len(labels) == 1 else "black"
            _draw_edge(ax, points, label_position, "\n".join(labels), color)
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    ax.set_axis_off()
    return ax
