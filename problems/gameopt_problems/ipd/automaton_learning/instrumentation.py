"""Instrumented replacements for an Axelrod player's history and random generator, which expose a move's inputs.

A history answers queries from a summary. If that is insufficient, it records the required summary size and raises
`InsufficientSummaryError`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Never, override

import axelrod as axl

ACTIONS = (axl.Action.C, axl.Action.D)
UNCAPPED = 10**9
_MAX_FINITE_CAP = 32

type Summary = tuple[int, int, int, int]
"""One player's moves: the last and the first moves as bit fields, and the saturating counts of C and D."""
type DrawScript = tuple[int, ...]
"""The index of the outcome of each random draw."""


class SummarySize(NamedTuple):
    """The capacity of each component of a `Summary`."""

    suffix_length: int = 0
    prefix_length: int = 0
    cooperation_cap: int = 0
    defection_cap: int = 0

    def append_move(self, summary: Summary, turn: int, move: int) -> Summary:
        """Return `summary` after `move` is played in the 0-based `turn`."""
        suffix, prefix, cooperations, defections = summary
        return (
            (2 * suffix + move) % (1 << self.suffix_length),
            prefix | move << turn if turn < self.prefix_length else prefix,
            min(cooperations + 1 - move, self.cooperation_cap),
            min(defections + move, self.defection_cap),
        )


class InsufficientSummaryError(Exception):
    """A query requires a larger summary. The size is stored on the history, since a player or NumPy may catch this."""

    def __init__(self, history: SummarizedHistory, **required_capacities: int) -> None:
        history.required_size = history.size._replace(**required_capacities)


class _SaturatedCount:
    """A count that has reached its cap, and so supports only comparisons with smaller numbers."""

    def __init__(self, history: SummarizedHistory, cap_name: str) -> None:
        self._history = history
        self._cap_name = cap_name

    def _is_greater(self, number: Any) -> bool:
        if isinstance(number, _SaturatedCount):
            self._require_exact_count()
        if getattr(self._history.size, self._cap_name) > number:
            return True
        cap = int(number) + 1 if number < _MAX_FINITE_CAP else UNCAPPED
        raise InsufficientSummaryError(self._history, **{self._cap_name: cap})

    def _is_not_greater(self, number: object) -> bool:
        return not self._is_greater(number)

    def _require_exact_count(self, *_: object) -> Never:
        raise InsufficientSummaryError(self._history, **{self._cap_name: UNCAPPED})

    def __bool__(self) -> bool:
        return self._is_greater(0)

    __gt__ = __ge__ = __ne__ = _is_greater
    __lt__ = __le__ = __eq__ = _is_not_greater
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _require_exact_count
    __floordiv__ = __mod__ = __pow__ = __neg__ = __float__ = __index__ = _require_exact_count
    __hash__ = __repr__ = __reduce__ = _require_exact_count


class SummarizedHistory:
    """One player's moves, with the read-only interface of `axelrod.History`."""

    def __init__(self, size: SummarySize, summary: Summary, turn: int) -> None:
        self.size = size
        self.required_size = size
        self._suffix, self._prefix, self._cooperations, self._defections = summary
        self._turn = turn

    def __len__(self) -> int:
        return self._turn

    def _get_move(self, turn: int, is_from_end: bool) -> axl.Action:
        age = self._turn - turn
        if age <= self.size.suffix_length:
            return ACTIONS[self._suffix >> (age - 1) & 1]
        if turn < self.size.prefix_length:
            return ACTIONS[self._prefix >> turn & 1]
        if is_from_end:
            raise InsufficientSummaryError(self, suffix_length=age)
        raise InsufficientSummaryError(self, prefix_length=turn + 1)

    def __getitem__(self, key: int | slice) -> axl.Action | list[axl.Action]:
        if isinstance(key, slice):
            return [self._get_move(turn, (key.start or 0) < 0) for turn in range(self._turn)[key]]
        return self._get_move(range(self._turn)[key], key < 0)

    @override
    def __eq__(self, other: Any) -> bool:
        return len(self) == len(other) and self[:] == other[:]

    def __contains__(self, action: axl.Action) -> bool:
        return bool(self.defections if action.value else self.cooperations)

    @override
    def __repr__(self) -> str:
        return repr(self[:])

    @override
    def __str__(self) -> str:
        return "".join(map(str, self[:]))

    @property
    def cooperations(self) -> int | _SaturatedCount:
        """The number of moves that are C."""
        if self._cooperations < self.size.cooperation_cap:
            return self._cooperations
        return _SaturatedCount(self, "cooperation_cap")

    @property
    def defections(self) -> int | _SaturatedCount:
        """The number of moves that are D."""
        if self._defections < self.size.defection_cap:
            return self._defections
        return _SaturatedCount(self, "defection_cap")


class OpponentStub:
    """An opponent that exposes only its moves."""

    def __init__(self, history: SummarizedHistory) -> None:
        self.history = history
        self.cooperations = history.cooperations
        self.defections = history.defections


class _LazyUniform:
    """A uniform random number in [0, 1), represented by an interval that each comparison narrows."""

    def __init__(self, generator: ScriptedGenerator) -> None:
        self._generator = generator
        self._low = 0.0
        self._high = 1.0

    def __lt__(self, bound: float) -> bool:
        bound = min(max(bound, self._low), self._high)
        probability_below = (bound - self._low) / (self._high - self._low)
        if self._generator.choose_outcome([probability_below, 1 - probability_below]):
            self._low = bound
            return False
        self._high = bound
        return True

    def __gt__(self, bound: float) -> bool:
        return not self < bound

    __le__ = __lt__
    __ge__ = __gt__


class ScriptedGenerator:
    """An `axelrod.RandomGenerator` that follows `script`, and records the scripts of the branches it does not take."""

    def __init__(self, script: DrawScript) -> None:
        self._script = script
        self._draw_count = 0
        self.probability = 1.0
        self.alternative_scripts: list[DrawScript] = []

    def choose_outcome(self, probabilities: Sequence[float]) -> int:
        """Return the script's next outcome or, after its end, the first outcome with a positive probability."""
        if self._draw_count == len(self._script):
            scripts = [(*self._script, index) for index, probability in enumerate(probabilities) if probability > 0]
            self._script = scripts[0]
            self.alternative_scripts += scripts[1:]
        outcome = self._script[self._draw_count]
        self._draw_count += 1
        self.probability *= probabilities[outcome]
        return outcome

    def random(self) -> _LazyUniform:
        """Return a uniform random number in [0, 1)."""
        return _LazyUniform(self)

    def random_choice(self, p: float = 0.5) -> axl.Action:
        """Return C with probability `p`, and otherwise D."""
        return ACTIONS[self.random() > p]

    def random_flip(self, action: axl.Action, threshold: float) -> axl.Action:
        """Flip `action` with probability `threshold`."""
        return action.flip() if self.random() < threshold else action


class RecordingAttributes:
    """A player's `match_attributes`, which record the names that are read."""

    def __init__(self, attributes: Mapping[str, object]) -> None:
        self._attributes = attributes
        self.names_read: set[str] = set()

    def __getitem__(self, name: str) -> object:
        self.names_read.add(name)
        return self._attributes[name]
