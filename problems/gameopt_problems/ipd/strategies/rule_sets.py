"""Each encoding as a set of rules: their descriptions, gene knockouts and default rules."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import override

import numpy as np

from gameopt import Array
from gameopt.toolkit import shares
from gameopt_problems.ipd.match_settings import MOVES, build_history_labels, get_initial_histories

from .encodings import Encoding, FiniteState, LookUpTable, StochasticMoore, build_state_rule_labels

OUTCOMES_LEGEND = (
    "C is to cooperate and D to defect. A round ends in R if both cooperate, T if only the strategy defects, "
    "S if only its opponent does, and P if both defect."
)


class RuleSet(ABC):
    """A rule is the group of genes that is looked up for one input. The remaining genes encode the opening."""

    rule_by_gene: Array
    """(n_var,): each gene's rule index, or -1 for the opening."""
    rule_labels: list[str]
    legend: str
    """Explains the labels of rules and genes."""
    knockout_description: str
    """A verb phrase for the effect of a knockout on a gene."""
    value_header: str
    """The column header for `format_genes`."""
    self_play_steps: int
    """The operation count of one round of stochastic self-play."""

    def get_rule_usage(self, usage: Array) -> Array:
        """Convert the last axis of `usage` from genes to rules."""
        rule_indices, first_genes = np.unique(self.rule_by_gene, return_index=True)
        return usage[..., first_genes[rule_indices >= 0]]

    def compute_usage_percentages(self, usage: Array) -> Array:
        """Return, for each gene, its rule's percentage of all rule lookups in `usage`, or NaN for the opening."""
        percentages = 100 * shares(self.get_rule_usage(usage))[..., self.rule_by_gene]
        return np.where(self.rule_by_gene < 0, np.nan, percentages)

    @abstractmethod
    def get_moves(self, X: Array) -> Array:
        """Return the move that each gene of `X` encodes or favors, or -1 if it encodes no move."""

    @abstractmethod
    def format_genes(self, genome: Array) -> Sequence[str | float]:
        """Return one table cell for each gene of `genome`."""

    @abstractmethod
    def describe_rule(self, genome: Array, rule: int) -> str:
        """Return the action of `rule` in `genome`, as a phrase."""

    @abstractmethod
    def describe_opening(self, genome: Array) -> str:
        """Return a sentence that describes the first move of `genome`."""

    @abstractmethod
    def get_knockout_values(self, genome: Array) -> Array:
        """Return (variants, n_var): the values that each gene of `genome` takes in its knockouts."""

    @abstractmethod
    def build_default_genomes(self, genome: Array) -> dict[str, Array]:
        """Return, by description of the default action, `genome` with every rule replaced by that action."""


class TableRules(RuleSet):
    """One rule per history."""

    legend = (
        "A rule is named by the last rounds, oldest first. The genes own-1, other-1 and so on are the moves that "
        "it imagines before the match."
    )
    knockout_description = "flips the bit"
    value_header = "move"

    def __init__(self, encoding: LookUpTable) -> None:
        self._memory = encoding.memory
        self.rule_labels = build_history_labels(encoding.memory)
        self.rule_by_gene = np.append(np.arange(encoding.max_size), np.full(2 * encoding.memory, -1))
        self.self_play_steps = encoding.max_size

    @override
    def get_moves(self, X: Array) -> Array:
        return (X > 0.5).astype(int)

    @override
    def format_genes(self, genome: Array) -> Sequence[str | float]:
        return [MOVES[move] for move in self.get_moves(genome)]

    @override
    def describe_rule(self, genome: Array, rule: int) -> str:
        defect_probability = float(genome[rule])
        return (
            MOVES[int(defect_probability)]
            if defect_probability in (0, 1)
            else f"C with probability {1 - defect_probability:.4g}"
        )

    @override
    def describe_opening(self, genome: Array) -> str:
        history = int(get_initial_histories(self.get_moves(genome[None]), self._memory)[0])
        qualifier = "most often " if (genome[self.rule_by_gene < 0] % 1).any() else ""
        action = self.describe_rule(genome, history)
        return f"It {qualifier}starts as if after {self.rule_labels[history]}, so with {action}."

    @override
    def get_knockout_values(self, genome: Array) -> Array:
        return 1 - self.get_moves(genome[None])

    @override
    def build_default_genomes(self, genome: Array) -> dict[str, Array]:
        return {MOVES[move]: np.where(self.rule_by_gene < 0, genome, move).astype(genome.dtype) for move in (1, 0)}


class GamblerRules(TableRules):
    """One rule per history, whose gene is the probability of D."""

    knockout_description = "makes its less likely move certain"
    value_header = "probability of D"

    @override
    def format_genes(self, genome: Array) -> Sequence[str | float]:
        return genome.tolist()


class FiniteStateRules(RuleSet):
    """One rule per state and opponent's move, with a move gene and a next-state gene."""

    legend = "The rule s0|D applies in state s0 after the other's D. It gives a move and the next state."
    knockout_description = "flips a move, or leads to each other state in turn and takes the mean"
    value_header = "says"

    def __init__(self, encoding: FiniteState) -> None:
        self._state_count = encoding.states
        self._rule_count = 2 * encoding.states
        self.rule_labels = build_state_rule_labels(encoding.states)
        self.rule_by_gene = np.concatenate([np.arange(self._rule_count), [-1], np.arange(self._rule_count)])
        self.self_play_steps = self._rule_count**2
        self._is_move_gene = np.arange(len(self.rule_by_gene)) <= self._rule_count

    @override
    def get_moves(self, X: Array) -> Array:
        return np.where(self._is_move_gene, X, -1).astype(int)

    @override
    def format_genes(self, genome: Array) -> Sequence[str | float]:
        genes = zip(genome.astype(int), self._is_move_gene, strict=True)
        return [MOVES[value] if is_move else f"s{value}" for value, is_move in genes]

    @override
    def describe_rule(self, genome: Array, rule: int) -> str:
        move, state = genome[self.rule_by_gene == rule].astype(int)
        return f"{MOVES[move]} and go to s{state}"

    @override
    def describe_opening(self, genome: Array) -> str:
        return f"It opens with {MOVES[int(genome[self._rule_count])]}, in state s0."

    @override
    def get_knockout_values(self, genome: Array) -> Array:
        offsets = np.arange(1, max(self._state_count, 2))[:, None]
        other_states = (genome + offsets) % self._state_count
        return np.where(self._is_move_gene, np.where(offsets == 1, 1 - genome, genome), other_states)

    @override
    def build_default_genomes(self, genome: Array) -> dict[str, Array]:
        rule_count = self._rule_count
        transitions = {"stay": np.arange(rule_count) % self._state_count, "go to s0": np.zeros(rule_count)}
        return {
            f"{MOVES[move]} and {label}": np.r_[[move] * rule_count, genome[rule_count], targets].astype(genome.dtype)
            for move in (1, 0)
            for label, targets in transitions.items()
        }


class MooreRules(RuleSet):
    """One rule per state and opponent's move, with one weight per next state."""

    legend = (
        "Even states play C and odd states D. The rule s0|D applies in state s0 after the other's D, and its gene "
        "s0|D>s1 is the weight of going to s1."
    )
    knockout_description = "sets its weight to 0"
    value_header = "probability"

    def __init__(self, encoding: StochasticMoore) -> None:
        self._state_count = encoding.states
        self._space = encoding.space
        self.rule_labels = build_state_rule_labels(encoding.states)
        self.rule_by_gene = np.arange(-1, 2 * encoding.states).repeat(encoding.states)
        self.self_play_steps = encoding.states**3

    @override
    def get_moves(self, X: Array) -> Array:
        return np.broadcast_to(np.arange(X.shape[-1]) % self._state_count % 2, X.shape)

    @override
    def format_genes(self, genome: Array) -> Sequence[str | float]:
        return self._space.normalize(genome).ravel().tolist()

    @override
    def describe_rule(self, genome: Array, rule: int) -> str:
        return "go to " + self._describe_row(genome, rule + 1)

    @override
    def describe_opening(self, genome: Array) -> str:
        return f"It starts in {self._describe_row(genome, 0)}."

    @override
    def get_knockout_values(self, genome: Array) -> Array:
        return np.zeros((1, len(genome)))

    @override
    def build_default_genomes(self, genome: Array) -> dict[str, Array]:
        state_count = self._state_count
        rule_indices = np.arange(2 * state_count)
        transitions = {
            "stay": rule_indices % state_count,
            "go to s1": np.ones_like(rule_indices),
            "go to s0": np.zeros_like(rule_indices),
        }
        return {
            label: np.append(genome[:state_count], np.eye(state_count)[targets])
            for label, targets in transitions.items()
        }

    def _describe_row(self, genome: Array, row_index: int) -> str:
        """Return the states with nonzero probability in a row of `genome`, most probable first."""
        row = self._space.normalize(genome)[row_index]
        return " or ".join(f"s{state} ({row[state]:.3g})" for state in np.argsort(-row, kind="stable") if row[state])


def create_rule_set(encoding: Encoding) -> RuleSet:
    """Return the rule set of `encoding`."""
    if isinstance(encoding, FiniteState):
        return FiniteStateRules(encoding)
    if isinstance(encoding, StochasticMoore):
        return MooreRules(encoding)
    assert isinstance(encoding, LookUpTable)
    return TableRules(encoding) if encoding.space.whole else GamblerRules(encoding)
