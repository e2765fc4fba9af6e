"""Variation of discrete genes for `guided`, where gene usage cannot direct the search.

The compiled kernel changes one used gene, and relies on the drift of unused genes for larger steps. If every gene is
used, or a constraint couples the genes, an improvement often needs several simultaneous changes.
"""

from collections.abc import Iterator

import numpy as np

from gameopt.core.spaces import Bits, Mixed, Permutation, Space
from gameopt.core.spaces.base import CATEGORICAL_GENE, REAL_GENE
from gameopt.core.typing import Array
from gameopt.optimizers.genome_history import GenomeHistory

EXTRA_MUTATION_RATE = 0.5
"""The probability of each further mutation of a child, so that their number is geometrically distributed."""
RETRY_COUNT = 6
"""The maximum number of mutations of a duplicate child before a random new genome replaces it."""


def find_permutations(space: Space, offset: int = 0) -> Iterator[slice]:
    """Yield the genes of each `Permutation` in `space`, whose first gene has the index `offset`."""
    if isinstance(space, Permutation):
        yield slice(offset, offset + space.n_var)
    elif isinstance(space, Mixed):
        for component, genes in space.component_slices:
            yield from find_permutations(component, offset + genes.start)


def mutate_permutations(X: Array, rng: np.random.Generator) -> Array:
    """Return each row of `X` after one inversion, swap or insertion between two random indices."""
    row_count, gene_count = X.shape
    source_index = rng.integers(gene_count, size=(row_count, 1))
    target_index = (source_index + rng.integers(1, gene_count, size=(row_count, 1))) % gene_count
    indices = np.arange(gene_count)
    in_segment = (np.minimum(source_index, target_index) <= indices) & (
        indices <= np.maximum(source_index, target_index)
    )
    inversion = np.where(in_segment, source_index + target_index - indices, indices)
    swap = np.where((indices == source_index) | (indices == target_index), inversion, indices)
    insertion = np.where(
        indices == target_index, source_index, indices + in_segment * np.sign(target_index - source_index)
    )
    move_indices = [inversion, swap, insertion]
    gather_indices = np.choose(rng.integers(len(move_indices), size=(row_count, 1)), move_indices)
    return np.take_along_axis(X, gather_indices, axis=1)


def cross_permutations(X: Array, mates: Array, rng: np.random.Generator) -> Array:
    """Return each row of `X` with the items of a random segment sorted into their order in that row of `mates`."""
    start, stop = np.sort(rng.integers(X.shape[1] + 1, size=(2, len(X), 1)), axis=0)
    indices = np.arange(X.shape[1])
    mate_indices = np.take_along_axis(mates.argsort(axis=1), X.astype(np.int64), axis=1)
    sort_keys = np.where((start <= indices) & (indices < stop), start + mate_indices / X.shape[1], indices)
    return np.take_along_axis(X, sort_keys.argsort(axis=1), axis=1)


class DiscreteVariation:
    """Applies crossover, permutation operators and extra mutations to the children from `generate_children`."""

    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self._space = space
        self._rng = rng
        self._permutations = list(find_permutations(space))
        gene_types = space.get_gene_types()
        self._is_unordered = gene_types == CATEGORICAL_GENE
        self._mutable_genes = np.flatnonzero((gene_types != REAL_GENE) & (space.low < space.high))

    def vary_children(self, children: Array, parents: Array, mates: Array, is_crossover: Array) -> Array:
        """Return `children` crossed with `mates` where `is_crossover`, with valid permutations, and mutated further."""
        crossover_rows = np.flatnonzero(is_crossover)
        is_inherited = self._rng.random((len(crossover_rows), children.shape[1])) < 0.5
        children[crossover_rows] = np.where(is_inherited, mates[crossover_rows], parents[crossover_rows])
        for genes in self._permutations:  # The kernel treats their genes as independent integers.
            mutated_rows = np.flatnonzero(~is_crossover & (children[:, genes] != parents[:, genes]).any(axis=1))
            children[mutated_rows, genes] = mutate_permutations(parents[mutated_rows, genes], self._rng)
            children[crossover_rows, genes] = cross_permutations(
                parents[crossover_rows, genes], mates[crossover_rows, genes], self._rng
            )
        mutation_counts = self._rng.geometric(1 - EXTRA_MUTATION_RATE, len(children)) - 1
        if len(self._mutable_genes) < self._space.n_var:  # The rate per gene is the same for every space.
            mutation_counts = self._rng.binomial(mutation_counts, len(self._mutable_genes) / self._space.n_var)
        for step in range(mutation_counts.max(initial=0)):
            self._mutate_rows(children, np.flatnonzero(mutation_counts > step))
        return children

    def replace_duplicates(self, X: Array, history: GenomeHistory) -> Array:
        """Return `X` with new genomes replacing those in `history`. Rows are missing if the space is exhausted."""
        rows = np.flatnonzero(~history.add_genomes(X))
        for _ in range(RETRY_COUNT):
            if not len(rows):
                return X
            self._mutate_rows(X, rows)
            X[rows] = self._space.nearest(X[rows])
            rows = rows[~history.add_genomes(X[rows])]
        replacements = history.sample_new_genomes(len(rows), self._rng)
        X[rows[: len(replacements)]] = replacements
        return np.delete(X, rows[len(replacements) :], axis=0)

    def _balance_flips(self, X: Array, genes: Array) -> None:
        """Redraw `genes`, one per row of `X`, so that clearing a bit is as likely as setting one.

        In a sparse genome, such as a set cover, uniform draws would rarely clear one bit and set another.
        """
        is_candidate = (self._rng.random((len(X), 1)) < 0.5) == X
        cumulative_counts = is_candidate.cumsum(axis=1)
        thresholds = self._rng.random((len(X), 1)) * cumulative_counts[:, -1:]
        np.copyto(genes, (cumulative_counts > thresholds).argmax(axis=1), where=cumulative_counts[:, -1] > 0)

    def _mutate_rows(self, X: Array, rows: Array) -> None:
        """Change one random discrete gene in each of the `rows` of `X`, or the permutation that contains it."""
        if not len(self._mutable_genes):
            return
        genes = self._mutable_genes[self._rng.integers(len(self._mutable_genes), size=len(rows))]
        if isinstance(self._space, Bits):
            self._balance_flips(X[rows], genes)
        for permutation in self._permutations:
            is_inside = (permutation.start <= genes) & (genes < permutation.stop)
            X[rows[is_inside], permutation] = mutate_permutations(X[rows[is_inside], permutation], self._rng)
            rows = rows[~is_inside]
            genes = genes[~is_inside]
        gene_values = X[rows, genes]
        low = self._space.low[genes]
        high = self._space.high[genes]
        step_draws, direction_draws = self._rng.random((2, len(rows)))
        resampled_categories = (gene_values + 1 + np.floor(step_draws * high)) % (np.abs(high) + 1)
        steps = np.round((high - low) ** (step_draws**2))
        is_upward = (gene_values <= low) | ((gene_values < high) & (direction_draws < 0.5))
        stepped_values = np.where(
            is_upward, np.minimum(gene_values + steps, high), np.maximum(gene_values - steps, low)
        )
        X[rows, genes] = np.where(self._is_unordered[genes], resampled_categories, stepped_values)
