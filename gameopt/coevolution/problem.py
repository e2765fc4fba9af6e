"""`MatchProblem`: a game defines how a match is played, and this class schedules the opponents."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, override

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from gameopt.core.capabilities import get_hook, resolve_capabilities
from gameopt.core.declarations import finalize_declarations
from gameopt.core.errors import GameoptError
from gameopt.core.objectives import Objective, get_cost_signs, maximize
from gameopt.core.options import optional
from gameopt.core.problem import Problem
from gameopt.core.randomness import Seed, SeedContext
from gameopt.core.result import Mixture
from gameopt.core.score_validation import validate_scores
from gameopt.core.spaces import Space
from gameopt.core.typing import Array

from . import match_runner, schedules
from .opponent_mix import build_field_groups, get_opponent_source, remove_hall_weight, resolve_opponent_weights

DEFAULT_FIXED_OPPONENT_COUNT = 16
MAX_HALL_SIZE = 2000
SourceWeight = Annotated[float, Field(ge=0)]


class MatchProblem(Problem):
    """A game that is defined by one match between genomes. A genome's score is the mean over its matches.

    Implement `match`, and gameopt schedules the opponents: the population in a round robin, a set of fixed opponents,
    or a hall of fame of earlier champions. With `roles`, each player has a separate population.

    Example:
        >>> class Higher(gameopt.MatchProblem):
        ...     space = gameopt.Reals(1)
        ...     def match(self, a, b):
        ...         return a[0] > b[0], b[0] > a[0]
        >>> Higher().evaluate([[0.1], [0.5], [0.9]]).tolist()
        [[0.0], [0.5], [1.0]]

    References:
        Rosin and Belew (1997), "New methods for competitive coevolution", for the hall of fame.
    """

    opponents: Annotated[
        Literal["population", "field", "hall"] | None,
        Field(description="population, field (fixed opponents) or hall (of fame). Default: field, if defined."),
    ] = None
    matches_each: Annotated[
        int, Field(ge=1, description="The maximum matches per genome. A longer schedule is sampled.")
    ] = 500
    hall_of_fame: Annotated[
        int | None, optional("The number of earlier champions to play. Default: the game's.", ge=0, le=MAX_HALL_SIZE)
    ] = None
    hall_weights: Annotated[
        Literal["equilibrium", "uniform"] | None,
        optional("The weighting of the hall of fame. Default: equilibrium, for two players."),
    ] = None
    mix: Annotated[
        dict[Literal["population", "field", "hall"], SourceWeight] | None,
        optional("The weights of population, field and hall in a score. Default: equal, for those in use."),
    ] = None
    double_oracle: Annotated[
        int | None, optional("Evaluations for each best response to the hall, computed by a new search.", ge=1)
    ] = None

    players = 2
    """The number of players in a match."""
    symmetric = False
    """Whether the order of the players never matters. Each group then plays once, and not once per order."""
    roles: Mapping[str, Space] = {}
    """A space for each player, if each has a separate population."""
    objectives: Sequence[Objective] = (maximize("payoff"),)
    default_pop_size: int = 30
    default_budget: int = 3000
    default_hall_of_fame = 0
    """The size of the hall of fame if the option `hall_of_fame` is None and the opponents are not fixed."""
    yardstick_opponents: ClassVar[object] = "field"
    """The value of `opponents` in the reference problem that `yardstick` returns."""
    seconds_per_match = 0.0
    """The estimated match duration. It enables threads, so `play_matches` must release the GIL and be deterministic."""

    _declarations = Problem._declarations | {"roles"}
    _defines_default_hooks = True
    _overridable_properties = Problem._overridable_properties | {"has_exploitability"}

    # Hooks. A game defines one of the first four, and any of the others.

    def match(self, *genomes: Array) -> ArrayLike:
        """Play one match. Any randomness must come from `self.rng`.

        Args:
            *genomes: One genome for each player.

        Returns:
            Each player's score, in order. With several objectives, a row for each player.

        Raises:
            GameoptError: If the game does not define this hook.
        """
        raise GameoptError(f"{type(self).__name__} needs a method match(self, a, b).")

    def match_batch(self, *genomes: Array) -> ArrayLike:
        """Play m matches in one call.

        Args:
            *genomes: One (m, n_var) array for each player.

        Returns:
            Scores shaped (m, players) or (m, players, n_obj), or a tuple of each player's scores.
        """
        scores: list[Any] = list(map(self.match, *genomes, strict=True))
        is_array_reused = len(scores) > 1 and scores[0] is scores[-1] and not isinstance(scores[0], tuple)
        if is_array_reused:
            scores = [np.array(self.match(*group)) for group in zip(*genomes, strict=True)]
        return scores

    def play_matches(self, by_seat: Sequence[Array], seats: Array) -> Array:
        """Play a schedule of matches. In match k, player s is the genome `by_seat[s][seats[k, s]]`.

        Args:
            by_seat: For each player, an array of genomes.
            seats: The schedule: (m, players) row indices into those arrays.

        Returns:
            Scores shaped (m, players, n_obj).
        """
        if resolve_capabilities(self).has_compiled_match:
            from .compiled_matches import play_compiled_matches

            return play_compiled_matches(self, by_seat, seats)
        return match_runner.play_match_batches(self, by_seat, seats)

    def payoff_table(self, A: Array, B: Array) -> Array:
        """Score all of `A` against all of `B`, in a two-player game where that is faster than separate matches.

        Args:
            A: The genomes of the first player.
            B: The genomes of the second player.

        Returns:
            Scores shaped (len(A), len(B), 2, n_obj).
        """
        raise NotImplementedError

    def round_robin(self, X: Array) -> Array:
        """Score each genome of `X` against the other genomes of `X`.

        Args:
            X: The population, shaped (n, n_var).

        Returns:
            Mean scores shaped (n, n_obj).
        """
        if resolve_capabilities(self).has_payoff_table:
            return match_runner.compute_table_means(self, X, X, is_single_population=True)[0]
        schedule = schedules.generate_round_robin(
            len(X), self.players, self.symmetric, self.matches_each, lambda: self.rng
        )
        return match_runner.compute_mean_scores(self, [X] * self.players, schedule, is_single_population=True)[0]

    def field(self) -> Any:
        """Return the fixed opponents. The default is 16 random genomes from a constant seed.

        Returns:
            Genomes, as for `evaluate`. With roles, a dictionary of each role's genomes by its name.
        """
        random_state = np.random.RandomState(0)
        opponents_by_role = [
            space.from_unit(random_state.random_sample((DEFAULT_FIXED_OPPONENT_COUNT, space.n_var)))
            for space in self.spaces
        ]
        return dict(zip(self.roles, opponents_by_role, strict=True)) if self.roles else opponents_by_role[0]

    def score_field(self, X: Array, role: int = 0) -> Array:
        """Score each genome of `X` against the fixed opponents.

        Args:
            X: (n, n_var) genomes.
            role: The index of their role in `roles`, if the game has roles.

        Returns:
            Mean scores shaped (n, n_obj).
        """
        return match_runner.score_against_groups(self, X, role, self._fixed_opponent_groups[role]).mean(axis=1)

    def field_matches(self, role: int = 0) -> int:
        """Count the matches of one genome against the fixed opponents.

        Args:
            role: The index of its role in `roles`, if the game has roles.

        Returns:
            The number of matches.
        """
        return len(self._fixed_opponent_groups[role][0]) * len(match_runner.get_player_indices(self, role))

    def exploitability(self, *mixtures: Any) -> float:
        """Compute the gain of a best response against a `Mixture` that plays itself.

        Args:
            *mixtures: The mixed strategy. With roles, one for each role.

        Returns:
            The gain, which is 0 at a Nash equilibrium. With roles, the mean over the roles.

        Raises:
            GameoptError: If the game does not define this hook.
        """
        raise GameoptError(f"{self.name} cannot compute exploitability. Write a method exploitability(self, mixture).")

    def blend(self, mixture: Mixture) -> Array:
        """Convert a mixture to one genome. If a game without roles defines this hook, a run recommends that genome.

        Args:
            mixture: Genomes and their weights.

        Returns:
            A genome whose strategy is equivalent to `mixture`.

        Raises:
            GameoptError: If the game does not define this hook.
        """
        raise GameoptError(f"{self.name} cannot turn a mixture into one genome. Write a method blend(self, mixture).")

    def payoff(self, F: Array) -> Array:
        """Reduce scores to the scalar that a player maximizes. The default is objective 0, negated if minimized.

        Args:
            F: Scores, shaped (..., n_obj).

        Returns:
            Payoffs, shaped as `F` without its last axis.
        """
        return F[..., 0] * -get_cost_signs(self.objectives)[0]

    def role_yardstick(self, role: int) -> Problem | None:
        """Create the reference problem of one role.

        Args:
            role: The index of the role in `roles`.

        Returns:
            A problem that scores the role's genomes against fixed opponents, or None if there is none.
        """
        from .roles import RoleProblem  # It imports this module.

        return RoleProblem.from_game(self, role, is_coevolving=False)

    def role_labels(self, role: int) -> list[str]:
        """Return the gene labels of one role.

        Args:
            role: The index of the role in `roles`.

        Returns:
            One label for each gene.
        """
        return self.spaces[role].labels()

    # Public interface for users and the framework.

    @property
    def spaces(self) -> list[Space]:
        """Each population's space."""
        return list(self.roles.values()) or [self.space]

    @property
    def has_exploitability(self) -> bool:
        """Whether the game defines `exploitability`."""
        return resolve_capabilities(self).has_exploitability

    @property
    def fixed_opponents(self) -> Any:
        """`opponents` if it selects fixed opponents, and otherwise `yardstick_opponents`."""
        return self.opponents if self.opponents and get_opponent_source(self) == "field" else self.yardstick_opponents

    @cached_property
    def shares(self) -> dict[str, float]:
        """The weight in a score of each opponent source that is in use: "population", "field" or "hall"."""
        return resolve_opponent_weights(self)

    @property
    def evolves_opponents(self) -> bool:
        """Whether any opponents come from the run itself. Unlike `coevolving`, it can be read in `setup`."""
        return set(self.shares) != {"field"}

    @cached_property
    def _fixed_opponent_groups(self) -> list[list[Array]]:
        return build_field_groups(self)

    @override
    def score(self, X: Array) -> Array:
        if self.roles:
            raise GameoptError(
                f"{self.name} has roles, so a score needs genomes for each of {list(self.roles)}: "
                "call evaluate_roles in Python."
            )
        source_weights = remove_hall_weight(self.shares)
        round_robin = get_hook(self, "round_robin")
        score_field = get_hook(self, "score_field")
        if len(source_weights) == 1:
            return round_robin(X) if "population" in source_weights else score_field(X)
        return source_weights["population"] * round_robin(X) + source_weights["field"] * score_field(X)

    def against(self, X: Array, *opponents: Array, role: int = 0) -> Array:
        """Score each genome of `X` against each of m `opponents`. Without roles, one opponent is every other player.

        Args:
            X: (n, n_var) genomes.
            *opponents: An array of m genomes. With roles, one such array for each other role, in order.
            role: The index in `roles` of the role of `X`.

        Returns:
            Scores shaped (n, m, n_obj).
        """
        opponent_groups = opponents if self.roles else opponents * (self.players - 1)
        return match_runner.score_against_groups(self, X, role, opponent_groups)

    def evaluate_roles(self, populations: Mapping[str, Any], seed: Seed = None) -> dict[str, Array]:
        """Score one population for each role.

        Args:
            populations: The genomes of each role, by its name.
            seed: The seed of any randomness.

        Returns:
            Each role's (n, n_obj) scores, by its name.

        Raises:
            GameoptError: If the game has no roles, the keys of `populations` are not its roles, or a genome is invalid.
        """
        if not self.roles or populations.keys() != self.roles.keys():
            raise GameoptError(
                f"populations needs genomes for each role of {self.name} ({', '.join(self.roles) or 'it has none'}), "
                f"got the keys {list(populations)}."
            )
        genomes_by_role = [space.check(populations[name]) for name, space in self.roles.items()]
        with SeedContext(self, seed):
            scores_by_role = match_runner.score_roles(self, genomes_by_role)
        return {
            name: validate_scores(self, F, X, space=space)
            for (name, space), X, F in zip(self.roles.items(), genomes_by_role, scores_by_role, strict=True)
        }

    @override
    def matches(self, n_rows: int, *other_roles: int) -> int:
        return match_runner.count_matches(self, (n_rows, *other_roles))

    @override
    def yardstick(self) -> Problem | None:
        if self.roles:
            return self.role_yardstick(0)
        cleared_options = dict.fromkeys(("hall_of_fame", "hall_weights", "mix", "double_oracle"))
        return self.with_options(opponents=self.fixed_opponents, **cleared_options) if self.coevolving else None

    @override
    def gene_labels(self) -> list[str]:
        return self.role_labels(0)


@finalize_declarations.register(MatchProblem)
def _finalize_match_declarations(game: MatchProblem) -> None:
    if game.roles:
        if len(game.roles) < 2 or not all(isinstance(space, Space) for space in game.roles.values()):
            raise GameoptError(f"{game.name}.roles must map two or more names to spaces, got {game.roles!r}.")
        game.players = len(game.roles)
        game.space = next(iter(game.roles.values()))
    game.coevolving = game.evolves_opponents or bool(game.roles)
    game.min_rows = game.players if game.coevolving and not game.roles else 1
    finalize_declarations.dispatch(Problem)(game)
    if "hall" in game.shares and not resolve_capabilities(game).scores_by_matches:
        raise GameoptError(
            f"{game.name} replaces `score`, so it cannot play a hall of fame, "
            f"got the opponent weights {game.shares}. Implement `match` instead."
        )
    if game.roles and game.has_constraints:
        raise GameoptError(
            f"{game.name} has roles, so it cannot have constraints, got roles={list(game.roles)}. "
            "Add a penalty in `match` instead."
        )
    if game.hall_weights == "equilibrium" and game.players > 2:
        raise GameoptError(f"hall_weights='equilibrium' requires two players, got players={game.players}.")
    _resolve_default_metric(game)


def _resolve_default_metric(game: MatchProblem) -> None:
    """Clear a `default_measure` that no longer applies, and set one if there are no reference opponents."""
    capabilities = resolve_capabilities(game)
    if game.default_measure == "exploitability" and "exploitability" in capabilities.obsolete_hooks:
        game.default_measure = ""
    if game.default_measure == "cross_play" and not capabilities.scores_by_matches:
        game.default_measure = ""
    has_reference_opponents = capabilities.has_field or "score_field" in capabilities.hooks
    if game.coevolving and not game.default_measure and capabilities.scores_by_matches and not has_reference_opponents:
        game.default_measure = "exploitability" if game.has_exploitability else "cross_play"
