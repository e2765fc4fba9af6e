"""`gameopt dynamics replicator`, `gameopt dynamics logit` and `gameopt dynamics ising`."""

from typing import Annotated

import typer

from gameopt import games
from gameopt.cli.options import parse_value
from gameopt.cli.plot_output import PlotFile, save_plot
from gameopt.core.errors import GameoptError

from .arguments import GameSpec, Seed
from .game_theory import format_mixture, load_game

MAX_TABLE_ROWS = 20
TRAJECTORY_POINTS = 500
MAX_PLOTTED_BETA = 1e6
# Figure dimensions, in inches.
FIGURE_HEIGHT = 3.9
FREQUENCY_PLOT_WIDTH = 5
PORTRAIT_WIDTH = 3.6

app = typer.Typer(help="Replicator dynamics, logit dynamics and the Ising game.", no_args_is_help=True)


@app.command("replicator")
def simulate_replicator(
    game_spec: GameSpec,
    start: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="The initial action frequencies. Default: uniform.")
    ] = None,
    other: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="The initial action frequencies of a second population.")
    ] = None,
    time: Annotated[float, typer.Option(help="The duration of the integration.")] = 20,
    generations: Annotated[int | None, typer.Option(help="The number of discrete-time generations.")] = None,
    plot: PlotFile = None,
) -> None:
    """Integrate the replicator dynamics, and plot the action frequencies and the phase portrait."""
    from gameopt.plotting import game_theory
    from gameopt.plotting.style import new_figure

    game = load_game(game_spec)
    row_frequencies, column_frequencies = (text and parse_value(text) for text in (start, other))
    if generations is None:
        trajectories = games.replicator(game, row_frequencies, column_frequencies, time=time, points=TRAJECTORY_POINTS)
    else:
        trajectories = games.discrete_replicator(game, row_frequencies, column_frequencies, generations=generations)
    population_count = len(trajectories.shares)
    population_labels = ("Rows", "Columns") if population_count == 2 else ("Shares",)
    for population_label, action_names, frequencies in zip(
        population_labels, game.actions, trajectories.shares, strict=False
    ):
        print(
            f"{population_label} at time {trajectories.times[-1]:g}: {format_mixture(action_names, frequencies[0, -1])}"
        )
    has_portrait = generations is None and game_theory.supports_phase_portrait(game, population_count)
    figure_width = FREQUENCY_PLOT_WIDTH + PORTRAIT_WIDTH * has_portrait
    figure, axes = new_figure(figure_width, FIGURE_HEIGHT, 1, 1 + has_portrait, squeeze=False)
    game_theory.plot_shares(game, trajectories, axes[0, 0])
    if has_portrait:
        game_theory.plot_phase_portrait(game, population_count, axes[0, 1])
    save_plot(figure, plot, "replicator")


@app.command("logit")
def simulate_logit(
    game_spec: GameSpec,
    beta: Annotated[float, typer.Option(help="The inverse temperature of the logit choice rule.")] = 1,
    steps: Annotated[int, typer.Option(help="The number of steps to simulate.")] = 200_000,
    seed: Seed = 0,
    plot: PlotFile = None,
) -> None:
    """Simulate logit dynamics, and compare with the exact stationary distribution."""
    import numpy as np

    from gameopt.plotting import game_theory
    from gameopt.report import Table
    from gameopt.report.tables import print_table

    game = load_game(game_spec)
    visited_profile_indices = np.ravel_multi_index(games.simulate_logit(game, beta, steps, seed).T, game.shape)
    distributions = {"simulated": np.bincount(visited_profile_indices, minlength=game.payoffs[0].size) / steps}
    try:
        distributions = {"exact": games.logit_stationary(game, beta).ravel()} | distributions
    except GameoptError as error:
        print(error)
    potential = games.potential(game)
    print("This is no potential game." if potential is None else "This is a potential game.")
    columns = distributions | ({} if potential is None else {"potential": potential.ravel()})
    top_profile_indices = np.argsort(-next(iter(distributions.values())), kind="stable")[:MAX_TABLE_ROWS]
    profile_names = game_theory.format_profile_names(game, top_profile_indices)
    rows = zip(profile_names, *(column[top_profile_indices] for column in columns.values()), strict=True)
    print_table(Table("", ["actions", *columns], list(rows)))
    save_plot(game_theory.plot_profiles(game, distributions).figure, plot, "logit")


@app.command("ising")
def simulate_ising(
    beta: Annotated[
        list[float] | None, typer.Option(help="An inverse temperature. Repeatable. Default: 0.30 to 0.60.")
    ] = None,
    size: Annotated[int, typer.Option(help="The side length of the grid, in players.")] = 48,
    sweeps: Annotated[int, typer.Option(help="The number of updates per player.")] = 2000,
    seed: Seed = 0,
    plot: PlotFile = None,
) -> None:
    """Simulate the coordination game on a grid, across its phase transition."""
    import numpy as np

    from gameopt.plotting import game_theory
    from gameopt.report import Table
    from gameopt.report.tables import print_table

    betas = np.array(sorted(beta) if beta else np.linspace(0.3, 0.6, 13))
    runs = [games.ising(inverse_temperature, size, sweeps, seed) for inverse_temperature in betas]
    rows = zip(betas, [run.settled_order for run in runs], games.onsager_order(betas), strict=True)
    print_table(Table("The size of the mean action.", ["beta", "simulated", "infinite grid"], list(rows)))
    save_plot(game_theory.create_ising_figure(np.minimum(betas, MAX_PLOTTED_BETA), runs), plot, "ising")
