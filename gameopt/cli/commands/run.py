"""`gameopt run` and `gameopt resume`."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from gameopt.cli.options import ParsedSettings, Settings, check_option_owners, parse_settings, select_owner_options
from gameopt.cli.progress import progress_bar
from gameopt.cli.signals import INTERRUPTED_EXIT_STATUS

from .arguments import ProblemName, Report

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo

    from gameopt.core.result import Result
    from gameopt.run.driver import Run

TimeLimit = Annotated[float | None, typer.Option(metavar="SECONDS", help="The time limit, in seconds.")]
Target = Annotated[
    float | None, typer.Option(help="The target hypervolume, or the target score of a single objective.")
]
Workers = Annotated[int | None, typer.Option(help="The number of processes that score genomes.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="The address of the Dask scheduler that scores genomes.")
]


@contextmanager
def _report_partial_result(directory: Path) -> Iterator[None]:
    """Print the resume command for `directory` if the run is interrupted or raises an exception."""
    from gameopt.run.driver import Interrupted

    try:
        yield
    except (Exception, Interrupted) as error:
        if partial_result := getattr(error, "result", None):
            message = (
                f"The first {partial_result.evaluations:,} evaluations are saved. "
                f"`gameopt resume {directory}` continues the run."
            )
            if not isinstance(error, Interrupted):
                print(message, file=sys.stderr)
                raise
            _print_summary(partial_result, directory)
            print(message)
            raise typer.Exit(INTERRUPTED_EXIT_STATUS) from None
        raise


def _print_summary(result: Result, directory: Path) -> None:
    from gameopt.report.run.tables import build_extremes_table, build_summary_table
    from gameopt.report.tables import print_table

    print_table(build_summary_table(result))
    print_table(build_extremes_table(result))
    print(f"Front:  {directory / 'front.csv'}", flush=True)
    if result.coevolution and result.coevolution.yardstick:
        print(f"On the yardstick: {directory / 'yardstick.csv'}", flush=True)


class _ConsoleFrontend:
    """Supplies the `--set` options of a new run, and prints its progress and result."""

    def __init__(self, options: Mapping[str, object]) -> None:
        self._options = options

    def get_problem_options(self, fields: Mapping[str, FieldInfo]) -> dict[str, object]:
        return select_owner_options(self._options, "problem", fields)

    def get_optimizer_options(
        self, fields: Mapping[str, FieldInfo], problem_fields: Mapping[str, FieldInfo]
    ) -> dict[str, object]:
        check_option_owners(self._options, problem_fields, fields)
        return select_owner_options(self._options, "optimizer", fields)

    @contextmanager
    def track_progress(self, run: Run, directory: Path) -> Iterator[Callable[[int], object] | None]:
        title = f"{run.optimizer.name} on {run.problem.name}"
        with _report_partial_result(directory), progress_bar(title, run.budget) as update_progress:
            yield update_progress

    def show_result(self, result: Result, directory: Path) -> None:
        with suppress(BrokenPipeError):  # A reader such as `head` may exit early, and the report is still written.
            _print_summary(result, directory)


def run_optimizer(
    problem_name: ProblemName,
    optimizer: Annotated[
        str | None,
        typer.Option("--optimizer", "-o", help="The optimizer's name. Default: the problem's default optimizer."),
    ] = None,
    budget: Annotated[
        int | None, typer.Option(help="The number of evaluations. Default: the problem's default budget.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="The random seed. Default: a generated seed, which is recorded.")
    ] = None,
    settings: Settings = None,
    initial: Annotated[
        str | None, typer.Option(help="The initial genomes: a genome, its name, a file or a run directory.")
    ] = None,
    time_limit: TimeLimit = None,
    target: Target = None,
    callback: Annotated[
        str | None, typer.Option(metavar="FILE.py:NAME", help="A function to call after each generation.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Annotated[
        Path | None, typer.Option(help="An empty output directory. Default: a new directory in results/.")
    ] = None,
    report: Report = True,
) -> None:
    """Evolve strategies, and write the front, figures and a report."""
    from gameopt.api.runs import execute_new_run

    report_path = execute_new_run(
        problem_name,
        optimizer,
        _ConsoleFrontend(parse_settings(settings)),
        budget=budget,
        seed=seed,
        initial=initial,
        time_limit=time_limit,
        target=target,
        callback=callback,
        workers=workers,
        scheduler=scheduler,
        output_directory=out,
        report=report,
    )
    if report_path:
        print(f"Report: {report_path}")


def resume_run(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="The run's directory.")],
    budget: Annotated[int | None, typer.Option(help="A larger evaluation budget. Default: the stored budget.")] = None,
    problem: Annotated[
        str | None, typer.Option(metavar="FILE.py:NAME", help="The problem's new path, if its file has moved.")
    ] = None,
    optimizer: Annotated[
        str | None, typer.Option(metavar="FILE.py:NAME", help="The optimizer's new path, if its file has moved.")
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="The current value of a path option.")
    ] = None,
    time_limit: TimeLimit = None,
    target: Target = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    report: Report = True,
) -> None:
    """Resume a stopped run, or extend a finished one. This executes the game's code."""
    from gameopt.api.runs import resume

    options = cast(ParsedSettings, parse_settings(settings)).texts  # A path must remain a string.
    with _report_partial_result(directory), progress_bar("evaluations", budget) as update_progress:
        result = resume(
            directory,
            budget,
            problem=problem,
            optimizer=optimizer,
            options=options,
            time_limit=time_limit,
            target=target,
            workers=workers,
            scheduler=scheduler,
            report=report,
            progress=update_progress,
        )
    _print_summary(result, directory)
    if report:
        print(f"Report: {directory / 'report.html'}")
