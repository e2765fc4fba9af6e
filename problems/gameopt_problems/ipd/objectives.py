"""The available objectives, and their computation from match scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gameopt import Array, GameoptError, Objective, maximize, minimize
from gameopt.toolkit import unknown_name

from .match_settings import MatchSettings

OBJECTIVES = {
    objective.name: objective
    for objective in (
        maximize("own", "Own score per match"),
        minimize("opponent", "Opponent's score per match"),
        maximize("self_play", "Score against itself"),
        maximize("worst_case", "Own score in its worst match"),
        maximize("difference", "Own score less the opponent's"),
        minimize("size", "Rules or states in use"),
        maximize("fixation", "Probability of invading"),
    )
}
DEFAULT_OBJECTIVE_NAMES = ["own", "opponent"]
MATCH_OBJECTIVE_WEIGHTS = {"own": (1, 0), "opponent": (0, 1), "difference": (1, -1)}
"""The objectives that are defined for a single match, as weights on the own and opponent score."""
STANDARD_REFERENCE_VALUES = {"own": 250, "opponent": 400}
"""The hypervolume reference point of the standard game, in payoff units."""


def _parse_objective(entry: object) -> Objective:
    if isinstance(entry, Objective):
        return entry
    name = str(entry).strip().lower().replace("-", "_")
    if name not in OBJECTIVES:
        raise unknown_name("objective", str(entry), OBJECTIVES)
    return OBJECTIVES[name]


def parse_objectives(value: object) -> tuple[Objective, ...]:
    """Parse a comma-separated string or a list of names. The list may contain a subclass's `Objective` instances."""
    entries = value.split(",") if isinstance(value, str) else value
    if not isinstance(entries, list | tuple) or not entries:
        raise GameoptError(f"objectives must be one or more of {', '.join(OBJECTIVES)}, got {value!r}.")
    return tuple(map(_parse_objective, entries))


def get_objective_names(objectives: Sequence[Objective]) -> list[str]:
    """Return the names of the objectives to compute. A subclass derives custom objectives from the default two."""
    names = [objective.name for objective in objectives]
    return names if all(name in OBJECTIVES for name in names) else list(DEFAULT_OBJECTIVE_NAMES)


def requires_self_play(objective_names: Sequence[str]) -> bool:
    """Return whether any of `objective_names` requires a match against a copy of the genome."""
    return "self_play" in objective_names or "fixation" in objective_names


def compute_reference_point(
    objective_names: Sequence[str], match: MatchSettings, max_size: int, is_standard_game: bool
) -> tuple[float, ...]:
    """Return the hypervolume reference point: the worst possible values, or tighter ones if `is_standard_game`."""
    expected_rounds = match.round_weights.sum()
    min_score = expected_rounds * min(match.payoffs)
    max_score = expected_rounds * max(match.payoffs)
    values = {
        "own": min_score,
        "opponent": max_score,
        "self_play": min_score,
        "worst_case": min_score,
        "difference": min_score - max_score,
        "size": max_size + 1,
        "fixation": 0,
    }
    if is_standard_game:
        values |= {name: value * match.payoff_unit for name, value in STANDARD_REFERENCE_VALUES.items()}
    return tuple(values[name] for name in objective_names)


def compute_match_objectives(objective_names: Sequence[str], scores: Array) -> Array:
    """Convert the last axis of `scores` from (own, opponent) to `objective_names`.

    Objectives that are not in `MATCH_OBJECTIVE_WEIGHTS` get the own score.
    """
    if objective_names == DEFAULT_OBJECTIVE_NAMES:
        return scores
    return scores @ np.array([MATCH_OBJECTIVE_WEIGHTS.get(name, (1, 0)) for name in objective_names], float).T


class MatchScores(NamedTuple):
    """The results of strategies against an opponent set. A field is None if no objective requires it."""

    means: Array
    """(n, 2): the weighted means of the own and opponent scores."""
    by_opponent: Array
    """(n, opponents, 2)"""
    self_play: Array | None = None
    """(n,): each strategy's score against a copy of itself."""
    opponent_self_play: Array | None = None
    """(opponents,): each opponent's score against a copy of itself."""
    sizes: Array | None = None
    """(n,): the number of rules or states in use."""

    def compute_objectives(
        self, objective_names: Sequence[str], weights: Array, moran_size: int
    ) -> tuple[Array, Array]:
        """Return the objectives overall, (n, objectives), and per opponent, (n, opponents, objectives)."""
        F = compute_match_objectives(objective_names, self.means)
        opponent_F = compute_match_objectives(objective_names, self.by_opponent)
        for column, name in enumerate(objective_names):
            if name == "worst_case":
                F[:, column] = self.by_opponent[:, :, 0].min(axis=1)
            elif name == "fixation":
                assert self.self_play is not None and self.opponent_self_play is not None
                opponent_F[:, :, column] = compute_fixation_probabilities(
                    self.self_play, self.by_opponent, self.opponent_self_play, moran_size
                )
                F[:, column] = np.average(opponent_F[:, :, column], axis=1, weights=weights)
            elif name not in MATCH_OBJECTIVE_WEIGHTS:
                F[:, column] = self.self_play if name == "self_play" else self.sizes
                opponent_F[:, :, column] = F[:, column, None]
        return F, opponent_F


def compute_fixation_probabilities(
    mutant_self_play: Array, pair_scores: Array, resident_self_play: Array, population_size: int
) -> Array:
    """Return (n, opponents): the fixation probability of one mutant in a Moran process whose fitness is the mean score.

    `mutant_self_play` is (n,) and `resident_self_play` (opponents,). `pair_scores`, (n, opponents, 2), holds the scores
    of mutant and resident against each other. See Nowak, Evolutionary Dynamics (2006), equation 6.4.
    """
    log_product = np.zeros(pair_scores.shape[:2])
    log_sum = np.zeros(pair_scores.shape[:2])
    with np.errstate(divide="ignore", invalid="ignore"):
        for mutant_count in range(1, population_size):
            resident_count = population_size - mutant_count
            resident_fitness = pair_scores[:, :, 1] * mutant_count + resident_self_play * (resident_count - 1)
            mutant_fitness = mutant_self_play[:, None] * (mutant_count - 1) + pair_scores[:, :, 0] * resident_count
            # Two zero fitnesses mean neutral drift. One zero fitness makes the step irreversible.
            log_ratio = np.where(resident_fitness == mutant_fitness, 0, np.log(resident_fitness / mutant_fitness))
            log_product = np.where(np.isfinite(log_product), log_product + log_ratio, log_product)
            log_sum = np.logaddexp(log_sum, log_product)
    return np.exp(-log_sum)
