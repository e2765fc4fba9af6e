"""The genome encodings. Each decodes a genome to a `Machine`."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal, NamedTuple, override

import numpy as np

import gameopt
from gameopt import Array
from gameopt.games import Machine
from gameopt_problems.ipd.match_settings import MOVES, build_history_labels, build_premise_labels, get_genome_length

MAX_STATES = 64
"""The maximum state count of an fsm or smm."""


class MachineBatch(NamedTuple):
    """Machines of equal shape: the arrays of `Machine`, with a leading axis for the genomes."""

    start: Array
    play: Array
    successor: Array
    probability: Array


class Encoding(ABC):
    """A strategy representation of a fixed size."""

    strategy: ClassVar[str]
    """The value of the `strategy` option that selects it."""
    size_unit: ClassVar[Literal["rules", "states"]]
    """The unit of `max_size` and `count_used_size`."""
    max_size: int
    space: gameopt.Space
    labels: list[str]
    """The label of each gene."""

    @abstractmethod
    def build_machines(self, X: Array) -> MachineBatch:
        """Return the machines of the genomes `X`."""

    def build_machine(self, genome: Array) -> Machine:
        """Return the machine of `genome`."""
        start, play, successor, probability = (array[0] for array in self.build_machines(genome[None]))
        return Machine(start, play, successor, probability, recalls_only=isinstance(self, LookUpTable))

    def count_lookups(self, visits: Array) -> Array:
        """Convert `visits` to the usage that a kernel would compute, before `complete_usage`.

        `visits` is (n, machine states, 3): the expected number of rounds in the state, and of rounds that follow the
        opponent's C and D in that state.
        """
        usage = np.zeros((len(visits), self.space.n_var))
        usage[:, : visits.shape[1]] = visits[:, :, 0]
        return usage

    @abstractmethod
    def complete_usage(self, usage: Array, match_count: int) -> None:
        """Fill in the columns of `usage` that kernels omit, because they follow from the others and `match_count`."""

    @abstractmethod
    def count_used_size(self, usage: Array) -> Array:
        """Return the number of rules or states with nonzero `usage`, for each genome."""


def _broadcast_machines(
    start: Array, defect_probability: Array, successor: Array, probability: Array | float
) -> MachineBatch:
    """Broadcast the arguments to the batch shape. `defect_probability` is each state's probability of D."""
    shape = (*start.shape, 2, 2, successor.shape[-1])
    play = np.broadcast_to(np.stack([1.0 - defect_probability, defect_probability], axis=-1), (*start.shape, 2))
    return MachineBatch(start, play, np.broadcast_to(successor, shape), np.broadcast_to(probability, shape))


def build_state_rule_labels(state_count: int) -> list[str]:
    """Return the labels of the rules of an fsm or smm, indexed by `opponent's move * state_count + state`."""
    return [f"s{state}|{opponent_move}" for opponent_move in MOVES for state in range(state_count)]


def _count_used_states(rule_usage: Array) -> Array:
    """Return the number of states with a used rule. The initial state counts even if the match has one round."""
    is_used = rule_usage.reshape(len(rule_usage), 2, -1).any(axis=1)
    return np.maximum(is_used.sum(axis=1), 1)


class LookUpTable(Encoding):
    """One move for each history of `memory` outcomes, with the oldest outcome most significant.

    The premises follow: the assumed (own, opponent) moves before the match, oldest first. The machine's states are the
    histories.
    """

    strategy = "table"
    size_unit = "rules"

    def __init__(self, memory: int) -> None:
        self.memory = memory
        self.max_size = 4**memory
        self.space = gameopt.Bits(get_genome_length(memory), MOVES)
        self.labels = build_history_labels(memory) + build_premise_labels(memory)

    @override
    def build_machines(self, X: Array) -> MachineBatch:
        history_count = self.max_size
        premises = X[:, history_count:].astype(float)
        start = np.ones((len(X), 1))
        for own_premise, opponent_premise in zip(premises.T[::2], premises.T[1::2], strict=True):
            outcome_probabilities = np.column_stack(
                [
                    (1 - own_premise) * (1 - opponent_premise),
                    own_premise * (1 - opponent_premise),
                    (1 - own_premise) * opponent_premise,
                    own_premise * opponent_premise,
                ]
            )
            start = (start[:, :, None] * outcome_probabilities[:, None]).reshape(len(X), -1)
        successor = (np.arange(4 * history_count) % history_count).reshape(-1, 2, 2, 1).swapaxes(1, 2)
        return _broadcast_machines(start, X[:, :history_count], successor, 1.0)

    @override
    def complete_usage(self, usage: Array, match_count: int) -> None:
        usage[:, self.max_size :] = match_count

    @override
    def count_used_size(self, usage: Array) -> Array:
        return np.count_nonzero(usage[:, : self.max_size], axis=1)


class Gambler(LookUpTable):
    """A lookup table whose genes are probabilities of D. A genome of 0s and 1s is equivalent to the same table."""

    strategy = "gambler"

    def __init__(self, memory: int) -> None:
        super().__init__(memory)
        self.space = gameopt.Reals(get_genome_length(memory), 0, 1)


class FiniteState(Encoding):
    """A Mealy machine, as in Axelrod: the state and the opponent's last move determine the move and the next state.

    Rule `opponent's move * states + state` has a move gene and a next-state gene. The opening move has its own gene,
    and leads to state 0. The decoded machine's states are the rules, followed by the opening.
    """

    strategy = "fsm"
    size_unit = "states"

    def __init__(self, states: int) -> None:
        self.states = self.max_size = states
        self.space = gameopt.Mixed(
            move=gameopt.Bits(2 * states, MOVES),
            opening=gameopt.Bits(1, MOVES),
            next=gameopt.Choice(range(states), 2 * states),
        )
        rule_labels = build_state_rule_labels(states)
        self.labels = [*(f"{rule} move" for rule in rule_labels), "opening", *(f"{rule} next" for rule in rule_labels)]

    def get_next_states(self, X: Array) -> Array:
        """Return (n, rules + 1): the next state of each rule, and of the opening."""
        next_states = np.zeros((len(X), 2 * self.states + 1), np.int64)
        next_states[:, :-1] = X[:, 2 * self.states + 1 :]
        return next_states

    @override
    def build_machines(self, X: Array) -> MachineBatch:
        rule_count = 2 * self.states
        start = np.tile(np.eye(1, rule_count + 1, rule_count), (len(X), 1))
        successor = self.get_next_states(X)[:, :, None] + np.array([0, self.states])
        return _broadcast_machines(start, X[:, : rule_count + 1], successor[:, :, None, :, None], 1.0)

    @override
    def complete_usage(self, usage: Array, match_count: int) -> None:
        rule_count = 2 * self.states
        usage[:, rule_count] = match_count
        usage[:, rule_count + 1 :] = usage[:, :rule_count]

    @override
    def count_used_size(self, usage: Array) -> Array:
        return _count_used_states(usage[:, : 2 * self.states])


class StochasticMoore(Encoding):
    """A stochastic Moore machine, as in the `smm` problem: even states play C, and odd states D.

    Row 0 holds the weights of the initial state, and row `1 + opponent's move * states + state` those of the next one.
    A row's genes are looked up together, and the kernel counts the lookups at the row's first gene.
    """

    strategy = "smm"
    size_unit = "states"
    space: gameopt.Probabilities

    def __init__(self, states: int) -> None:
        self.states = self.max_size = states
        self.space = gameopt.Probabilities(1 + 2 * states, states)
        self.labels = [
            f"{row}>s{state}" for row in ["start", *build_state_rule_labels(states)] for state in range(states)
        ]

    @override
    def build_machines(self, X: Array) -> MachineBatch:
        rows = self.space.normalize(X)
        states = np.arange(self.states)
        probability = rows[:, 1:].reshape(len(X), 2, 1, self.states, self.states).swapaxes(1, 3)
        return _broadcast_machines(rows[:, 0], states % 2, states, probability)

    @override
    def count_lookups(self, visits: Array) -> Array:
        usage = np.zeros((len(visits), self.space.n_var))
        usage[:, self.states :: self.states] = visits[:, :, 1:].swapaxes(1, 2).reshape(len(visits), -1)
        return usage

    @override
    def complete_usage(self, usage: Array, match_count: int) -> None:
        usage[:, 0] = match_count
        usage[:] = np.repeat(usage[:, :: self.states], self.states, axis=1)

    @override
    def count_used_size(self, usage: Array) -> Array:
        return _count_used_states(usage[:, self.states :: self.states])


def create_encoding(strategy: str, memory: int, states: int) -> Encoding:
    """Return the encoding for `strategy`. Tables and gamblers use `memory`, and machines use `states`."""
    if strategy in ("table", "gambler"):
        return LookUpTable(memory) if strategy == "table" else Gambler(memory)
    return FiniteState(states) if strategy == "fsm" else StochasticMoore(states)
