"""Depth-first branch and bound in the subtree of one node.

A node is a lookup table in which some bits are `FREE`, followed by the initial suffix and the first move. The oldest
premise round determines only the first move, so one node represents up to four initial histories.
"""

from typing import NamedTuple

import numpy as np

from gameopt import Array, compiled
from gameopt_problems._shared.simd import LANE_COUNT
from gameopt_problems.ipd.match_settings import get_premise_weights

from .incumbent_front import insert_point, shrink_corner_range
from .relaxation import FREE, OpponentTables, RowBuffers, add_branching_scores, compute_row_values, list_reachable_rows


class SearchStack(NamedTuple):
    """One frame per depth. A child copies its parent's frame, and recomputes only what its new bit affects."""

    upper_bounds: Array
    """(depths, LANE_COUNT): the node's upper bound in each direction."""
    opponent_bounds: Array
    """(depths, opponents, LANE_COUNT): each opponent's term of `upper_bounds`."""
    branching_scores: Array
    """(depths, opponents, histories): positive for the free bits that the match can reach."""
    first_free_bits: Array
    """(depths, opponents): the first free bit that the match reaches, or -1 if the match is fully determined."""
    corners: Array
    """(depths, 2): the range of the incumbent front's corners that the node might exceed."""
    branching_bits: Array
    """(depths,)"""
    visited_child_counts: Array
    """(depths,): 0, 1 or 2, which is also the next value to assign to the branching bit."""


def allocate_search_stack(opponent_count: int, history_count: int) -> SearchStack:
    """Return the stack for one thread."""
    depth_count = history_count + 1
    return SearchStack(
        upper_bounds=np.zeros((depth_count, LANE_COUNT)),
        opponent_bounds=np.zeros((depth_count, opponent_count, LANE_COUNT)),
        branching_scores=np.zeros((depth_count, opponent_count, history_count), np.float32),
        first_free_bits=np.zeros((depth_count, opponent_count), np.int64),
        corners=np.zeros((depth_count, 2), np.int64),
        branching_bits=np.zeros(depth_count, np.int64),
        visited_child_counts=np.zeros(depth_count, np.int64),
    )


def create_root_nodes(history_count: int) -> Array:
    """Return one node for each initial suffix and first move. Together they cover every genome."""
    nodes = np.full((history_count // 2, history_count + 2), FREE, np.uint8)
    nodes[:, -2], nodes[:, -1] = np.divmod(np.arange(history_count // 2), 2)
    return nodes


@compiled()
def _find_initial_history(node: Array) -> int:
    """Return a history that ends in the initial suffix of `node` and is consistent with its first move, or -1."""
    history_count = len(node) - 2
    for history in range(node[-2], history_count, history_count // 4):
        if node[history] == FREE or node[history] == node[-1]:
            return history
    return -1


def decode_leaf(leaf: Array, memory: int) -> Array:
    """Return a genome for `leaf`, a node whose free bits are never looked up."""
    initial_history = _find_initial_history(leaf)
    table = leaf[:-2] == 1
    table[initial_history] = leaf[-1]
    return np.append(table, initial_history & get_premise_weights(memory) > 0)


@compiled()
def _copy_parent_frame(stack: SearchStack, depth: int) -> None:
    upper_bounds, opponent_bounds, branching_scores, first_free_bits, corners, _, _ = stack
    for opponent in range(opponent_bounds.shape[1]):
        first_free_bits[depth, opponent] = first_free_bits[depth - 1, opponent]
        for lane in range(LANE_COUNT):
            opponent_bounds[depth, opponent, lane] = opponent_bounds[depth - 1, opponent, lane]
        for bit in range(branching_scores.shape[2]):
            branching_scores[depth, opponent, bit] = branching_scores[depth - 1, opponent, bit]
    for lane in range(LANE_COUNT):
        upper_bounds[depth, lane] = upper_bounds[depth - 1, lane]
    corners[depth, 0] = corners[depth - 1, 0]
    corners[depth, 1] = corners[depth - 1, 1]


@compiled()
def _sum_opponent_bounds(opponent_bounds: Array, upper_bounds: Array) -> None:
    upper_bounds[:] = 0
    for opponent in range(len(opponent_bounds)):
        for lane in range(LANE_COUNT):
            upper_bounds[lane] += opponent_bounds[opponent, lane]


@compiled()
def _has_open_deterministic_match(is_deterministic: Array, first_free_bits: Array) -> bool:
    """Return whether any deterministic match still reaches a free bit."""
    open_match_count = 0
    for opponent in range(len(is_deterministic)):
        open_match_count += is_deterministic[opponent] and first_free_bits[opponent] >= 0
    return open_match_count > 0


@compiled()
def _update_opponent_bound(
    opponents: OpponentTables,
    opponent: int,
    node: Array,
    depth: int,
    stack: SearchStack,
    buffers: RowBuffers,
    needs_scores: bool,
) -> int:
    """Recompute the term of `opponent` at `depth`, and its branching scores if `needs_scores`. Return the cost."""
    branching_scores = stack.branching_scores[depth, opponent]
    row_count, first_free_bit = list_reachable_rows(opponents, opponent, node, buffers, branching_scores)
    stack.first_free_bits[depth, opponent] = first_free_bit
    cost = compute_row_values(opponents, opponent, buffers, row_count)
    for lane in range(LANE_COUNT):
        bound = opponents.weights[opponent] * buffers.values[1, lane]
        stack.upper_bounds[depth, lane] += bound - stack.opponent_bounds[depth, opponent, lane]
        stack.opponent_bounds[depth, opponent, lane] = bound
    if needs_scores and first_free_bit >= 0:
        add_branching_scores(opponents, opponent, buffers, row_count, branching_scores)
    return cost


@compiled()
def _bound_node(
    opponents: OpponentTables,
    node: Array,
    depth: int,
    stack: SearchStack,
    buffers: RowBuffers,
    front: Array,
    tolerance: float,
) -> tuple[bool, int]:
    """Update the frame at `depth`. Return whether `node` might exceed `front` by over `tolerance`, and the cost."""
    is_deterministic = opponents.is_deterministic
    first_free_bits = stack.first_free_bits[depth]
    upper_bounds = stack.upper_bounds[depth]
    corners = stack.corners[depth]
    new_bit = stack.branching_bits[depth - 1]
    has_scores = depth > 0 and not _has_open_deterministic_match(is_deterministic, first_free_bits)
    cost = 0
    for opponent in range(len(is_deterministic)):
        if depth > 0 and stack.branching_scores[depth, opponent, new_bit] == 0:
            continue
        if (
            depth > 0
            and opponents.is_counting[opponent]
            and is_deterministic[opponent]
            and first_free_bits[opponent] != new_bit
        ):
            continue  # The parent's bound is valid, so the expensive update is deferred until this match advances.
        cost += _update_opponent_bound(opponents, opponent, node, depth, stack, buffers, has_scores)
        if depth > 0 and not shrink_corner_range(front, upper_bounds, tolerance, corners):
            return False, cost
    if not has_scores and not _has_open_deterministic_match(is_deterministic, first_free_bits):
        for opponent in range(len(is_deterministic)):
            if first_free_bits[opponent] >= 0:
                cost += _update_opponent_bound(opponents, opponent, node, depth, stack, buffers, True)
    # A full sum prevents rounding errors from accumulating with depth.
    _sum_opponent_bounds(stack.opponent_bounds[depth], upper_bounds)
    return shrink_corner_range(front, upper_bounds, tolerance, corners), cost


@compiled()
def _select_branching_bit(opponents: OpponentTables, first_free_bits: Array, branching_scores: Array) -> int:
    """Return the bit to branch on, or -1 if every match is fully determined.

    Deterministic matches are fixed first, move by move: counting opponents first, because their bounds are expensive
    until then; next nice opponents; ties by fewest free bits. After that, the highest total branching score decides.
    """
    history_count = branching_scores.shape[1]
    selected_bit = -1
    min_rank = np.inf
    for opponent in range(len(first_free_bits)):
        if opponents.is_deterministic[opponent] and first_free_bits[opponent] >= 0:
            priority = (0 if opponents.is_counting[opponent] else 2) + (0 if opponents.is_nice[opponent] else 1)
            rank = history_count * priority
            for bit in range(history_count):
                rank += branching_scores[opponent, bit] > 0
            if rank < min_rank:
                selected_bit = first_free_bits[opponent]
                min_rank = rank
    if selected_bit >= 0:
        return selected_bit
    max_score = 0.0
    for bit in range(history_count):
        score = 0.0
        for opponent in range(len(first_free_bits)):
            score += branching_scores[opponent, bit]
        if score > max_score:
            selected_bit = bit
            max_score = score
    return selected_bit


@compiled(nogil=True)
def search_subtree(
    opponents: OpponentTables,
    root: Array,
    stack: SearchStack,
    buffers: RowBuffers,
    front: Array,
    tolerance: float,
    max_cost: int,
) -> tuple[list[Array], list[Array], list[Array], int]:
    """Search below `root` for genomes that exceed `front` by more than `tolerance`, until the cost is `max_cost`.

    Returns the improving leaves, the unexplored nodes, their upper bounds, and the number of nodes that were bounded.
    """
    upper_bounds, _, branching_scores, first_free_bits, corners, branching_bits, visited_child_counts = stack
    node = root.copy()
    leaves = []
    corners[0, 0] = 0
    corners[0, 1] = len(front) - 1
    depth = np.int64(0)
    total_cost = node_count = 0
    while True:
        can_improve = _find_initial_history(node) >= 0
        if can_improve:
            can_improve, cost = _bound_node(opponents, node, depth, stack, buffers, front, tolerance)
            total_cost += cost
            node_count += 1
        bit = _select_branching_bit(opponents, first_free_bits[depth], branching_scores[depth]) if can_improve else -1
        if bit >= 0:
            branching_bits[depth] = bit
            visited_child_counts[depth] = 0
        else:
            if can_improve:  # At a leaf the bounds are exact, so the first and last lanes hold its two gains.
                leaves.append(node.copy())
                front = insert_point(front, upper_bounds[depth, 0], upper_bounds[depth, -1])
                corners[:, 0] = 0
                corners[:, 1] = len(front) - 1
            depth -= 1
        while depth >= 0 and visited_child_counts[depth] == 2:
            node[branching_bits[depth]] = FREE
            depth -= 1
        if depth < 0 or total_cost >= max_cost:
            break
        node[branching_bits[depth]] = visited_child_counts[depth]
        visited_child_counts[depth] += 1
        depth += 1
        _copy_parent_frame(stack, depth)

    open_nodes = []
    open_bounds = []
    for level in range(depth, -1, -1):
        for move in range(visited_child_counts[level], 2):
            node[branching_bits[level]] = move
            open_nodes.append(node.copy())
            open_bounds.append(upper_bounds[level].copy())
        node[branching_bits[level]] = FREE
    return leaves, open_nodes, open_bounds, node_count
