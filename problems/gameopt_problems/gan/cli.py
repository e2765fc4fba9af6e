"""The commands under `gameopt gan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
import typer

from gameopt.toolkit import Settings, output_folder, parse_settings, progress_bar

from .problem import GAN

if TYPE_CHECKING:
    from .mixtures import Mixture

INTERRUPTED_EXIT_CODE = 130

app = typer.Typer(help="Mixed equilibria of the GAN game.")


@app.command("grow")
def grow_mixture(
    steps: Annotated[int, typer.Option(help="Approximate number of best responses per player.")] = 60,
    optimizer: Annotated[str, typer.Option(help="Optimizer for each best-response search.")] = "cmaes",
    budget: Annotated[int, typer.Option(help="Number of evaluations per best-response search.")] = 1500,
    epsilon: Annotated[
        float, typer.Option(min=0.005, help="Maximum unilateral deviation gain in the sparsified mixture.")
    ] = 0.05,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    settings: Settings = None,
) -> None:
    """Compute a mixture of generators by double oracle, and sparsify it by sampling."""
    from . import mixtures

    problem = GAN(**parse_settings(settings, GAN))
    is_interrupted = False
    try:
        with progress_bar("best responses", steps) as report_progress:
            mixture = mixtures.grow(problem, steps, optimizer, budget, seed, report_progress)
    except mixtures.GrowthInterruptedError as interruption:
        mixture = interruption.mixture
        is_interrupted = True
    output_directory = _save_mixtures(mixture, mixtures.thin(mixture, epsilon, seed))
    print(f"Results: {output_directory}")
    if is_interrupted:
        print(f"Interrupted after {mixture.steps[-1]:.1f} of {steps} steps. The mixture at that step is saved.")
        raise typer.Exit(INTERRUPTED_EXIT_CODE)


def _save_mixtures(full_mixture: Mixture, sparse_mixture: Mixture) -> Path:
    """Print a summary of both mixtures, write their weights and a figure to a new directory, and return its path."""
    from gameopt.report import Table, save_figure
    from gameopt.toolkit import new_figure, print_table, write_csv

    from .report import plot_distributions

    problem = full_mixture.problem
    mixtures_by_name = {"Grown": full_mixture, "Thinned": sparse_mixture}
    summary_rows = [
        [
            name,
            np.count_nonzero(mixture.generator_weights),
            np.count_nonzero(mixture.discriminator_weights),
            mixture.epsilon,
            mixture.overlap,
        ]
        for name, mixture in mixtures_by_name.items()
    ]
    output_directory = output_folder("gan-mixture")
    generator_rows = np.column_stack(
        [full_mixture.generator_weights, sparse_mixture.generator_weights, full_mixture.generators]
    )
    generator_header = ["weight", "thinned_weight", *problem.gene_labels()[: problem.network_length]]
    write_csv(output_directory / "generators.csv", generator_header, generator_rows.tolist())
    summary_header = ["mixture", "generators", "discriminators", "ε among those grown", "1 − total variation"]
    print_table(Table("", summary_header, summary_rows))
    figure, (distribution_ax, overlap_ax) = new_figure(8, 3.4, 1, 2, width_ratios=[2, 1])
    plot_distributions(
        problem, {name: mixture.distribution for name, mixture in mixtures_by_name.items()}, distribution_ax
    )
    overlap_ax.plot(full_mixture.steps, full_mixture.overlaps, color="black")
    overlap_ax.set(xlabel="Step", ylabel="1 − total variation", ylim=(0, 1))
    save_figure(figure, output_directory / "mixture.png", output_directory / "mixture.pdf")
    return output_directory
