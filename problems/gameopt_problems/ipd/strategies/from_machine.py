"""Finds the genome that is equivalent to a machine, if the encoding can represent it.

`is_noisy` throughout means that the equivalence must also hold after the machine's own move is flipped.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from gameopt import Array
from gameopt.games import Machine
from gameopt_problems.ipd.match_settings import MAX_MEMORY, MatchSettings

from .detection import EncodingSpec
from .encodings import MAX_STATES
from .transition_table import TransitionTable, to_distribution

MAX_EXPLORED_STATES = 20_000
"""A larger machine counts rounds or moves, which no encoding can represent."""
PROBABILITY_DECIMALS = 15
_SIZES_BY_STRATEGY = {
    "table": range(1, MAX_MEMORY + 1),
    "gambler": range(1, MAX_MEMORY + 1),
    "fsm": range(1, MAX_STATES + 1),
    "smm": range(2, MAX_STATES + 1),
}

type Node = tuple[int, int]
"""A machine state, paired with a history (for tables) or with the intended move (for Moore machines)."""
type Distribution[Key] = dict[Key, float]


def _list_possible_moves(cooperate_probability: float, is_noisy: bool) -> list[int]:
    probabilities = cooperate_probability, 1 - cooperate_probability
    return [move for move, probability in enumerate(probabilities) if probability or is_noisy]


def _advance_nodes(table: TransitionTable, nodes: set[Node], history_count: int, is_noisy: bool) -> set[Node]:
    """Return the (state, history) pairs that are reachable from `nodes` in one round."""
    return {
        (target, (4 * history + own_move + 2 * opponent_move) % history_count)
        for state, history in nodes
        for own_move, opponent_move in product(
            _list_possible_moves(table.get_cooperate_probability(state), is_noisy), (0, 1)
        )
        for target in table.get_successors(state, own_move, opponent_move)
    }


def _try_assign_histories(table: TransitionTable, nodes: set[Node], assignment: dict[int, float]) -> bool:
    """Add each node's history and probability of C to `assignment`. Return False on a conflicting entry."""
    for state, history in nodes:
        probability = table.get_cooperate_probability(state)
        if assignment.setdefault(history, probability) != probability:
            return False
    return True


def _build_gambler_genome(assignment: dict[int, float], initial_history: int, memory: int) -> Array:
    """Return the genome for `assignment`. Unreachable histories copy the opponent's last move."""
    defect_probabilities = [
        1 - assignment[history] if history in assignment else history % 4 // 2 for history in range(4**memory)
    ]
    outcomes = [initial_history // 4**age % 4 for age in reversed(range(memory))]
    return np.array(
        [*defect_probabilities, *(move for outcome in outcomes for move in (outcome % 2, outcome // 2))], float
    )


def _encode_gambler(table: TransitionTable, memory: int, round_count: int, is_noisy: bool) -> Array | None:
    """Return a gambler genome that is equivalent to `table` for `round_count` rounds, or None."""
    history_count = 4**memory
    initial_states = to_distribution(table.start)
    # From round `memory` on, histories are independent of the premises.
    nodes = {(state, 0) for state in initial_states}
    visited_nodes: set[Node] = set()
    common_assignment: dict[int, float] = {}
    for t in range(1, round_count):
        nodes = _advance_nodes(table, nodes, history_count, is_noisy) - visited_nodes
        if t >= memory:
            visited_nodes |= nodes
            if not _try_assign_histories(table, nodes, common_assignment):
                return None
        if not nodes:
            break
    for initial_history in range(history_count):
        nodes = {(state, initial_history) for state in initial_states}
        assignment = dict(common_assignment)
        for _ in range(min(memory, round_count)):
            if not _try_assign_histories(table, nodes, assignment):
                break
            nodes = _advance_nodes(table, nodes, history_count, is_noisy)
        else:
            return _build_gambler_genome(assignment, initial_history, memory)
    return None


class _MooreMachine(NamedTuple):
    """A minimal machine in which each state has a fixed move, and transitions depend only on the opponent's move."""

    start: Distribution[int]
    moves: list[int]
    transitions: list[list[Distribution[int]]]
    """Indexed by state and the opponent's move."""


def _split_by_move(table: TransitionTable, states: Distribution[int]) -> Distribution[Node]:
    """Return the joint distribution of `states` and their intended moves."""
    nodes = {}
    for state, probability in states.items():
        cooperate_probability = table.get_cooperate_probability(state)
        for move in _list_possible_moves(cooperate_probability, is_noisy=False):
            nodes[state, move] = probability * (1 - cooperate_probability if move else cooperate_probability)
    return nodes


def _explore_move_nodes(
    table: TransitionTable, start: Distribution[Node], is_noisy: bool
) -> dict[Node, list[Distribution[Node]]]:
    """Return each reachable node's successors by opponent's move, and if `is_noisy` then those after a flipped move."""
    transitions: dict[Node, list[Distribution[Node]]] = {}
    queue = list(start)
    for state, move in queue:  # Breadth-first search: the loop appends to `queue`.
        if (state, move) not in transitions:
            move_pairs = product((move, 1 - move) if is_noisy else (move,), (0, 1))
            successors = [
                _split_by_move(table, table.get_successors(state, own_move, opponent_move))
                for own_move, opponent_move in move_pairs
            ]
            transitions[state, move] = successors
            queue += [node for distribution in successors for node in distribution]
    return transitions


def _sum_by_class(nodes: Distribution[Node], classes: dict[Node, int]) -> tuple[tuple[int, float], ...]:
    """Return the distribution of `nodes` over `classes`, sorted and rounded so that it can be compared."""
    probability_by_class: Distribution[int] = {}
    for node, probability in nodes.items():
        probability_by_class[classes[node]] = probability_by_class.get(classes[node], 0) + probability
    return tuple(sorted((index, round(total, PROBABILITY_DECIMALS)) for index, total in probability_by_class.items()))


def _convert_to_moore(table: TransitionTable, is_noisy: bool) -> _MooreMachine | None:
    """Return the minimal Moore machine, by partition refinement.

    Returns None if it has more states than any genome, or if its transitions depend on its own flipped moves.
    """
    start = _split_by_move(table, to_distribution(table.start))
    node_transitions = _explore_move_nodes(table, start, is_noisy)
    classes = dict.fromkeys(node_transitions, 0)
    class_count = 0
    while True:
        signatures = {
            (state, move): (move, tuple(_sum_by_class(distribution, classes) for distribution in successors))
            for (state, move), successors in node_transitions.items()
        }
        index_by_signature = {signature: index for index, signature in enumerate(dict.fromkeys(signatures.values()))}
        if len(index_by_signature) == class_count:
            break
        class_count = len(index_by_signature)
        if class_count > 2 * MAX_STATES + 1:
            return None
        classes = {node: index_by_signature[signature] for node, signature in signatures.items()}
    if is_noisy and any(successors[:2] != successors[2:] for _, successors in index_by_signature):
        return None
    transitions = [[dict(distribution) for distribution in successors[:2]] for _, successors in index_by_signature]
    return _MooreMachine(dict(_sum_by_class(start, classes)), [move for move, _ in index_by_signature], transitions)


def _encode_fsm(moore_machine: _MooreMachine, state_count: int) -> Array | None:
    """Return an fsm genome, or None. Moore states with equal successors become one fsm state, whatever their moves."""
    if len(moore_machine.start) > 1 or any(
        len(distribution) > 1 for row in moore_machine.transitions for distribution in row
    ):
        return None
    (initial_state,) = moore_machine.start
    successors = [(min(after_c), min(after_d)) for after_c, after_d in moore_machine.transitions]
    fsm_states = {pair: index for index, pair in enumerate(dict.fromkeys([successors[initial_state], *successors]))}
    if len(fsm_states) > state_count:
        return None
    moves = np.zeros((2, state_count))
    next_states = np.zeros((2, state_count))
    for pair, state in fsm_states.items():
        for opponent_move, target in enumerate(pair):
            moves[opponent_move, state] = moore_machine.moves[target]
            next_states[opponent_move, state] = fsm_states[successors[target]]
    return np.concatenate([moves.ravel(), [moore_machine.moves[initial_state]], next_states.ravel()])


def _encode_smm(moore_machine: _MooreMachine, state_count: int) -> Array | None:
    """Return an smm genome, or None. Unused states get the initial distribution as their transitions."""
    counts_by_move = Counter[int]()
    smm_states = []
    for move in moore_machine.moves:  # Even states play C, and odd states D.
        smm_states.append(2 * counts_by_move[move] + move)
        counts_by_move[move] += 1
    if max(smm_states) >= state_count:
        return None
    distribution_by_row = {
        1 + opponent_move * state_count + state: distribution
        for state, successors in zip(smm_states, moore_machine.transitions, strict=True)
        for opponent_move, distribution in enumerate(successors)
    }
    rows = np.zeros((1 + 2 * state_count, state_count))
    for row in range(len(rows)):
        for target, probability in distribution_by_row.get(row, moore_machine.start).items():
            rows[row, smm_states[target]] = min(probability, 1)
    return rows.ravel()


def _generate_genomes(
    machine: Machine, strategy: str, encoding_sizes: range, match: MatchSettings, is_noisy: bool
) -> Iterator[tuple[int, Array]]:
    """Yield (size, genome) for each of `encoding_sizes` at which `strategy` can represent `machine`."""
    if len(machine.play) > MAX_EXPLORED_STATES:
        return
    table = TransitionTable.from_machine(machine)
    if strategy in ("table", "gambler"):
        for encoding_size in encoding_sizes:
            genome = _encode_gambler(table, encoding_size, match.horizon, is_noisy)
            if genome is not None and not (strategy == "table" and (genome % 1).any()):
                yield encoding_size, genome
    elif moore_machine := _convert_to_moore(table, is_noisy):
        for encoding_size in encoding_sizes:
            genome = (
                _encode_fsm(moore_machine, encoding_size)
                if strategy == "fsm"
                else _encode_smm(moore_machine, encoding_size)
            )
            if genome is not None:
                yield encoding_size, genome


def encode_machine(machine: Machine, spec: EncodingSpec, match: MatchSettings) -> Array | None:
    """Return a genome of `spec` that is equivalent to `machine` in `match`, or None.

    Even without noise, a genome that is also equivalent under noise is preferred.
    """
    for is_noisy in (True,) if match.noise else (True, False):
        for _, genome in _generate_genomes(machine, spec.strategy, range(spec.size, spec.size + 1), match, is_noisy):
            return genome
    return None


def find_smallest_encodings(machine: Machine, match: MatchSettings) -> list[EncodingSpec]:
    """Return the smallest spec of each strategy type that can represent `machine` in `match`."""
    specs = []
    for strategy, sizes in _SIZES_BY_STRATEGY.items():
        if size_and_genome := next(_generate_genomes(machine, strategy, sizes, match, bool(match.noise)), None):
            specs.append(EncodingSpec(strategy, size_and_genome[0]))
    return specs
