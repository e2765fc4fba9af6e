"""The iterated prisoner's dilemma, with strategies that are lookup tables or machines."""

from typing import Any

from .named_genomes import is_strategy_name
from .problem import IPD

__all__ = ["IPD", "to_axelrod"]
_AXELROD_MATCH_OPTIONS: dict[str, Any] = {"rounds": 200}


def to_axelrod(genome: Any) -> Any:
    """Convert a lookup table, the text of any genome, or a strategy name to an Axelrod player.

    `IPD.to_axelrod` also accepts the numeric genomes of the other encodings.

    Args:
        genome: Bits, a text or a name. A named strategy is built for 200 rounds.

    Returns:
        An `axelrod.Player`.

    Raises:
        GameoptError: If `genome` is invalid.
    """
    from .axelrod import conversion

    if is_strategy_name(genome):
        return IPD(**_AXELROD_MATCH_OPTIONS).to_axelrod(genome)
    return conversion.to_axelrod(genome)
