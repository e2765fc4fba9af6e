"""Summaries of gene usage: the number of lookups of each gene during matches."""

import numpy as np

from gameopt.core.typing import Array

CUMULATIVE_SUM_TOLERANCE = 1e-12


def shares(usage: Array) -> Array:
    """Return each row of `usage` divided by its sum.

    Args:
        usage: Counts, with the genes in the last axis. A row of zeros is returned as zeros.
    """
    row_totals = usage.sum(axis=-1, keepdims=True)
    return np.divide(usage, row_totals, out=np.zeros(usage.shape), where=row_totals > 0)


def most_used(usage: Array, count: int) -> tuple[Array, float]:
    """Find the genes with the most lookups over all rows.

    Args:
        usage: (n, n_var) lookup counts.
        count: The number of genes to return.

    Returns:
        The gene indices, most used first, and their combined fraction of all lookups.
    """
    fractions = shares(usage.sum(axis=0))
    gene_indices = np.argsort(-fractions, kind="stable")[:count]
    return gene_indices, float(fractions[gene_indices].sum())


def concentration(usage: Array, count: int) -> float:
    """Return the fraction of a row's lookups in its `count` most used genes, averaged over the rows of `usage`.

    Args:
        usage: (n, n_var) lookup counts.
        count: The number of genes per row.
    """
    return float(np.sort(shares(usage), axis=1)[:, -count:].sum(axis=1).mean())


def consensus(bits: Array, usage: Array) -> tuple[Array, Array]:
    """Compute each bit's majority value, with the genomes weighted by their lookups of that bit.

    Args:
        bits: (n, n_var) genomes.
        usage: (n, n_var) lookup counts.

    Returns:
        The (n_var,) majority values, and the (n_var,) fractions of the lookups that read them.
    """
    lookup_totals = usage.sum(axis=0)
    set_fractions = np.divide(
        (bits * usage).sum(axis=0), lookup_totals, out=np.full(lookup_totals.shape, 0.5), where=lookup_totals > 0
    )
    return set_fractions > 0.5, np.maximum(set_fractions, 1 - set_fractions)


def covering(usage: Array, share: float) -> Array:
    """Return the indices of the fewest genes that account for `share` of one genome's lookups, most used first.

    Args:
        usage: (n_var,) lookup counts.
        share: A fraction from 0 to 1.
    """
    sorted_gene_indices = np.argsort(-usage, kind="stable")
    gene_count = np.searchsorted(np.cumsum(shares(usage)[sorted_gene_indices]), share - CUMULATIVE_SUM_TOLERANCE) + 1
    return sorted_gene_indices[: min(gene_count, np.count_nonzero(usage))]
