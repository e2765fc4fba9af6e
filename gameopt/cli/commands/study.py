"""`gameopt study`, `gameopt report` and `gameopt export`."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from gameopt.cli.progress import progress_bar
from gameopt.cli.signals import INTERRUPTED_EXIT_STATUS

from .arguments import Report

ResultsDirectory = Annotated[Path, typer.Argument(metavar="DIR", help="The directory of a run or a study.")]
MAX_PRINTED_FAILURES = 5


def execute_study(
    source: Annotated[str, typer.Argument(metavar="FILE_OR_NAME", help="A TOML file, or a name from `gameopt list`.")],
    out: Annotated[Path | None, typer.Option(help="The study's directory. Default: results/NAME.")] = None,
    workers: Annotated[int | None, typer.Option(help="The number of local processes. Default: one per core.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="The address of the Dask scheduler that executes the runs.")
    ] = None,
    report: Report = True,
    checkpoint: Annotated[float, typer.Option(min=0, help="Seconds between checkpoints within a run.")] = 5,
) -> None:
    """Compare optimizers over problems and seeds. Repeat the command to resume."""
    from gameopt.api.studies import run_study
    from gameopt.report.study.text import summarize_study

    try:
        with progress_bar("runs", 1) as update_progress:
            study = run_study(
                source,
                out,
                workers=workers,
                scheduler=scheduler,
                report=report,
                checkpoint_seconds=checkpoint,
                progress=update_progress,
                cross_play_progress=update_progress and partial(update_progress, label="cross-play"),
            )
    except KeyboardInterrupt:
        print("Interrupted. Repeat the command to resume the study.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED_EXIT_STATUS) from None
    print(*summarize_study(study), sep="\n\n", end="\n\n")
    print(f"Runs:   {study.folder / 'runs.csv'}")
    if report:
        print(f"Report: {study.folder / 'report.html'}")
    for run in study.failures[:MAX_PRINTED_FAILURES]:
        print(f"Failed: {run.optimizer} on {run.problem}, seed {run.seed}: {run.error}", file=sys.stderr)
    if study.failures:
        sys.exit(f"Runs that failed: {len(study.failures)}. Their tracebacks are in {study.folder / 'runs'}/*.error")


def regenerate_report(directory: ResultsDirectory) -> None:
    """Regenerate the report of stored results."""
    from gameopt.api.reports import write_report

    print(write_report(directory))


def export_results(
    directory: ResultsDirectory,
    export_format: Annotated[str, typer.Option("--format", help="csv, latex, moocore or iohprofiler.")] = "csv",
    out: Annotated[
        Path | None, typer.Option(help="An empty output directory. Default: a new directory in DIR/export/.")
    ] = None,
) -> None:
    """Write stored results in another tool's format."""
    from gameopt.api.reports import export

    print(export(directory, export_format, out))
