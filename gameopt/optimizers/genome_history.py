"""The genomes that a search has proposed, so that it can avoid scoring them again."""

import numpy as np

from gameopt.core.spaces import Space
from gameopt.core.typing import Array

SMALL_SPACE_SIZE = 2**16
"""The largest `Space.size` at which a run with a typical budget can exhaust a space."""
MAX_HASH_COUNT = 2**20
"""The history retains between `MAX_HASH_COUNT` and `2 * MAX_HASH_COUNT` of the most recent genome hashes."""
SAMPLE_ROUND_COUNT = 8
MIN_SAMPLE_COUNT = 128
ENUMERATION_CHUNK_SIZE = 4096


class GenomeHistory:
    """A set of genomes, stored as 64-bit hashes."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._hashes: set[int] = set()
        self._older_hashes: set[int] = set()
        self._enumerated_count = 0

    def add_genomes(self, X: Array, max_count: int | None = None) -> Array:
        """Add the rows of `X` that are new, at most `max_count` of them, and return their mask."""
        if len(self._hashes) > MAX_HASH_COUNT:
            self._older_hashes = self._hashes
            self._hashes = set()
        X = np.ascontiguousarray(X, self._space.dtype)
        hashes = self._hashes
        new_rows: list[int] = []
        for row, genome_hash in enumerate(map(hash, X.view(f"V{X.shape[1] * X.itemsize}").ravel().tolist())):
            if len(new_rows) == max_count:
                break
            if genome_hash not in hashes and genome_hash not in self._older_hashes:
                hashes.add(genome_hash)
                new_rows.append(row)
        is_new = np.zeros(len(X), dtype=bool)
        is_new[new_rows] = True
        return is_new

    def sample_new_genomes(self, genome_count: int, rng: np.random.Generator) -> Array:
        """Add and return `genome_count` new genomes, or fewer if neither sampling nor enumeration finds more.

        A space of more than `MAX_HASH_COUNT` genomes is only sampled.
        """
        space = self._space
        genomes = space.check([])
        for _ in range(SAMPLE_ROUND_COUNT):
            candidates = space.sample(max(genome_count, MIN_SAMPLE_COUNT), rng)
            genomes = np.vstack([genomes, candidates[self.add_genomes(candidates, genome_count - len(genomes))]])
            if len(genomes) == genome_count:
                break
        while len(genomes) < genome_count and self._enumerated_count < space.size <= MAX_HASH_COUNT:
            stop_index = min(self._enumerated_count + ENUMERATION_CHUNK_SIZE, int(space.size))
            candidates = space.enumerate_genomes(self._enumerated_count, stop_index)
            genomes = np.vstack([genomes, candidates[self.add_genomes(candidates, genome_count - len(genomes))]])
            if len(genomes) < genome_count:  # Otherwise the rest of this chunk may hold new genomes.
                self._enumerated_count = stop_index
        return genomes.astype(space.dtype, copy=False)
