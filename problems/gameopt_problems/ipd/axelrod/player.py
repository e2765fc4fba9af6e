"""The Axelrod player for any strategy. Exported files embed this source, so it must not import gameopt."""

from typing import Any

import axelrod as axl

C = axl.Action.C
D = axl.Action.D


class RulePlayer(axl.Player):
    """A finite-state machine. It reads the moves that were played, so under noise it observes its own flipped moves.

    `rules[state]` is the probability of C, and then the next state after CC, CD, DC and DD, own move first.
    `start` and each next state may also be a dictionary that maps states to probabilities.
    """

    name = "gameopt"

    def __init__(
        self, name: str, start: object, rules: Any, stochastic: bool, memory_depth: float | None, max_turns: int | None
    ) -> None:
        super().__init__()
        self.name = name
        self.start = start
        self.rules = rules
        self.max_turns = max_turns
        self.states: list[object] = []  # The state in each turn so far.
        self.classifier = {
            "stochastic": stochastic,
            "memory_depth": float("inf") if memory_depth is None else memory_depth,
            "makes_use_of": set(),
            "long_run_time": False,
            "inspects_source": False,
            "manipulates_source": False,
            "manipulates_state": False,
        }

    def strategy(self, opponent: axl.Player) -> axl.Action:
        """Advance the state to the current turn, and return the move."""
        states = self.states
        history = self.history
        for turn in range(len(states), len(history) + 1):
            if turn == self.max_turns:
                raise ValueError(f"{self.name} supports matches of at most {turn} turns (max_turns).")
            if turn:
                outcome = 2 * (history[turn - 1] is D) + (opponent.history[turn - 1] is D)
                successor = self.rules[states[-1]][1 + outcome]
            else:
                successor = self.start
            states.append(self._sample_state(successor) if type(successor) is dict else successor)
        cooperation = self.rules[states[-1]][0]
        if 0 < cooperation < 1:
            return self._random.random_choice(cooperation)
        return C if cooperation else D

    def _sample_state(self, probabilities: dict[object, float]) -> object:
        remainder = self._random.random()
        for state, probability in probabilities.items():
            remainder -= probability
            if remainder < 0:
                return state
        return state  # The probabilities sum to slightly less than 1 because of rounding.

    def __repr__(self) -> str:
        return self.name
