"""The space of permutations."""

import math
from typing import override

import numpy as np

from gameopt.core.errors import GameoptError
from gameopt.core.typing import Array

from .numeric import Integers

_FACTORIAL_LIMIT = 170
"""From this length on, `size` is infinite, because the factorial approaches the maximum float."""


class Permutation(Integers):
    """The integers 0 to `n_var` - 1, each once, in any order.

    Args:
        n_var: The number of items, at least 2.

    Raises:
        GameoptError: If `n_var` is not an integer of at least 2.
    """

    has_equal_bins = False

    def __init__(self, n_var: int) -> None:
        if not isinstance(n_var, int | np.integer) or n_var < 2:
            raise GameoptError(f"A permutation needs the number of items, at least 2, but got n_var={n_var!r}.")
        super().__init__(n_var, 0, n_var - 1)

    @property
    @override
    def size(self) -> float:
        return math.factorial(self.n_var) if self.n_var < _FACTORIAL_LIMIT else math.inf

    @override
    def _decode_indices(self, indices: Array) -> Array:
        """Decode the Lehmer code of each of `indices`."""
        X: Array = np.zeros((len(indices), self.n_var), self.dtype)
        for gene_index in reversed(range(self.n_var)):
            indices, X[:, gene_index] = np.divmod(indices, self.n_var - gene_index)
            X[:, gene_index + 1 :] += X[:, gene_index + 1 :] >= X[:, [gene_index]]
        return X

    @override
    def from_unit(self, U: Array) -> Array:
        """Sort the items by the random keys `U` (Bean, 1994), and return their order."""
        return self._apply_repair(np.argsort(U, kind="stable"))

    @override
    def to_unit(self, X: Array, rng: np.random.Generator) -> Array:
        return super().to_unit(np.argsort(X, kind="stable"), rng)

    @override
    def nearest(self, X: Array) -> Array:
        """Return the rank of each gene within its row of `X`."""
        return super().nearest(np.argsort(np.argsort(X, kind="stable")))

    @override
    def generate_neighbors(self, genome: Array, gene_indices: Array) -> list[Array]:
        """Swap each gene with its predecessor in the first batch, and with its successor in the second."""
        row_indices = np.arange(len(gene_indices))
        batches = []
        for direction in (-1, 1):
            adjacent_indices = np.clip(gene_indices + direction, 0, self.n_var - 1)
            batch = np.tile(genome, (len(gene_indices), 1))
            batch[row_indices, gene_indices] = genome[adjacent_indices]
            batch[row_indices, adjacent_indices] = genome[gene_indices]
            batches.append(self._apply_repair(batch))
        return batches

    @override
    def check(self, X: object) -> Array:
        genomes = super().check(X)
        is_missing = np.ones(genomes.shape, dtype=bool)
        np.put_along_axis(is_missing, genomes, False, axis=1)
        if is_missing.any():
            genome_index, missing_item = np.argwhere(is_missing)[0]
            genome_label = f"genome {genome_index + 1}" if len(genomes) > 1 else "this genome"
            raise GameoptError(
                f"A permutation holds each of 0 to {self.n_var - 1} once, but {genome_label} lacks {missing_item}."
            )
        return genomes

    @override
    def _get_constructor_arguments(self) -> dict[str, object]:
        return {"n_var": self.n_var}
