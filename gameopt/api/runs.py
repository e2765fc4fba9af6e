"""Single runs in a results directory: executing, saving and resuming them."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from pydantic.fields import FieldInfo

from gameopt.core.errors import GameoptError
from gameopt.core.problem import Problem
from gameopt.core.result import Result
from gameopt.io.delimited import format_csv
from gameopt.parallel.batch_evaluation import use_workers
from gameopt.plugins.file_loader import load_source
from gameopt.plugins.registry import find_problem, get_problem
from gameopt.report.manifest import remove_report
from gameopt.report.run.tables import build_genome_tables
from gameopt.run.driver import Interrupted, Run
from gameopt.run.optimize import create_run, resolve_optimizer
from gameopt.run.postprocessing import add_measurements
from gameopt.run.resumption.inputs import InputTracker
from gameopt.run.resumption.rescoring import ScoredRows, StaleRecordError, create_verification_sample
from gameopt.run.resumption.specification import create_spec_from_result, create_spec_from_run, is_built_in
from gameopt.run.resumption.stored_run import StoredRun, restore_run
from gameopt.run.stopping import StoppingCriteria
from gameopt.run.warm_start import load_warm_start
from gameopt.storage.file_system import build_file_stems
from gameopt.storage.run_spec import RunSpec
from gameopt.storage.store import SINGLE_RUN_KEY, Store, create_store

from .reports import write_run_report


class RunFrontend(Protocol):
    """The user interface of `execute_new_run`."""

    def get_problem_options(self, fields: Mapping[str, FieldInfo]) -> Mapping[str, object]:
        """Return the user's values for the problem's option `fields`."""

    def get_optimizer_options(
        self, fields: Mapping[str, FieldInfo], problem_fields: Mapping[str, FieldInfo]
    ) -> Mapping[str, object]:
        """Return the user's values for the optimizer's option `fields`, and reject unknown or ambiguous options."""

    def track_progress(self, run: Run, directory: Path) -> AbstractContextManager[Callable[[int], object] | None]:
        """Return the context in which `run` executes, which yields the progress callback."""

    def show_result(self, result: Result, directory: Path) -> None:
        """Display `result`, after it is stored in `directory` and before its report is written."""


def _write_genome_files(result: Result, store: Store) -> None:
    """Write the CSV files of the genomes of `result`, and delete the stale files of a previous result."""
    tables = build_genome_tables(result)
    suffixes = ["", *(f"-{stem}" for stem in build_file_stems(list(result.by_role)).values())]
    for name in {f"{prefix}{suffix}" for prefix in ("yardstick", "mixture") for suffix in suffixes} - tables.keys():
        (store.absolute_directory / f"{name}.csv").unlink(missing_ok=True)
    for name, table in tables.items():
        store.write_file(store.absolute_directory / f"{name}.csv", format_csv(table.header, table.rows).encode())


def _commit_result(result: Result, spec: RunSpec, store: Store) -> None:
    """Replace the result of a locked `store`, and every file that is derived from it."""
    if store.get_run_path(SINGLE_RUN_KEY).exists():
        remove_report(store.absolute_directory)
    store.commit_single_run(result, spec)
    _write_genome_files(result, store)


def _commit_finished_result(
    result: Result, spec: RunSpec, store: Store, problem: Problem | None, journal_rows: ScoredRows | None = None
) -> Result:
    """Commit `result`, and then add its measurements, whose game code may fail or be slow."""
    _commit_result(result, spec, store)
    if problem is None or result.source is None:
        return result
    result = add_measurements(result, result.source)
    result = replace(result, verification_sample=create_verification_sample(result, problem, journal_rows))
    store.commit_single_run(result, spec)
    return result


def execute_stored_run(stored_run: StoredRun, progress: Callable[[int], object] | None = None) -> Result:
    """Execute `stored_run` from the end of its journal, and commit its result.

    An exception has a `result` only if that partial result was committed.
    """
    store = stored_run.store
    try:
        result = stored_run.execute(progress)
    except (Exception, Interrupted) as error:
        partial_result = getattr(error, "result", None)
        if not isinstance(partial_result, Result):
            raise
        if stored_run.can_commit_partial_result(partial_result):
            inputs = stored_run.journal.get_inputs()
            _commit_result(replace(partial_result, inputs=inputs), stored_run.spec, store)
        elif isinstance(error, Interrupted):
            raise KeyboardInterrupt from None
        else:
            delattr(error, "result")
        raise
    journal_rows = stored_run.journal.get_sampled_rows()
    return _commit_finished_result(result, stored_run.spec, store, stored_run.run.problem, journal_rows)


def execute_new_run(
    problem_source: str,
    optimizer_source: str | None,
    frontend: RunFrontend,
    *,
    budget: int | None,
    seed: int | None,
    initial: str | None,
    time_limit: float | None,
    target: float | None,
    callback: str | None,
    workers: int | None,
    scheduler: str | None,
    output_directory: Path | None,
    report: bool,
) -> Path | None:
    """Execute a resumable run in a new results directory. Return the path of its report, if `report` is true.

    The two sources and `callback` are names or `file.py:Name`. The other arguments are those of `optimize`.
    """
    tracker = InputTracker(not is_built_in("problem", problem_source))
    with tracker.track_inputs():
        plugin = find_problem(problem_source)
        problem_fields = plugin.target_class.option_fields()
        problem_options = dict(frontend.get_problem_options(problem_fields))
        problem = get_problem(plugin.create_instance(**problem_options))
    optimizer = resolve_optimizer(problem, optimizer_source)
    optimizer = optimizer.with_options(**frontend.get_optimizer_options(optimizer.option_fields(), problem_fields))
    warm_start = load_warm_start(problem, initial or None)
    criteria = StoppingCriteria(time_limit, target, load_source(callback) if callback else None)
    run = create_run(problem, optimizer, budget, seed, criteria, warm_start)
    spec = create_spec_from_run(run, problem_source, problem_options, optimizer_source)
    with (
        use_workers(workers, scheduler),
        create_store(output_directory, problem.name, optimizer.name, run.seed) as store,
    ):
        with frontend.track_progress(run, store.directory) as progress:
            result = execute_stored_run(StoredRun(store, run, spec, tracker), progress)
        frontend.show_result(result, store.directory)
        return write_run_report(result, store, result.source) if report else None


def save(result: Result, folder: str | Path | None = None, report: bool = True) -> Path:
    """Write a results directory, as `gameopt run` does.

    Args:
        result: The return value of `optimize`.
        folder: A new or empty directory. Default: a new one under `results/`.
        report: Whether to write the report and its figures.

    Returns:
        The directory.

    Raises:
        GameoptError: If `folder` is not empty.

    Example:
        >>> result = gameopt.optimize("ipd", "random", budget=200, seed=1)
        >>> gameopt.load_result(gameopt.save(result, report=False)).seed
        1
    """
    with create_store(folder, result.problem.name, result.optimizer, result.seed) as store:
        with use_workers():  # A noisy batch is split and seeded as in a run.
            result = _commit_finished_result(result, create_spec_from_result(result), store, result.source)
        if report:
            write_run_report(result, store, result.source)
    return store.directory


def resume(
    folder: str | Path,
    budget: int | None = None,
    *,
    problem: object = None,
    optimizer: object = None,
    options: Mapping[str, object] | None = None,
    time_limit: float | None = None,
    target: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    report: bool = True,
    progress: Callable[[int], object] | None = None,
) -> Result:
    """Continue a stored run to its budget or to a larger one, reusing its recorded scores.

    Unlike loading a result, this runs the game's code. The game is looked up by its stored source, from the working
    directory, and a sample of the recorded scores is verified before any file is written.

    Args:
        folder: The run's results directory.
        budget: The new total number of evaluations. Default: the stored budget.
        problem: The same game, as `get_problem` accepts it, if its file has moved or it was an object.
        optimizer: The same optimizer, as `get_optimizer` accepts it, if its file has moved or it was an object.
        options: The current values of options that are paths.
        time_limit: The additional seconds after which the run ends with its current generation.
        target: A hypervolume, or a value of the only objective, at which the run ends.
        workers: The number of processes that evaluate genomes.
        scheduler: The address of a Dask scheduler whose workers evaluate the genomes.
        report: Whether to write the report.
        progress: Called with the evaluation count after each batch.

    Returns:
        The result, which is also stored in the directory.

    Raises:
        GameoptError: If the run cannot be continued exactly, as after a change to the game's code or data, or if
            another process is using the directory. The stored result is then unchanged.
    """
    store = Store(folder)
    if store.read_index().get("kind") != "run":
        raise GameoptError(f"{folder} holds a study. Use `gameopt study` to continue it or to increase its budget.")
    criteria = StoppingCriteria(time_limit, target)
    with store.lock(), use_workers(workers, scheduler):
        try:
            stored_run = restore_run(store, budget, criteria, problem, optimizer, options)
            if result := stored_run.get_finished_result():
                if store.read_spec() != stored_run.spec:  # The index was corrupt, or the game has moved.
                    store.write_spec(stored_run.spec)
                _write_genome_files(result, store)
            else:
                result = execute_stored_run(stored_run, progress)
        except StaleRecordError as error:
            raise GameoptError(f"{error} To start a new run from this one's genomes, use --initial.") from None
        if report:
            write_run_report(result, store, result.source)
    return result
