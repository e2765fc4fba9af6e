"""The `ipd` problem: its options, setup and scoring hooks."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, override

import numpy as np
from pydantic import BeforeValidator, Field, PlainSerializer

import gameopt
from gameopt import Array, Details, GameoptError, Mixture
from gameopt.toolkit import get_reference_problem, optional, resolve_capabilities
from gameopt_problems._shared.base import BuiltInProblem
from gameopt_problems._shared.best_response import Reply

from .match_settings import MatchSettings
from .named_genomes import NamedGenomes
from .objectives import (
    DEFAULT_OBJECTIVE_NAMES,
    MATCH_OBJECTIVE_WEIGHTS,
    compute_match_objectives,
    compute_reference_point,
    get_objective_names,
    parse_objectives,
)
from .opponents.config import parse_opponents, serialize_opponents
from .opponents.opponent_set import TrainTestSplit, build_opponent_set, find_held_out_classics
from .scoring.scorer import Scorer
from .strategies.detection import EncodingSpec
from .strategies.encodings import MAX_STATES, create_encoding
from .time_limits import REQUEST_SECONDS

if TYPE_CHECKING:
    from .proof.prover import Proof
    from .scoring.dispatch import KernelDispatcher
    from .surrogate.opponent_models import OpponentModels

Payoff = Annotated[float, Field(ge=-1e12, le=1e12)]
STANDARD_MATCH = MatchSettings(payoffs=(3, 0, 5, 1), rounds=150, noise=0, end_chance=0)
DEFAULT_MEMORY = 3
DEFAULT_STATES = 8
DEFAULT_MORAN_SIZE = 14
MAX_ENUMERATION_SECONDS = 5
BEST_FRONT_PATH = Path(__file__).parent / "proof" / "best_front.csv"
BEST_FRONT_EPSILON = 1e-6
"""The ε to which that front is proven, for the payoffs (3, 0, 5, 1). benchmarks/proof.py repeats the proof."""


class IPD(BuiltInProblem, gameopt.MatchProblem):
    """Iterated prisoner's dilemma: look-up tables or machines against a field of opponents.

    By default a genome is a table of 70 bits, which gives the move after each history of three rounds. It maximizes its
    own mean score and minimizes its opponents'. Scores are exact expectations, even with noise.

    Example:
        >>> problem = gameopt.get_problem("ipd", opponents=["always-defect"], rounds=10)
        >>> problem.evaluate("tit-for-tat").tolist()
        [[9.0, 14.0]]

    References:
        Mittal and Deb (2009), "Optimal strategies of the iterated prisoner's dilemma problem for multiple conflicting
        objectives", doi:10.1109/TEVC.2008.2009459.
    """

    strategy: Annotated[Literal["table", "gambler", "fsm", "smm"], optional("The genome encoding.", "table")] = "table"
    states: Annotated[int, optional("States of an fsm or smm.", DEFAULT_STATES, ge=1, le=MAX_STATES)] = DEFAULT_STATES
    memory: Annotated[int, Field(ge=1, le=5, description="Rounds that a table or gambler remembers.")] = DEFAULT_MEMORY
    rounds: Annotated[int, Field(ge=1, le=100_000, description="Rounds in a match.")] = 150
    payoffs: Annotated[tuple[Payoff, Payoff, Payoff, Payoff], Field(description="R, S, T, P.")] = (3, 0, 5, 1)
    noise: Annotated[float, Field(ge=0, le=1, description="The probability that a move is flipped.")] = 0
    end_chance: Annotated[float, Field(ge=0, le=1, description="The probability of stopping after a round.")] = 0
    opponents: Annotated[
        Any,
        BeforeValidator(parse_opponents),
        PlainSerializer(serialize_opponents),
        Field(description="A named set, a list, a file, population or hall."),
    ] = "classic16"
    objectives: Annotated[
        Any,
        BeforeValidator(parse_objectives),
        PlainSerializer(get_objective_names),
        Field(
            description="Any of own, opponent, self_play, worst_case, difference, size and fixation.",
            exclude_if=lambda objectives: get_objective_names(objectives) == DEFAULT_OBJECTIVE_NAMES,
        ),
    ] = ("own", "opponent")
    moran_size: Annotated[
        int, optional("The population size for the objective fixation.", DEFAULT_MORAN_SIZE, ge=2, le=10_000)
    ] = DEFAULT_MORAN_SIZE
    test_share: Annotated[float, optional("The fraction of the opponents held out for testing.", 0, ge=0, lt=1)] = 0
    test_seed: Annotated[int, optional("The seed of that split.", 0, ge=0, lt=2**32)] = 0
    side: Annotated[Literal["training", "test"], optional("The side of the split to play.", "training")] = "training"
    real_players: Annotated[
        tuple[str, ...], optional("Opponents that Axelrod simulates, instead of their learned machines.", ())
    ] = ()

    _declarations = gameopt.MatchProblem._declarations - {"objectives"}
    matches_each: ClassVar[int]  # type: ignore[misc]  # Not an option here: round robins are never sampled.

    name = "ipd"
    symmetric = True
    yardstick_opponents = "classic16"
    report_module = f"{__package__}.report.sections"
    default_optimizer = "guided"
    default_budget = 160_000
    default_pop_size = 200

    @override
    def setup(self) -> None:
        self.encoding = create_encoding(self.strategy, self.memory, self.states)
        self.space = self.encoding.space
        self.scored_objectives = get_objective_names(self.objectives)
        self.conditions = MatchSettings(self.payoffs, self.rounds, self.noise, self.end_chance)
        self.space.named = NamedGenomes(EncodingSpec.from_encoding(self.encoding), self.conditions)
        split = TrainTestSplit(self.test_share, self.test_seed, self.side == "test") if self.test_share else None
        self.roster = build_opponent_set(self.fixed_opponents, self.conditions, split, self.real_players)
        self.scorer = Scorer(self.roster, self.conditions, self.encoding, self.scored_objectives, self.moran_size)
        self.noisy = self.scorer.is_stochastic
        self._validate_strategy_options()
        self._validate_scoring_options()
        if len(self.scored_objectives) == self.n_obj:
            self.reference_point = compute_reference_point(
                self.scored_objectives, self.conditions, self.encoding.max_size, self._is_standard_game
            )
        if type(self).known_front is IPD.known_front and resolve_capabilities(self).has_known_front:
            # Every other known front is enumerated, and therefore exact.
            self.proven_epsilon = BEST_FRONT_EPSILON * self.conditions.payoff_unit if self.has_bundled_front else 0
        if self.conditions.payoff_unit != 1 and {"zd-extort-2", "zd-gtft-2"} & {*self.roster.names}:
            self.version = 2  # In version 1, these two opponents depended on the payoff unit.
        if self.evolves_opponents or (self.roster.players and not self.has_stand_in):
            self.default_optimizer = "nsga2"
            self.default_pop_size = 50
            self.default_budget = 5000 if self.roster.players else 20_000
        if "field" not in self.shares:
            is_upper_bound = "hall" in self.shares and (self.noise or self.hall_weights == "uniform")
            self.default_measure = "cross_play" if is_upper_bound else "exploitability"

    def _validate_strategy_options(self) -> None:
        has_states = self.encoding.size_unit == "states"
        if has_states and self.memory != DEFAULT_MEMORY:
            raise GameoptError(f"memory={self.memory} does not apply to strategy={self.strategy!r}. Set `states`.")
        if not has_states and self.states != DEFAULT_STATES:
            raise GameoptError(f"states={self.states} requires strategy='fsm' or 'smm', got {self.strategy!r}.")
        if self.strategy == "smm" and self.states < 2:
            raise GameoptError(f"strategy='smm' requires at least 2 states, one per move, got states={self.states}.")

    def _validate_scoring_options(self) -> None:
        if self.side == "test" and not self.test_share:
            raise GameoptError(f"side='test' requires test_share > 0, got test_share={self.test_share:g}.")
        for name in self.scored_objectives:
            if self.evolves_opponents and name not in MATCH_OBJECTIVE_WEIGHTS:
                supported_names = ", ".join(MATCH_OBJECTIVE_WEIGHTS)
                raise GameoptError(
                    f"The objective {name} requires fixed opponents, got opponents={self.opponents!r}. "
                    f"Coevolution supports {supported_names}."
                )
            if name == "fixation" or (self.noisy and name in ("worst_case", "size")):  # Their estimates are biased.
                self.roster.require_machines(f"The objective {name}")
        if "fixation" in self.scored_objectives and min(self.payoffs) < 0:
            raise GameoptError(f"The objective fixation requires payoffs of at least 0, got payoffs={self.payoffs}.")

    @property
    def dispatcher(self) -> "KernelDispatcher":
        """The kernel dispatcher for the exactly scored opponents."""
        return self.scorer.dispatcher

    @property
    def opponent_set_label(self) -> str:
        """The noun phrase for the fixed opponents in reports."""
        return "classic16" if self.fixed_opponents == "classic16" and not self.test_share else "the fixed field"

    @property
    def has_classic_form(self) -> bool:
        """Whether the encoding and the objectives are those of Mittal and Deb: tables, own and opponent."""
        return self.strategy == "table" and self.scored_objectives == DEFAULT_OBJECTIVE_NAMES

    @property
    def has_bundled_front(self) -> bool:
        """Whether the bundled best_front.csv is the Pareto front of this problem."""
        is_default_game = self.has_classic_form and self.memory == DEFAULT_MEMORY and self._is_standard_game
        return is_default_game and self._has_builtin_scoring

    @property
    def _is_standard_game(self) -> bool:
        """Whether the match settings and the opponents are the defaults, in any payoff unit."""
        return bool(
            not self.evolves_opponents
            and replace(self.conditions, payoffs=self.conditions.normalized_payoffs) == STANDARD_MATCH
            and self.opponents == "classic16"
            and not self.test_share
        )

    @property
    def _has_builtin_scoring(self) -> bool:
        return not (self.has_constraints or resolve_capabilities(self).replaces_scoring)

    @property
    @override
    def has_exploitability(self) -> bool:
        """True only if genomes play each other."""
        return self.coevolving and super().has_exploitability

    @property
    @override
    def has_stand_in(self) -> bool:
        """True only if Axelrod simulates some opponents."""
        return bool(self.roster.players) and super().has_stand_in

    @property
    @override
    def libraries(self) -> list[str]:
        """Axelrod, if any opponent comes from it."""
        has_player_entry = any(isinstance(entry, dict) and "player" in entry for entry in self.fixed_opponents)
        return ["axelrod"] if has_player_entry or self.roster.has_axelrod_names else []

    @override
    def gene_labels(self) -> list[str]:
        return self.encoding.labels

    @override
    def evaluate(self, X: Any, seed: Any = None) -> Array:
        """Score genomes. A named strategy that the encoding cannot represent is scored from its machine.

        Args:
            X: One genome or several: rows of numbers, texts or strategy names.
            seed: The seed for simulated stochastic opponents.

        Returns:
            (n, n_obj) scores.
        """
        rows = [X] if isinstance(X, str) else X if isinstance(X, list | tuple) else []
        needs_machine = np.array(list(map(self.space.is_name_without_genome, rows)), bool)
        # A subclass may override the scoring, and only a genome has a size.
        if (
            not needs_machine.any()
            or type(self) is not IPD
            or self.evolves_opponents
            or "size" in self.scored_objectives
        ):
            return super().evaluate(X, seed)
        from .scoring.named_strategies import score_named_strategy

        F = np.empty((len(rows), self.n_obj))
        F[~needs_machine] = super().evaluate([rows[index] for index in np.flatnonzero(~needs_machine)], seed)
        for index in np.flatnonzero(needs_machine):
            F[index] = score_named_strategy(rows[index], self.scorer)
        return F

    @override
    def score_field(self, X: Array, role: int = 0) -> Array:
        return self.scorer.compute_scores(X, self.rng if self.noisy else None)

    @override
    def field_matches(self, role: int = 0) -> int:
        return self.scorer.matches_per_genome

    @override
    def score_in_detail(self, X: Array) -> Details:
        if not self.coevolving:
            return self.scorer.score_in_detail(X, self.rng if self.noisy else None)
        if "field" in self.shares:
            return Details(self.score(X))
        totals, usage, _ = self.build_dispatcher(X).play_matches(X, usage=True, self_indices=np.arange(len(X)))
        self.encoding.complete_usage(usage, len(X) - 1)
        return Details(compute_match_objectives(self.scored_objectives, totals / (len(X) - 1)), usage)

    @override
    def payoff_table(self, A: Array, B: Array) -> Array:
        scores = self._compute_pair_scores(A, B)
        return compute_match_objectives(self.scored_objectives, np.stack([scores, scores[:, :, ::-1]], axis=2))

    @override
    def round_robin(self, X: Array) -> Array:
        totals = self.build_dispatcher(X).play_matches(X, self_indices=np.arange(len(X))).totals
        return compute_match_objectives(self.scored_objectives, totals / (len(X) - 1))

    def build_dispatcher(self, X: Array) -> "KernelDispatcher":
        """Return a kernel dispatcher whose opponents are genomes.

        Args:
            X: The opponents' genomes, which get equal weights.
        """
        from .scoring.dispatch import build_genome_dispatcher

        return build_genome_dispatcher(X, self.conditions, self.encoding)

    def _compute_pair_scores(self, A: Array, B: Array) -> Array:
        """Return (len(A), len(B), 2): the scores of both genomes in each pair."""
        return self.build_dispatcher(B).play_matches(A, outcomes=True).outcomes @ self.conditions.both_payoffs

    def self_play(self, X: Any) -> Array:
        """Compute each genome's expected score against a copy of itself.

        Args:
            X: Genomes, as for `evaluate`.

        Returns:
            (n,) scores.
        """
        return self.scorer.score_self_play(self.space.check(X))[0]

    def outcomes(self, X: Any) -> Array:
        """Compute the expected number of rounds that end in R, T, S and P, against each fixed opponent.

        Args:
            X: Genomes, as for `evaluate`.

        Returns:
            (n, opponents, 4) counts.

        Raises:
            GameoptError: If Axelrod simulates any opponent.
        """
        self.roster.require_machines("`outcomes`")
        return self.dispatcher.play_matches(self.space.check(X), outcomes=True).outcomes

    def classic_scores(self, max_seconds: float = REQUEST_SECONDS) -> dict[str, Array]:
        """Score each classic strategy among the fixed opponents against those opponents.

        Args:
            max_seconds: The limit on the estimated time.

        Returns:
            The (own, opponent) scores by name. Empty if any opponent is simulated or a subclass overrides the scoring.

        Raises:
            GameoptError: If the estimated time exceeds `max_seconds`.
        """
        from .scoring.named_strategies import score_classic_opponents

        if resolve_capabilities(self).replaces_scoring:
            return {}
        return score_classic_opponents(self.roster, self.conditions, max_seconds)

    def reply_gain(self, mixture: Mixture) -> Reply:
        """Compute the exploitability, and whether it is exact or an upper bound.

        Args:
            mixture: The strategy to respond to.

        Returns:
            `payoff`, the gain per match, and `exact`.

        Raises:
            GameoptError: If the opponents do not coevolve, or a subclass overrides the scoring.
        """
        from .bounds.best_response import compute_best_response

        if not self.has_exploitability:
            raise GameoptError(
                "exploitability needs opponents='population' or 'hall', and ipd's own scoring, "
                f"got problem={self.name!r} with coevolving={self.coevolving}."
            )
        X = self.space.check(mixture.X)
        weights = np.asarray(mixture.weights)
        self_play_score = weights @ self._compute_pair_scores(X, X)[:, :, 0] @ weights
        max_score = self.conditions.round_weights.sum() * np.abs(self.payoffs).max()
        response = compute_best_response(Mixture(X, weights), self.encoding, self.conditions)
        return response.compute_gain(self_play_score, max_score)

    @override
    def exploitability(self, *mixtures: Mixture) -> float:
        """Return the gain per match of a best response with unlimited memory: `reply_gain(mixture).payoff`."""
        return self.reply_gain(*mixtures).payoff

    @override
    def held_out(self) -> gameopt.Problem | None:
        """Return the test side of the split, or else the problem against the unused classic strategies, if any."""
        if self.test_share and self.side == "training":
            return (get_reference_problem(self) or self).with_options(side="test")
        if names := find_held_out_classics(self.roster, self.conditions):
            return (get_reference_problem(self) or self).with_options(opponents=names, test_share=0, side="training")
        return None

    @cached_property
    def _opponent_models(self) -> "OpponentModels":
        from .surrogate.opponent_models import OpponentModels

        return OpponentModels(self.roster, self.conditions, self.encoding)

    @override
    def stand_in(self, X: Array, real: Details) -> gameopt.Problem:
        """Return a surrogate in which small machines, fitted on `X`, model the simulated and the large opponents."""
        from .surrogate.problem import SurrogateProblem

        opponents = self._opponent_models.fit_opponents(self.space.check(X))
        return SurrogateProblem(self, replace(self.scorer, field=opponents))

    @override
    def recheck(self, X: Array, rng: np.random.Generator) -> tuple["IPD", list[str]]:
        """Verify the learned machines by replaying the genomes `X` against the original Axelrod players."""
        if not (learned_opponents := self.roster.learned):
            return self, []
        from .axelrod.verification import verify_learned_machines

        replayed_count, mismatched_names = verify_learned_machines(
            X, learned_opponents, self.conditions, self.encoding, rng
        )
        note = (
            f"{replayed_count} of the front's {len(X)} genomes met the real players of "
            f"{len(learned_opponents)} learned machines"
        )
        if not mismatched_names:
            return self, [f"{note}, and none was contradicted."]
        note += f". Contradicted: {', '.join(mismatched_names)}."
        try:
            corrected_problem = self.with_options(real_players=(*self.real_players, *mismatched_names))
        except GameoptError as error:
            return self, [f"{note} The reported scores are wrong, and cannot be corrected. {error}"]
        return corrected_problem, [
            f"{note} The front was scored again with those played for real, but not the history."
        ]

    @override
    def remarks(self, genome: Array) -> list[str]:
        from .scoring.machine_pairs import compute_self_play_scores

        match = self.conditions
        machine = self.encoding.build_machine(genome)
        if machine.deterministic and not match.noise:  # The report compiles this kernel anyway.
            score = compute_self_play_scores([machine], match)[0]
        else:
            score = self.self_play(genome)[0]
        cooperation_score = match.mutual_cooperation_score
        notes = [f"Row 1 of front.csv scores {score:g} against itself. Mutual cooperation pays {cooperation_score:g}."]
        if not self.held_out():
            notes.append("No opponent is unseen. The option test_share keeps some back.")
        if match.dilemma_violation:
            notes.append(f"The payoffs make no prisoner's dilemma: {match.dilemma_violation}.")
        return notes

    @override
    def known_front(self) -> Array | None:
        if not resolve_capabilities(self).has_known_front:
            return None
        if self.has_bundled_front:
            return self.evaluate(gameopt.read_genomes(self, BEST_FRONT_PATH))
        is_enumerable = (
            self.strategy == "table" and self.memory <= 2 and self.kind == "exact" and not self.roster.players
        )
        if is_enumerable and self.space.size * self.dispatcher.seconds_per_genome <= MAX_ENUMERATION_SECONDS:
            return gameopt.enumerate_front(self)[1]
        return None

    def bound(self, max_seconds: float = REQUEST_SECONDS) -> Array:
        """Compute an outer bound on the Pareto front, which no strategy of any memory can exceed.

        Args:
            max_seconds: The limit on the estimated time.

        Returns:
            The vertices (own, opponent) of a polyline.

        Raises:
            GameoptError: If the estimated time exceeds `max_seconds`, or the scores are not ipd's exact ones.
        """
        from .bounds.outer_bound import compute_outer_bound

        if resolve_capabilities(self).replaces_scoring:
            raise GameoptError(f"The bound holds for ipd's own scoring, but problem={self.name} replaces it.")
        self.roster.require_machines("The bound")
        return compute_outer_bound(self.roster.machines, self.roster.weights, self.conditions, max_seconds)

    def prove(
        self,
        epsilon: float,
        *,
        objective: str | None = None,
        initial: Any = None,
        time_limit: float | None = None,
        progress: "Callable[[Proof], object] | None" = None,
    ) -> "Proof":
        """Compute a front, and prove by branch and bound that no genome exceeds it by more than `proof.epsilon`.

        Args:
            epsilon: The target accuracy, in score units. With 0 the front is exact up to rounding.
            objective: "own" or "opponent", to prove only the optimum of that objective.
            initial: The initial genomes, or `[]` for none. Default: the bundled front, or the front of a short run.
            time_limit: Seconds, after which the partial proof is returned.
            progress: Called periodically with the partial proof.

        Returns:
            The front as `X` and `F`, the proven `epsilon`, and `complete`, which is false after an early stop.

        Raises:
            GameoptError: If an argument is invalid, or the problem is unsupported or too large.
            ProofInterrupted: On Ctrl-C. Its `proof` is the partial proof.
        """
        from .proof.prover import prove_front

        if not self._has_builtin_scoring:
            raise GameoptError(
                "A proof needs ipd's own scoring without constraints, "
                f"but problem={self.name!r} overrides the scoring or has constraints."
            )
        if not self.has_classic_form:
            raise GameoptError(
                "A proof requires strategy='table' with the objectives own and opponent, "
                f"got strategy={self.strategy!r} and objectives={self.scored_objectives}."
            )
        if initial is None and self.has_bundled_front:
            initial = gameopt.read_genomes(self, BEST_FRONT_PATH)
        return prove_front(self, self.scorer, epsilon, objective, initial, time_limit, progress)

    def to_axelrod(self, genome: Any) -> Any:
        """Convert a genome or a named strategy to an Axelrod player. Requires the axelrod extra.

        Args:
            genome: One row, its text, or a strategy name.

        Returns:
            An `axelrod.Player`.
        """
        from .axelrod.conversion import RulePlayer
        from .export import build_strategy_arguments

        return RulePlayer(**build_strategy_arguments(genome, self.encoding, self.conditions))

    def export(self, genome: Any, path: str | Path, name: str | None = None) -> None:
        """Write a genome or a named strategy to a Python file that defines an Axelrod player and needs no gameopt.

        Args:
            genome: One row, its text, or a strategy name.
            path: The output file.
            name: The player's name in Axelrod.

        Raises:
            GameoptError: If `path` exists.
        """
        from .export import export_strategy

        export_strategy(genome, self.encoding, self.conditions, Path(path), name)
