"""Resolves the names of classic and Axelrod strategies to machines, and to genomes where the encoding allows."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import override

from gameopt import Array, GameoptError
from gameopt.games import Machine

from .match_settings import AXELROD_PREFIX, MatchSettings
from .opponents.opponent_set import build_opponent_set
from .strategies.classics import CLASSICS, normalize_name
from .strategies.detection import EncodingSpec
from .strategies.from_machine import encode_machine, find_smallest_encodings


def is_strategy_name(text: object) -> bool:
    """Return whether `text` is the name of a classic strategy or starts with `AXELROD_PREFIX`."""
    if not isinstance(text, str):
        return False
    name = normalize_name(text)
    return name in CLASSICS or name.startswith(AXELROD_PREFIX)


def build_named_machine(name: str, match: MatchSettings) -> Machine:
    """Return the machine of the strategy `name`. Raise `GameoptError` if it is a set or has no machine."""
    if normalize_name(name) in (f"{AXELROD_PREFIX}all", f"{AXELROD_PREFIX}exact"):
        raise GameoptError(f"The strategy name {name!r} is a set of opponents. Specify one strategy.")
    machines = build_opponent_set(normalize_name(name), match).machines
    if not machines:
        raise GameoptError(f"{name} has no machine and is simulated by Axelrod, so it can only be an opponent.")
    return machines[0]


@lru_cache(maxsize=1024)
def _encode_named_strategy(name: str, spec: EncodingSpec, match: MatchSettings) -> Array | None:
    return encode_machine(build_named_machine(name, match), spec, match)


def _find_named_genome(name: str, spec: EncodingSpec, match: MatchSettings) -> Array | None:
    """Return a new array with the genome of `name`, or None if `spec` cannot represent it."""
    genome = _encode_named_strategy(normalize_name(name), spec, match)
    return None if genome is None else genome.astype(spec.encoding.space.dtype)


def _build_encoding_error(name: str, spec: EncodingSpec, match: MatchSettings) -> GameoptError:
    alternatives = " or ".join(
        f"({alternative_spec})" for alternative_spec in find_smallest_encodings(build_named_machine(name, match), match)
    )
    suggestion = f"It requires {alternatives}." if alternatives else "No encoding can represent it."
    return GameoptError(
        f"No genome with {spec} is equivalent to {name}{' under noise' if match.noise else ''}. {suggestion} "
        "The commands explain, export and tournament still accept it."
    )


class NamedGenomes(Mapping[str, Array]):
    """A lazy mapping from strategy names to genomes. It iterates over the classics, and accepts Axelrod names too."""

    def __init__(self, spec: EncodingSpec, match: MatchSettings) -> None:
        self._spec = spec
        self._match = match

    @override
    def __contains__(self, name: object) -> bool:
        return is_strategy_name(name)

    @override
    def __getitem__(self, name: str) -> Array:
        if not is_strategy_name(name):
            raise KeyError(name)
        genome = _find_named_genome(name, self._spec, self._match)
        if genome is None:
            raise _build_encoding_error(normalize_name(name), self._spec, self._match)
        return genome

    @override
    def __iter__(self) -> Iterator[str]:
        return iter(CLASSICS)

    @override
    def __len__(self) -> int:
        return len(CLASSICS)


def resolve_genome_or_machine(name: str, spec: EncodingSpec, match: MatchSettings) -> Array | Machine:
    """Return the genome of the strategy `name`, or its machine if `spec` cannot represent it."""
    genome = _find_named_genome(name, spec, match)
    return build_named_machine(name, match) if genome is None else genome
