"""Regret and run time as functions of the number of actions, for a study with games of several sizes."""

from collections import defaultdict
from time import perf_counter
from typing import NamedTuple, Protocol, cast

import numpy as np

import gameopt
from gameopt import Array
from gameopt.games import MatrixGame, get_game, lemke_howson
from gameopt.report import Picture, Table
from gameopt.toolkit import legend_below, log_axis, new_figure, series_style, zeroed
from gameopt_problems._shared.base import ReportItem

MIN_RELATIVE_REGRET = 1e-5
"""Plotted regrets are clipped from below at this fraction of the maximum."""


class _MethodResult(NamedTuple):
    regret: float
    seconds: float


type _ResultsByMethod = dict[str, dict[int, _MethodResult]]
"""By method, then by number of actions."""


class _MachineProblem(Protocol):
    """The interface of `smm` that this module uses."""

    def outcome_frequencies(self, *populations: Array) -> Array: ...


def _compute_max_regret(game: MatrixGame, strategies: tuple[Array, Array]) -> float:
    """Return the maximum regret of `strategies`, or 0 if it is within the rounding error of the payoffs."""
    return float(zeroed(game.payoffs_and_regrets(strategies)[1].max(), np.abs(game.payoffs).max()))


def _compute_action_frequencies(problem: _MachineProblem, result: gameopt.Result) -> tuple[Array, Array]:
    """Return both players' action frequencies in the final population, as strategies of the stage game."""
    runs = result.by_role.values() or [result]
    frequencies = problem.outcome_frequencies(*(run.coevolution.X if run.coevolution else run.X for run in runs))
    return frequencies.sum(axis=1), frequencies.sum(axis=0)


def _benchmark_lemke_howson(game: MatrixGame) -> _MethodResult:
    start_time = perf_counter()
    strategies, _ = lemke_howson(game)
    return _MethodResult(_compute_max_regret(game, strategies), perf_counter() - start_time)


def _collect_method_results(study: gameopt.Study) -> _ResultsByMethod:
    """Return the median regret and time of each method on the two-player `nash` and `smm` problems of `study`."""
    results_by_method: _ResultsByMethod = defaultdict(dict)
    for comparison in study.comparisons.values():
        problem_name = comparison.problem.name
        options = comparison.problem.options
        if problem_name not in ("nash", "smm") or options.get("trade_off"):
            continue
        game = get_game(options["game"])
        if game.n_players > 2:
            continue
        action_count = max(game.shape)
        for optimizer_label, runs in comparison.results.items():
            if problem_name == "nash":
                method_label = optimizer_label
                regrets = [F.max(axis=1).min() for F in comparison.fronts[optimizer_label]]
            else:
                method_label = f"{optimizer_label}, K = {options['rounds']}, S = {options['states'] / action_count:g} A"
                problem = cast("_MachineProblem", gameopt.get_problem("smm", **options))
                regrets = [_compute_max_regret(game, _compute_action_frequencies(problem, run)) for run in runs]
            median_seconds = float(np.median([run.seconds for run in runs]))
            results_by_method[method_label][action_count] = _MethodResult(float(np.median(regrets)), median_seconds)
        if problem_name == "nash":
            results_by_method["Lemke-Howson"][action_count] = _benchmark_lemke_howson(game)
    return results_by_method


def build_scaling_overview(study: gameopt.Study) -> list[ReportItem]:
    """Return a figure and a table of regret and run time, or [] if `study` has fewer than two game sizes."""
    results_by_method = _collect_method_results(study)
    all_action_counts = sorted(
        {
            action_count
            for results_by_action_count in results_by_method.values()
            for action_count in results_by_action_count
        }
    )
    if len(all_action_counts) < 2:
        return []
    max_regret = max(
        regret
        for results_by_action_count in results_by_method.values()
        for regret, _ in results_by_action_count.values()
    )
    min_regret = MIN_RELATIVE_REGRET * (max_regret or 1)
    figure, (regret_ax, time_ax) = new_figure(5.6, 6.4, 2)
    for index, (method, results_by_action_count) in enumerate(results_by_method.items()):
        action_counts = sorted(results_by_action_count)
        regrets, seconds = np.array([results_by_action_count[action_count] for action_count in action_counts]).T
        style = series_style(index, method)
        regret_ax.plot(action_counts, np.maximum(regrets, min_regret), markersize=4, label=method, **style)
        time_ax.plot(action_counts, seconds, markersize=4, **style)
    for ax, axis_label in ((regret_ax, "Largest regret (lower is better)"), (time_ax, "Seconds")):
        log_axis(ax, "x")
        log_axis(ax, "y")
        ax.set(xlabel="Actions A", ylabel=axis_label, xticks=all_action_counts)
    legend_below(regret_ax, 3)
    rows = [
        [method, action_count, *method_result]
        for method, results_by_action_count in results_by_method.items()
        for action_count, method_result in sorted(results_by_action_count.items())
    ]
    caption = f"Median error and cost. Errors below {min_regret:.2g} are drawn there. Lemke-Howson is timed just now."
    if any("K =" in method for method in results_by_method):
        caption += " Machines play K rounds, and have S states for A actions."
    return [
        Picture("scaling", figure, caption),
        Table("The same in numbers.", ["method", "actions", "regret", "seconds"], rows, name="scaling", folded=True),
    ]
