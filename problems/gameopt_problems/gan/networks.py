"""Generators and discriminators, evaluated without sampling as distributions and outputs over fixed bins.

Positions are scaled so that the bins span −1 to 1. A final overflow bin represents all values outside. Each network
has one hidden layer. Its genome holds the nodes' slopes, centers and output weights, followed by two more genes.
"""

from functools import cache

import numpy as np
from scipy.special import expit, ndtr, ndtri

from gameopt import Array

LATENT_VALUES = ndtri((np.arange(64) + 0.5) / 64)
"""A generator's input is uniform on these quantiles of the standard normal distribution."""
GRID_POINTS_PER_BIN = 4
MAX_OUTPUT = 1.5
DISCRIMINATOR_GAIN = 10


def compute_genome_length(hidden_count: int) -> int:
    """Return the number of genes of one network with `hidden_count` hidden nodes."""
    return 3 * hidden_count + 2


def _apply_hidden_layer(X: Array, inputs: Array, max_slope: float, max_center: float) -> Array:
    slopes, centers, weights = np.split(X[:, :-2, None], 3, axis=1)
    return (weights * np.tanh(max_slope * slopes * (inputs - max_center * centers))).sum(axis=1)


@cache
def _build_noise_kernel(bin_count: int) -> tuple[Array, Array]:
    """Return the grid of outputs, and each point's bin probabilities under normal noise with a deviation of one bin."""
    grid = np.linspace(-MAX_OUTPUT, MAX_OUTPUT, round(MAX_OUTPUT * bin_count * GRID_POINTS_PER_BIN) + 1)
    bin_probabilities = np.diff(ndtr((np.linspace(-1, 1, bin_count + 1) - grid[:, None]) * bin_count / 2), axis=1)
    return grid, np.column_stack([bin_probabilities, np.maximum(1 - bin_probabilities.sum(axis=1), 0)])


def compute_distributions(X: Array, bin_count: int) -> Array:
    """Return the distribution of each generator in `X`, whose last two genes are a skip weight and a bias."""
    grid, kernel = _build_noise_kernel(bin_count)
    hidden_outputs = _apply_hidden_layer(X, LATENT_VALUES, max_slope=8, max_center=1.5)
    outputs = 0.5 * hidden_outputs + 0.5 * X[:, -2, None] * LATENT_VALUES + X[:, -1, None]
    grid_indices = np.clip(np.round((outputs + MAX_OUTPUT) / (grid[1] - grid[0])), 0, len(grid) - 1).astype(int)
    return np.array([kernel[indices].mean(axis=0) for indices in grid_indices]).reshape(len(X), bin_count + 1)


def compute_discriminator_outputs(X: Array, bin_count: int) -> Array:
    """Return each discriminator's output per bin. The last two genes of `X` are a bias and the overflow bin's logit."""
    bin_centers = (np.arange(bin_count) + 0.5) * 2 / bin_count - 1
    inside_logits = _apply_hidden_layer(X, bin_centers, max_slope=40, max_center=1) + X[:, -2, None]
    return expit(DISCRIMINATOR_GAIN * np.column_stack([inside_logits, X[:, -1]]))


def compute_payoffs(distributions: Array, discriminator_outputs: Array, target_distribution: Array) -> Array:
    """Return the generator's payoff E_G[D] + E_R[1 − D], with shape (generators, discriminators)."""
    return 1 + np.einsum("gc,dc->gd", distributions - target_distribution, discriminator_outputs)


def compute_max_generator_payoffs(discriminator_outputs: Array, target_distribution: Array) -> Array:
    """Return the payoff of a best-response generator against each discriminator.

    The payoff is linear in the generator's distribution, so a generator with a constant output is optimal.
    """
    _, kernel = _build_noise_kernel(len(target_distribution) - 1)
    return compute_payoffs(kernel, discriminator_outputs, target_distribution).max(axis=0)


def compute_overlap(distributions: Array, target_distribution: Array) -> Array:
    """Return 1 minus the total variation distance: a generator's payoff against a best-response discriminator."""
    return np.minimum(distributions, target_distribution).sum(axis=-1)
