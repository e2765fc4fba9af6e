"""Computes the cross-play among the final strategies of a study's runs on one problem."""

from collections.abc import Callable

import numpy as np

from gameopt.coevolution.cross_play import StrategyProfile
from gameopt.core.errors import GameoptError
from gameopt.core.typing import Array
from gameopt.storage.cross_play import CrossPlay, read_cross_play, write_cross_play
from gameopt.storage.store import Store

from .jobs import CrossPlayJob, JobContext, JobFailure, JobRunner
from .plan import Plan, PlannedProblem, format_run_key

OPPONENT_RUN_COUNT = 120
"""The opponents are all runs of the first seeds: about this many, from at least `MIN_OPPONENT_SEEDS` seeds."""
MIN_OPPONENT_SEEDS = 8
PLAYERS_PER_JOB = 40

type StudyProgress = Callable[[int, int], object]
"""Takes the number of finished items and the total number."""


def _compute_payoffs(
    players: list[StrategyProfile],
    opponents: list[StrategyProfile],
    label: str,
    context: JobContext,
    run_jobs: JobRunner,
    progress: StudyProgress,
) -> tuple[Array, int]:
    """Return the (players, opponents) payoffs on the problem `label`, and the number of matches played."""
    start_indices = {
        f"cross-play-{start_index}": start_index for start_index in range(0, len(players), PLAYERS_PER_JOB)
    }
    jobs = (
        CrossPlayJob(key, context, players[start_index : start_index + PLAYERS_PER_JOB], opponents, seed=start_index)
        for key, start_index in start_indices.items()
    )
    payoffs = np.empty((len(players), len(opponents)))
    match_count = 0
    progress(0, len(players))
    for finished_count, (key, output) in enumerate(run_jobs(jobs), 1):
        if isinstance(output, JobFailure):
            raise GameoptError(f"The runs on {label} are saved, but their cross-play failed: {output.summary}")
        job_payoffs, job_match_count = output
        payoffs[start_indices[key] : start_indices[key] + PLAYERS_PER_JOB] = job_payoffs
        match_count += job_match_count
        progress(min(finished_count * PLAYERS_PER_JOB, len(players)), len(players))
    return payoffs, match_count


def update_cross_play(
    plan: Plan,
    planned_problem: PlannedProblem,
    store: Store,
    context: JobContext,
    run_jobs: JobRunner,
    progress: StudyProgress,
) -> None:
    """Compute and store the cross-play on `planned_problem`, unless the stored cross-play is up to date."""
    experiment_keys = dict.fromkeys(
        experiment.key for experiment in plan.experiments if experiment.problem is planned_problem
    )
    store_keys = [format_run_key(experiment_key, seed) for experiment_key in experiment_keys for seed in plan.seeds]
    results_by_key = {
        key: store.read_run(key).drop_snapshots() for key in store_keys if store.get_run_path(key).exists()
    }
    if not results_by_key or read_cross_play(store, planned_problem.key, results_by_key):
        return
    timelines = [list(result.profiles().values()) for result in results_by_key.values()]
    players = [timeline[-1] for timeline in timelines] + [timeline[0] for timeline in timelines]
    seeds = np.array([result.seed for result in results_by_key.values()])
    opponent_seeds = plan.seeds[: max(MIN_OPPONENT_SEEDS, OPPONENT_RUN_COUNT // len(experiment_keys))]
    opponent_indices = np.flatnonzero(np.isin(seeds, opponent_seeds))
    opponents = [players[index] for index in opponent_indices]
    payoffs, match_count = _compute_payoffs(players, opponents, planned_problem.label, context, run_jobs, progress)
    final_payoffs, first_payoffs = np.split(payoffs, 2)
    cross_play = CrossPlay(
        keys=np.array(list(results_by_key)),
        run_keys=np.array([result.run_key for result in results_by_key.values()]),
        seeds=seeds,
        opponent_indices=opponent_indices,
        final_payoffs=final_payoffs,
        first_payoffs=first_payoffs,
        matches=np.array(match_count),
    )
    write_cross_play(store, planned_problem.key, cross_play)
