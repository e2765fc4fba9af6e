"""The `nash` problem."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, override

import numpy as np
from pydantic import Field

import gameopt
from gameopt import Array
from gameopt.games import GameOption, MatrixGame, centred
from gameopt.toolkit import resolve_capabilities
from gameopt_problems._shared.base import BuiltInProblem, ReportItem


class Nash(BuiltInProblem):
    """Nash equilibria by search: one mixed strategy per player, with each player's regret as an objective.

    Example:
        >>> gameopt.get_problem("nash", game="matching-pennies").evaluate([1, 0, 1, 0]).tolist()
        [[0.0, 2.0]]
    """

    game: GameOption = "rock-paper-scissors"
    trade_off: Annotated[bool, Field(description="Use the mean payoff and the maximum regret as the objectives.")] = (
        False
    )

    name = "nash"
    report_module = f"{__package__}.report"
    default_optimizer = "gde3"
    proven_epsilon = 0

    @override
    def setup(self) -> None:
        shape = self.game.shape
        has_equal_action_counts = len(set(shape)) == 1
        self.space = (
            gameopt.Probabilities(len(shape), shape[0]) if has_equal_action_counts else gameopt.Reals(sum(shape))
        )
        max_regrets = [float(np.ptp(table)) or 1.0 for table in self.game.payoffs]
        if self.trade_off:
            self.objectives = [gameopt.maximize("payoff", "Mean payoff"), gameopt.minimize("regret", "Largest regret")]
            self.reference_point = (self.game.payoffs.min(), max(max_regrets))
        else:
            self.objectives = [
                gameopt.minimize(f"regret{player}", f"Regret of player {player}") for player in range(1, len(shape) + 1)
            ]
            self.reference_point = max_regrets

    def strategies(self, X: Any) -> list[Array]:
        """Decode genomes to mixed strategies. A player's weights are divided by their sum, or uniform if all are 0.

        Args:
            X: Genomes, as for `evaluate`.

        Returns:
            For each player, probabilities with shape (n, actions).
        """
        weights_by_player = np.split(self.space.check(X), np.cumsum(self.game.shape)[:-1], axis=1)
        return [
            space.normalize(weights)[:, 0]
            for space, weights in zip(self._player_spaces, weights_by_player, strict=True)
        ]

    @cached_property
    def _player_spaces(self) -> list[gameopt.Probabilities]:
        return [gameopt.Probabilities(1, action_count) for action_count in self.game.shape]

    @cached_property
    def _centered_game(self) -> MatrixGame:
        return centred(self.game)

    def regrets(self, strategies: Sequence[Array]) -> Array:
        """Compute each player's gain from a best response, to full precision regardless of a constant payoff offset.

        Args:
            strategies: The result of `strategies`.

        Returns:
            The regrets, with shape (n, players).
        """
        return self._centered_game.payoffs_and_regrets(strategies)[1]

    @override
    def score(self, X: Array) -> Array:
        strategies = self.strategies(X)
        regrets = self.regrets(strategies)
        if not self.trade_off:
            return regrets
        payoffs, _ = self.game.payoffs_and_regrets(strategies)
        return np.column_stack([payoffs.mean(axis=1), regrets.max(axis=1)])

    @override
    def known_front(self) -> Array | None:
        """Return the point of zero regrets, since every game has an equilibrium, or None with `trade_off`."""
        is_known = not self.trade_off and resolve_capabilities(self).has_known_front
        return np.zeros((1, self.n_obj)) if is_known else None

    @override
    def gene_labels(self) -> list[str]:
        return [f"p{player}.{label}" for player, labels in enumerate(self.game.actions, 1) for label in labels]

    @classmethod
    def study_overview(cls, study: gameopt.Study) -> list[ReportItem]:
        """Return a figure and a table of regret and time by game size, if `study` has several sizes."""
        from .scaling import build_scaling_overview

        return build_scaling_overview(study)
