"""Plot the time of one `smm` generation against P, K, S and A, with the source's O(P²·K·S·A)."""

import sys

import numba
import numpy as np

import gameopt
from gameopt.report import save_figure
from gameopt.toolkit import legend_below, log_axis, new_figure, series_style, styled
from support.timing import measure_median_seconds

DEFAULT_SIZES = {"P": 128, "K": 16, "S": 4, "A": 2}
SWEEPS = {
    "P": ("Population P", [16, 32, 64, 128, 256, 512], 2),
    "K": ("Rounds K", [4, 8, 16, 32, 64, 128], 1),
    "S": ("States S", [2, 4, 8, 16, 32], 1),
    "A": ("Actions A (16 states)", [2, 4, 8, 16], 1),
}
"""By size parameter: the axis label, the measured values, and the exponent that the source states."""


def measure_generation_milliseconds(scoring: str, P: int, K: int, S: int, A: int) -> float:
    """Return the time to score `P` machines with `S` states, in matches of `K` rounds with `A` actions."""
    problem = gameopt.get_problem("smm", game=f"random-{A}", states=S, rounds=K, scoring=scoring)
    X = problem.space.sample(P, np.random.default_rng(0))
    return measure_median_seconds(lambda: problem.evaluate(X), 3) * 1e3


@styled
def main(path: str = "smm-cost.png") -> None:
    numba.set_num_threads(1)
    figure, axes = new_figure(8, 2.9, 1, 4, sharey=True)
    for ax, (name, (label, values, exponent)) in zip(axes, SWEEPS.items(), strict=True):
        size_parameters = DEFAULT_SIZES | ({"S": 16} if name == "A" else {})
        for index, scoring in enumerate(("exact", "mean-field")):
            durations_ms = [
                measure_generation_milliseconds(scoring, **size_parameters | {name: value}) for value in values
            ]
            ax.plot(values, durations_ms, markersize=3, label=scoring, **series_style(index))
            print(f"{name}, {scoring}: exponent {np.polyfit(np.log(values[-3:]), np.log(durations_ms[-3:]), 1)[0]:.1f}")
        predicted_durations_ms = durations_ms[0] * (np.array(values) / values[0]) ** exponent
        ax.plot(values, predicted_durations_ms, ":", color="black", label="The source's order of growth")
        log_axis(ax, "x")
        log_axis(ax, "y")
        ax.set(xlabel=label, xticks=values[:: 1 + (len(values) > 5)])
    axes[0].set_ylabel("Milliseconds per generation")
    legend_below(axes[0])
    save_figure(figure, path)


if __name__ == "__main__":
    main(*sys.argv[1:])
