"""The `dollar` problem."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, override

import numpy as np
from pydantic import Field

import gameopt
from gameopt import Array, Mixture
from gameopt_problems._shared.base import BuiltInProblem

from .rules import (
    Rules,
    build_constant_bidders,
    build_gene_labels,
    build_reference_bidders,
    build_shifting_bidders,
    compute_initial_bounds,
)

REFERENCE_WEIGHTS = np.array([4, 1, 1, 1, 1]) / 8
"""The weights of self-play and of the four reference bidders."""
DEFAULT_POP_SIZE = 36
SECONDS_PER_WEIGHT_AND_BID = 2e-10


class Dollar(BuiltInProblem, gameopt.MatchProblem):
    """Generalized divide the dollar: neural bidders that play each other.

    A genome is a network's weights. Bids are paid if they total at most 1. It maximizes `payoff`, the mean per round,
    and minimizes `spread`, the highest minus the lowest bid.

    Example:
        >>> problem = gameopt.get_problem("dollar")
        >>> bids, is_paid = problem.play(np.zeros(problem.n_var))
        >>> bids[0].tolist(), bool(is_paid.any())
        ([0.5, 0.5, 0.5], False)

    References:
        Greenwood and Ashlock, "Evolving Neural Networks for a Generalized Divide the Dollar Game".
    """

    players: Annotated[int, Field(ge=2, le=100, description="The number of bidders per match.")] = 3
    subsidy: Annotated[float, Field(ge=0, le=1, description="The maximum excess over 1 of paid near-equal bids.")] = 0
    rounds: Annotated[int, Field(ge=1, le=100_000, description="The number of rounds per match.")] = 15
    hidden: Annotated[int, Field(ge=1, le=1000, description="The number of hidden nodes per network.")] = 4
    first_bids: Annotated[
        Literal["wide", "modest"],
        Field(description="Whether initial bids may exceed the equal split (wide) or not (modest)."),
    ] = "wide"
    matches_each: Annotated[
        int, Field(ge=1, le=10**9, description="The match count per network above which matches are sampled.")
    ] = 100_000
    opponents: Annotated[
        Literal["population", "yardstick", "shifting", "hall"],
        Field(
            description="The population, self-play and reference bidders, eight shifting bidders, or the hall of fame."
        ),
    ] = "population"  # type: ignore[assignment]

    name = "dollar"
    symmetric = True
    yardstick_opponents = "yardstick"
    report_module = f"{__package__}.report"
    objectives = (
        gameopt.maximize("payoff", "Mean payoff per round"),
        gameopt.minimize("spread", "Highest minus lowest bid"),
    )
    reference_point = (0, 1)
    default_optimizer = "de"
    default_budget = 7200
    default_pop_size = DEFAULT_POP_SIZE

    @override
    def setup(self) -> None:
        self.rules = Rules(self.players, self.hidden, self.rounds, float(self.subsidy))
        initial_bounds = compute_initial_bounds(self.rules, is_wide=self.first_bids == "wide")
        self.space = gameopt.Reals(self.rules.genome_length, -1, 1, start=initial_bounds)
        if self.evolves_opponents:
            self.default_measure = "exploitability"
        else:
            self.default_optimizer = "guided"
        self._shifting_bidders = build_shifting_bidders(self.rules)
        self.default_pop_size = max(DEFAULT_POP_SIZE, self.players)
        self.seconds_per_match = SECONDS_PER_WEIGHT_AND_BID * self.rounds * self.players * self.rules.genome_length

    @override
    def play_matches(self, by_seat: Sequence[Array], seats: Array) -> Array:
        from .matches import score_matches

        if all(X is by_seat[0] for X in by_seat):
            return score_matches(by_seat[0], seats, self.rules)
        row_offsets = np.cumsum([0, *map(len, by_seat[:-1])])
        return score_matches(np.vstack(by_seat), seats + row_offsets, self.rules)

    def panel_scores(self, X: Array) -> Array:
        """Score genomes in self-play, and against copies of each of the four reference bidders.

        Args:
            X: Genomes, with shape (n, n_var).

        Returns:
            The payoff and the spread, with shape (n, 5, 2). Self-play comes first.
        """
        reference_bidders = np.array(list(build_reference_bidders(self.rules).values()))
        self_play_schedule = np.repeat(np.arange(len(X))[:, None], self.players, axis=1)
        self_play_scores = self.play_matches([X], self_play_schedule)[:, :1]
        return np.concatenate([self_play_scores, self.against(X, reference_bidders)], axis=1)

    @override
    def score_field(self, X: Array, role: int = 0) -> Array:
        if self.opponents == "shifting":
            return self.against(X, self._shifting_bidders).mean(axis=1)
        return (self.panel_scores(X) * REFERENCE_WEIGHTS[:, None]).sum(axis=1)

    @override
    def field_matches(self, role: int = 0) -> int:
        return len(self._shifting_bidders if self.opponents == "shifting" else REFERENCE_WEIGHTS)

    @override
    def exploitability(self, *mixtures: Mixture) -> float:
        """Return the gain over `mixtures` of the best constant bid or, if greater, of the largest paid equal split.

        Without the equal split, the result would be 0 for networks whose bids are too high for any response to be paid.
        """
        ((X, weights),) = mixtures
        X = self.space.check(X)
        payoffs = self.against(np.vstack([X, build_constant_bidders(self.rules)]), X)[:, :, 0] @ weights
        max_equal_split = (1 + self.subsidy) / self.players
        return float(max(payoffs.max(), max_equal_split) - weights @ payoffs[: len(X)])

    def play(self, networks: Any) -> tuple[Array, Array]:
        """Play one match.

        Args:
            networks: One genome for each player, or a single genome for self-play.

        Returns:
            The bids, with shape (rounds, players), and whether each round was paid.

        Raises:
            GameoptError: If the number of genomes is neither 1 nor `players`.
        """
        from .matches import record_bids

        X = self.space.check(networks)
        if len(X) not in (1, self.players):
            raise gameopt.GameoptError(f"networks must have {self.players} genomes, or 1 for self-play, got {len(X)}.")
        bids, is_paid = record_bids(X, np.arange(self.players)[None] % len(X), self.rules)
        return bids[0], is_paid[0]

    @override
    def gene_labels(self) -> list[str]:
        return build_gene_labels(self.rules)
