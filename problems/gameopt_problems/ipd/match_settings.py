"""Match settings, and the numbering of moves, outcomes and histories."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from gameopt import Array, Space
from gameopt.games import Machine

AXELROD_PREFIX = "axelrod:"
MOVES = "CD"
OUTCOMES = "RTSP"
"""Indexed by `own move + 2 * opponent's move`."""
MAX_MEMORY = 5
RELATIVE_TOLERANCE = 1e-11
"""Scores that differ by less than this fraction of the largest are equal up to rounding."""
NEGLIGIBLE_ROUND_WEIGHT = 1e-18
_OPPONENT_OUTCOMES = np.array([0, 2, 1, 3])
"""Each outcome from the opponent's perspective."""


@dataclass(frozen=True)
class MatchSettings:
    """The payoffs, length and noise of a match."""

    payoffs: tuple[float, float, float, float]
    """R, S, T, P."""
    rounds: int
    noise: float
    end_chance: float

    @property
    def own_payoffs(self) -> Array:
        """(4,): the own payoff of each outcome."""
        return np.array(self.payoffs, dtype=float)[_OPPONENT_OUTCOMES]

    @property
    def both_payoffs(self) -> Array:
        """(4, 2): the own and opponent payoff of each outcome."""
        return np.column_stack([self.own_payoffs, self.own_payoffs[_OPPONENT_OUTCOMES]])

    @property
    def payoff_unit(self) -> float:
        """|P - S|, the unit of Press and Dyson. If that is 0, a fifth of the payoff range, as for (3, 0, 5, 1)."""
        _, S, _, P = self.payoffs
        return abs(P - S) or float(np.ptp(self.payoffs)) / 5 or 1

    @property
    def normalized_payoffs(self) -> tuple[float, float, float, float]:
        """R, S, T and P divided by `payoff_unit`, and rounded so that scaling `payoffs` changes no digit."""
        R, S, T, P = (float(f"{payoff / self.payoff_unit:.14g}") for payoff in self.payoffs)
        return R, S, T, P

    @property
    def dilemma_violation(self) -> str:
        """The prisoner's dilemma condition that `payoffs` violate, or an empty string."""
        R, S, T, P = self.payoffs
        if not T > R > P > S:
            return "they do not fall in the order T > R > P > S"
        return "" if 2 * R > T + S else "taking turns at T and S pays at least as well as cooperating"

    @property
    def horizon(self) -> int:
        """The number of rounds that are scored. The total weight of later rounds is below float precision."""
        if self.end_chance in (0, 1):
            return 1 if self.end_chance else self.rounds
        return math.ceil(min(self.rounds, math.log(NEGLIGIBLE_ROUND_WEIGHT) / math.log1p(-self.end_chance)))

    @property
    def round_weights(self) -> Array:
        """(horizon,): the probability that each round is played."""
        return np.cumprod(np.append(1.0, np.full(self.horizon - 1, 1 - self.end_chance)))

    @property
    def mutual_cooperation_score(self) -> float:
        """Each player's expected score if both always cooperate."""
        return float(self.round_weights.sum() * self.payoffs[0])

    def compute_scores(self, outcomes: Array) -> Array:
        """Return both players' scores from the counts of R, T, S and P. Payoffs that cancel give exactly 0."""
        scores = outcomes @ self.both_payoffs
        return np.where(np.abs(scores) > RELATIVE_TOLERANCE * (outcomes @ np.abs(self.both_payoffs)), scores, 0.0)

    def is_deterministic(self, space: Space, opponent: Machine) -> bool:
        """Return whether matches between `opponent` and the genomes of `space` have no randomness."""
        return space.whole and not self.noise and opponent.deterministic


def get_genome_length(memory: int) -> int:
    """Return the gene count of a lookup table: one per history, and two premises per remembered round."""
    return 4**memory + 2 * memory


MEMORY_BY_LENGTH = {get_genome_length(memory): memory for memory in range(1, MAX_MEMORY + 1)}


def build_history_labels(memory: int) -> list[str]:
    """Return the labels of the histories in table order: RRR to PPP for `memory=3`."""
    return ["".join(history) for history in product(OUTCOMES, repeat=memory)]


def build_premise_labels(memory: int) -> list[str]:
    """Return the labels of the premise genes, oldest round first."""
    return [f"{player}-{age}" for age in range(memory, 0, -1) for player in ("own", "other")]


def get_premise_weights(memory: int) -> Array:
    """Return the value of each premise bit in the index of the initial history."""
    return np.outer(4 ** np.arange(memory - 1, -1, -1), [1, 2]).ravel()


def get_initial_histories(X: Array, memory: int) -> Array:
    """Return the index of the history that the premises of each table of `X` encode."""
    return X[:, 4**memory :] @ get_premise_weights(memory)
