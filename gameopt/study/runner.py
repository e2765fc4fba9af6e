"""Updates a results directory to a plan: it verifies the stored runs, and executes the missing ones."""

import math
import uuid
from collections.abc import Callable, Iterator
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle

from gameopt.coevolution.cross_play import supports_cross_play
from gameopt.core.capabilities import get_hook, get_proven_epsilon
from gameopt.core.errors import GameoptError
from gameopt.core.problem import get_reference_problem
from gameopt.storage.file_system import iterate_numbered_paths, slugify
from gameopt.storage.migrations import find_legacy_key, migrate_study_source
from gameopt.storage.result_codec import CorruptFileError
from gameopt.storage.store import LOCK_FILE, SINGLE_RUN_KEY, Store

from .config import StudyFile
from .cross_play import StudyProgress, update_cross_play
from .dispatch import create_study_executor, execute_jobs
from .jobs import JobContext, JobFailure, JobRunner, ProbeJob, RunJob
from .plan import Experiment, Plan, PlannedProblem, compute_key, format_run_key
from .reuse import find_recorded_work, find_valid_runs


def _read_previous_index(store: Store) -> dict[str, Any]:
    """Return the index, or an empty dictionary if it is missing or corrupt. The runs do not depend on it."""
    with suppress(CorruptFileError):
        return store.read_index() if store.index_path.exists() else {}
    return {}


def find_default_store(file: StudyFile, plan: Plan) -> Store:
    """Return results/NAME, with a numeric suffix if that holds another study of the same name."""
    for directory in iterate_numbered_paths(Path("results", slugify(file.name))):
        store = Store(directory)
        index = _read_previous_index(store)
        if file.path and index.get("source"):
            is_same_study = migrate_study_source(index, compute_key) == compute_key(file.get_source(directory))
        else:
            labels = {entry["label"] for entry in index.get("problems", [])}
            is_same_study = not index or any(planned_problem.label in labels for planned_problem in plan.problems)
        if is_same_study:
            break
    return store


def prepare_directory(store: Store) -> None:
    """Create the store's directory. Raise `GameoptError` unless it is new, is empty or holds a study."""
    if store.get_run_path(SINGLE_RUN_KEY).exists() or _read_previous_index(store).get("kind") == "run":
        raise GameoptError(
            f"{store.directory} holds a single run, and results never overwrite. Specify another directory."
        )
    if store.directory.exists():
        entry_names = {path.name for path in store.directory.iterdir()} if store.directory.is_dir() else {""}
        if entry_names - {"runs", LOCK_FILE} and not (
            "runs" in entry_names and entry_names & {LOCK_FILE, store.index_path.name}
        ):
            raise GameoptError(
                f"{store.directory} is neither empty nor a study's directory. Specify another directory."
            )
    (store.directory / "runs").mkdir(parents=True, exist_ok=True)


def _build_problem_entry(
    planned_problem: PlannedProblem, previous_entry: dict[str, Any] | None, is_unchanged: bool
) -> dict[str, object]:
    reference_problem = get_reference_problem(planned_problem.problem) or planned_problem.problem
    if (
        previous_entry and is_unchanged and not planned_problem.serialized.fingerprint
    ):  # Enumerating a true front is slow.
        known_front = previous_entry["known_front"]
    else:
        front = get_hook(reference_problem, "known_front")()
        known_front = None if front is None else [list(map(float, row)) for row in front]
    previous_budgets = {previous_entry["budget"], *previous_entry.get("budgets", ())} if previous_entry else set()
    budgets = sorted({planned_problem.budget, *previous_budgets}, reverse=True)
    entry: dict[str, object] = {
        "label": planned_problem.label,
        "key": planned_problem.key,
        "budget": planned_problem.budget,
        "budgets": budgets,
    }
    entry |= planned_problem.entry.model_dump(include={"reference_point", "measure", "target"})
    entry["known_front"] = known_front
    if math.isfinite(proven_epsilon := float(get_proven_epsilon(reference_problem))):
        entry["proven_epsilon"] = proven_epsilon
    return entry


def _build_experiment_entry(experiment: Experiment, previous_index: dict[str, Any]) -> dict[str, str]:
    entry = {"problem": experiment.problem.label, "optimizer": experiment.label, "key": experiment.key}
    if legacy_key := find_legacy_key(previous_index, experiment.problem.label, experiment.label, experiment.key):
        entry["legacy_key"] = legacy_key
    return entry


def _write_index(plan: Plan, store: Store, previous_index: dict[str, Any], has_stale_runs: bool = False) -> None:
    """Write the index of `plan` to `store`. Result files of an earlier definition are retained, but not indexed."""
    previous_entries = {entry["key"]: entry for entry in previous_index.get("problems", [])}
    with chdir(plan.file.base_directory):
        problem_entries = [
            _build_problem_entry(planned_problem, previous_entries.get(planned_problem.key), not has_stale_runs)
            for planned_problem in plan.problems
        ]
    source = plan.file.get_source(store.absolute_directory)
    store.write_index(
        kind="study",
        title=plan.title,
        source=source and compute_key(source),  # The path may contain a user name.
        seeds=plan.seeds,
        problems=problem_entries,
        pairings=[_build_experiment_entry(experiment, previous_index) for experiment in plan.experiments],
    )


def _create_run_jobs(
    runs: dict[str, tuple[Experiment, int]],
    store: Store,
    create_context: Callable[[PlannedProblem], JobContext],
    checkpoint_seconds: float,
) -> Iterator[RunJob]:
    index = store.read_index()
    budgets_by_label = {entry["label"]: entry["budgets"] for entry in index["problems"]}
    legacy_keys = {entry["key"]: entry["legacy_key"] for entry in index["pairings"] if "legacy_key" in entry}
    for key, (experiment, seed) in runs.items():
        planned_problem = experiment.problem
        experiment_keys = [experiment.compute_key_at(budget) for budget in budgets_by_label[planned_problem.label]]
        experiment_keys += filter(None, [legacy_keys.get(experiment.key)])
        related_keys = [format_run_key(experiment_key, seed) for experiment_key in experiment_keys]
        frames, recorded_scores = find_recorded_work(store, key, related_keys, planned_problem)
        yield RunJob(
            key,
            create_context(planned_problem),
            optimizer=experiment.serialized_optimizer,
            pickled_settings=cloudpickle.dumps((planned_problem.criteria, planned_problem.warm_start)),
            budget=planned_problem.budget,
            seed=seed,
            frames=frames,
            recorded_scores=recorded_scores,
            checkpoint_seconds=checkpoint_seconds,
        )


def _ignore_progress(finished_count: int, total_count: int) -> None:
    """Discard a progress update. It is the default callback."""


def _compute_probe_hashes(
    plan: Plan, create_context: Callable[[PlannedProblem], JobContext], run_jobs: JobRunner
) -> None:
    """Set the `probe_hash` of each user's problem. If a probe fails, the problem's runs will report the error."""
    problems_by_key = {
        f"probe-{index}": planned_problem
        for index, planned_problem in enumerate(plan.problems)
        if planned_problem.serialized.fingerprint
    }
    for key, output in run_jobs(
        ProbeJob(key, create_context(planned_problem)) for key, planned_problem in problems_by_key.items()
    ):
        problems_by_key[key].probe_hash = "" if isinstance(output, JobFailure) else output


def _list_runs(plan: Plan) -> dict[str, tuple[Experiment, int]]:
    """Return the experiment and the seed of each run by key, sorted so that a worker loads each problem once."""
    experiments = sorted(plan.experiments, key=lambda experiment: experiment.problem.key)
    return {
        format_run_key(experiment.key, seed): (experiment, seed) for experiment in experiments for seed in plan.seeds
    }


def execute_missing_runs(
    plan: Plan,
    store: Store,
    workers: int | None,
    scheduler: str | None,
    checkpoint_seconds: float,
    progress: StudyProgress | None,
    cross_play_progress: StudyProgress | None,
) -> None:
    """Execute the runs of `plan` that are missing from the locked `store`, on `workers` or on `scheduler`."""
    report_progress = progress or _ignore_progress
    call_id = uuid.uuid4().hex

    def create_context(planned_problem: PlannedProblem) -> JobContext:
        return JobContext(
            call_id, str(plan.file.base_directory), planned_problem.serialized, planned_problem.probe_hash
        )

    with create_study_executor(plan, workers, scheduler) as executor:
        run_jobs: JobRunner = partial(execute_jobs, executor, store)
        _compute_probe_hashes(plan, create_context, run_jobs)
        runs = _list_runs(plan)
        problems_by_key = {key: experiment.problem for key, (experiment, _) in runs.items()}
        stored_count = sum(store.get_run_path(key).exists() for key in runs)
        valid_keys = find_valid_runs(store, problems_by_key, create_context, run_jobs)
        _write_index(plan, store, _read_previous_index(store), len(valid_keys) < stored_count)
        missing_runs = {key: run for key, run in runs.items() if key not in valid_keys}
        if missing_runs:
            report_progress(len(valid_keys), len(runs))
        outputs = run_jobs(_create_run_jobs(missing_runs, store, create_context, checkpoint_seconds))
        for finished_count, (key, output) in enumerate(outputs, len(valid_keys) + 1):
            if isinstance(output, JobFailure):
                store.write_file(store.get_run_path(key, "error"), output.format_details().encode(errors="replace"))
            else:
                store.commit_run(key, output)
            report_progress(finished_count, len(runs))
        for planned_problem in plan.problems:
            if supports_cross_play(planned_problem.problem):
                context = create_context(planned_problem)
                update_cross_play(
                    plan, planned_problem, store, context, run_jobs, cross_play_progress or _ignore_progress
                )
