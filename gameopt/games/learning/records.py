"""The data that `learners` passes to the compiled kernel. Importing this module does not import numba."""

from enum import IntEnum
from typing import NamedTuple

from gameopt.core.typing import Array


class UpdateRule(IntEnum):
    """How a player selects actions. The kernel relies on the order: regret-based rules, then Q-learners."""

    FICTITIOUS_PLAY = 0
    REGRET_MATCHING = 1
    Q_LEARNING = 2
    BOLTZMANN = 3
    MACHINE = 4


# Columns of `MatchConfig.parameters`.
LEARNING_RATE, DISCOUNT, EXPLORATION, BETA = range(4)
PARAMETER_COUNT = 4

# Rows of `MatchState.vectors`.
REGRETS, POST_EXPLORATION_REGRETS, PUNISHMENTS, SCRATCH = range(4)
VECTOR_COUNT = 4

# Offsets into `MatchState.status`. All but the first have one entry per player.
NEXT_ROUND = 0
IS_PUNISHING = 1
STATE = 3
LAST_ACTION = 5
STATUS_LENGTH = 7

FINISHED = -1


class MatchConfig(NamedTuple):
    """The constants of a match. The first axis of each array is the player."""

    payoffs: Array
    """(2, own action, opponent's action), scaled to the unit interval and padded to a square."""
    action_counts: Array
    update_rules: Array
    is_rational: Array
    """Whether the player first explores all cells, and punishes any deviation from its rule."""
    parameters: Array
    tie_tolerances: Array
    """Regrets are equal if they differ by at most this tolerance times the number of rounds played."""


class MatchState(NamedTuple):
    """The mutable state of a match. The caller owns it, so the kernel can return and resume."""

    status: Array
    vectors: Array
    """(VECTOR_COUNT, 2, actions). A punishment is a mixed strategy, whose first entry is NaN while it is stale."""
    q_values: Array
    """(2 × states, actions): the row player's states, then the column player's."""
    visit_counts: Array
    """The number of rounds played in each cell."""
    actions: Array
    """(rounds, 2), or empty if the actions are not recorded."""
