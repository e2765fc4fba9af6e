"""Numeric spaces: reals, rows of probabilities, integers and bits."""

import math
from typing import override

import numpy as np
from numpy.typing import ArrayLike

from gameopt.core.errors import GameoptError
from gameopt.core.typing import Array

from .base import MAX_LOG2_SIZE, Space
from .text_format import BitsFormat, IntegersFormat, TextFormat

MAX_INTEGER_BOUND = 2**52
"""Bounds are stored as floats, which must represent the width of the range exactly."""


class Reals(Space):
    """Real numbers between bounds.

    Args:
        n_var: The number of genes.
        low: The lower bound: one number, or one per gene.
        high: The upper bound: one number, or one per gene.
        start: Narrower bounds `(low, high)` for initial populations.

    Raises:
        GameoptError: If the bounds are invalid, or if `start` exceeds them.
    """

    def __init__(
        self, n_var: int, low: ArrayLike = 0.0, high: ArrayLike = 1.0, start: tuple[ArrayLike, ArrayLike] | None = None
    ) -> None:
        super().__init__(n_var, low, high)
        if start is not None:
            start_box = Space(n_var, *start)
            is_outside = (start_box.low < self.low) | (start_box.high > self.high)
            if is_outside.any():
                raise GameoptError(
                    f"start must lie within low and high, but gene {is_outside.argmax() + 1} has "
                    f"start=({start_box.low[is_outside][0]:g}, {start_box.high[is_outside][0]:g}), "
                    f"low={self.low[is_outside][0]:g} and high={self.high[is_outside][0]:g}."
                )
            self.start = start_box.low, start_box.high

    @override
    def _get_constructor_arguments(self) -> dict[str, object]:
        arguments = super()._get_constructor_arguments()
        if self.start is not None:
            arguments["start"] = np.array(self.start).tolist()
        return arguments


class Probabilities(Space):
    """`rows` rows of `length` weights in [0, 1]. `normalize` converts them to probabilities.

    Args:
        rows: The number of distributions.
        length: The number of outcomes in each distribution.

    Raises:
        GameoptError: If `rows` or `length` is below 1.
    """

    def __init__(self, rows: int, length: int) -> None:
        if rows < 1 or length < 1:
            raise GameoptError(f"Probabilities needs rows >= 1 and length >= 1, but got {rows=} and {length=}.")
        super().__init__(rows * length, 0.0, 1.0)
        self.rows = int(rows)
        self.length = int(length)

    def normalize(self, X: ArrayLike) -> Array:
        """Divide each row of weights by its sum. A row of zeros becomes the uniform distribution.

        Args:
            X: Genomes, with shape (..., n_var).

        Returns:
            Probabilities, with shape (..., rows, length).
        """
        X = np.asarray(X, dtype=float)
        weights = X.reshape(*X.shape[:-1], self.rows, self.length)
        row_sums = weights.sum(axis=-1, keepdims=True)
        return np.divide(weights, row_sums, out=np.full(weights.shape, 1 / self.length), where=row_sums > 0)

    @override
    def _get_constructor_arguments(self) -> dict[str, object]:
        return {"rows": self.rows, "length": self.length}


class Integers(Space):
    """Integers from `low` to `high`, inclusive.

    Args:
        n_var: The number of genes.
        low: The minimum: one number, or one per gene.
        high: The maximum: one number, or one per gene.

    Raises:
        GameoptError: If a bound is not an integer, or if its magnitude exceeds 2⁵².
    """

    dtype: type = np.int64
    whole = True

    def __init__(self, n_var: int, low: ArrayLike, high: ArrayLike) -> None:
        super().__init__(n_var, low, high)
        bounds = np.array([self.low, self.high])
        if len(invalid_bounds := bounds[(bounds % 1 != 0) | (np.abs(bounds) > MAX_INTEGER_BOUND)]):
            raise GameoptError(f"low and high must be integers of magnitude at most 2**52, not {invalid_bounds[0]}.")

    @property
    @override
    def text_format(self) -> TextFormat:
        return IntegersFormat(self)

    @property
    @override
    def size(self) -> float:
        value_counts = self.high - self.low + 1
        return math.inf if np.log2(value_counts).sum() > MAX_LOG2_SIZE else math.prod(map(int, value_counts))

    @override
    def from_unit(self, U: Array) -> Array:
        X = np.minimum(self.low + np.floor(U * (self.high - self.low + 1)), self.high)
        return self._apply_repair(X.astype(self.dtype))


class Bits(Integers):
    """Bits, stored as bool. As text, a genome is a string of the two `symbols`, or of 0 and 1.

    Args:
        n_var: The number of bits.
        symbols: Two characters, for 0 and for 1.

    Raises:
        GameoptError: If the symbols are equal ignoring case, or if they swap the digits 0 and 1.

    Example:
        >>> gameopt.Bits(3, symbols="CD").check("CDD").tolist()
        [[False, True, True]]
    """

    dtype: type = np.bool_

    def __init__(self, n_var: int, symbols: str = "01") -> None:
        super().__init__(n_var, 0, 1)
        if len(symbols) != 2 or len(set(symbols.upper())) != 2 or symbols[0] == "1" or symbols[1] == "0":
            raise GameoptError(f"Bits needs two different symbols, for 0 and then for 1, but got {symbols=}.")
        self.symbols = symbols

    @property
    @override
    def text_format(self) -> BitsFormat:
        return BitsFormat(self)

    @override
    def from_unit(self, U: Array) -> Array:
        return self._apply_repair(U >= 0.5)

    @override
    def sample(self, n: int, rng: np.random.Generator) -> Array:
        return super().sample(n, rng) if self.is_restricted else rng.integers(2, size=(n, self.n_var), dtype=bool)

    @override
    def get_adjacent_values(self, X: Array) -> list[Array]:
        return [~X]

    @override
    def check(self, X: object) -> Array:
        if isinstance(X, np.ndarray) and X.dtype == bool and not self.is_restricted:
            return self._convert_to_rows(X).copy(order="C")
        return super().check(X)

    @override
    def _get_constructor_arguments(self) -> dict[str, object]:
        return {"n_var": self.n_var, "symbols": self.symbols}
