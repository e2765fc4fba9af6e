"""The coordination game on a periodic grid under logit dynamics, which is the Ising model.

Each neighbor with the same action pays +1, and each other neighbor −1.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from gameopt.core.errors import GameoptError, whole_number
from gameopt.core.typing import Array
from gameopt.games.randomness import create_rng
from gameopt.parallel.jit import compiled

CRITICAL_BETA = float(np.log(1 + np.sqrt(2)) / 2)
"""ln(1 + √2) / 2, about 0.4407: the beta above which an infinite Ising grid is ordered."""
NEIGHBOR_COUNT = 4
MAX_SIZE = 10_000
MAX_SWEEPS = 10**8
MAX_UPDATES = 10**10
SATURATION_BETA = 1e6
"""Responses are deterministic at this beta. Clamping to it avoids infinity times 0."""


class IsingRun(NamedTuple):
    """The result of `ising`."""

    grid: Array
    """The final actions, as +1 and −1."""
    order: Array
    """The absolute value of the mean action after each sweep."""

    @property
    def settled_order(self) -> float:
        """The mean of `order` over the second half of the run."""
        return float(self.order[len(self.order) // 2 :].mean())


@compiled(nogil=True)
def _run_sweeps(grid: Array, up_probabilities: Array, rng: np.random.Generator, order: Array) -> None:
    """Update `grid` in place and fill `order`. `up_probabilities` is indexed by the sum of the neighbors plus 4."""
    side_length = len(grid)
    for sweep in range(len(order)):
        for _ in range(side_length * side_length):
            row = int(rng.random() * side_length)
            column = int(rng.random() * side_length)
            # Negative indices implement the periodic boundary on both sides.
            neighbor_sum = (
                grid[row - 1, column]
                + grid[row + 1 - side_length, column]
                + grid[row, column - 1]
                + grid[row, column + 1 - side_length]
            )
            grid[row, column] = 1 if rng.random() < up_probabilities[neighbor_sum + NEIGHBOR_COUNT] else -1
        order[sweep] = abs(grid.mean())


def ising(beta: float, size: int = 48, sweeps: int = 2000, seed: int = 0) -> IsingRun:
    """Simulate logit dynamics of the coordination game on a grid with periodic boundaries.

    All players start with the same action, because a random start can form long-lived metastable stripes.

    Args:
        beta: The inverse temperature of the logit response. With 0, actions are sampled uniformly.
        size: The side length of the grid.
        sweeps: The length of the run, in updates per player.
        seed: The random seed.

    Returns:
        `grid`, the final actions as +1 and −1; `order`, the absolute value of the mean action after each sweep; and
        `settled_order`, the mean of `order` over the second half.

    Raises:
        GameoptError: If an argument is out of range, or `size`² × `sweeps` exceeds 10¹⁰.
    """
    size = whole_number(size, "size", 2, MAX_SIZE)
    sweeps = whole_number(sweeps, "number of sweeps", 1, MAX_SWEEPS)
    if not beta >= 0:
        raise GameoptError(f"beta must be at least 0, got {beta!r}.")
    if size**2 * sweeps > MAX_UPDATES:
        raise GameoptError(f"size² × sweeps must be at most {MAX_UPDATES:,}, got size={size} and sweeps={sweeps}.")
    ising_run = IsingRun(np.ones((size, size), np.int8), np.empty(sweeps))
    up_probabilities = expit(2 * min(beta, SATURATION_BETA) * np.arange(-NEIGHBOR_COUNT, NEIGHBOR_COUNT + 1))
    _run_sweeps(ising_run.grid, up_probabilities, create_rng(seed), ising_run.order)
    return ising_run


def onsager_order(beta: ArrayLike) -> Array:
    """Compute the order parameter of an infinite grid, by the formula of Onsager and Yang.

    Args:
        beta: The inverse temperature, as a scalar or an array.

    Returns:
        The spontaneous magnetization for each `beta`, which is 0 up to `CRITICAL_BETA`.

    References:
        Yang (1952), "The spontaneous magnetization of a two-dimensional Ising model".
    """
    clipped_beta = np.clip(beta, CRITICAL_BETA / 2, 50)  # The result is constant outside, where terms could overflow.
    return np.maximum(1 - np.sinh(2 * clipped_beta) ** -4.0, 0) ** 0.125
