"""Figures of equilibria, learners and population dynamics."""

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gameopt import games
from gameopt.analysis.learning_curves import argsort_by_mean_frequency, compute_running_mean_payoffs
from gameopt.analysis.rounding import merge_ties
from gameopt.core.fronts.pareto import thinned
from gameopt.core.typing import Array
from gameopt.games.catalog import GameLike
from gameopt.games.payoff_scaling import compute_max_payoff_range

from .axes import log_axis
from .legend import legend_below
from .style import COLOURS, create_axes, get_foreground_color, new_figure, series_style, styled

if TYPE_CHECKING:
    from gameopt.games.dynamics.ising import IsingRun
    from gameopt.games.dynamics.replicator import Trajectories
    from gameopt.games.learning.learners import Play

SIMPLEX_VERTICES = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])
MAX_EQUILIBRIA = 50
MAX_ACTION_LABELS = 60
MAX_LINES = 10
MAX_BARS = 24
MAX_ISING_GRIDS = 4
CURVE_POINTS = 400
_PLAYER_NAMES = ("Rows", "Columns")


@styled
def plot_equilibria(game: games.MatrixGame, equilibria: Sequence[games.Equilibrium], ax: Axes | None = None) -> Axes:
    """Plot a heat map with one row per equilibrium, and one column for each action of each player.

    Args:
        game: A `MatrixGame`.
        equilibria: The equilibria from `games.solve`. The first 50 are drawn.
        ax: The axes to draw in. Default: those of a new figure.

    Returns:
        The axes.
    """
    probabilities = np.array([np.concatenate(equilibrium.strategies) for equilibrium in equilibria[:MAX_EQUILIBRIA]])
    row_count, column_count = probabilities.shape
    ax = ax or create_axes(min(3 + 0.4 * column_count, 14), 1.8 + 0.25 * row_count)
    image = ax.imshow(probabilities, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="Probability")
    labels = [f"Player {player}: {action}" for player, actions in enumerate(game.actions, 1) for action in actions]
    label_stride = -(-len(labels) // MAX_ACTION_LABELS)
    ax.set_xticks(range(0, len(labels), label_stride), labels[::label_stride], rotation=90)
    ax.set_yticks(range(row_count), [f"Equilibrium {row + 1}" for row in range(row_count)])
    ax.vlines(np.cumsum(game.shape)[:-1] - 0.5, -0.5, row_count - 0.5, color=get_foreground_color(), linewidth=0.8)
    return ax


@styled
def plot_learning(play: "Play", names: Sequence[str], ax: Axes | None = None) -> Axes:
    """Plot each player's running mean payoff against the round number.

    Args:
        play: The result of `games.learn`.
        names: The names of the two players.
        ax: The axes to draw in. Default: those of a new figure.

    Returns:
        The axes.
    """
    ax = ax or create_axes(6.4, 3.6)
    round_numbers = np.unique(np.geomspace(1, len(play.moves), CURVE_POINTS).round().astype(int))
    for player_index, name in enumerate(names):
        mean_payoffs = merge_ties(compute_running_mean_payoffs(play, player_index)[round_numbers - 1])
        style = series_style(player_index)
        style["marker"] = ""
        ax.plot(round_numbers, mean_payoffs, label=f"{_PLAYER_NAMES[player_index]}: {name}", **style)
    log_axis(ax, "x")
    ax.set(xlabel="Round", ylabel="Mean payoff so far")
    legend_below(ax)
    return ax


@styled
def plot_shares(game: games.MatrixGame, paths: "Trajectories", ax: Axes | None = None) -> Axes:
    """Plot the frequencies of the 10 most frequent actions against time, for the first initial state.

    Args:
        game: A `MatrixGame`.
        paths: The result of `games.replicator` or `games.discrete_replicator`.
        ax: The axes to draw in. Default: those of a new figure.

    Returns:
        The axes.
    """
    ax = ax or create_axes(6.4, 3.6)
    prefixes = [""] if len(paths.shares) == 1 else [f"{name}: " for name in _PLAYER_NAMES]
    labels = [prefix + action for prefix, actions in zip(prefixes, game.actions, strict=False) for action in actions]
    frequency_curves = np.vstack([frequencies[0].T for frequencies in paths.shares])
    for index, action_index in enumerate(argsort_by_mean_frequency(frequency_curves)[:MAX_LINES]):
        style = series_style(index)
        style["marker"] = ""
        ax.plot(paths.times, frequency_curves[action_index], label=labels[action_index], **style)
    ax.set(xlabel="Time", ylabel="Share of the population", ylim=(-0.02, 1.02))
    legend_below(ax)
    return ax


def supports_phase_portrait(game: games.MatrixGame, population_count: int) -> bool:
    """Return whether the state space of `game` for `population_count` has at most two dimensions."""
    return game.shape == (2, 2) or (game.shape == (3, 3) and population_count == 1)


def _draw_trajectories(ax: Axes, trajectories: Array) -> None:
    """Draw `trajectories`, of shape (trajectory_count, time_count, 2), with an arrow on each nonstationary one."""
    for points in trajectories:
        ax.plot(*points.T, color=COLOURS[0], linewidth=0.7)
        arc_lengths = np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))
        if arc_lengths[-1] > 0.03:
            arrow_index = np.searchsorted(arc_lengths, min(arc_lengths[-1] / 2, 0.1))
            arrow_style = {"arrowstyle": "-|>", "color": COLOURS[0], "linewidth": 0.7, "shrinkA": 0, "shrinkB": 0}
            ax.annotate("", points[arrow_index + 1], points[arrow_index], arrowprops=arrow_style)


def _draw_square_portrait(ax: Axes, game: games.MatrixGame, duration: float) -> None:
    """Draw the replicator trajectories of a 2x2 `game` with two populations in `ax`, up to time `duration`."""
    x, y = np.array(list(product(np.linspace(0.08, 0.92, 5), repeat=2))).T
    row_states = np.column_stack([x, 1 - x])
    column_states = np.column_stack([y, 1 - y])
    solution = games.replicator(game, row_states, column_states, time=duration, points=CURVE_POINTS)
    _draw_trajectories(ax, np.stack([frequencies[:, :, 0] for frequencies in solution.shares], axis=2))
    row_actions, column_actions = game.actions
    ax.set(xlabel=f"Rows: share of {row_actions[0]}", ylabel=f"Columns: share of {column_actions[0]}", aspect="equal")


def _draw_phase_line(ax: Axes, game: games.MatrixGame) -> None:
    """Draw the replicator velocity of a 2x2 `game` with one population in `ax`."""
    x = np.linspace(0, 1, 201)
    velocity = x * (1 - x) * (np.column_stack([x, 1 - x]) @ (game.payoffs[0, 0] - game.payoffs[0, 1]))
    ax.plot(x, velocity, color=COLOURS[0])
    ax.axhline(0, color=get_foreground_color(), linewidth=0.6)
    arrow_indices = slice(10, None, 20)
    for marker, mask in ((">", velocity[arrow_indices] > 0), ("<", velocity[arrow_indices] < 0)):
        positions = x[arrow_indices][mask]
        ax.plot(positions, np.zeros_like(positions), marker, color=get_foreground_color(), markersize=4)
    ax.set(xlabel=f"Share of {game.actions[0][0]}", ylabel="Its rate of change")


def _draw_simplex_portrait(ax: Axes, game: games.MatrixGame, duration: float) -> None:
    """Draw the replicator trajectories of a 3x3 `game` with one population in `ax`, up to time `duration`."""
    initial_weights = [(a, b, 7 - a - b) for a, b in product(range(1, 6), repeat=2) if a + b < 7]
    initial_weights += [(20, 1, 1), (1, 20, 1), (1, 1, 20)]
    solution = games.replicator(game, initial_weights, time=duration, points=CURVE_POINTS)
    _draw_trajectories(ax, solution.shares[0] @ SIMPLEX_VERTICES)
    ax.fill(*SIMPLEX_VERTICES.T, facecolor="none", edgecolor=get_foreground_color(), linewidth=0.8)
    for action, (x, y) in zip(game.actions[0], SIMPLEX_VERTICES, strict=True):
        ax.text(x, y + (0.05 if y else -0.06), action, ha="center", va="center")
    ax.set_aspect("equal")
    ax.set_axis_off()


@styled
def plot_phase_portrait(game: GameLike, populations: int = 1, ax: Axes | None = None) -> Axes:
    """Plot the continuous replicator dynamics of two actions, or of three in one population, and the equilibria.

    Args:
        game: Any argument of `games.get_game`.
        populations: The number of populations, 1 or 2. An asymmetric game always has 2.
        ax: The axes to draw in. Default: those of a new figure.

    Returns:
        The axes.
    """
    matrix_game = games.get_game(game)
    has_two_populations = populations == 2 or not matrix_game.is_symmetric
    ax = ax or create_axes(4.8, 4.4)
    equilibrium_strategies = [
        equilibrium.strategies
        for equilibrium in games.solve(matrix_game).equilibria
        if has_two_populations or np.array_equal(equilibrium.strategies[0], equilibrium.strategies[1])
    ]
    duration = 40 / (compute_max_payoff_range(matrix_game) or 1)
    if has_two_populations:
        _draw_square_portrait(ax, matrix_game, duration)
        equilibrium_points = [
            (row_strategy[0], column_strategy[0]) for row_strategy, column_strategy in equilibrium_strategies
        ]
    elif matrix_game.shape == (2, 2):
        _draw_phase_line(ax, matrix_game)
        equilibrium_points = [(strategy[0], 0) for strategy, _ in equilibrium_strategies]
    else:
        _draw_simplex_portrait(ax, matrix_game, duration)
        equilibrium_points = [tuple(strategy @ SIMPLEX_VERTICES) for strategy, _ in equilibrium_strategies]
    ax.plot(*np.reshape(equilibrium_points, (-1, 2)).T, "o", color=COLOURS[1], zorder=5, label="Nash equilibrium")
    legend_below(ax)
    return ax


def format_profile_names(game: games.MatrixGame, profile_indices: Array) -> list[str]:
    """Return the comma-separated action names for each of `profile_indices`, flat indices into `game.shape`."""
    return [
        ", ".join(actions[index] for actions, index in zip(game.actions, action_indices, strict=True))
        for action_indices in zip(*np.unravel_index(profile_indices, game.shape), strict=True)
    ]


@styled
def plot_profiles(game: games.MatrixGame, distributions: dict[str, Array], ax: Axes | None = None) -> Axes:
    """Plot bars for the probabilities of action profiles: combinations of one action per player.

    Args:
        game: A `MatrixGame`.
        distributions: For each name, an array with one axis per player. The most probable profiles of the first
            distribution are drawn.
        ax: The axes to draw in. Default: those of a new figure.

    Returns:
        The axes.
    """
    profile_indices = np.argsort(-next(iter(distributions.values())), axis=None, kind="stable")[:MAX_BARS]
    ax = ax or create_axes(6.4, 1.3 + 0.3 * len(profile_indices))
    bar_height = 0.8 / len(distributions)
    for index, (name, probabilities) in enumerate(distributions.items()):
        bar_positions = np.arange(len(profile_indices)) - 0.4 + bar_height * (index + 0.5)
        ax.barh(bar_positions, probabilities.flat[profile_indices], bar_height, color=COLOURS[4 * index], label=name)
    ax.set_yticks(range(len(profile_indices)), format_profile_names(game, profile_indices))
    ax.invert_yaxis()
    ax.set_xlabel("Share of the time")
    legend_below(ax)
    return ax


@styled
def create_ising_figure(betas: Array, runs: Sequence[IsingRun]) -> Figure:
    """Plot the order parameter of `runs` against `betas`, above the final grids of up to `MAX_ISING_GRIDS` runs."""
    figure, _ = new_figure(6.4, 5)
    figure.clear()
    figure.set_layout_engine("constrained")
    run_indices = thinned(np.arange(len(runs)), MAX_ISING_GRIDS)
    axes = figure.subplot_mosaic([["order"] * len(run_indices), list(map(str, run_indices))], height_ratios=[2, 1])
    order_ax = axes["order"]
    beta_grid = np.linspace(min(betas.min(), 0.3), max(betas.max(), 0.6), 2000)
    exact_orders = games.onsager_order(beta_grid)
    order_ax.plot(beta_grid, exact_orders, color=get_foreground_color(), linewidth=0.9, label="An infinite grid")
    order_ax.plot(betas, [run.settled_order for run in runs], "o", color=COLOURS[0], label="Simulated")
    order_ax.axvline(games.CRITICAL_BETA, color=COLOURS[1], linestyle=":", label=f"β = {games.CRITICAL_BETA:.4f}")
    order_ax.set(xlabel="β", ylabel="Size of the mean action")
    for index in run_indices:
        grid_ax = axes[str(index)]
        grid_ax.imshow(runs[index].grid, cmap="Greys", vmin=-1.2, vmax=1.6, interpolation="none")
        grid_ax.set(title=f"β = {betas[index]:.3g}", xticks=[], yticks=[])
    legend_below(order_ax)
    return figure
