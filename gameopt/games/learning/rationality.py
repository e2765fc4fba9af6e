"""The gain from deviating from a learning rule, and the condition under which punishment removes it."""

from typing import Literal, NamedTuple

import numpy as np

from gameopt.core.errors import GameoptError, whole_number
from gameopt.core.typing import Array
from gameopt.games.catalog import GameLike, get_game
from gameopt.games.payoff_scaling import RELATIVE_TOLERANCE, is_constant_sum

from .learners import LEARNERS, Encounter, Learner, compute_mean_payoffs, derive_match_seeds, validate_rounds
from .records import POST_EXPLORATION_REGRETS, REGRETS, UpdateRule

type GuaranteeState = Literal["holds", "tie", "fails", "undecided"]

STANDARD_ERRORS_IN_MARGIN = 3


class Guarantee(NamedTuple):
    """The payoffs that bound a deviator's gain against a learner."""

    self_play: float
    """The deviator's mean payoff in these matches if it also follows the learning rule."""
    minimax: float
    """Its best-response payoff under punishment."""
    positive: bool
    """Whether all of the game's payoffs are above 0, as a rationality ratio requires."""
    margin: float
    """The error margin of `self_play` as an estimate of its long-run value."""
    rule: str
    """The learning rule."""
    state: GuaranteeState
    """"holds", "fails", "tie" or "undecided": whether the long-run payoff of self-play is at least `minimax`."""

    @property
    def holds(self) -> bool | None:
        """Whether no deviation from the rule's rational variant is profitable, or None if that is undecided."""
        return None if self.state == "undecided" else self.state != "fails"

    @property
    def verdict(self) -> str:
        """The guarantee and its condition, in a sentence."""
        rational_rule = _get_rational_variant(self.rule)
        if rational_rule is None:
            return f"No guarantee covers {self.rule}."
        state = {
            "tie": "holds as a tie: in the long run, self-play earns just that",
            "undecided": f"is undecided: these matches fix self-play's long-run payoff only to ±{self.margin:.2g}",
        }.get(self.state, self.state)
        scope = "" if rational_rule == self.rule else f"The guarantee covers only {rational_rule}. "
        return f"{scope}Punishment would leave the deviator {self.minimax:.6g}, so the guarantee's condition {state}."

    def ratio[Payoff: (float, Array)](self, payoff: Payoff) -> Payoff:
        """Compute the rationality ratio of a deviator.

        Args:
            payoff: Its mean payoff per round, or an array of such payoffs.

        Returns:
            `payoff` divided by `self_play`.

        Raises:
            GameoptError: If the game has a payoff of 0 or less.
        """
        if not self.positive:
            raise GameoptError(
                "A rationality ratio requires all payoffs of game to be above 0, "
                f"got positive={self.positive} and self_play={self.self_play:g}. Add a constant offset to the payoffs."
            )
        return payoff / self.self_play


class _SelfPlayEstimate(NamedTuple):
    """One player's long-run payoff in self-play, in the units of `Encounter.scaled_tables`."""

    visit_counts: Array
    payoff: float
    margin: float


def _get_rational_variant(rule: str) -> str | None:
    """Return the name of the variant of `rule` that punishes deviations, or None if it has none."""
    variant_name = "rational-" + rule.removeprefix("rational-")
    return variant_name if variant_name in LEARNERS else None


def _find_absorbing_cell(encounter: Encounter, rule: str, vectors: Array, rounds: int) -> tuple[int, int] | None:
    """Return the absorbing cell of self-play, or None: a pure equilibrium that both players select next."""
    update_rule, is_rational = LEARNERS[rule]
    row_table, column_table = encounter.scaled_tables
    if _get_rational_variant(rule) is None or (is_rational and rounds < row_table.size):
        return None
    actions = []
    for player_index, table in enumerate(encounter.scaled_tables):
        regrets = vectors[POST_EXPLORATION_REGRETS if is_rational else REGRETS, player_index, : len(table)]
        tolerance = encounter.tie_tolerances[player_index] * (rounds + 1)
        if update_rule == UpdateRule.FICTITIOUS_PLAY or len(table) == 1:
            actions.append(int(np.argmax(regrets >= regrets.max() - tolerance)))
        elif np.count_nonzero(regrets > tolerance) == 1:
            actions.append(int(regrets.argmax()))
        else:
            return None
    row, column = actions
    is_row_optimal = row_table[row, column] == row_table[:, column].max()
    is_column_optimal = column_table[column, row] == column_table[:, row].max()
    return (row, column) if is_row_optimal and is_column_optimal else None


def _compute_sampling_margin(samples: list[float]) -> float:
    return STANDARD_ERRORS_IN_MARGIN * float(np.std(samples)) / len(samples) ** 0.5


def _estimate_self_play(
    encounter: Encounter, learner: Learner, player_index: int, rounds: int, seeds: list[int]
) -> _SelfPlayEstimate:
    """Estimate the long-run payoff of `player_index` from one match for each of `seeds`."""
    table = encounter.scaled_tables[1].T if player_index else encounter.scaled_tables[0]
    visit_counts = np.zeros(table.shape)
    mean_payoffs = []
    absorbing_payoffs = []
    for seed in seeds:
        state = encounter.simulate_match(rounds, seed)
        visit_counts += state.visit_counts
        mean_payoffs.append((state.visit_counts * table).sum() / rounds)
        if cell := _find_absorbing_cell(encounter, learner.rule, state.vectors, rounds):
            absorbing_payoffs.append(table[cell])
    if len(absorbing_payoffs) == len(seeds):
        margin = _compute_sampling_margin(absorbing_payoffs)
        return _SelfPlayEstimate(visit_counts, float(np.mean(absorbing_payoffs)), margin)
    exploration_fraction = LEARNERS[learner.rule].is_rational * table.size / rounds
    regret_bound = (table.shape[player_index] / rounds) ** 0.5  # That of regret matching.
    transient_error = table.max() * (regret_bound + exploration_fraction)
    half_rounds = max(rounds // 2, 1)
    first_half_payoff = np.mean(
        [(encounter.simulate_match(half_rounds, seed).visit_counts * table).sum() / half_rounds for seed in seeds]
    )
    drift = abs(np.mean(mean_payoffs) - first_half_payoff)
    margin = float(transient_error + drift + _compute_sampling_margin(mean_payoffs))
    return _SelfPlayEstimate(visit_counts, float(np.mean(mean_payoffs)), margin)


def _compare_with_minimax(table: Array, estimate: _SelfPlayEstimate) -> GuaranteeState:
    """Return whether the payoff of `estimate` is at least the minimax value of `table`."""
    from gameopt.games.equilibria.pivoting import maximin, minimax

    # The exact value lies between these bounds, regardless of the solver's rounding errors.
    lower_bound = maximin(table)[1]
    upper_bound = minimax(table)[1]
    tolerance = RELATIVE_TOLERANCE * len(table) * upper_bound
    if estimate.payoff - estimate.margin > upper_bound + tolerance:
        return "holds"
    if estimate.payoff + estimate.margin < lower_bound - tolerance:
        return "fails"
    return "tie" if max(estimate.margin, upper_bound - lower_bound) <= tolerance else "undecided"


def guarantee(game: GameLike, learner: Learner | str, seat: int = 0, rounds: int = 10_000, seed: int = 0) -> Guarantee:
    """Test the condition under which a rational learner cannot be exploited: that self-play earns the minimax value.

    Args:
        game: Any argument of `get_game`, with two players.
        learner: A rule's name, or a `Learner`.
        seat: The deviator's player index: 0 for the row player, and 1 for the column player.
        rounds: The match length.
        seed: The random seed of the learner.

    Returns:
        The deviator's payoffs in self-play and under punishment, and their comparison.

    Raises:
        GameoptError: If `learner` is unknown, `game` has more than two players, or a number is out of range.
    """
    from gameopt.games.equilibria.pivoting import minimax

    game = get_game(game)
    rounds = validate_rounds(rounds)
    learner = learner if isinstance(learner, Learner) else Learner(rule=learner)
    encounter = Encounter(game, learner, learner)
    player_index = whole_number(seat, "seat", 0, 1)
    seeds = derive_match_seeds(seed, learner.randomizes)
    estimate = _estimate_self_play(encounter, learner, player_index, rounds, seeds)
    payoffs = game.two_tables("A learner")[player_index]
    scaled_table = encounter.scaled_tables[player_index]
    state: GuaranteeState
    if _get_rational_variant(learner.rule) is None:
        state = "undecided"
    elif is_constant_sum(game):  # Both rules converge to the value of such a game.
        state = "tie"
    else:
        state = _compare_with_minimax(scaled_table, estimate)
    self_play = float(encounter.compute_mean_payoffs(estimate.visit_counts, rounds * len(seeds))[player_index])
    payoff_unit = np.ptp(payoffs) / (scaled_table.max() or 1)
    margin = float(estimate.margin * payoff_unit + abs(payoffs.min() + estimate.payoff * payoff_unit - self_play))
    return Guarantee(self_play, minimax(payoffs)[1], bool((game.payoffs > 0).all()), margin, learner.rule, state)


def rationality_ratio(
    game: GameLike, deviator: Learner | str, learner: Learner | str, rounds: int = 10_000, seed: int = 0
) -> float:
    """Compute the rationality ratio of a deviator that is the row player.

    Args:
        game: Any argument of `get_game`, with two players and payoffs above 0.
        deviator: A player, as for `learn`.
        learner: A rule's name, or a `Learner`.
        rounds: The match length.
        seed: The random seed of the players.

    Returns:
        The deviator's mean payoff, divided by its mean payoff if it also follows `learner`.

    Raises:
        GameoptError: If `game` has a payoff of 0 or less, or an argument is invalid as for `learn`.

    Example:
        >>> round(games.rationality_ratio("counterexample-3", "always:2", "fictitious-play"))
        4

    References:
        Bajaj, Das, Vorobeychik and Gupta, "Rationality of Learning Algorithms in Repeated Normal-Form Games",
        arXiv 2402.08747.
    """
    payoff = compute_mean_payoffs(get_game(game), deviator, learner, rounds, seed)[0]
    return float(guarantee(game, learner, 0, rounds, seed).ratio(payoff))
