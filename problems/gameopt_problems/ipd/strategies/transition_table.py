"""A machine as built-in Python types, which are fast to traverse in Python and can be written to source files."""

from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import Any, NamedTuple, cast

from gameopt import GameoptError
from gameopt.games import Machine

from .encodings import Encoding

Successors = int | dict[int, float]
"""One state, or several states with their probabilities."""
type Rule = tuple[float, Successors, Successors, Successors, Successors]
"""A state's probability of C, and its successors after CC, CD, DC and DD (own move first)."""
MAX_MEMORY_DEPTH = 130
"""Greater than the memory depth of any genome with finite memory."""
DIGEST_LENGTH = 12


def _merge_branches(states: Iterable[int], probabilities: Iterable[float]) -> Successors:
    """Sum the `probabilities` of equal `states`, and drop those with probability 0."""
    distribution: dict[int, float] = {}
    for state, probability in zip(states, probabilities, strict=True):
        if probability:
            distribution[state] = distribution.get(state, 0) + probability
    return distribution if len(distribution) > 1 else next(iter(distribution))


def to_distribution(successors: Successors) -> dict[int, float]:
    """Return `successors` as a mapping from state to probability."""
    return successors if isinstance(successors, dict) else {successors: 1.0}


class TransitionTable(NamedTuple):
    """The initial state of a machine, and the rule of each state."""

    start: Successors
    rules: dict[int, Rule]

    @classmethod
    def from_machine(cls, machine: Machine) -> TransitionTable:
        """Return the table of the states of `machine` that are reachable under noise, with unchanged indices."""
        start = _merge_branches(range(len(machine.start)), machine.start.tolist())
        shape = len(machine.play), 4, -1
        successor = machine.successor.reshape(shape).tolist()
        probability = machine.probability.reshape(shape).tolist()
        cooperate_probability = machine.play[:, 0].tolist()
        rules: dict[int, Rule] = {}
        stack = list(to_distribution(start))
        while stack:
            if (state := stack.pop()) not in rules:
                cc, cd, dc, dd = map(_merge_branches, successor[state], probability[state], strict=True)
                rules[state] = cooperate_probability[state], cc, cd, dc, dd
                stack += [target for successors in (cc, cd, dc, dd) for target in to_distribution(successors)]
        return cls(start, dict(sorted(rules.items())))

    def get_cooperate_probability(self, state: int) -> float:
        """Return the probability that `state` plays C."""
        return self.rules[state][0]

    def get_successors(self, state: int, own_move: int, opponent_move: int) -> dict[int, float]:
        """Return the distribution of the next state after the moves `own_move` and `opponent_move` in `state`."""
        return to_distribution(cast(Successors, self.rules[state][1 + 2 * own_move + opponent_move]))

    @property
    def _has_random_transitions(self) -> bool:
        return any(isinstance(item, dict) for rule in self.rules.values() for item in rule)

    @property
    def is_stochastic(self) -> bool:
        """Whether the initial state, a transition or a move is random."""
        has_random_moves = any(rule[0] % 1 for rule in self.rules.values())
        return isinstance(self.start, dict) or self._has_random_transitions or has_random_moves

    def compute_memory_depth(self) -> int | None:
        """Return how many recent rounds determine the move, or None if that is unbounded or transitions are random."""
        if self._has_random_transitions:
            return None
        # After `depth` refinements, two states share a class if all sequences of `depth` rounds give the same move.
        classes: dict[object, float] = {state: rule[0] for state, rule in self.rules.items()}
        for depth in range(min(len(classes), MAX_MEMORY_DEPTH)):
            if len(set(classes.values())) == 1:
                return depth
            index_by_signature: dict[tuple[float, ...], int] = {}
            classes = {
                state: index_by_signature.setdefault(
                    (classes[cc], classes[cd], classes[dc], classes[dd]), len(index_by_signature)
                )
                for state, (_, cc, cd, dc, dd) in self.rules.items()
            }
        return None


def compute_digest(start: Successors, rules: Mapping[int, tuple[object, ...]]) -> str:
    """Return a hash that makes a player's name unique, because Axelrod caches matches by name."""
    return sha256(repr((start, rules)).encode()).hexdigest()[:DIGEST_LENGTH]


def build_player_arguments(machine: Machine, label: str, max_turns: int | None = None) -> dict[str, Any]:
    """Return the `RulePlayer` keyword arguments for `machine`, which is valid for at most `max_turns` rounds."""
    table = TransitionTable.from_machine(machine)
    return {
        "name": f"gameopt {label} {compute_digest(table.start, table.rules)}",
        "start": table.start,
        "rules": table.rules,
        "stochastic": table.is_stochastic,
        "memory_depth": None if machine.counting else table.compute_memory_depth(),
        "max_turns": max_turns,
    }


def build_genome_player_arguments(genome: Any, encoding: Encoding) -> dict[str, Any]:
    """Return the `RulePlayer` keyword arguments for `genome`. A lookup table is named after its bits."""
    X = encoding.space.check(genome)
    if len(X) != 1:
        raise GameoptError(f"A player requires exactly one genome, got {len(X):,}.")
    arguments = build_player_arguments(encoding.build_machine(X[0]), encoding.strategy)
    if encoding.strategy == "table":
        arguments["name"] = f"gameopt {encoding.space.format(X[0])}"
    return arguments
