"""The progress of a coevolving run: by its metric, or by its champions' matches if it has no metric."""

from typing import Literal, NamedTuple

from .convergence import Convergence, compute_max_drop
from .cross_play import ChampionComparison, compare_champions
from .metrics import compute_payoff_range

ProgressClass = Literal[
    "converged", "progressed", "progressed with setbacks", "progressed and then stalled",
    "cycled", "stalled", "regressed", "ended too soon to tell",
]  # fmt: skip


class Progress(NamedTuple):
    """The class of a run's progress, and its evidence."""

    progress_class: ProgressClass
    champions: ChampionComparison
    is_from_metric: bool
    """False if `progress_class` was derived from `champions`."""


def _classify_by_metric(convergence: Convergence) -> ProgressClass:
    """Map `convergence.status` to a progress class, using the gains over the first generation."""
    sign = convergence.metric.sign
    second_half_gains = sign * (convergence.second_half_values - convergence.values[0])
    match convergence.status:
        case "reached" | "close":
            return "converged"
        case "improving":
            return "progressed"
        case "stalled" | "levelled off":
            return "progressed and then stalled"
        case "no gain":
            return "regressed" if second_half_gains[-1] < -convergence.margin else "stalled"
        case "unsettled" if second_half_gains.min() > convergence.margin:
            return "progressed with setbacks"
        case "unsettled":
            return "cycled" if compute_max_drop(-second_half_gains) > convergence.margin else "regressed"
        case _:
            return "ended too soon to tell"


def classify_progress(convergence: Convergence, metric_name: str | None = None) -> Progress:
    """Classify `convergence.result`, which must have the measurement "ciao". `metric_name` is its study's metric."""
    result = convergence.result
    champion_comparison = compare_champions(result.measurements["ciao"], compute_payoff_range(result))
    uses_cross_play = (metric_name or result.problem.default_measure) == "cross_play"
    has_metric = convergence.status not in ("noisy", "unmeasured", "infeasible")
    if not has_metric or (uses_cross_play and not convergence.metric.is_strategy_metric):
        return Progress(champion_comparison.progress_class, champion_comparison, is_from_metric=False)
    progress_class = _classify_by_metric(convergence)
    # A cycle can leave the metric constant, as in rock-paper-scissors.
    if progress_class == "stalled" and champion_comparison.progress_class == "cycled":
        return Progress("cycled", champion_comparison, is_from_metric=False)
    return Progress(progress_class, champion_comparison, is_from_metric=True)
