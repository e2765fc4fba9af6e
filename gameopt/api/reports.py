"""Writing the reports and the exports of stored runs and studies."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from gameopt.core.errors import GameoptError
from gameopt.core.problem import Problem
from gameopt.core.result import Result
from gameopt.io.delimited import format_records_csv
from gameopt.plugins.installed import find_installed_problem
from gameopt.report.manifest import REPORT_FILE, Manifest, remove_report
from gameopt.run.postprocessing import add_measurements
from gameopt.run.resumption.specification import create_spec_from_result
from gameopt.storage.migrations import is_result_read_only
from gameopt.storage.store import Store, load_result

if TYPE_CHECKING:
    from gameopt.analysis.study import Study
    from gameopt.report.plugin_sections import PluginSections

RUN_COLUMNS = ["problem", "optimizer", "seed", "evaluations", "hypervolume"]

type LiveProblems = Mapping[str, Problem | None]
"""Problems by label. The value is None if the problem's code is unavailable."""


def _hash_results(results: Iterable[Result], *metadata: object) -> str:
    """Hash the run keys of `results` and `metadata`, to detect a stale report."""
    run_keys = ", ".join(result.run_key for result in results)
    return hashlib.sha256(f"[[{run_keys}], {json.dumps(metadata, sort_keys=True)}]".encode()).hexdigest()


def _hash_study(study: Study, store: Store) -> str:
    index = {key: value for key, value in store.read_index().items() if key not in ("format", "source")}
    result_groups = [group for comparison in study.comparisons.values() for group in comparison.results.values()]
    return _hash_results((result for group in result_groups for result in group), index, study.unfinished)


def write_run_report(result: Result, store: Store, problem: Problem | None) -> Path:
    """Write the report of `result`, and return its path. `problem` computes only the data missing from `store`."""
    from gameopt.plotting.style import use_report_style
    from gameopt.report.html import write_page
    from gameopt.report.plugin_sections import call_run_hooks, read_plugin_sections, write_plugin_sections
    from gameopt.report.run.sections import build_run_sections

    problem_name = result.problem.name
    results_hash = _hash_results([result])
    plugin_sections = read_plugin_sections(store.absolute_directory, results_hash)
    is_measured = "usage" in result.measurements or (plugin_sections and result.measurements)
    if problem and not is_measured:
        result = add_measurements(result, problem, is_for_report=True)
        if not is_result_read_only(store.read_index()):
            store.commit_single_run(result, store.read_spec() or create_spec_from_result(result))
    with use_report_style():
        if problem and not plugin_sections:
            plugin_sections = {problem_name: call_run_hooks(problem, result)}
            write_plugin_sections(store.absolute_directory, results_hash, plugin_sections)
        sections = build_run_sections(result, plugin_sections.get(problem_name, []))
        return write_page(store.directory, f"{result.optimizer} on {problem_name}", sections, results_hash)


def write_runs_table(store: Store) -> Study:
    """Load the study in a locked `store`, write its runs.csv, and return it."""
    from gameopt.analysis.study import load_study

    study = load_study(store.directory)
    store.write_file(store.absolute_directory / "runs.csv", format_records_csv(study.runs, RUN_COLUMNS).encode())
    return study


def write_study_report(study: Study, store: Store, problems: LiveProblems) -> None:
    """Write the report of `study`. The hooks of `problems` are called only for the sections missing from `store`."""
    from gameopt.plotting.series import keeping_styles
    from gameopt.plotting.style import use_report_style
    from gameopt.report.html import write_page
    from gameopt.report.plugin_sections import call_study_hooks, read_plugin_sections, write_plugin_sections
    from gameopt.report.study.sections import build_study_sections

    study_hash = _hash_study(study, store)
    plugin_sections = read_plugin_sections(store.absolute_directory, study_hash)
    pending_problems = {
        label: problem for label, problem in problems.items() if problem and label not in plugin_sections
    }
    if pending_problems:
        with use_report_style(), keeping_styles(study.optimizers):
            plugin_sections |= call_study_hooks(pending_problems, study)
        write_plugin_sections(store.absolute_directory, study_hash, plugin_sections)
    with use_report_style(), keeping_styles(study.optimizers):
        write_page(store.absolute_directory, study.title, build_study_sections(study, plugin_sections), study_hash)


def remove_stale_study_report(study: Study, store: Store) -> None:
    """Delete the report in `store` unless its manifest has the hash of `study`."""
    if Manifest.read(store.directory).state != _hash_study(study, store):
        remove_report(store.directory)


def _check_report_is_reproducible(store: Store, problems: LiveProblems) -> None:
    """Raise `GameoptError` if a rewrite could lose a game's sections, which format 1 stores only in the report."""
    missing_labels = [label for label, problem in problems.items() if problem is None]
    report_path = store.directory / REPORT_FILE
    if missing_labels and report_path.exists() and not Manifest.read(store.directory).state:
        raise GameoptError(
            f"{report_path} is not replaced: it may have sections that need the code of {missing_labels[0]}, "
            "which is not installed. Delete it to write a report without them."
        )


def write_report(folder: str | Path) -> Path:
    """Regenerate the report of a stored run or study.

    Args:
        folder: The results directory of the run or the study.

    Returns:
        The path of report.html.

    Raises:
        GameoptError: If `folder` holds no results, or another process is using it.
    """
    store = Store(folder)
    is_study = store.read_index().get("kind") == "study"
    with store.lock():
        if is_study:
            study = write_runs_table(store)
            problems = {
                label: find_installed_problem(comparison.problem) for label, comparison in study.comparisons.items()
            }
            _check_report_is_reproducible(store, problems)
            write_study_report(study, store, problems)
        else:
            result = load_result(folder)
            problem = find_installed_problem(result.problem)
            _check_report_is_reproducible(store, {result.problem.name: problem})
            write_run_report(result, store, problem)
    return store.directory / REPORT_FILE


def _collect_export_sections(study: Study) -> PluginSections:
    """Return the games' stored sections. Call installed games' hooks for those that are missing, and store nothing."""
    from gameopt.report.plugin_sections import call_run_hooks, call_study_hooks, read_plugin_sections

    store = Store(study.folder)
    if store.read_index().get("kind") == "study":
        plugin_sections = read_plugin_sections(store.absolute_directory, _hash_study(study, store))
        pending_problems = {
            label: problem
            for label, comparison in study.comparisons.items()
            if label not in plugin_sections and (problem := find_installed_problem(comparison.problem))
        }
        return plugin_sections | call_study_hooks(pending_problems, study)
    result = load_result(store.directory)
    plugin_sections = read_plugin_sections(store.absolute_directory, _hash_results([result]))
    if not plugin_sections and (problem := find_installed_problem(result.problem)):
        return {result.problem.name: call_run_hooks(problem, result)}
    return plugin_sections


def export(folder: str | Path, format: str, out: str | Path | None = None) -> Path:
    """Write a stored study or run in another tool's format.

    Args:
        folder: The results directory of a run or a study.
        format: "csv", "latex", "moocore" or "iohprofiler". LaTeX includes the games' own tables.
        out: A new or empty directory. Default: a new one under `export/` in `folder`.

    Returns:
        The output directory.

    Raises:
        GameoptError: If `format` is unknown, `folder` holds no results, or `out` is not empty.
    """
    from gameopt.report.export.formats import write_export

    return write_export(folder, format, out, _collect_export_sections)
