"""Caches the scores of an optimizer's survivors, so that its last population need not be evaluated again."""

import numpy as np

from gameopt.core.result import ScoredGenomes
from gameopt.core.spaces import Space
from gameopt.core.typing import Array
from gameopt.optimizers.base import Search

from .archive import BLOCK_ROWS, Archive


def _encode_rows(X: Array) -> list[bytes]:
    X = np.ascontiguousarray(X)
    return X.view(f"V{X.shape[1] * X.itemsize}").ravel().tolist()


class SurvivorScoreCache:
    """The scores of recent genomes. It evicts non-survivors in blocks, which is cheaper than in each generation."""

    def __init__(self, space: Space, archive: Archive) -> None:
        self._space = space
        self._archive = archive
        self._batches: list[ScoredGenomes] = []
        self._new_row_count = 0

    def add_generation(self, search: Search | None = None) -> None:
        """Cache the archive's last generation. Pass `search`, which enables eviction, only after its `tell`."""
        batch = ScoredGenomes(self._archive.last_generation.X, self._archive.last_generation.F)
        self._batches.append(batch)
        self._new_row_count += len(batch.X)
        if search and self._new_row_count >= BLOCK_ROWS:
            self._batches = [self.get_population(search), batch]
            self._new_row_count = 0

    def get_population(self, search: Search) -> ScoredGenomes:
        """Return the survivors of `search` with their scores, or the last batch if it has no survivors."""
        survivors = search.survivors()
        if survivors is None:
            return self._batches[-1]
        X = np.concatenate([batch.X for batch in self._batches])
        F = np.concatenate([batch.F for batch in self._batches])
        row_by_key = dict(zip(_encode_rows(X), range(len(X)), strict=True))
        survivor_keys = _encode_rows(np.asarray(survivors, self._space.dtype))
        rows = [row_by_key[key] for key in survivor_keys if key in row_by_key]
        return ScoredGenomes(X[rows], F[rows]) if rows else self._batches[-1]
