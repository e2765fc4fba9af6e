"""`gameopt plot`."""

from pathlib import Path
from typing import Annotated

import typer

from gameopt.core.errors import GameoptError


def _parse_weights(text: str) -> list[float] | dict[str, float]:
    """Parse the value of --weights: either numbers, or NAME=NUMBER entries with distinct names."""
    from gameopt.io.delimited import is_number, parse_number

    entries = [entry.rpartition("=") for entry in text.split(",")]
    objective_names = [name.strip() for name, _, _ in entries]
    weight_texts = [weight_text.strip() for _, _, weight_text in entries]
    has_unique_names = all(objective_names) and len(set(objective_names)) == len(objective_names)
    if not all(map(is_number, weight_texts)) or (any(objective_names) and not has_unique_names):
        raise GameoptError(f"--weights expects a list such as own=2,opponent=1 or 2,1, got {text!r}.")
    weights = list(map(parse_number, weight_texts))
    return dict(zip(objective_names, weights, strict=True)) if has_unique_names else weights


def plot_pareto_fronts(
    sources: Annotated[list[Path], typer.Argument(metavar="SOURCE...", help="Run or study directories, or CSV files.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The output path: a .pdf, .svg, .png or .html file.")],
    maximize: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="An objective column to maximize. Repeatable.")
    ] = None,
    minimize: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="An objective column to minimize. Repeatable.")
    ] = None,
    knee: Annotated[bool, typer.Option("--knee", help="Mark the knee of each front.")] = False,
    weights: Annotated[
        str | None, typer.Option(metavar="COLUMN=W,...", help="Mark the best compromise for these weights.")
    ] = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="A source's name in the legend. One per source.")
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Split a table into fronts by this column.")] = None,
    problem: Annotated[
        str | None, typer.Option(metavar="LABEL", help="The label of the study's problem to plot.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE if it exists.")] = False,
) -> None:
    """Plot Pareto fronts from runs, studies and CSV files."""
    from gameopt.report.front_plot import MarkedFronts, read_fronts
    from gameopt.report.tables import print_table

    if out.exists() and not overwrite:
        raise GameoptError(f"--out={out} exists already. Specify a new file, or pass --overwrite.")
    overlay = read_fronts(sources, None, maximize or (), minimize or (), label or None, by, problem)
    fronts = MarkedFronts.from_overlay(overlay, knee, None if weights is None else _parse_weights(weights))
    fronts.write_file(out)
    for table in fronts.build_mark_tables():
        print_table(table)
    print(f"Plot: {out}")
