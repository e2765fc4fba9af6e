"""Search spaces: the sets of valid genomes."""

from collections.abc import Mapping
from typing import Any

from .base import MAX_GENES, Space
from .choice import Choice
from .mixed import Mixed
from .numeric import Bits, Integers, Probabilities, Reals
from .permutation import Permutation

__all__ = [
    "MAX_GENES",
    "Bits",
    "Choice",
    "Integers",
    "Mixed",
    "Permutation",
    "Probabilities",
    "Reals",
    "Space",
    "create_space",
]


def create_space(description: Mapping[str, Any]) -> Space:
    """Create a space from the `description` that `Space.to_dict` returned."""
    if description["type"] == "Mixed":
        return Mixed(**{name: create_space(component) for name, component in description["parts"]})
    classes_by_name = {cls.__name__: cls for cls in (Bits, Choice, Integers, Permutation, Probabilities, Reals)}
    return classes_by_name[description["type"]](**{key: value for key, value in description.items() if key != "type"})
