"""Computes the objectives of one encoding's genomes against one opponent set."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gameopt import Array, Details
from gameopt_problems.ipd.match_settings import MatchSettings
from gameopt_problems.ipd.objectives import (
    MATCH_OBJECTIVE_WEIGHTS,
    MatchScores,
    compute_match_objectives,
    requires_self_play,
)
from gameopt_problems.ipd.opponents.opponent_set import OpponentSet
from gameopt_problems.ipd.strategies.encodings import Encoding

if TYPE_CHECKING:
    from gameopt_problems.ipd.axelrod.simulation import PlayerSimulator

    from .dispatch import KernelDispatcher, MatchTotals


@dataclass(frozen=True, eq=False)
class Scorer:
    """Builds its kernels' layouts on first use. Use `dataclasses.replace` for other opponents or objectives."""

    field: OpponentSet
    match: MatchSettings
    encoding: Encoding
    objective_names: list[str]
    moran_size: int

    @cached_property
    def dispatcher(self) -> "KernelDispatcher":
        """The dispatcher for `field.machines`."""
        from .dispatch import KernelDispatcher

        machines = self.field.machines
        weights = self.field.weights[: len(machines)]
        return KernelDispatcher(
            machines, weights, self.match, self.encoding, minimize=self.encoding.strategy != "table"
        )

    @cached_property
    def _simulator(self) -> "PlayerSimulator":
        from gameopt_problems.ipd.axelrod.simulation import PlayerSimulator

        return PlayerSimulator(self.field.players, self.match, self.encoding)

    @cached_property
    def _opponent_self_play_scores(self) -> Array:
        from .machine_pairs import compute_self_play_scores

        return compute_self_play_scores(self.field.machines, self.match)

    @property
    def is_stochastic(self) -> bool:
        """Whether scores are sampled, so that scoring requires `rng`."""
        return bool(self.field.players) and self._simulator.is_stochastic

    @property
    def matches_per_genome(self) -> int:
        """The number of opponents, plus one if an objective requires self-play."""
        return len(self.field.names) + requires_self_play(self.objective_names)

    def compute_scores(self, X: Array, rng: np.random.Generator | None = None) -> Array:
        """Return the (n, objectives) scores of `X`. This is faster than `score_in_detail`."""
        if MATCH_OBJECTIVE_WEIGHTS.keys() >= {*self.objective_names}:
            totals = self._play_matches(X, rng, needs_details=False).totals
            return compute_match_objectives(self.objective_names, totals / self.field.weights.sum())
        return self.score_in_detail(X, rng).F

    def score_in_detail(self, X: Array, rng: np.random.Generator | None = None) -> Details:
        """Return the scores of `X`, with gene usage and the scores against each opponent."""
        totals, usage, outcomes = self._play_matches(X, rng, needs_details=True)
        self.encoding.complete_usage(usage, len(self.field.names))
        scores = MatchScores(
            means=totals / self.field.weights.sum(),
            by_opponent=(outcomes.reshape(-1, 4) @ self.match.both_payoffs).reshape(len(X), -1, 2),
            opponent_self_play=self._opponent_self_play_scores if "fixation" in self.objective_names else None,
            sizes=self.encoding.count_used_size(usage) if "size" in self.objective_names else None,
        )
        if requires_self_play(self.objective_names):
            self_play_scores, self_play_usage = self.score_self_play(X)
            scores = scores._replace(self_play=self_play_scores)
            usage = usage + self_play_usage
        F, opponent_F = scores.compute_objectives(self.objective_names, self.field.weights, self.moran_size)
        return Details(F, usage, opponent_F)

    def score_self_play(self, X: Array) -> tuple[Array, Array]:
        """Return the score of each genome of `X` against a copy of itself, and its gene usage in that match."""
        from .self_play import play_against_copies

        outcomes, visits = play_against_copies(self.encoding.build_machines(X), self.match)
        usage = self.encoding.count_lookups(visits)
        self.encoding.complete_usage(usage, 1)
        return outcomes @ self.match.own_payoffs, usage

    def _play_matches(self, X: Array, rng: np.random.Generator | None, needs_details: bool) -> "MatchTotals":
        """Play the machines exactly, and simulate the Axelrod players."""
        if not self.field.players:
            return self.dispatcher.play_matches(X, usage=needs_details, outcomes=needs_details)
        exact_totals = self.dispatcher.play_matches(X, usage=True, outcomes=True)
        simulated_outcomes, simulated_usage = self._simulator.compute_outcomes(X, rng)
        outcomes = np.concatenate([exact_totals.outcomes, simulated_outcomes], axis=1)
        totals = self.field.weights @ outcomes @ self.match.both_payoffs
        return exact_totals._replace(totals=totals, usage=exact_totals.usage + simulated_usage, outcomes=outcomes)
