"""Figures of a coevolving run's progress."""

import numpy as np
from matplotlib.axes import Axes

from gameopt.analysis.cross_play import compare_champions
from gameopt.analysis.metrics import compute_payoff_range
from gameopt.analysis.rounding import zeroed
from gameopt.core.fronts.pareto import thinned
from gameopt.core.result import Result
from gameopt.core.typing import Array

from .style import COLOURS, create_axes, styled

MIN_COLOR_MARGINS = 4
"""The color scale spans at least this many margins, so that a change within the margin has low saturation."""
MAX_GENERATION_TICKS = 7


@styled
def plot_ciao(result: Result, ax: Axes | None = None) -> Axes:
    """Draw a CIAO plot: the payoff of each generation's champion against every other generation's.

    Args:
        result: A coevolving run that was loaded from its directory, or belongs to a study.
        ax: The axes to draw in. Default: those of a new figure.

    Returns:
        The axes.

    References:
        Cliff and Miller (1995), "Tracking the Red Queen: Measurements of adaptive progress in co-evolutionary
        simulations".
    """
    payoffs = result.measurements["ciao"]
    generations = result.measurements["ciao_generations"]
    champion_comparison = compare_champions(payoffs, compute_payoff_range(result))
    gains = zeroed(champion_comparison.gains, np.abs(payoffs).max())
    ax = ax or create_axes(5.6, 4.6)
    color_limit = max(np.abs(gains).max(), MIN_COLOR_MARGINS * champion_comparison.margin) or 1
    image = ax.imshow(
        gains, cmap="RdBu", vmin=-color_limit, vmax=color_limit, origin="lower", aspect="auto", interpolation="none"
    )
    ax.figure.colorbar(image, ax=ax, label="Payoff beyond that of the opponents' own champion")
    tick_indices = thinned(np.arange(len(generations)), MAX_GENERATION_TICKS)
    ax.set_xticks(tick_indices, generations[tick_indices])
    ax.set_yticks(tick_indices, generations[tick_indices])
    ax.set(xlabel="Generation of the opponents", ylabel="Generation of the champion")
    return ax


@styled
def plot_exploitability(curve: Array) -> Axes:
    """Plot `curve`, whose rows are an evaluation count and an exploitability, in a new figure."""
    evaluation_counts, exploitabilities = curve.T
    ax = create_axes(5.6, 2.8)
    ax.plot(
        evaluation_counts, zeroed(exploitabilities, exploitabilities[0]), marker="o", markersize=3, color=COLOURS[0]
    )
    ax.set(xlabel="Evaluations", ylabel="Exploitability (lower is better)", ylim=(min(0, exploitabilities.min()), None))
    return ax
