"""The base class of search spaces: bounds, the map from the unit cube, sampling and validation."""

import math
import reprlib
from collections.abc import Callable, Mapping, Sized
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gameopt.core.errors import GameoptError
from gameopt.core.typing import Array

from .text_format import TextFormat, create_length_error

MAX_GENES = 1_000_000
NEIGHBOR_STEP = 0.1
"""The fraction of a gene's range by which a neighbor differs. For an integer gene it is rounded, to at least 1."""
GENE_TOLERANCE = 1e-9
"""Real genes that differ by less than this fraction of their range are equal."""
MAX_LOG2_SIZE = 1000
"""A larger space has `size` infinity, because a float overflows at 2**1024."""
_VALIDATION_SAMPLE_COUNT = 20

# The values of `Space.get_gene_types`.
REAL_GENE = 0
INTEGER_GENE = 1
CATEGORICAL_GENE = 2


def _is_builtin(definition: type | Callable[..., object]) -> bool:
    return str(definition.__module__).startswith("gameopt.core.spaces.")


class Space:
    """A search space: a box of `n_var` genes, each between its `low` and `high`.

    It corresponds to pymoo's `n_var`, `xl`, `xu` and `vtype`, and determines the operators. Use one of its subclasses.

    Args:
        n_var: The number of genes.
        low: The lower bound: one number, or one per gene.
        high: The upper bound: one number, or one per gene.

    Raises:
        GameoptError: If `n_var` is not from 1 to 1,000,000, or if the bounds are not finite with `low <= high`.
    """

    dtype: type = np.float64
    """The NumPy type of a genome."""
    whole = False
    """Whether genes are integers."""
    has_equal_bins = True
    """Whether `from_unit` divides the unit interval of an integer gene into one equal bin per value."""
    start: tuple[Array, Array] | None = None
    """The lower and upper bounds of initial populations, if they are narrower than the space."""
    named: Mapping[str, Array] = MappingProxyType({})
    """Genomes by name, which a game may set. A name is then accepted wherever a genome is."""

    def __init__(self, n_var: int, low: ArrayLike, high: ArrayLike) -> None:
        if not isinstance(n_var, int | np.integer) or not 1 <= n_var <= MAX_GENES:
            raise GameoptError(f"A genome has 1 to {MAX_GENES:,} genes, but got n_var={n_var!r}.")
        self.n_var = int(n_var)
        try:
            if any(isinstance(bound, Sized) and np.iterable(bound) and len(bound) > n_var for bound in (low, high)):
                raise ValueError  # Before NumPy materializes a lazy sequence such as a range.
            self.low = np.full(n_var, low, dtype=float)
            self.high = np.full(n_var, high, dtype=float)
        except ValueError:
            raise GameoptError(
                f"Each bound, low and high, must be one number or n_var={n_var} numbers, "
                f"but got low={reprlib.repr(low)} and high={reprlib.repr(high)}."
            ) from None
        is_valid = np.isfinite(self.low) & np.isfinite(self.high) & (self.low <= self.high)
        if not is_valid.all():
            gene_index = is_valid.argmin()
            raise GameoptError(
                f"Bounds must be finite, with low at most high, but gene {gene_index + 1} has "
                f"low={self.low[gene_index]:g} and high={self.high[gene_index]:g}."
            )
        self._max_low = float(self.low.max())
        self._min_high = float(self.high.min())
        self._has_custom_mapping = not _is_builtin(type(self).from_unit)
        self._has_custom_repair = not _is_builtin(type(self).repair)
        self.is_restricted = self._has_custom_mapping or self._has_custom_repair or not _is_builtin(type(self).nearest)
        """Whether a subclass excludes points that the built-in variation operators can produce."""

    @property
    def text_format(self) -> TextFormat:
        """The converter between this space's genomes and text."""
        return TextFormat(self)

    def repair(self, X: Array) -> Array:
        """Map points of the box to valid genomes. Override this method if only a subset of the box is valid.

        Args:
            X: (n, n_var) points of the box.

        Returns:
            A valid genome for each row. A row that is already valid must be unchanged.
        """
        return X

    def _apply_repair(self, X: Array) -> Array:
        if not (self._has_custom_repair and X.size):
            return X
        return np.asarray(self.repair(X.reshape(-1, self.n_var).astype(self.dtype))).reshape(X.shape)

    def validate_definition(self) -> None:
        """Raise `GameoptError` if `nearest` changes valid genomes, as it does if a subclass's maps are inconsistent."""
        if not self.is_restricted:
            return
        rng = np.random.default_rng(0)
        sampled_X = self.sample(_VALIDATION_SAMPLE_COUNT, rng)
        mapped_X = self.from_unit(rng.random((_VALIDATION_SAMPLE_COUNT, self.n_var)))
        X = self.check(np.vstack([sampled_X, mapped_X]))
        if self._find_changed_genes(self.nearest(X), X).any():
            raise GameoptError(
                f"{type(self).__name__}.nearest modifies valid genomes. Define to_unit as the inverse of from_unit, "
                "or override only repair(self, X)."
            )

    def _find_changed_genes(self, changed_X: Array, original_X: Array) -> Array:
        tolerance = 0 if self.whole else GENE_TOLERANCE * (self.high - self.low)
        return np.abs(changed_X.astype(float) - original_X) > tolerance

    def get_gene_types(self) -> Array:
        """Return `REAL_GENE`, `INTEGER_GENE` or `CATEGORICAL_GENE` for each gene."""
        return np.full(self.n_var, INTEGER_GENE if self.whole else REAL_GENE)

    def labels(self) -> list[str]:
        """Return the default names of the genes.

        Returns:
            `n_var` labels, such as "x1".
        """
        return [f"x{index + 1}" for index in range(self.n_var)]

    def decode(self, genome: Array) -> Any:
        """Convert a genome to the value that it encodes.

        Args:
            genome: One row.

        Returns:
            By default, an array of this space's `dtype`.
        """
        return np.asarray(genome).astype(self.dtype)

    def encode(self, value: Any) -> Array:
        """Convert a value to its genome. This is the inverse of `decode`.

        Args:
            value: A value in the form that `decode` returns.

        Returns:
            One row.

        Raises:
            GameoptError: If `value` is not in the space.
        """
        return np.asarray(self.check([value])[0])

    @property
    def size(self) -> float:
        """The number of genomes, which may be infinite."""
        return math.inf

    def enumerate_genomes(self, start: int, stop: int) -> Array:
        """Return the genomes with indices `start` to `stop` - 1 in lexicographic order. `size` must be finite."""
        return self.nearest(self._decode_indices(np.arange(start, stop)))

    def _decode_indices(self, indices: Array) -> Array:
        """Return the mixed-radix digits of `indices`, as genomes."""
        radices = (self.high - self.low + 1).astype(np.int64)
        strides = np.append(np.cumprod(radices[:0:-1])[::-1], 1)
        return (indices[:, None] // strides % radices + self.low).astype(self.dtype)

    def from_unit(self, U: Array) -> Array:
        """Map points of the unit cube to genomes. Continuous optimizers search every space through this map.

        Args:
            U: (n, n_var) numbers from 0 to 1.

        Returns:
            (n, n_var) genomes.
        """
        X = np.minimum(self.low + U * (self.high - self.low), self.high)
        return self._apply_repair(np.round(X).astype(self.dtype) if self.whole else X)

    def to_unit(self, X: Array, rng: np.random.Generator) -> Array:
        """Map genomes to the unit cube. An integer gene corresponds to an interval, from which a point is drawn.

        Args:
            X: (n, n_var) genomes.
            rng: The generator for that draw.

        Returns:
            (n, n_var) points that `from_unit` maps to `X`.
        """
        widths = self.high - self.low + self.whole
        return (X - self.low + (rng.random(X.shape) if self.whole else 0)) / np.where(widths > 0, widths, 1)

    def nearest(self, X: Array) -> Array:
        """Project points of the box, such as blends of two parents, onto valid genomes.

        Args:
            X: (n, n_var) points.

        Returns:
            (n, n_var) genomes.
        """
        if self.whole and X.dtype.kind in "fO":
            X = np.round(X.astype(float, copy=False))
        if self._has_custom_mapping and X.size:  # Such a space contains only the image of `from_unit`.
            X = self.from_unit(self.to_unit(X, np.random.default_rng(0)))
        return self._apply_repair(X)

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        """Draw uniformly random genomes.

        Args:
            n: The number of genomes.
            rng: The generator to draw from.

        Returns:
            (n, n_var) genomes.
        """
        return self.from_unit(rng.random((n, self.n_var)))

    def scale_to_start_box(self, U: Array) -> Array:
        """Map the points `U` from the unit cube to its sub-box that corresponds to `start`."""
        if self.start is None:
            return U
        low, high = self.start
        return (low - self.low + U * (high - low)) / np.where(self.high > self.low, self.high - self.low, 1)

    def scale_from_start_box(self, U: Array) -> Array:
        """Apply the inverse of `scale_to_start_box` to `U`."""
        low = self.scale_to_start_box(np.zeros(self.n_var))
        high = self.scale_to_start_box(np.ones(self.n_var))
        return (U - low) / np.where(high > low, high - low, 1)

    def initial(self, n: int, rng: np.random.Generator) -> Array:
        """Draw random genomes for an initial population.

        Args:
            n: The number of genomes.
            rng: The generator to draw from.

        Returns:
            (n, n_var) genomes. They lie within `start`, if that is set.
        """
        if self.start is None:
            return self.sample(n, rng)
        return self.from_unit(self.scale_to_start_box(rng.random((n, self.n_var))))

    def get_adjacent_values(self, X: Array) -> list[Array]:
        """Return `X` with every gene decreased by one step, and `X` with every gene increased, within the bounds."""
        steps = NEIGHBOR_STEP * (self.high - self.low)
        if self.whole:
            steps = np.maximum(np.round(steps), 1)
        return [np.clip(X + direction * steps, self.low, self.high).astype(self.dtype) for direction in (-1, 1)]

    def generate_neighbors(self, genome: Array, gene_indices: Array) -> list[Array]:
        """Return one batch per type of change. Row i of a batch is `genome` with gene `gene_indices[i]` changed."""
        is_changed = np.arange(self.n_var) == gene_indices[:, None]
        return [self.nearest(np.where(is_changed, values, genome)) for values in self.get_adjacent_values(genome)]

    def check(self, X: Any) -> Array:
        """Validate genomes, and convert them to an array.

        Args:
            X: One genome or several: rows of numbers, or strings that `parse` accepts.

        Returns:
            A new (n, n_var) array of this space's `dtype`.

        Raises:
            GameoptError: If a genome is not in the space. The message names the gene.
        """
        X = self._convert_to_rows(X)
        # argmin and argmax, which also find a NaN, cost a fraction of min and max on a small batch.
        if X.size and not (X.item(X.argmin()) >= self._max_low and X.item(X.argmax()) <= self._min_high):
            self._reject_genes(X, ~((self.low <= X) & (self.high >= X)), "is outside {low:g} to {high:g}")
        if self.whole and X.dtype.kind == "f":
            self._reject_genes(X, np.round(X) != X, "is not an integer")
        if self._has_custom_repair:
            is_repaired = self._find_changed_genes(self._apply_repair(X), X)
            self._reject_genes(X, is_repaired, f"makes the genome invalid in {type(self).__name__}")
        return X.astype(self.dtype, order="C")

    def _convert_to_rows(self, genomes: object) -> Array:
        """Convert `genomes` to a numeric (n, n_var) array, without validating its values."""
        if isinstance(genomes, np.ndarray) and genomes.dtype.kind in "biuf":
            X = np.asarray(genomes)
        else:
            X = self.text_format.convert_to_array(genomes)
        if X.ndim == 1:
            X = X.reshape(1, -1) if X.size else X.reshape(0, self.n_var)
        if X.ndim != 2:
            raise GameoptError(f"Genomes must be an array of shape (n, {self.n_var}), not {X.shape}.")
        if X.shape[1] != self.n_var:
            raise create_length_error(self.n_var, X.shape[1])
        return X

    def _reject_genes(self, X: Array, is_invalid: Array, reason_template: str) -> None:
        """Raise `GameoptError` for the first gene of `X` at which `is_invalid` is true, if there is one."""
        if is_invalid.any():
            genome_index, gene_index = np.argwhere(is_invalid)[0]
            reason = reason_template.format(low=self.low[gene_index], high=self.high[gene_index])
            location = f" of genome {genome_index + 1}" if len(X) > 1 else ""
            raise GameoptError(f"Gene {gene_index + 1}{location} is {X[genome_index, gene_index]:g}, which {reason}.")

    def parse(self, text: str) -> Array:
        """Parse a genome's name or text. This is the inverse of `format`.

        Args:
            text: A key of `named`, or a genome as `format` writes it.

        Returns:
            One row. Unlike `check`, this method does not validate the bounds.

        Raises:
            GameoptError: If `text` is malformed, or is an unknown name.

        Example:
            >>> space = gameopt.Integers(3, 0, 9)
            >>> space.named = {"cautious": space.check([1, 1, 1])[0]}
            >>> space.parse("cautious").tolist(), space.format(space.check("4 0 2")[0])
            ([1, 1, 1], '4 0 2')
        """
        return self.text_format.parse_genome(text)

    def format(self, genome: Array) -> str:
        """Format a genome for display.

        Args:
            genome: One row.

        Returns:
            Short text, in which real genes are rounded. Files hold them in full precision.
        """
        return self.text_format.format_genome(genome)

    def format_in_full(self, genome: Array) -> str:
        """Format a genome in full precision.

        Args:
            genome: One row.

        Returns:
            Text from which `parse` recovers `genome` exactly.
        """
        return self.text_format.format_exactly(genome)

    def is_genome_literal(self, argument: str) -> bool:
        """Return whether `argument` is a genome's text or name, rather than a path. Existing paths take precedence."""
        return self.text_format.is_genome_literal(argument)

    def is_name_without_genome(self, row: object) -> bool:
        """Return whether `row` is a key of `named` that has no genome. The game may still be able to score it."""
        return self.text_format.is_name_without_genome(row)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON data that `create_space` accepts. A user's subclass is described as its built-in base."""
        class_name = next(filter(_is_builtin, type(self).__mro__)).__name__
        if class_name == "Space":
            class_name = "Integers" if self.whole else "Reals"
        return {"type": class_name, **self._get_constructor_arguments()}

    def _get_constructor_arguments(self) -> dict[str, object]:
        low, high = (bound[0].item() if np.ptp(bound) == 0 else bound.tolist() for bound in (self.low, self.high))
        return {"n_var": self.n_var, "low": low, "high": high}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._get_constructor_arguments().values()))})"
