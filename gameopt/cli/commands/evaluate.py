"""`gameopt evaluate`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from gameopt.cli.options import Settings

from .arguments import ProblemName

if TYPE_CHECKING:
    from gameopt.core.typing import Array


def evaluate_genomes(
    problem_name: ProblemName,
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE...", help="A genome, its name, a genome file, a front.csv or a run directory."),
    ],
    settings: Settings = None,
    seed: Annotated[int, typer.Option(help="The random seed of a noisy problem.")] = 0,
) -> None:
    """Score genomes, and print them as CSV. A run's file is scored with that run's options."""
    from gameopt.cli.genome_arguments import genomes_in, problem_for
    from gameopt.io.delimited import format_csv
    from gameopt.io.genome_files import tabulate_genomes

    problem = problem_for(problem_name, sources, settings)
    space = problem.space
    genomes: list[Array | str] = []
    for source in sources:
        if space.is_genome_literal(source) and space.is_name_without_genome(source):
            genomes.append(source)
        else:
            genomes.extend(genomes_in(problem, source))
    F = problem.evaluate(genomes, seed)
    header, rows = tabulate_genomes(space, problem.gene_labels(), problem.objectives, genomes, F)
    if problem.has_constraints:
        header.append("violation")
        rows = [[*row, violation] for row, violation in zip(rows, problem.violation(genomes).tolist(), strict=True)]
    sys.stdout.write(format_csv(header, rows))
