"""A sampling reference implementation of the gan generators, on the default span and bins."""

import numpy as np
from scipy import stats


def sample_generator(genes, sample_count, rng):
    """Return `sample_count` outputs of the generator `genes`."""
    slopes, centers, weights = np.split(genes[:-2], 3)
    z = rng.choice(stats.norm.ppf((np.arange(64) + 0.5) / 64), (sample_count, 1))
    output = 0.5 * np.tanh(8 * slopes * (z - 1.5 * centers)) @ weights + 0.5 * genes[-2] * z[:, 0] + genes[-1]
    return 3 * output + rng.normal(0, 0.1, sample_count)


def compute_histogram(samples):
    """Return the fraction of `samples` in each bin, followed by the fraction outside."""
    bin_fractions = np.histogram(samples, np.linspace(-3, 3, 61))[0] / len(samples)
    return np.append(bin_fractions, 1 - bin_fractions.sum())
