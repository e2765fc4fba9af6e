"""The space of categorical genes."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, override

import numpy as np

from gameopt.core.errors import GameoptError
from gameopt.core.typing import Array

from .base import CATEGORICAL_GENE
from .choice_format import ChoiceFormat, NameIndex, get_value_name
from .numeric import Integers

MAX_VALUES = 100_000
_JSON_TYPES = (str, int, float, bool, type(None))


class Choice(Integers):
    """One of the `values` for each of `n_var` genes. A gene holds its value's index, which implies no order.

    Args:
        values: Any objects whose names or string forms are distinct.
        n_var: The number of genes.

    Raises:
        GameoptError: If `values` is not a sequence of 1 to 100,000 such objects.
    """

    def __init__(self, values: Iterable[object], n_var: int = 1) -> None:
        if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
            raise GameoptError(
                f'A choice needs a list of values, such as Choice(["bold", "shy"]), but got {type(values).__name__}.'
            )
        limited_values = list(islice(values, MAX_VALUES + 1))
        if not 1 <= len(limited_values) <= MAX_VALUES:
            raise GameoptError(
                f"A choice has 1 to {MAX_VALUES:,} values, "
                f"but len(values) {f'> {MAX_VALUES:,}' if limited_values else '= 0'}."
            )
        self.values = [value.item() if isinstance(value, np.generic) else value for value in limited_values]
        super().__init__(n_var, 0, len(self.values) - 1)
        self.names = list(map(get_value_name, self.values))
        self._name_index = NameIndex(self.names)
        for index, name in enumerate(self.names):
            if self._name_index.indices[name] != index:
                raise GameoptError(f"The values of a choice need distinct names in files, but two are named {name!r}.")

    @property
    @override
    def text_format(self) -> ChoiceFormat:
        return ChoiceFormat(self, self._name_index)

    @override
    def get_gene_types(self) -> Array:
        return np.full(self.n_var, CATEGORICAL_GENE)

    @override
    def decode(self, genome: Array) -> Any:
        """Return the value that `genome` selects, or a list of values if there are several genes."""
        values = [self.values[int(gene)] for gene in np.ravel(genome)]
        return values if self.n_var > 1 else values[0]

    @override
    def encode(self, value: Any) -> Array:
        names = map(get_value_name, value if self.n_var > 1 else [value])
        return super().encode([self.text_format.find_index(name, float) for name in names])

    @override
    def get_adjacent_values(self, X: Array) -> list[Array]:
        """Return every cyclic shift of `X`, because all values of a categorical gene are adjacent."""
        return [(X + shift) % len(self.values) for shift in range(1, max(2, len(self.values)))]

    @override
    def _get_constructor_arguments(self) -> dict[str, object]:
        values = [value if type(value) in _JSON_TYPES else get_value_name(value) for value in self.values]
        return {"values": values, "n_var": self.n_var} if self.n_var > 1 else {"values": values}
