"""Analysis of matches between strategies: across the runs of a study, and across the generations of one run."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from gameopt.core.fronts.pareto import SCORE_TOLERANCE
from gameopt.core.result import Result
from gameopt.core.typing import Array
from gameopt.storage.cross_play import CrossPlay

from .metrics import COEVOLUTION_MARGIN
from .rounding import round_to_zero

NO_SEED = -1
MIN_JACKKNIFE_RUNS = 3
MIN_CYCLING_LOSS_FRACTION = 0.15
MIN_PROGRESS_WIN_FRACTION = 0.5
NOISE_MARGIN_FACTOR = 3
"""The number of standard errors up to which a champion's gain or loss is treated as noise."""


def find_run_indices(cross_play: CrossPlay, runs: Sequence[Result]) -> Array:
    """Return the row of each of `runs` in `cross_play`."""
    index_by_key = {run_key: index for index, run_key in enumerate(cross_play.run_keys.tolist())}
    return np.array([index_by_key[run.run_key] for run in runs])


def compute_mean_payoffs(cross_play: CrossPlay, payoffs: Array, excluded_seed: int = NO_SEED) -> Array:
    """Return each run's mean of the (runs, opponents) `payoffs`, without the opponents of `excluded_seed`.

    Opponents with the run's own seed are excluded too, because they may have had the same initial population.
    """
    opponent_seeds = cross_play.seeds[cross_play.opponent_indices]
    is_included = (cross_play.seeds[:, None] != opponent_seeds) & (opponent_seeds != excluded_seed)
    is_included[~is_included.any(axis=1)] = True
    return (payoffs * is_included).sum(axis=1) / is_included.sum(axis=1)


def compute_first_and_final_payoffs(cross_play: CrossPlay, results: Mapping[str, Sequence[Result]]) -> dict[str, Array]:
    """Return, for each optimizer in `results`, the (runs, 2) mean payoffs of the first and the final strategies."""
    payoff_tables = (cross_play.first_payoffs, cross_play.final_payoffs)
    mean_payoffs = np.column_stack([compute_mean_payoffs(cross_play, payoff_table) for payoff_table in payoff_tables])
    return {label: mean_payoffs[find_run_indices(cross_play, runs)] for label, runs in results.items()}


def compute_jackknife_p(cross_play: CrossPlay, first_indices: Array, second_indices: Array) -> float:
    """Return the p-value of the mean payoff difference between the rows `first_indices` and `second_indices`.

    A rank test treats the opponents as fixed, although they are a sample. The jackknife excludes each seed in turn,
    both as a player and as an opponent.
    """
    from scipy import stats

    seeds = np.unique(cross_play.seeds[np.append(first_indices, second_indices)])
    if min(len(first_indices), len(second_indices)) < MIN_JACKKNIFE_RUNS:
        return 1.0

    def compute_difference(excluded_seed: int) -> float:
        payoffs = compute_mean_payoffs(cross_play, cross_play.final_payoffs, excluded_seed)
        first_mean, second_mean = (
            payoffs[indices[cross_play.seeds[indices] != excluded_seed]].mean()
            for indices in (first_indices, second_indices)
        )
        return float(first_mean - second_mean)

    mean_difference = compute_difference(NO_SEED)
    standard_error = np.std([compute_difference(seed) for seed in seeds]) * (len(seeds) - 1) ** 0.5
    if not standard_error:
        return float(mean_difference == 0)
    return float(2 * stats.t.sf(abs(mean_difference) / standard_error, len(seeds) - 1))


class ChampionComparison(NamedTuple):
    """The results of a coevolving run's champions against its other generations."""

    progress_class: Literal["progressed", "progressed and then stalled", "cycled", "stalled"]
    gains: Array
    """[i, j]: the payoff of champion i against generation j, minus that of generation j's own champion."""
    win_fraction: float
    """The fraction of pairs in which the later champion gains more than `margin`."""
    loss_fraction: float
    """The fraction of pairs in which the later champion loses more than `margin`."""
    margin: float
    """The largest gain or loss that is a tie."""


def compare_champions(ciao: Array, payoff_range: float = 0) -> ChampionComparison:
    """Classify the (samples, roles, champions, champions) payoffs `ciao`.

    CIAO, "current individual against ancestral opponents", is the plot of Cliff and Miller (1995). The thresholds are
    specific to gameopt. `payoff_range` is the first generation's, and scales the margin if all champions are tied.
    """
    sampled_gains = (ciao - np.diagonal(ciao, axis1=2, axis2=3)[:, :, None, :]).mean(axis=1)
    gains = round_to_zero(sampled_gains.mean(axis=0), SCORE_TOLERANCE * np.abs(ciao).max())
    standard_error = (sampled_gains[0] - sampled_gains[-1]).std() / 2
    max_role_range = np.ptp(ciao, axis=(0, 2, 3)).max()
    margin = float(max(COEVOLUTION_MARGIN * max(max_role_range, payoff_range), NOISE_MARGIN_FACTOR * standard_error))
    later_indices, earlier_indices = np.tril_indices(len(gains), -1)
    if not len(later_indices):
        return ChampionComparison("stalled", gains, 0, 0, margin)
    is_win = gains[later_indices, earlier_indices] > margin
    is_loss = gains[later_indices, earlier_indices] < -margin
    is_second_half_pair = earlier_indices >= len(gains) // 2
    is_second_half_against_first = (earlier_indices == 0) & (later_indices >= len(gains) // 2)
    comparison = ChampionComparison("stalled", gains, float(is_win.mean()), float(is_loss.mean()), margin)
    if comparison.loss_fraction >= MIN_CYCLING_LOSS_FRACTION:
        return comparison._replace(progress_class="cycled")
    if is_second_half_pair.any() and is_win[is_second_half_pair].mean() >= MIN_PROGRESS_WIN_FRACTION:
        return comparison._replace(progress_class="progressed")
    if is_win[is_second_half_against_first].mean() >= MIN_PROGRESS_WIN_FRACTION:
        return comparison._replace(progress_class="progressed and then stalled")
    return comparison
