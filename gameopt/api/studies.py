"""Executing a study in a results directory."""

from collections.abc import Callable, Mapping
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING

from gameopt.storage.store import Store
from gameopt.study.config import StudyFile
from gameopt.study.plan import create_plan
from gameopt.study.runner import execute_missing_runs, find_default_store, prepare_directory

from .reports import remove_stale_study_report, write_runs_table, write_study_report

if TYPE_CHECKING:
    from gameopt.analysis.study import Study


def run_study(
    source: str | Path | Mapping[str, object],
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    report: bool = True,
    checkpoint_seconds: float = 5,
    progress: Callable[[int, int], object] | None = None,
    cross_play_progress: Callable[[int, int], object] | None = None,
) -> "Study":
    """Execute the missing runs of a study, and write runs.csv and report.html.

    A study is problems × optimizers × seeds. A run that raises is listed in `failures`, and the next call retries it.

    Args:
        source: A study file, the name of a bundled study, or a dictionary with a study file's keys.
        out: The results directory. Default: one under `results/`.
        workers: The number of local processes that execute the runs. Default: one per core.
        scheduler: The address of a Dask scheduler whose workers execute the runs.
        report: Whether to write the report.
        checkpoint_seconds: The interval at which a run in progress writes its journal.
        progress: Called with the number of finished runs and the total number.
        cross_play_progress: Called with the finished and total numbers of strategies in the cross-play after the runs.

    Returns:
        The study, with its tables and statistical tests.

    Raises:
        GameoptError: If the definition is invalid, `out` holds other files, or another process is using it.

    Example:
        >>> plan = {"problems": ["ipd"], "optimizers": ["nsga2", "random"], "seeds": 2, "budget": 200}
        >>> len(gameopt.run_study(plan, "comparison", workers=1, report=False).runs)
        4
    """
    file = StudyFile.from_source(source)
    plan = create_plan(file)
    store = find_default_store(file, plan) if out is None else Store(out)
    prepare_directory(store)
    with store.lock():
        execute_missing_runs(plan, store, workers, scheduler, checkpoint_seconds, progress, cross_play_progress)
        study = write_runs_table(store)
        if report:
            with chdir(file.base_directory):
                write_study_report(
                    study, store, {planned_problem.label: planned_problem.problem for planned_problem in plan.problems}
                )
        else:
            remove_stale_study_report(study, store)
        return study
