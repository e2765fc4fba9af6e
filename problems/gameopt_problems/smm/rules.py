"""The encoding of stochastic Moore machines as genomes (Kuan and Salecha).

State s plays action s % A. A machine consists of rows of S weights: the initial distribution, then the distribution of
the next state for each opponent's action and each state. In an asymmetric game, a genome holds the row player's machine
and then the column player's, unless each player has its own population.
"""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from gameopt import Array
from gameopt.games import MatrixGame, classic_strategy

SIDE_NAMES = ("row", "column")
CLASSIC_STRATEGIES = ("tit-for-tat", "suspicious-tit-for-tat", "win-stay-lose-shift", "grim", "cycle", "random")


class Scoring(StrEnum):
    """The values of the option `scoring`."""

    EXACT = "exact"
    MEAN_FIELD = "mean-field"
    LIMIT = "limit"


class Side(NamedTuple):
    """One player's payoffs and actions, and the slice of a genome that encodes its machine."""

    name: str
    """One of `SIDE_NAMES`, or "" if one machine plays both sides."""
    payoffs: Array
    """(2, own action, opponent's action): the own and the opponent's payoff."""
    actions: tuple[str, ...]
    opponent_actions: tuple[str, ...]
    genes: slice


def build_sides(game: MatrixGame, state_count: int, has_two_populations: bool) -> list[Side]:
    """Return the row and the column side, or a single side for a symmetric `game` with one population."""
    row_table, column_table = game.two_tables("smm")
    row_actions, column_actions = game.actions
    row_length, column_length = ((1 + action_count * state_count) * state_count for action_count in game.shape[::-1])
    row_side = Side("row", np.array([row_table, column_table.T]), row_actions, column_actions, slice(0, row_length))
    if game.is_symmetric:
        side_names = SIDE_NAMES if has_two_populations else [""]
        return [row_side._replace(name=name, opponent_actions=row_actions) for name in side_names]
    column_genes = slice(row_length, row_length + column_length)
    return [row_side, Side("column", np.array([column_table, row_table.T]), column_actions, row_actions, column_genes)]


def build_state_names(state_count: int) -> list[str]:
    """Return `state_count` state names: "s1", "s2" and so on."""
    return [f"s{state + 1}" for state in range(state_count)]


def build_gene_labels(side: Side, state_count: int) -> list[str]:
    """Return labels such as "s1|defect>s2", for the transition from state 1 to 2 after the opponent's defection."""
    state_names = build_state_names(state_count)
    source_labels = ["start", *(f"{state}|{action}" for action in side.opponent_actions for state in state_names)]
    prefix = f"{side.name}." if side.name else ""
    return [f"{prefix}{source}>{target}" for source in source_labels for target in state_names]


def build_classic_genomes(side: Side) -> dict[str, Array]:
    """Return the classic opponents by name, with one state per action. A change requires a new problem version."""
    row_count = 1 + side.payoffs[0].size
    one_hot = np.eye(len(side.actions))
    genomes_by_name = {
        f"always-{label}": np.tile(row, row_count) for label, row in zip(side.actions, one_hot, strict=True)
    }
    for name in CLASSIC_STRATEGIES:  # Each is memory-one, so the transitions from its initial state define it.
        machine = classic_strategy(name, side.payoffs[0], rounds=2)
        genomes_by_name[name] = np.append(machine.play[0], machine.play[machine.successor[0, :, :, 0].T])
    return genomes_by_name
