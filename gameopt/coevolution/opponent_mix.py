"""Resolves the options `opponents`, `mix`, `hall_of_fame` and `double_oracle` into a weight per opponent source."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from gameopt.core.capabilities import resolve_capabilities
from gameopt.core.errors import GameoptError
from gameopt.core.typing import Array

from . import schedules

if TYPE_CHECKING:
    from .problem import MatchProblem


def get_opponent_source(game: MatchProblem) -> str:
    """Return "population", "hall" or "field" for the option `opponents`. Game-specific values map to "field"."""
    for source in ("population", "hall"):
        if game.opponents in (source, [source]):
            return source
    return "field" if game.opponents or (resolve_capabilities(game).has_field and not game.roles) else "population"


def _normalize_weights(weights: Mapping[str, float]) -> dict[str, float]:
    return {source: weight / sum(weights.values()) for source, weight in weights.items() if weight}


def resolve_opponent_weights(game: MatchProblem) -> dict[str, float]:
    """Return the weight in a score of each opponent source that is in use."""
    source = get_opponent_source(game)
    has_hall = game.default_hall_of_fame and source != "field" if game.hall_of_fame is None else game.hall_of_fame
    if game.double_oracle and game.mix:
        raise GameoptError(f"double_oracle plays only the hall of fame, so it takes no mix, got mix={game.mix!r}.")
    weights: dict[str, float]
    if game.mix:
        weights = {str(name): weight for name, weight in game.mix.items()}
    elif game.double_oracle:
        weights = {"hall": 1}
    else:
        weights = {source: 1, "hall": 1} if has_hall else {source: 1}
    if not any(weights.values()):
        raise GameoptError(f"mix needs a weight above 0, got mix={game.mix!r}.")
    if weights.get("hall") and game.hall_of_fame == 0:
        raise GameoptError("Playing the hall of fame requires hall_of_fame > 0, got hall_of_fame=0.")
    if game.hall_of_fame and not weights.get("hall"):
        raise GameoptError(f"hall_of_fame={game.hall_of_fame} requires mix['hall'] > 0, got mix={game.mix!r}.")
    return _normalize_weights(weights)


def remove_hall_weight(weights: Mapping[str, float]) -> dict[str, float]:
    """Renormalize `weights` without "hall", which exists only in a run. Default to "population" if none remains."""
    return _normalize_weights({name: weight for name, weight in weights.items() if name != "hall"} or {"population": 1})


def build_field_groups(game: MatchProblem) -> list[list[Array]]:
    """Return, for each role, one array of fixed opponents for each of the other players."""
    fixed_opponents = game.field()
    if game.roles and not (isinstance(fixed_opponents, Mapping) and fixed_opponents.keys() == game.roles.keys()):
        raise GameoptError(
            f"{game.name}.field() must return genomes for each role: {', '.join(game.roles)}. "
            f"Got {fixed_opponents!r:.80}."
        )
    opponents_by_role = [space.check(fixed_opponents[name]) for name, space in game.roles.items()] or [
        game.space.check(fixed_opponents)
    ]
    if not all(map(len, opponents_by_role)):
        raise GameoptError(
            f"{game.name}.field() is empty: it must return at least one genome per population, "
            f"got the genome counts {list(map(len, opponents_by_role))}."
        )
    groups_by_role = []
    for role in range(len(opponents_by_role)):
        opponents = [*opponents_by_role[:role], *opponents_by_role[role + 1 :]] or opponents_by_role * (
            game.players - 1
        )
        group_indices = schedules.build_opponent_groups(
            list(map(len, opponents)), game.symmetric and not game.roles, game.matches_each
        )
        groups_by_role.append([X[column] for X, column in zip(opponents, group_indices.T, strict=True)])
    return groups_by_role
