"""Layout of state diagrams: short edges that rarely cross, and that avoid other states.

Points in the plane are complex numbers. Adjacent states are about 1 apart.
"""

from collections.abc import Collection

import numpy as np

from gameopt import Array

type Edges = Collection[tuple[int, int]]
type Routes = dict[tuple[int | None, int], Array]
"""The points along each edge, by (source, target). The source of a start marker is None."""

STATE_RADIUS = 0.24
CURVE_PARAMETERS = np.linspace(0, 1, 25)
LABEL_CANDIDATES = slice(4, 21)
"""The points of an edge that may hold its label."""
BEND_ANGLES = (0, 0.25, -0.25, 0.4, -0.4, 0.55, -0.55)
DIRECTION_COUNT = 24
LOOP_HALF_ANGLE = 0.45
LOOP_SCALE = 2.7
"""The distance of a self-loop's control points from the state's center, in radii."""
START_LABEL_SIZE = 0.5 + 0.15j
MAX_RING_STATES = 5
MAX_EDGES_PER_STATE = 2.2
"""In a denser graph, no grid layout keeps the edges clear of the states."""
ANNEALING_STEPS_PER_STATE = 400
INITIAL_TEMPERATURE = 5
FINAL_TEMPERATURE = 0.2
MIN_CLEARANCE = 0.45
CROSSING_COST = 1.5
OVERLAP_COST = 12


def _build_ring(state_count: int) -> Array:
    radius = np.clip(0.35 * state_count, 0.7, max(1.6, 0.2 * state_count))
    return -radius * np.exp(-2j * np.pi * np.arange(state_count) / state_count)


def _build_lattice(state_count: int) -> Array:
    """Return a triangular lattice with at least 1.5 sites per state."""
    side_length = int(np.ceil(np.sqrt(1.5 * state_count)))
    row, column = np.divmod(np.arange(side_length * side_length), side_length)
    return 1.25 * (column + row % 2 / 2 + 0.87j * row)


def _compute_layout_cost(positions: Array, edges: Array) -> float:
    """Return the total length of `edges`, plus penalties for crossings and for edges that pass near a state."""
    sources, targets = positions[edges.T]
    lengths = np.abs(targets - sources)
    # Row i holds the positions in a frame in which edge i runs from 0 along the real axis.
    rotated_positions = (positions - sources[:, None]) * (lengths / (targets - sources))[:, None]
    is_alongside = (rotated_positions.real > 0.01) & (rotated_positions.real < lengths[:, None] - 0.01)
    overlap_count = (is_alongside & (np.abs(rotated_positions.imag) < MIN_CLEARANCE)).sum()
    is_straddling = rotated_positions.imag[:, edges[:, 0]] * rotated_positions.imag[:, edges[:, 1]] < -1e-9
    crossing_count = (is_straddling & is_straddling.T).sum() / 2
    return float(lengths.sum() + CROSSING_COST * crossing_count + OVERLAP_COST * overlap_count)


def compute_state_positions(state_count: int, edges: Edges) -> Array:
    """Return a position for each state: on a ring for a small or dense graph, and otherwise by simulated annealing."""
    undirected_edges = np.array(sorted({(min(edge), max(edge)) for edge in edges if edge[0] != edge[1]}))
    if state_count <= MAX_RING_STATES or not 0 < len(undirected_edges) <= MAX_EDGES_PER_STATE * state_count:
        return _build_ring(state_count)
    rng = np.random.default_rng(0)
    sites = _build_lattice(state_count)
    cost = _compute_layout_cost(sites[:state_count], undirected_edges)
    for temperature in np.geomspace(INITIAL_TEMPERATURE, FINAL_TEMPERATURE, ANNEALING_STEPS_PER_STATE * state_count):
        swap_indices = [rng.integers(state_count), rng.integers(len(sites))]
        candidate_sites = sites.copy()
        candidate_sites[swap_indices] = sites[swap_indices[::-1]]
        candidate_cost = _compute_layout_cost(candidate_sites[:state_count], undirected_edges)
        if candidate_cost < cost + temperature * rng.exponential():
            sites = candidate_sites
            cost = candidate_cost
    return sites[:state_count]


def _sample_bezier_curve(start: complex, first_control: complex, second_control: complex, end: complex) -> Array:
    t = CURVE_PARAMETERS
    s = 1 - t
    return s**3 * start + 3 * s**2 * t * first_control + 3 * s * t**2 * second_control + t**3 * end


def _build_arc(source: complex, target: complex, bend_angle: float) -> Array:
    """Return a curve between the circles of the states centered at `source` and `target`."""
    direction = (target - source) / abs(target - source)
    start = source + STATE_RADIUS * direction * np.exp(2j * bend_angle)
    end = target - STATE_RADIUS * direction * np.exp(-2j * bend_angle)
    control_offset = (end - start) / 3
    first_control = start + control_offset * np.exp(1j * bend_angle)
    second_control = end - control_offset * np.exp(-1j * bend_angle)
    return _sample_bezier_curve(start, first_control, second_control, end)


def _find_max_clearance_direction(position: complex, obstacles: Array) -> complex:
    """Return the unit vector from `position` that has the most clearance from `obstacles`."""
    directions = np.exp(2j * np.pi * np.arange(DIRECTION_COUNT) / DIRECTION_COUNT)
    clearances = np.abs(position + 2.6 * STATE_RADIUS * directions[:, None] - obstacles).min(axis=1)
    return directions[clearances.argmax()]


def _route_edge(positions: Array, source: int, target: int, is_bidirectional: bool) -> Array:
    """Return the straightest arc that clears the other states. The edges of a bidirectional pair bend apart."""
    angles = [angle for angle in BEND_ANGLES if angle > 0 or not is_bidirectional]
    arcs = [_build_arc(positions[source], positions[target], angle) for angle in angles]
    obstacles = np.delete(positions, [source, target])
    return max(arcs, key=lambda arc: np.abs(arc[:, None] - obstacles).min(initial=1.5 * STATE_RADIUS))


def route_edges(positions: Array, edges: Edges, start_states: Collection[int]) -> Routes:
    """Route `edges` and the markers of `start_states`. Self-loops and markers point toward maximum clearance."""
    routes: Routes = {
        (source, target): _route_edge(positions, source, target, is_bidirectional=(target, source) in edges)
        for source, target in edges
        if source != target
    }
    for state, position in enumerate(positions):
        if (state, state) in edges:
            offset = STATE_RADIUS * _find_max_clearance_direction(
                position, np.concatenate([positions, *routes.values()])
            )
            left_offset = offset * np.exp(1j * LOOP_HALF_ANGLE)
            right_offset = offset * np.exp(-1j * LOOP_HALF_ANGLE)
            routes[state, state] = _sample_bezier_curve(
                position + left_offset,
                position + LOOP_SCALE * left_offset,
                position + LOOP_SCALE * right_offset,
                position + right_offset,
            )
        if state in start_states:
            offset = STATE_RADIUS * _find_max_clearance_direction(
                position, np.concatenate([positions, *routes.values()])
            )
            routes[None, state] = position + offset * (2.6 - 1.6 * CURVE_PARAMETERS)
    return routes


def _compute_clearances(points: Array, obstacles: Array, label_size: complex) -> Array:
    """Return the Chebyshev distance from each of `points` to the nearest obstacle, in units of `label_size`."""
    offsets = points[:, None] - obstacles
    return np.maximum(np.abs(offsets.real) / label_size.real, np.abs(offsets.imag) / label_size.imag).min(axis=1)


def compute_label_positions(routes: Routes, state_positions: Array, label_size: complex) -> list[complex]:
    """Return a label position per route: beyond a self-loop or start marker, or on an edge at maximum clearance."""
    label_positions: list[complex] = []
    for (source, target), points in routes.items():
        if source in (None, target):
            tip = points[0 if source is None else len(points) // 2]
            direction = (tip - state_positions[target]) / abs(tip - state_positions[target])
            current_label_size = START_LABEL_SIZE if source is None else label_size
            label_positions.append(
                tip + 0.6 * complex(direction.real * current_label_size.real, direction.imag * current_label_size.imag)
            )
        else:
            other_routes = [route for route in routes.values() if route is not points]
            candidate_positions = points[LABEL_CANDIDATES]
            edge_clearances = _compute_clearances(
                candidate_positions, np.concatenate([points[[0, -1]], *other_routes]), label_size
            )
            label_clearances = _compute_clearances(
                candidate_positions, np.append(label_positions, state_positions), label_size
            )
            clearance_scores = np.minimum(edge_clearances, 1.5) + 4 * np.minimum(label_clearances, 1.2)
            label_positions.append(candidate_positions[clearance_scores.argmax()])
    return label_positions
