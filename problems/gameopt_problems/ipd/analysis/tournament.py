"""A round robin of evolved and classic strategies, with exact expected scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gameopt import Array, GameoptError
from gameopt.games import Machine
from gameopt.report import Table
from gameopt.toolkit import thinned, zeroed
from gameopt_problems.ipd.exact_field import ExactField
from gameopt_problems.ipd.match_settings import RELATIVE_TOLERANCE
from gameopt_problems.ipd.problem import IPD
from gameopt_problems.ipd.scoring.dispatch import build_genome_dispatcher
from gameopt_problems.ipd.scoring.machine_pairs import estimate_pair_seconds, play_round_robin
from gameopt_problems.ipd.time_limits import REQUEST_SECONDS, TimeEstimateError, check_time_estimate

MAX_ENTRANTS = 5000
MAX_OPPONENTS = 5000
FRONT_ENTRANT_COUNT = 3
"""The number of a front's genomes that enter a tournament by default."""

type Strategy = Array | str | Machine
"""A genome, its text, or a machine."""


@dataclass(frozen=True)
class Tournament:
    """The result of a round robin. The entrants precede the fixed opponents."""

    names: list[str]
    payoffs: Array
    """The row player's score in a match with the column player."""
    mutual_cooperation_score: float
    has_self_play: bool
    entrant_count: int
    note: str = ""
    """A sentence on the excluded opponents, or an empty string."""

    def select_entrants(self, entrant_indices: Sequence[int]) -> Self:
        """Return the tournament of the entrants at `entrant_indices` and all fixed opponents."""
        indices = [*entrant_indices, *range(self.entrant_count, len(self.names))]
        return replace(
            self,
            names=[self.names[index] for index in indices],
            payoffs=self.payoffs[np.ix_(indices, indices)],
            entrant_count=len(entrant_indices),
        )

    @property
    def scores(self) -> Array:
        """Each player's mean score per match."""
        if self.has_self_play:
            return self.payoffs.mean(axis=1)
        return (self.payoffs.sum(axis=1) - self.payoffs.diagonal()) / (len(self.names) - 1)

    @property
    def ranks(self) -> Array:
        """Each player's rank, starting at 1. Scores that are equal within rounding have the same rank."""
        costs = -self.scores
        return 1 + np.sort(costs).searchsorted(costs - RELATIVE_TOLERANCE * np.abs(self.payoffs).max())

    @property
    def percentages(self) -> Array:
        """`scores` as percentages of `mutual_cooperation_score`, or NaN if that is not positive."""
        return 100 * self.scores / (self.mutual_cooperation_score if self.mutual_cooperation_score > 0 else np.nan)

    def to_table(self) -> Table:
        """Return the ranking as a report table."""
        ranks = self.ranks
        scores = zeroed(self.scores, np.abs(self.payoffs).max())
        percentages = zeroed(self.percentages, 100)
        rows = [[int(ranks[i]), self.names[i], scores[i], percentages[i]] for i in np.argsort(ranks, kind="stable")]
        caption = (
            f"Round robin {'with' if self.has_self_play else 'without'} self-play: mean score per match. "
            f"The benchmark, {self.mutual_cooperation_score:g}, is the score of two players who always cooperate. "
            f"{self.note}"
        ).strip()
        return Table(caption, ["rank", "strategy", "score", "% of benchmark"], rows, name="tournament")


def _compute_payoffs(exact_opponents: ExactField, X: Array, machines: list[Machine], max_seconds: float) -> Array:
    """Return the payoff matrix of the genomes `X` followed by `machines`.

    Unless `X` is empty, `machines` must be the opponents of `exact_opponents`.
    """
    match = exact_opponents.match
    seconds = estimate_pair_seconds(machines, machines, match) / 2
    if len(X):
        entrant_seconds = len(X) * build_genome_dispatcher(X[:1], match, exact_opponents.encoding).seconds_per_genome
        seconds += len(X) * (exact_opponents.scorer.dispatcher.seconds_per_genome + entrant_seconds)
    check_time_estimate("The tournament", seconds, max_seconds)
    machine_payoffs = play_round_robin(machines, match)
    if not len(X):
        return machine_payoffs
    dispatcher = build_genome_dispatcher(X, match, exact_opponents.encoding)
    genome_payoffs = dispatcher.play_matches(X, outcomes=True).outcomes @ match.own_payoffs
    cross_payoffs = exact_opponents.compute_outcomes(X) @ match.both_payoffs
    return np.block([[genome_payoffs, cross_payoffs[:, :, 0]], [cross_payoffs[:, :, 1].T, machine_payoffs]])


def play_field_tournament(
    exact_opponents: ExactField,
    entrants: Mapping[str, Strategy],
    self_play: bool = True,
    max_seconds: float = REQUEST_SECONDS,
) -> Tournament:
    """Play a round robin of `entrants` and the opponents of `exact_opponents`.

    Raise `TimeEstimateError` if there are too many players, or if the estimated time exceeds `max_seconds`.
    """
    opponents = exact_opponents.opponents
    if len(entrants) > MAX_ENTRANTS:
        raise TimeEstimateError(f"A tournament takes at most {MAX_ENTRANTS:,} genomes, not {len(entrants):,}.")
    if len(opponents.names) > MAX_OPPONENTS:
        raise TimeEstimateError(
            f"A tournament is played for at most {MAX_OPPONENTS:,} opponents, not {len(opponents.names):,}."
        )
    names = [*entrants, *opponents.names]
    if len(names) < 2 and not self_play:
        raise GameoptError(
            f"A tournament without self-play requires at least 2 players, got {len(names)} (self_play=False)."
        )
    encoding = exact_opponents.encoding
    players = [entry if isinstance(entry, Machine) else encoding.space.check(entry)[0] for entry in entrants.values()]
    if any(isinstance(player, Machine) for player in players):  # The batch kernels accept only genomes.
        machines = [player if isinstance(player, Machine) else encoding.build_machine(player) for player in players]
        payoffs = _compute_payoffs(exact_opponents, np.empty(0), [*machines, *opponents.machines], max_seconds)
    else:
        payoffs = _compute_payoffs(exact_opponents, np.array(players), opponents.machines, max_seconds)
    return Tournament(names, payoffs, exact_opponents.match.mutual_cooperation_score, self_play, len(entrants))


def play_tournament(problem: IPD, entrants: Mapping[str, Strategy] | None = None, self_play: bool = True) -> Tournament:
    """Play a round robin of `entrants` and the exactly scored opponents of `problem`, and note any excluded ones."""
    exact_opponents = ExactField(problem)
    return replace(play_field_tournament(exact_opponents, entrants or {}, self_play), note=exact_opponents.note)


def select_front_entrants(X: Array, max_count: int) -> dict[str, Array]:
    """Return at most `max_count` evenly spaced rows of `X`, including the first and last, named by row number."""
    return {f"evolved-{row + 1}": X[row] for row in thinned(np.arange(len(X)), max_count)}
