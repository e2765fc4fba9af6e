"""The classic strategies for repeated games, as machines."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gameopt.core.errors import GameoptError, unknown_name
from gameopt.core.typing import Array

from .machine import C, D, Machine, explore

PROBE_PROBABILITY = 0.01
PROBABILITY_TOLERANCE = 1e-12
MAX_NOISY_MAJORITY_ROUNDS = 2000
CONCILIATION_ROUNDS = 2
"""The number of cooperations that end a punishment."""


class _MatchSettings(NamedTuple):
    payoffs: Array
    rounds: int
    noise: float


def _build_memory_one_machine(opening: Array, reactions: Array) -> Machine:
    """Build a machine that samples `opening` and then `reactions[own, opponent's]`, with one state per distribution."""
    state_by_distribution = {tuple(opening): 0}
    successor = [
        [state_by_distribution.setdefault(tuple(distribution), len(state_by_distribution)) for distribution in column]
        for column in reactions.swapaxes(0, 1)
    ]
    return Machine.from_successors(np.array(list(state_by_distribution)), np.transpose(successor)[None])


def _build_pure_memory_one_machine(
    opening: int, choose_action: Callable[[Array, Array], Array], settings: _MatchSettings
) -> Machine:
    """Build a machine that plays `opening`, then `choose_action(own, opponent's)`, both modulo the action count."""
    action_count, opponent_action_count = settings.payoffs.shape
    one_hot = np.eye(action_count)
    own_actions, opponent_actions = np.ix_(range(action_count), range(opponent_action_count))
    next_actions = np.broadcast_to(choose_action(own_actions, opponent_actions), settings.payoffs.shape)
    return _build_memory_one_machine(one_hot[opening], one_hot[next_actions % action_count])


def _build_tit_for_tat(opening: int, settings: _MatchSettings) -> Machine:
    return _build_pure_memory_one_machine(opening, lambda _, opponent_action: opponent_action, settings)


def _build_win_stay_lose_shift(settings: _MatchSettings) -> Machine:
    """Build Nowak and Sigmund's (1993) strategy, with the mean payoff as the aspiration level."""
    is_loss = settings.payoffs <= settings.payoffs.mean()
    return _build_pure_memory_one_machine(0, lambda own_action, _: own_action + is_loss, settings)


def _build_grim_trigger(settings: _MatchSettings) -> Machine:
    """Build Friedman's (1971) strategy: the first action while both play it, and otherwise the last action."""
    return _build_pure_memory_one_machine(
        0, lambda own_action, opponent_action: np.where(own_action + opponent_action == 0, 0, -1), settings
    )


def _build_cycle(settings: _MatchSettings) -> Machine:
    return _build_pure_memory_one_machine(0, lambda own_action, _: own_action + 1, settings)


def _build_uniform_random(settings: _MatchSettings) -> Machine:
    action_count, opponent_action_count = settings.payoffs.shape
    action_probabilities = np.full((1, action_count), 1 / action_count)
    return Machine.from_successors(action_probabilities, np.zeros((1, 1, opponent_action_count), dtype=int))


def periodic(pattern: str, rounds: int) -> Machine:
    """Build a strategy that repeats `pattern` and ignores the opponent.

    Args:
        pattern: The actions of one period, such as "CCD".
        rounds: The maximum match length.

    Returns:
        A machine whose state is the index into `pattern`.
    """
    return explore(0, lambda index: pattern[index] == "D", lambda index, *_: (index + 1) % len(pattern), rounds)


def memory_one(probabilities: Sequence[float], opening: float) -> Machine:
    """Build a strategy for two actions that depends only on the last round.

    Args:
        probabilities: The probabilities of cooperating after CC, CD, DC and DD, with the own action first.
        opening: The probability of cooperating in round 1.

    Returns:
        A machine with one state per distinct probability.

    Raises:
        GameoptError: If one of `probabilities` is outside [0, 1].
    """
    if not all(-PROBABILITY_TOLERANCE <= probability <= 1 + PROBABILITY_TOLERANCE for probability in probabilities):
        formatted_probabilities = ", ".join(f"{probability:.3g}" for probability in probabilities)
        raise GameoptError(f"probabilities of cooperation must be in [0, 1], got {formatted_probabilities}")
    defect_probabilities = 1 - np.clip([opening, *probabilities], 0.0, 1.0)
    action_probabilities = np.column_stack([1 - defect_probabilities, defect_probabilities])
    return _build_memory_one_machine(action_probabilities[0], action_probabilities[1:].reshape(2, 2, 2))


def _build_window_trigger(
    window_size: int, should_defect: Callable[[tuple[int, ...]], bool], settings: _MatchSettings
) -> Machine:
    """Build a strategy that defects if `should_defect` holds for the opponent's last `window_size` actions."""
    return explore(
        (C,) * window_size,
        should_defect,
        lambda window, _, opponent_action: (*window[1:], opponent_action),
        settings.rounds,
    )


def _build_spiteful(settings: _MatchSettings) -> Machine:
    """Build a strategy that defects permanently after the opponent's first defection."""
    return explore(
        C, lambda action: action, lambda action, _, opponent_action: action | opponent_action, settings.rounds
    )


def _build_majority(threshold: int, settings: _MatchSettings) -> Machine:
    """Build a strategy that defects while the opponent's defections minus its cooperations are at least `threshold`."""
    rounds = settings.rounds
    if not settings.noise:
        return explore(
            0,
            lambda balance: balance >= threshold,
            lambda balance, _, opponent_action: balance + 2 * opponent_action - 1,
            rounds,
        )
    if rounds > MAX_NOISY_MAJORITY_ROUNDS:
        raise GameoptError(
            f"with noise={settings.noise:g}, a majority strategy supports at most "
            f"{MAX_NOISY_MAJORITY_ROUNDS:,} rounds, got rounds={rounds:,}"
        )

    # With noise every balance is reachable. Those that cannot cross `threshold` in the remaining rounds are clamped.
    def update_state(state: tuple[int, int], own_action: int, opponent_action: int) -> tuple[int, int]:
        balance = state[0] + 2 * opponent_action - 1
        remaining_rounds = state[1] - 1
        return min(max(balance, threshold - remaining_rounds - 1), threshold + remaining_rounds), remaining_rounds

    return explore((0, rounds - 1), lambda state: state[0] >= threshold, update_state, rounds)


def _build_remorseful_prober(settings: _MatchSettings) -> Machine:
    """Build a naive prober that cooperates after the opponent retaliates against its probe."""

    def update_state(state: tuple[str, bool], own_action: int, opponent_action: int) -> tuple[str, bool]:
        mode, has_just_probed = state
        if has_just_probed and opponent_action == D:
            return "cooperate", False
        return "probe" if opponent_action == C else "retaliate", mode == "probe" and own_action == D

    defect_probabilities = {"cooperate": C, "probe": PROBE_PROBABILITY, "retaliate": D}
    return explore(("cooperate", False), lambda state: defect_probabilities[state[0]], update_state, settings.rounds)


def _build_punisher(
    get_punishment_length: Callable[[int], int], settings: _MatchSettings, counts_triggers: bool
) -> Machine:
    """Build a strategy that answers its n-th trigger with `get_punishment_length(n)` Ds and then two Cs.

    It ignores the opponent until the last cooperation. Unless `counts_triggers` is true, n is always 1.
    """

    def update_state(state: tuple[int, int], own_action: int, opponent_action: int) -> tuple[int, int]:
        trigger_count, scheduled_rounds = state  # `scheduled_rounds` includes the current round.
        if scheduled_rounds > 1 or opponent_action == C:
            return trigger_count, max(scheduled_rounds - 1, 0)
        return trigger_count + counts_triggers, get_punishment_length(trigger_count + 1) + CONCILIATION_ROUNDS

    return explore((0, 0), lambda state: state[1] > CONCILIATION_ROUNDS, update_state, settings.rounds)


def _build_prober(settings: _MatchSettings) -> Machine:
    """Build a strategy that opens D, C, C, then always defects if the opponent played C in rounds 2 and 3.

    Otherwise it continues as tit-for-tat.
    """
    transition_table = {  # The action, and the next states after the opponent's C and D.
        "round 1": (D, "round 2", "round 2"),
        "round 2": (C, "round 3", "cooperate"),
        "round 3": (C, "exploit", "retaliate"),
        "exploit": (D, "exploit", "exploit"),
        "cooperate": (C, "cooperate", "retaliate"),
        "retaliate": (D, "cooperate", "retaliate"),
    }
    return explore(
        "round 1",
        lambda state: transition_table[state][0],
        lambda state, _, opponent_action: transition_table[state][1 + opponent_action],
        settings.rounds,
    )


def _build_contrite_tit_for_tat(settings: _MatchSettings) -> Machine:
    """Build a tit-for-tat that cooperates after the opponent retaliates against a defection caused by noise."""

    def update_state(state: tuple[int, bool], own_action: int, opponent_action: int) -> tuple[int, bool]:
        intended_action, is_contrite = state
        if is_contrite and own_action == C:
            return C, False
        return opponent_action, is_contrite or (intended_action, own_action, opponent_action) == (C, D, C)

    return explore((C, False), lambda state: state[0], update_state, settings.rounds)


def _build_generous_tit_for_tat(settings: _MatchSettings) -> Machine:
    """Build a tit-for-tat with the highest generosity that deters defection (Nowak and Sigmund, 1992)."""
    R, S, T, P = settings.payoffs.ravel()
    if R == S or T == P:
        raise GameoptError(f"generosity requires R != S and T != P, got R={R:g}, S={S:g}, T={T:g}, P={P:g}")
    generosity = min(1 - (T - R) / (R - S), (R - P) / (T - P))
    return memory_one([1, generosity, 1, generosity], 1)


def _build_zero_determinant(scale: float, baseline: float, settings: _MatchSettings) -> Machine:
    """Build a strategy whose surplus over `baseline` is twice the opponent's (Press and Dyson, 2012)."""
    R, S, T, P = settings.payoffs.ravel()
    outcomes = zip((1, 1, 0, 0), (R, S, T, P), (R, T, S, P), strict=True)
    probabilities = [
        has_cooperated + scale * ((own_payoff - baseline) / 2 - (opponent_payoff - baseline))
        for has_cooperated, own_payoff, opponent_payoff in outcomes
    ]
    return memory_one(probabilities, 1)


_GENERAL_BUILDERS: dict[str, Callable[[_MatchSettings], Machine]] = {
    "tit-for-tat": lambda settings: _build_tit_for_tat(0, settings),  # Rapoport, in Axelrod (1980)
    "suspicious-tit-for-tat": lambda settings: _build_tit_for_tat(-1, settings),  # Boyd and Lorberbaum (1987)
    "win-stay-lose-shift": _build_win_stay_lose_shift,
    "grim": _build_grim_trigger,
    "cycle": _build_cycle,
    "random": _build_uniform_random,  # Axelrod (1980)
}
_TWO_ACTION_BUILDERS: dict[str, Callable[[_MatchSettings], Machine]] = {
    "always-cooperate": lambda settings: periodic("C", settings.rounds),
    "always-defect": lambda settings: periodic("D", settings.rounds),
    "pavlov": lambda settings: memory_one([1, 0, 0, 1], 1),  # Kraines and Kraines (1989)
    "tit-for-two-tats": lambda settings: _build_window_trigger(2, all, settings),  # Axelrod (1984)
    # These five and gradual are in Beaufils, Delahaye and Mathieu (1996).
    "spiteful": _build_spiteful,
    "periodic-ddc": lambda settings: periodic("DDC", settings.rounds),
    "periodic-ccd": lambda settings: periodic("CCD", settings.rounds),
    "soft-majority": lambda settings: _build_majority(1, settings),
    "prober": _build_prober,
    "gradual": lambda settings: _build_punisher(lambda trigger_count: trigger_count, settings, counts_triggers=True),
    "periodic-cd": lambda settings: periodic("CD", settings.rounds),
    "hard-tit-for-tat": lambda settings: _build_window_trigger(3, any, settings),
    "hard-majority": lambda settings: _build_majority(0, settings),
    "naive-prober": lambda settings: memory_one([1 - PROBE_PROBABILITY, 0] * 2, 1),  # Dawkins (1989)
    "remorseful-prober": _build_remorseful_prober,  # Dawkins (1989)
    "soft-grudger": lambda settings: _build_punisher(lambda _: 4, settings, counts_triggers=False),
    "generous-tit-for-tat": _build_generous_tit_for_tat,
    "contrite-tit-for-tat": _build_contrite_tit_for_tat,  # Wu and Axelrod (1995)
    # Both are in Stewart and Plotkin (2012).
    "zd-extort-2": lambda settings: _build_zero_determinant(1 / 9, settings.payoffs[D, D], settings),
    "zd-gtft-2": lambda settings: _build_zero_determinant(1 / 4, settings.payoffs[C, C], settings),
}


def classic_strategy(name: str, payoffs: ArrayLike, rounds: int, noise: float = 0) -> Machine:
    """Build the machine of a classic strategy.

    Args:
        name: The strategy, such as "tit-for-tat". Some are defined only for two actions.
        payoffs: Its own payoffs, as `payoffs[own action, opponent's action]`.
        rounds: The maximum match length.
        noise: The probability that an action is flipped.

    Returns:
        A machine that is valid for matches of at most `rounds` rounds.

    Raises:
        GameoptError: If `name` is unknown, or the strategy is undefined or too large for these arguments.
    """
    settings = _MatchSettings(np.asarray(payoffs, dtype=float), rounds, noise)
    builders = _GENERAL_BUILDERS | _TWO_ACTION_BUILDERS if settings.payoffs.shape == (2, 2) else _GENERAL_BUILDERS
    if name not in builders:
        raise unknown_name("strategy", name, builders)
    try:
        return builders[name](settings)
    except GameoptError as error:
        raise GameoptError(f"The opponent {name} cannot play this match: {error}.") from None
