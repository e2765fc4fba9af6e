"""The `gameopt ipd` commands."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, cast

import typer

import gameopt
from gameopt import Array, GameoptError
from gameopt.games import Machine
from gameopt.report import Table
from gameopt.toolkit import (
    Settings,
    genome_file,
    genomes_in,
    get_reference_problem,
    parse_settings,
    print_table,
    problem_for,
)

from .match_settings import MEMORY_BY_LENGTH
from .named_genomes import is_strategy_name, resolve_genome_or_machine
from .problem import IPD
from .strategies.classics import normalize_name
from .strategies.detection import EncodingSpec, detect_file_encoding, detect_genome_encoding, is_genome_text

FIGURE_SUFFIXES = (".png", ".pdf", ".svg")
INTERRUPTED_EXIT_CODE = 130

app = typer.Typer(help="Tournaments, explanations, exports and proven fronts of the prisoner's dilemma.")

Source = Annotated[
    str, typer.Argument(metavar="GENOME", help="A genome, a strategy name, a genome file or a results directory.")
]
Row = Annotated[int, typer.Option(min=1, help="The 1-based row of the genome in a file or results directory.")]


def _detect_encoding(source: str) -> EncodingSpec | None:
    if os.path.exists(source):
        return detect_file_encoding(genome_file(Path(source)))
    if not source.upper().strip("CD01") and len(source) not in MEMORY_BY_LENGTH:
        return None  # The problem's error message gives the expected length.
    return detect_genome_encoding(source) if is_genome_text(source) else None


def _create_problem(sources: list[str], settings: list[str] | None) -> IPD:
    """Create the problem from the stored options or the encoding of `sources`, overridden by `settings`."""
    spec = next(filter(None, map(_detect_encoding, sources)), None)
    is_compatible = spec and parse_settings(settings).get("strategy", spec.strategy) == spec.strategy
    return cast(IPD, problem_for("ipd", sources, settings, spec.options if spec and is_compatible else {}))


def _create_analysis_problem(sources: list[str], settings: list[str] | None) -> IPD:
    """Create the problem and, if it coevolves, print which fixed opponents are used instead."""
    problem = _create_problem(sources, settings)
    if problem.coevolving:
        print(
            f"Evolving opponents are no fixed field, so this is against {problem.opponent_set_label}.", file=sys.stderr
        )
    return problem


def _is_named_strategy(source: str) -> bool:
    return is_strategy_name(source) and not os.path.exists(source)


def _resolve_named_strategy(problem: IPD, name: str) -> Array | Machine:
    return resolve_genome_or_machine(name, EncodingSpec.from_encoding(problem.encoding), problem.conditions)


def _read_genome(problem: IPD, source: str, row: int) -> Array:
    """Return the genome in the 1-based `row` of `source`."""
    X = genomes_in(problem, source)
    if row > len(X):
        raise GameoptError(f"There is no row {row}: --row must be at most {len(X)} for {source}.")
    return X[row - 1]


def _read_entrants(problem: IPD, sources: list[str], max_count: int | None) -> dict[str, Array | Machine]:
    """Return the strategies of `sources` by unique name, with at most `max_count` genomes of each source."""
    from .analysis.tournament import FRONT_ENTRANT_COUNT, select_front_entrants

    entrants: dict[str, Array | Machine] = {}
    for source_number, source in enumerate(sources, 1):
        if _is_named_strategy(source):
            name = normalize_name(source)
            label = f"{name} (entrant)" if name in problem.roster.names else name
            entrants[label] = _resolve_named_strategy(problem, source)
            continue
        X = genomes_in(problem, source)
        is_front = os.path.isdir(source) or source.endswith("front.csv")
        selected_entrants = select_front_entrants(X, max_count or (FRONT_ENTRANT_COUNT if is_front else len(X)))
        if len(selected_entrants) < len(X):
            print(
                f"{len(selected_entrants)} of the {len(X)} genomes in {source} take part, named by row. See --entrants."
            )
        suffix = f" of source {source_number}" if len(sources) > 1 else ""
        entrants |= {name + suffix: genome for name, genome in selected_entrants.items()}
    return entrants


@app.command()
def tournament(
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="[GENOME|NAME|FILE|DIRECTORY]...", help="The entrants.")
    ] = None,
    self_play: Annotated[bool, typer.Option(help="Whether each strategy also plays a copy of itself.")] = True,
    entrants: Annotated[
        int | None,
        typer.Option(min=1, help="The number of evenly spaced genomes per source. Default: 3 for a front, else all."),
    ] = None,
    settings: Settings = None,
    csv: Annotated[Path | None, typer.Option(help="Also write the table to this new file.")] = None,
) -> None:
    """Play a round robin of evolved and classic strategies."""
    from .analysis.tournament import play_tournament

    if csv and csv.exists():
        raise GameoptError(f"--csv={csv} exists already. Specify a new file.")
    sources = sources or []
    problem = _create_analysis_problem(sources, settings)
    table = play_tournament(problem, _read_entrants(problem, sources, entrants), self_play).to_table()
    print_table(table)
    if csv:
        gameopt.toolkit.write_csv(csv, table.header, table.rows)


@app.command()
def explain(
    source: Source,
    row: Row = 1,
    usage_fraction: Annotated[
        float, typer.Option("--share", min=0, max=1, help="List the most used rules up to this fraction of lookups.")
    ] = 0.9,
    margin: Annotated[
        float, typer.Option(min=0, max=1, help="The reduced strategy's maximum loss, as a fraction of the score range.")
    ] = 0.005,
    figure: Annotated[
        Path | None, typer.Option(help="Also write the state diagram to this new .png, .pdf or .svg file.")
    ] = None,
    settings: Settings = None,
) -> None:
    """Print a strategy's reduced rule set, its genes' knockout losses, and its results against each opponent."""
    from gameopt.report import save_figure

    from .exact_field import ExactField
    from .report.explanation import explain_strategy, plot_strategy

    if figure and (figure.exists() or figure.suffix.lower() not in FIGURE_SUFFIXES):
        raise GameoptError(f"--figure must be a new .png, .pdf or .svg file, got {figure}.")
    problem = _create_analysis_problem([source], settings)
    if _is_named_strategy(source):
        strategy = _resolve_named_strategy(problem, source)
    else:
        strategy = _read_genome(problem, source, row)
    print(normalize_name(source) if isinstance(strategy, Machine) else problem.space.format(strategy))
    with suppress(BrokenPipeError):  # Write the figure even if a reader such as `head` closes the pipe.
        for item in explain_strategy(ExactField(problem), strategy, usage_fraction, margin):
            if isinstance(item, Table):
                print_table(item)
            else:
                print(item, end="\n\n")
    if figure:
        diagram = plot_strategy(problem.encoding, strategy)
        save_figure(diagram.figure, figure)
        print(f"{diagram.caption}\nFigure: {figure}")


@app.command()
def export(
    source: Source,
    out: Annotated[Path, typer.Option(metavar="FILE.py", help="The output file, which must not exist.")],
    row: Row = 1,
    name: Annotated[str | None, typer.Option(help="The player's name in Axelrod.")] = None,
    settings: Settings = None,
) -> None:
    """Write a strategy as a Python file that plays in Axelrod without gameopt."""
    problem = _create_problem([source], settings)
    problem.export(source if _is_named_strategy(source) else _read_genome(problem, source, row), out, name)
    print(f"Wrote {out}. Its class Strategy is an Axelrod player.")


@app.command()
def prove(
    epsilon: Annotated[float, typer.Option(help="The maximum score by which a strategy may exceed the front.")] = 0.1,
    objective: Annotated[
        str | None, typer.Option(help="Prove only the optimum of this objective: own or opponent.")
    ] = None,
    initial: Annotated[
        str | None, typer.Option(help="The initial genomes: a genome, a strategy name, a file or a directory.")
    ] = None,
    time_limit: Annotated[
        float | None, typer.Option(help="The time limit in seconds, after which a partial proof is reported.")
    ] = None,
    settings: Settings = None,
    out: Annotated[Path | None, typer.Option(help="The output directory for front.csv and proof.json.")] = None,
) -> None:
    """Compute the Pareto front, and prove that no strategy exceeds it by more than epsilon."""
    from .proof.prover import ProofInterrupted
    from .report.proof import FRONT_FILE_NAME, display_progress, prepare_output_directory, save_proof, summarize_proof

    problem = _create_analysis_problem([initial] if initial else [], settings)
    initial_X = genomes_in(problem, initial) if initial else None
    problem = cast(IPD, get_reference_problem(problem) or problem)
    if out:
        prepare_output_directory(out)
    is_interrupted = False
    try:
        with display_progress() as progress:
            proof = problem.prove(
                epsilon, objective=objective, initial=initial_X, time_limit=time_limit, progress=progress
            )
    except ProofInterrupted as interruption:
        proof = interruption.proof
        is_interrupted = True
    if out:  # Before any output, which fails if the reader of a pipe was terminated by the same signal.
        save_proof(problem, proof, objective, out)
    print(summarize_proof(problem, proof, objective))
    if out:
        print(f"Front: {out / FRONT_FILE_NAME}")
    if is_interrupted:
        raise typer.Exit(INTERRUPTED_EXIT_CODE)
