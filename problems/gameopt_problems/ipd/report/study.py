"""The items that `ipd` adds to a study's report."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from gameopt import Array, Result, epsilon, hypervolume
from gameopt.report import Picture, Table, plot_fronts
from gameopt.toolkit import legend_below
from gameopt_problems.ipd.analysis.tournament import play_field_tournament
from gameopt_problems.ipd.exact_field import ExactField
from gameopt_problems.ipd.match_settings import RELATIVE_TOLERANCE
from gameopt_problems.ipd.problem import BEST_FRONT_EPSILON, IPD
from gameopt_problems.ipd.time_limits import REPORT_SECONDS, build_within_time_limit

from .explanation import ReportItem
from .gene_usage import build_usage_items

MAX_CHAMPIONS = 12
MAX_AXELROD_ROUNDS = 500


class _Champion(NamedTuple):
    genome: Array
    scores: Array


def list_objective_names(problem: IPD) -> list[str]:
    """Return the names of the columns of a result's `F`."""
    return [objective.name for objective in problem.objectives]


def get_primary_objective(problem: IPD) -> str:
    """Return the name of the objective that selects one strategy from a front of `problem`."""
    names = list_objective_names(problem)
    return "own" if "own" in names else names[0]


def _compute_distance(run: Result, known_front: Array) -> float:
    """Return the additive epsilon indicator of `run`, or 0 if it covers `known_front` up to rounding."""
    distance = epsilon(run.F, run.objectives, known_front)
    return distance if distance > RELATIVE_TOLERANCE * np.abs(known_front).max() else 0.0


def _build_distance_items(problem: IPD, results: Mapping[str, Sequence[Result]]) -> list[Table]:
    """Tabulate each optimizer's distance from the bundled proven front, if `problem` has one."""
    if not problem.has_bundled_front or (known_front := problem.known_front()) is None:
        return []
    reference_point = problem.reference_point or ()
    known_hypervolume = hypervolume(known_front, problem.objectives, reference_point)
    rows = []
    for label, runs in results.items():
        distances = [_compute_distance(run, known_front) for run in runs]
        median_hypervolume = np.median([hypervolume(run.F, problem.objectives, reference_point) for run in runs])
        rows.append(
            [label, float(np.median(distances)), min(distances), float(100 * median_hypervolume / known_hypervolume)]
        )
    proven_epsilon = BEST_FRONT_EPSILON * problem.conditions.payoff_unit
    caption = (
        f"How far the runs end from the front that is proven to ε = {proven_epsilon:g}. "
        "The distance is what a run's front must gain in both objectives to cover it."
    )
    header = ["optimizer", "median distance", "least distance", "median % of its hypervolume"]
    return [Table(caption, header, rows, name="distances")]


def _select_champion(problem: IPD, runs: Sequence[Result]) -> _Champion:
    """Return the best genome of all `runs`, in the objective that their optimizer optimized."""
    names = list_objective_names(problem)
    optimized_name = runs[0].optimizer_options.get("objective")
    name = optimized_name if optimized_name in names else get_primary_objective(problem)
    column = names.index(name)
    select_best = max if problem.objectives[column].maximized else min
    return select_best((_Champion(*run.best(name)) for run in runs), key=lambda champion: champion.scores[column])


def _build_axelrod_items(problem: IPD, genome: Array) -> list[ReportItem]:
    """Rank `genome` in a tournament played by Axelrod, if the opponents are `axelrod:exact`."""
    if problem.opponents != "axelrod:exact":
        return []
    if problem.conditions.round_weights.sum() > MAX_AXELROD_ROUNDS:
        return [f"Axelrod's own tournament is played for matches of at most {MAX_AXELROD_ROUNDS} rounds on average."]
    from gameopt_problems.ipd.axelrod.opponents import ENTRANT_LABEL, play_axelrod_tournament

    genome_text = problem.space.format_in_full(genome)  # Unlike the array, the text determines the encoding.
    ranking = play_axelrod_tournament(genome_text, problem.roster.names, problem.conditions)
    genome_rank = [name for name, _ in ranking].index(ENTRANT_LABEL) + 1
    summary = (
        f"In a real Axelrod tournament the best evolved strategy ranks {genome_rank} of {len(ranking)}. It was trained "
        f"against {len(problem.roster.names)} of its rivals, which is an advantage. "
        f"Its genome: {genome_text}"
    )
    rows = [[rank, *entry] for rank, entry in enumerate(ranking, 1)]
    header = ["rank", "player", "median score per turn"]
    return [summary, Table("Axelrod's ranking.", header, rows, "axelrod", folded=True)]


def _rank_champions(problem: IPD, exact_opponents: ExactField, champions: Mapping[str, _Champion]) -> list[Table]:
    genomes = {label: champion.genome for label, champion in champions.items()}
    tournament = play_field_tournament(exact_opponents, genomes, max_seconds=REPORT_SECONDS)
    rows = []
    for index, (label, champion) in enumerate(champions.items()):
        entrant_tournament = tournament.select_entrants([index])
        rows.append(
            [
                label,
                *champion.scores,
                int(entrant_tournament.ranks[0]),
                entrant_tournament.scores[0],
                entrant_tournament.percentages[0],
            ]
        )
    caption = (
        "Each optimizer's best strategy: its scores in the run, and then in a round robin that it enters by itself, "
        f"with {exact_opponents.name} and with self-play."
    )
    header = ["optimizer", *list_objective_names(problem), "rank", "tournament score", "% of benchmark"]
    return [Table(caption, header, rows, name="champions")]


def _plot_champions(problem: IPD, best_label: str, best_F: Array, points: Mapping[str, Array]) -> Picture:
    """Plot the front `best_F` of the optimizer `best_label`, and `points` with larger markers."""
    ax = plot_fronts({best_label: best_F, **points}, problem.objectives)
    for line in ax.lines[1:] if problem.n_obj <= 3 else ():
        line.set(markersize=9, markeredgewidth=1.5)
    legend_below(ax)
    caption = (
        f"The front of the one run with the largest hypervolume, a run of {best_label}, against "
        f"{problem.opponent_set_label}. Any large markers are the best strategies of other, single-objective "
        "optimizers."
    )
    return Picture("champions", ax.figure, caption)


def _describe_bounded_runs(problem: IPD, results: Mapping[str, Sequence[Result]]) -> list[ReportItem]:
    """Return a sentence on the number of coevolution runs whose exploitability is not exact, unless that is 0."""
    responses = [problem.reply_gain(run.mixture) for runs in results.values() for run in runs]
    inexact_count = sum(not response.exact for response in responses)
    return (
        [f"The final exploitability of {inexact_count} of the {len(responses)} runs is an upper bound."]
        if inexact_count
        else []
    )


def build_study_parts(problem: IPD, results: Mapping[str, Sequence[Result]]) -> list[ReportItem]:
    """Compare each optimizer's champion with the best front, and rank it in a tournament with the opponents."""
    if problem.coevolving:
        return _describe_bounded_runs(problem, results)
    exact_opponents = ExactField(problem)
    reference_point = problem.reference_point or ()
    labeled_runs = [(label, run) for label, runs in results.items() for run in runs]
    best_label, best_run = max(
        labeled_runs, key=lambda pair: hypervolume(pair[1].F, problem.objectives, reference_point)
    )
    champions = {label: _select_champion(problem, runs) for label, runs in islice(results.items(), MAX_CHAMPIONS)}
    single_objective_points = {
        label: champion.scores[None]
        for label, champion in champions.items()
        if label != best_label and results[label][0].optimizer_options.get("objective")
    }
    genomes = np.array([champion.genome for champion in champions.values()])
    front_name = f"the front of {best_label}'s best run"
    return [
        *([_plot_champions(problem, best_label, best_run.F, single_objective_points)] if problem.n_obj > 1 else []),
        *_build_distance_items(problem, results),
        *([exact_opponents.note] if exact_opponents.note else []),
        *build_within_time_limit(_rank_champions, problem, exact_opponents, champions),
        *build_within_time_limit(
            lambda: build_usage_items(exact_opponents, best_run.X, front_name, include_reductions=False)
        ),
        *_build_axelrod_items(problem, genomes[exact_opponents.compute_scores(genomes)[:, 0].argmax()]),
    ]
