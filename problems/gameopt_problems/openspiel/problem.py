"""The `openspiel` problem."""

from typing import Annotated, Any, ClassVar, Literal, override

import numpy as np
from pydantic import Field

import gameopt
from gameopt import Array, GameoptError, Mixture
from gameopt.toolkit import resolve_capabilities
from gameopt_problems._shared.base import BuiltInProblem


class OpenSpiel(BuiltInProblem, gameopt.MatchProblem):
    """Tabular policies for OpenSpiel's two-player games, such as Kuhn and Leduc poker.

    One genome defines both players' policies, with a weight for each legal action of each information state. It
    requires the openspiel extra.

    References:
        Lanctot et al. (2019), "OpenSpiel: A framework for reinforcement learning in games".
    """

    game: Annotated[str, Field(description="OpenSpiel's game string, with any parameters.")] = "kuhn_poker"
    opponents: Annotated[
        Literal["population", "yardstick", "hall"],
        Field(description="The population, an exact best response, or the hall of fame."),
    ] = "population"  # type: ignore[assignment]
    matches_each: ClassVar[int]  # type: ignore[misc]  # Not an option: its round robins are never sampled.

    name = "openspiel"
    report_module = f"{__package__}.report"
    yardstick_opponents = "yardstick"
    default_optimizer = "de"
    default_budget = 20_000
    default_hall_of_fame = 100

    @override
    def setup(self) -> None:
        from .tree import build_sequence_form

        self.sequence_form = build_sequence_form(self.game)
        # Negative weights count as 0, so that an optimizer can exclude an action without reaching a bound.
        self.space = gameopt.Reals(self.sequence_form.gene_count, -1, 1)
        if not self.evolves_opponents:
            # A subclass that changes the payoffs plays the default fixed opponents, so its score remains a payoff.
            if "score_field" not in resolve_capabilities(self).obsolete_hooks:
                self.objectives = [gameopt.minimize("exploitability", "Exploitability")]
        elif "field" in self.shares:
            raise GameoptError(
                f"'field' (the best response) is a measure of exploitability, so mix cannot combine it with other "
                f"opponents, got mix={self.shares}."
            )
        else:
            self.default_measure = "exploitability"

    @property
    @override
    def libraries(self) -> list[str]:
        """OpenSpiel, which defines the game tree."""
        return ["open_spiel"]

    @override
    def payoff_table(self, A: Array, B: Array) -> Array:
        return self.sequence_form.compute_returns(A, B)[..., None]

    @override
    def score_field(self, X: Array, role: int = 0) -> Array:
        return self.sequence_form.compute_exploitability(self.sequence_form.compute_plans(X))[:, None]

    @override
    def field_matches(self, role: int = 0) -> int:
        return 2

    @override
    def exploitability(self, *mixtures: Mixture) -> float:
        """Return half of NashConv, which in a constant-sum game is OpenSpiel's exploitability."""
        return float(self.score_field(self.blend(mixtures[0])[None])[0, 0])

    @override
    def blend(self, mixture: Mixture) -> Array:
        """Return the policy that has the same payoff as `mixture` against every opponent, by Kuhn's theorem."""
        plans = self.sequence_form.compute_plans(self.space.check(mixture.X))
        mean_plan = np.average(plans, axis=0, weights=mixture.weights)
        return self.sequence_form.compute_probabilities(mean_plan[None, 1:])[0]

    def probabilities(self, genome: Any) -> Array:
        """Normalize the weights of a genome.

        Args:
            genome: One genome.

        Returns:
            The probability of each gene's action in its information state.

        Raises:
            GameoptError: If `genome` is not exactly one valid genome.
        """
        X = self.space.check(genome)
        if len(X) != 1:
            raise GameoptError(f"genome must be a single genome, got {len(X)}.")
        return self.sequence_form.compute_probabilities(X)[0]

    def spiel_game(self) -> Any:
        """Return the `pyspiel.Game` of the policies. It is turn-based, even if `game` is not."""
        from .tree import load_game

        return load_game(self.game)

    def policy(self, genome: Any) -> Any:
        """Convert a genome to an OpenSpiel policy.

        Args:
            genome: One genome.

        Returns:
            A `pyspiel.TabularPolicy` for both players.

        Raises:
            GameoptError: If both players have an information state with the same string.
        """
        from .tree import import_pyspiel

        probabilities = self.probabilities(genome).tolist()
        states = self.sequence_form.states
        probabilities_by_state = {
            state.text: list(zip(state.actions, probabilities[state.genes], strict=True)) for state in states
        }
        if len(probabilities_by_state) < len(states):
            raise GameoptError(
                f"In game={self.game!r}, both players use the same information state string, so one table cannot hold "
                "both policies."
            )
        return import_pyspiel().TabularPolicy(probabilities_by_state)

    @override
    def gene_labels(self) -> list[str]:
        return [f"{state.label}: {action}" for state in self.sequence_form.states for action in state.action_names]
