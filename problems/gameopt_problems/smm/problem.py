"""The `smm` problem."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, NamedTuple, override

import numpy as np
from pydantic import BeforeValidator, Field

import gameopt
from gameopt import Array, GameoptError, Mixture
from gameopt.games import GameOption, Machine
from gameopt_problems._shared.base import BuiltInProblem
from gameopt_problems._shared.best_response import Reply

from .rules import Scoring, Side, build_classic_genomes, build_gene_labels, build_sides
from .usage import count_transitions

if TYPE_CHECKING:
    from .matches import MatchScorer

MAX_LIMIT_STATES = 30
MAX_USAGE_ROUNDS = 1000


class _MachineGroup(NamedTuple):
    """The weights of machines that have the same number of states."""

    state_count: int
    X: Array


def _decode_machine(weights: Array, state_count: int, side: Side) -> Machine:
    probabilities = gameopt.Probabilities(len(weights) // state_count, state_count).normalize(weights)
    return Machine.from_rows(probabilities, len(side.actions))


class SMM(BuiltInProblem, gameopt.MatchProblem):
    """Stochastic Moore machines that play a repeated matrix game.

    A genome holds the weights of the initial state and of each transition. It maximizes `own` and minimizes `opponent`,
    both payoffs per round.

    Example:
        >>> tit_for_tat = [1, 0, 1, 0, 1, 0, 0, 1, 0, 1]
        >>> gameopt.get_problem("smm", opponents=["always-defect"], rounds=4).evaluate(tit_for_tat).tolist()
        [[1.75, 2.5]]

    References:
        Salecha, "Time Complexity Analysis of an Evolutionary Algorithm for approximating Nash Equilibriums".
    """

    game: GameOption = "prisoners-dilemma"
    states: Annotated[int, Field(ge=1, le=500, description="The state count: at least one per action.")] = 2
    rounds: Annotated[int, Field(ge=1, le=1_000_000, description="The number of rounds per match.")] = 5
    scoring: Annotated[
        Literal["exact", "limit", "mean-field"],
        Field(description="The joint Markov chain, its long-run limit, or evol-sim's mean-field approximation."),
    ] = "exact"
    opponents: Annotated[
        list[str | list[float]],
        BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
        Field(min_length=1, description="population, hall, classic, or a list of classic machines and genomes."),
    ] = ["population"]  # type: ignore[assignment]
    two_populations: Annotated[
        bool | None, gameopt.toolkit.optional("Evolve row and column machines as separate roles.")
    ] = None
    matches_each: ClassVar[int]  # type: ignore[misc]  # Not an option: its round robins are never sampled.

    name = "smm"
    symmetric = True
    yardstick_opponents = ["classic"]
    report_module = f"{__package__}.report"
    objectives = (
        gameopt.maximize("own", "Own payoff per round"),
        gameopt.minimize("opponent", "Opponent's payoff per round"),
    )
    default_optimizer = "evolsim"
    default_budget = 15_005
    """1,000 generations of evolsim."""
    default_pop_size = 30

    @override
    def setup(self) -> None:
        self.sides = build_sides(self.game, self.states, bool(self.two_populations))
        action_count = max(self.game.shape)
        if self.states < action_count:
            raise GameoptError(
                f"The game has {action_count} actions, so set states to at least {action_count}, "
                f"got states={self.states}."
            )
        if self.scoring == Scoring.LIMIT and self.states > MAX_LIMIT_STATES:
            raise GameoptError(f"scoring='limit' requires states <= {MAX_LIMIT_STATES}, got states={self.states}.")
        self.space = self._combined_space = self._build_space(self.sides[-1].genes.stop)
        if self.two_populations:
            self.roles = {side.name: self._build_space(side.genes.stop - side.genes.start) for side in self.sides}
            self.default_budget = 2 * type(self).default_budget
        self.reference_point = (self.game.payoffs.min(), self.game.payoffs.max())
        if "field" in self.shares or self.roles:
            self._fixed_groups = [self._build_fixed_groups(side) for side in self.sides]
        if not (self.evolves_opponents or self.roles):
            self.default_optimizer = "guided"
        if "field" not in self.shares:
            self.default_measure = "exploitability" if self._has_exact_exploitability else "cross_play"

    def _build_space(self, gene_count: int) -> gameopt.Probabilities:
        return gameopt.Probabilities(gene_count // self.states, self.states)

    def _build_fixed_groups(self, side: Side) -> list[_MachineGroup]:
        """Return the fixed opponents that play as `side`: the classic machines, then the user's genomes."""
        classic_genomes_by_name = {name.lower(): genome for name, genome in build_classic_genomes(side).items()}
        valid_names = {
            "classic",
            *(name.lower() for game_side in self.sides for name in build_classic_genomes(game_side)),
        }
        classic_genomes = []
        user_genomes = []
        for entry in self.fixed_opponents:
            if not isinstance(entry, str):
                user_genomes.append(self._combined_space.check(entry)[0, side.genes])
            elif entry.lower() not in valid_names:
                raise gameopt.toolkit.unknown_name("opponent", entry, sorted(valid_names))
            else:
                classic_genomes += [
                    genome for name, genome in classic_genomes_by_name.items() if entry.lower() in ("classic", name)
                ]
        if not classic_genomes and not user_genomes:
            raise GameoptError(f"opponents={self.fixed_opponents!r} contains no machine for the {side.name} player.")
        groups = ((len(side.actions), classic_genomes), (self.states, user_genomes))
        return [_MachineGroup(state_count, np.array(genomes)) for state_count, genomes in groups if genomes]

    def _create_round_robin_scorer(self, rewards: Array) -> "MatchScorer":
        from .kernel import Pairing
        from .matches import MatchScorer

        pairing = Pairing.UPPER_TRIANGLE if len(self.sides) == 1 else Pairing.OFF_DIAGONAL
        return MatchScorer(rewards, (self.states, self.states), Scoring(self.scoring), self.rounds, pairing)

    def _create_all_pairs_scorer(self, rewards: Array, row_state_count: int) -> "MatchScorer":
        from .kernel import Pairing
        from .matches import MatchScorer

        return MatchScorer(rewards, (row_state_count, self.states), Scoring(self.scoring), self.rounds, Pairing.ALL)

    @cached_property
    def _round_robin_scorer(self) -> "MatchScorer":
        return self._create_round_robin_scorer(self.game.payoffs)

    def _split_by_side(self, X: Array) -> list[Array]:
        """Return each side's machines in `X`. With roles, or in a symmetric game, a genome is a single machine."""
        if self.roles or len(self.sides) == 1:
            return [X] * len(self.sides)
        return [X[:, side.genes].copy() for side in self.sides]

    def _score_against_fixed_opponents(self, X: Array, side_index: int, rewards: Array) -> Array:
        """Return the mean of `rewards[channel, own action, opponent's action]` for one side's machines in `X`."""
        groups = self._fixed_groups[-1 - side_index]
        machines = self._split_by_side(X)[side_index]
        mean_rewards_by_group = [
            self._create_all_pairs_scorer(rewards.swapaxes(1, 2), group.state_count).score_columns(group.X, machines)
            for group in groups
        ]
        return np.average(mean_rewards_by_group, axis=0, weights=[len(group.X) for group in groups])

    @override
    def score_field(self, X: Array, role: int = 0) -> Array:
        side_indices = [role] if self.roles else range(len(self.sides))
        return np.mean(
            [
                self._score_against_fixed_opponents(X, side_index, self.sides[side_index].payoffs)
                for side_index in side_indices
            ],
            axis=0,
        )

    @override
    def field_matches(self, role: int = 0) -> int:
        groups_by_side = [self._fixed_groups[-1 - role]] if self.roles else self._fixed_groups
        return sum(len(group.X) for groups in groups_by_side for group in groups)

    def compute_side_payoffs(self, side_index: int, A: Array, B: Array) -> Array:
        """Return the payoffs of `A` and of `B` in every match, with shape (len(A), len(B), 2).

        Args:
            side_index: The index into `sides` of the side that `A` plays.
            A: Genomes.
            B: The genomes that play the other side.
        """
        if len(B) > len(A):  # The kernel vectorizes over `A`.
            return self.compute_side_payoffs(len(self.sides) - 1 - side_index, B, A).swapaxes(0, 1)[:, :, ::-1]
        scorer = self._create_all_pairs_scorer(self.sides[side_index].payoffs.swapaxes(1, 2), self.states)
        machines = self._split_by_side(A)[side_index]
        opponents = self._split_by_side(B)[-1 - side_index]
        return np.stack([scorer.score_columns(opponent[None], machines) for opponent in opponents], axis=1)

    @override
    def payoff_table(self, A: Array, B: Array) -> Array:
        side_indices = [0] if self.roles else range(len(self.sides))
        scores = np.mean([self.compute_side_payoffs(side_index, A, B) for side_index in side_indices], axis=0)
        return np.stack([scores, scores[:, :, ::-1]], axis=2)

    @override
    def round_robin(self, X: Array) -> Array:
        machines = self._split_by_side(X)
        return self._round_robin_scorer.score_round_robin(machines[0], machines[-1]) / ((len(X) - 1) * len(machines))

    @property
    @override
    def has_exploitability(self) -> bool:
        """Whether `exploitability` is defined, which requires that machines play each other."""
        return self.coevolving and super().has_exploitability

    @property
    def _has_exact_exploitability(self) -> bool:
        from .best_response import is_response_exact

        return all(
            is_response_exact(side, self.states, Scoring(self.scoring), self.rounds, is_mixture="hall" in self.shares)
            for side in self.sides
        )

    def reply_gain(self, *mixtures: Mixture) -> Reply:
        """Compute the exploitability, and whether it is exact or an upper bound.

        Args:
            *mixtures: The strategy to respond to. With roles, one for each role.

        Returns:
            `payoff`, the gain per round, and `exact`.

        Raises:
            GameoptError: If `has_exploitability` is false, or the number of `mixtures` is wrong.
        """
        from .best_response import compute_best_response

        if not self.has_exploitability:
            raise GameoptError(
                "exploitability needs opponents='population' or 'hall', and scoring hooks that are not overridden, "
                f"got opponents={self.opponents!r} in class {type(self).__name__}."
            )
        if len(mixtures) != len(self.spaces):
            raise GameoptError(
                f"mixtures must have {len(self.spaces)} entries, one per population, got {len(mixtures)}."
            )
        validated_mixtures = [
            Mixture(space.check(X), np.asarray(weights))
            for space, (X, weights) in zip(self.spaces, mixtures, strict=True)
        ]
        mixtures_by_side = validated_mixtures if self.roles else validated_mixtures * len(self.sides)
        gains = []
        for side_index, (side, mixture, opponent_mixture) in enumerate(
            zip(self.sides, mixtures_by_side, mixtures_by_side[::-1], strict=True)
        ):
            machines = [self.machine(genome, side) for genome in mixture.X]
            response = compute_best_response(machines, mixture.weights, side, Scoring(self.scoring), self.rounds)
            opponent_payoffs = self.compute_side_payoffs(side_index, mixture.X, opponent_mixture.X)[:, :, 1]
            baseline_payoff = mixture.weights @ opponent_payoffs @ opponent_mixture.weights
            gains.append(response.compute_gain(baseline_payoff, np.abs(side.payoffs[1]).max()))
        return Reply(float(np.mean([gain.payoff for gain in gains])), all(gain.exact for gain in gains))

    @override
    def exploitability(self, *mixtures: Mixture) -> float:
        """Return the gain per round of a best response of any size, averaged over the sides, or an upper bound."""
        return self.reply_gain(*mixtures).payoff

    def outcome_frequencies(self, *populations: Array) -> Array:
        """Compute the frequency of each outcome in matches among the genomes, or against the fixed opponents.

        Args:
            *populations: The genomes. With roles, those of each role.

        Returns:
            The fraction of rounds, indexed by (row action, column action).
        """
        shape = self.game.shape
        X, *opponent_populations = (
            space.check(genomes) for space, genomes in zip(self.spaces, populations, strict=True)
        )
        outcome_indicators = np.eye(shape[0] * shape[1]).reshape(-1, *shape)
        if opponent_populations:
            scorer = self._create_all_pairs_scorer(outcome_indicators, self.states)
            return scorer.score_columns(X, opponent_populations[0]).mean(axis=0).reshape(shape)
        if self.kind == "exact":
            frequencies_by_side = [
                self._score_against_fixed_opponents(X, side_index, outcome_indicators.swapaxes(1, 1 + side_index)).mean(
                    axis=0
                )
                for side_index in range(len(self.sides))
            ]
            return np.mean(frequencies_by_side, axis=0).reshape(shape)
        machines = self._split_by_side(X)
        # Column machines receive the channels in reverse, so trailing zero channels separate the two sides' totals.
        scorer = self._create_round_robin_scorer(
            np.concatenate([outcome_indicators, np.zeros_like(outcome_indicators)])
        )
        outcome_counts = (
            scorer.score_round_robin(machines[0], machines[-1]).sum(axis=0)[: len(outcome_indicators)].reshape(shape)
        )
        if len(self.sides) == 1:
            outcome_counts = outcome_counts + outcome_counts.T
        return outcome_counts / outcome_counts.sum()

    def machine(self, genome: Array, side: Side) -> Machine:
        """Decode one side's machine.

        Args:
            genome: One genome. With roles, one of that side's role.
            side: One of `problem.sides`: the only one in a symmetric game, or otherwise the row or the column side.

        Returns:
            The machine, with its weights normalized to probabilities.
        """
        if self.roles:
            return _decode_machine(self.roles[side.name].check(genome)[0], self.states, side)
        return _decode_machine(self.space.check(genome)[0, side.genes], self.states, side)

    def compute_transition_usage(self, genome: Array, side_index: int, opponent_X: Array) -> Array:
        """Return the expected number of uses per match of each gene of one side's machine.

        Args:
            genome: One genome.
            side_index: The index into `sides`.
            opponent_X: The opponents' genomes. If it is empty, the fixed opponents play.
        """
        opponent_index = -1 - side_index
        if len(opponent_X):
            groups = [_MachineGroup(self.states, self._split_by_side(opponent_X)[opponent_index])]
        else:
            groups = self._fixed_groups[opponent_index]
        opponent_side = self.sides[opponent_index]
        opponents = [_decode_machine(row, group.state_count, opponent_side) for group in groups for row in group.X]
        machine = self.machine(genome, self.sides[side_index])
        rounds = min(self.rounds, MAX_USAGE_ROUNDS)
        return np.mean([count_transitions(machine, opponent, rounds) for opponent in opponents], axis=0).ravel()

    @override
    def role_labels(self, role: int) -> list[str]:
        sides = [self.sides[role]] if self.roles else self.sides
        return [label for side in sides for label in build_gene_labels(side, self.states)]
