"""The Cartesian product of named spaces."""

import math
import reprlib
from collections.abc import Iterator, Mapping
from itertools import accumulate, pairwise
from typing import Any, override

import numpy as np

from gameopt.core.errors import GameoptError
from gameopt.core.typing import Array

from .base import MAX_LOG2_SIZE, Space
from .text_format import MixedFormat


class Mixed(Space):
    """Named components, concatenated in one row of numbers. `decode` splits a genome into its components.

    Args:
        **parts: The space of each component, by name.

    Raises:
        GameoptError: If `parts` is empty or holds another object than a space, or if two gene labels are equal.

    Example:
        >>> space = gameopt.Mixed(speed=gameopt.Reals(1), style=gameopt.Choice(["shy", "bold"]))
        >>> space.format(space.encode({"speed": [0.5], "style": "bold"}))
        'speed=0.5, style=bold'
    """

    has_equal_bins = False

    def __init__(self, /, **parts: Space) -> None:
        components = list(parts.values())
        if not components or not all(isinstance(component, Space) for component in components):
            raise GameoptError(
                "Mixed needs a space for each name, such as Mixed(speed=Reals(2), order=Permutation(7)), "
                f"but got {reprlib.repr(parts)}."
            )
        self.parts = parts
        offsets = [0, *accumulate(component.n_var for component in components)]
        gene_slices = [slice(start, stop) for start, stop in pairwise(offsets)]
        self.component_slices = list(zip(components, gene_slices, strict=True))
        """Each component's space, and the slice of its genes."""
        super().__init__(offsets[-1], *np.hstack([(component.low, component.high) for component in components]))
        self.whole = all(component.whole for component in components)
        self.dtype = np.int64 if self.whole else np.float64
        self.is_restricted |= any(component.is_restricted for component in components)
        if any(component.start is not None for component in components):
            low, high = np.hstack([component.start or (component.low, component.high) for component in components])
            self.start = low, high
        if len(set(self.labels())) < self.n_var:
            raise GameoptError(
                f"Two genes of Mixed({', '.join(parts)}) would have the same label. Rename a component. "
                f"The labels are {reprlib.repr(self.labels())}."
            )

    @property
    @override
    def text_format(self) -> MixedFormat:
        return MixedFormat(self)

    def _split_columns(self, X: Array) -> Iterator[tuple[Space, Array]]:
        """Yield each component's space with its columns of `X`."""
        return ((component, X[..., gene_slice]) for component, gene_slice in self.component_slices)

    def _split_genome(self, genome: Array) -> Iterator[tuple[str, Space, Array]]:
        """Yield each component's name, its space, and its genes of `genome` in its own dtype."""
        for name, (component, genes) in zip(self.parts, self._split_columns(genome), strict=True):
            if len(genes):  # A long genome may be truncated for display.
                yield name, component, genes.astype(component.dtype)

    def _join_columns(self, blocks: list[Array]) -> Array:
        return np.concatenate(blocks, axis=-1).astype(self.dtype, copy=False)

    @override
    def decode(self, genome: Array) -> dict[str, Any]:
        """Return the decoded value of each component of `genome`, by name."""
        genome = np.asarray(genome)
        if genome.shape != (self.n_var,):
            raise GameoptError(f"decode takes one genome of {self.n_var} genes, not an array of shape {genome.shape}.")
        return {name: component.decode(genes) for name, component, genes in self._split_genome(genome)}

    @override
    def encode(self, value: Mapping[str, object]) -> Array:
        if set(value) != set(self.parts):
            raise GameoptError(f"value must have exactly the keys {list(self.parts)}, but has {list(value)}.")
        blocks = [component.encode(value[name]) for name, component in self.parts.items()]
        return super().encode(self._join_columns(blocks))

    @override
    def labels(self) -> list[str]:
        labels = []
        for name, component in self.parts.items():
            suffixes = component.labels() if isinstance(component, Mixed) else range(1, component.n_var + 1)
            labels += [f"{name}_{suffix}" for suffix in suffixes] if component.n_var > 1 else [name]
        return labels

    @override
    def get_gene_types(self) -> Array:
        return np.concatenate([component.get_gene_types() for component in self.parts.values()])

    @property
    @override
    def size(self) -> float:
        component_sizes = [component.size for component in self.parts.values()]
        return math.inf if sum(map(math.log2, component_sizes)) > MAX_LOG2_SIZE else math.prod(component_sizes)

    @override
    def _decode_indices(self, indices: Array) -> Array:
        blocks = []
        for component in reversed(self.parts.values()):
            indices, component_indices = np.divmod(indices, int(component.size))
            blocks.append(component._decode_indices(component_indices))
        return self._join_columns(blocks[::-1])

    @override
    def from_unit(self, U: Array) -> Array:
        blocks = [component.from_unit(block) for component, block in self._split_columns(U)]
        return self._apply_repair(self._join_columns(blocks))

    @override
    def to_unit(self, X: Array, rng: np.random.Generator) -> Array:
        return np.concatenate([component.to_unit(block, rng) for component, block in self._split_columns(X)], axis=-1)

    @override
    def nearest(self, X: Array) -> Array:
        blocks = [component.nearest(block) for component, block in self._split_columns(X.astype(float))]
        return super().nearest(self._join_columns(blocks))

    @override
    def generate_neighbors(self, genome: Array, gene_indices: Array) -> list[Array]:
        """Delegate `gene_indices` to the components. A component with fewer neighbor batches cycles through them."""
        neighbors_by_component = [
            component.generate_neighbors(
                genome[gene_slice].astype(component.dtype),
                np.clip(gene_indices - gene_slice.start, 0, component.n_var - 1),
            )
            for component, gene_slice in self.component_slices
        ]
        batch_count = max(map(len, neighbors_by_component))
        batches = [np.tile(genome, (len(gene_indices), 1)) for _ in range(batch_count)]
        for (_, gene_slice), neighbors in zip(self.component_slices, neighbors_by_component, strict=True):
            is_in_component = (gene_slice.start <= gene_indices) & (gene_indices < gene_slice.stop)
            for index, batch in enumerate(batches):
                batch[is_in_component, gene_slice] = neighbors[index % len(neighbors)][is_in_component]
        return list(map(self._apply_repair, batches))

    @override
    def check(self, X: object) -> Array:
        rows = self._convert_to_rows(X)
        for name, (component, block) in zip(self.parts, self._split_columns(rows), strict=True):
            try:
                component.check(block)
            except GameoptError as error:
                raise GameoptError(f"In {name}: {error}") from None
        return super().check(rows)

    @override
    def _get_constructor_arguments(self) -> dict[str, object]:
        return {"parts": [[name, component.to_dict()] for name, component in self.parts.items()]}

    @override
    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={component!r}" for name, component in self.parts.items())
        return f"{type(self).__name__}({arguments})"
