"""Resolves the Axelrod entries of an opponent list to machines or simulated players."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import Any

import cloudpickle
import numpy as np

from gameopt import GameoptError
from gameopt.games import Machine
from gameopt.toolkit import unknown_name
from gameopt_problems.ipd.match_settings import AXELROD_PREFIX, MatchSettings
from gameopt_problems.ipd.strategies.classics import LearnedOpponent

try:
    import axelrod as axl
except ImportError:
    raise GameoptError(
        'Importing `axelrod` requires the axelrod extra. In the clone: pip install ".[axelrod]"'
    ) from None

from gameopt_problems.ipd.axelrod_machines import build_match_attributes, convert_table_player, get_learned_machine

from .conversion import to_axelrod

EXACT_GROUP = "exact"
ALL_GROUP = "all"
TRAINED_PLAYERS = ("EvolvedANN", "EvolvedANN5", "EvolvedANNNoise05", "DBS", "OmegaTFT")
"""Strong library players that have no machine. The library's other trained players are in `axelrod:exact`."""
ENTRANT_LABEL = "evolved"

type _Converter = Callable[[axl.Player, MatchSettings], Machine | None]
type _Opponent = Machine | LearnedOpponent | axl.Player


@cache
def _get_library_classes() -> dict[str, type[axl.Player]]:
    return {cls.__name__: cls for cls in axl.all_strategies}


def _reduce_to_constructor(
    cls: type, arguments: Mapping[str, object], protocol: int
) -> tuple[Callable[[], object], tuple[()]]:
    return partial(cls, **arguments), ()


def make_picklable(player: axl.Player) -> axl.Player:
    """Return `player` or, if it holds an iterator as cyclers do, a clone that is pickled as a constructor call."""
    try:
        cloudpickle.dumps(vars(player))
    except TypeError:
        player = player.clone()
        player.__reduce_ex__ = partial(_reduce_to_constructor, type(player), player.init_kwargs)
    return player


def build_opponent_entry(player: axl.Player | type[axl.Player]) -> str | dict[str, object]:
    """Return the entry of `opponents` for `player`: its name if it is a library player with default arguments."""
    player = player() if isinstance(player, type) else player.clone()
    name = type(player).__name__
    if _get_library_classes().get(name) is type(player) and player.init_kwargs == type(player)().init_kwargs:
        return AXELROD_PREFIX + name
    return {"name": repr(player), "player": make_picklable(player)}


@lru_cache(maxsize=2048)
def _convert_library_player(class_name: str, match: MatchSettings, converter: _Converter) -> Machine | None:
    return converter(_get_library_classes()[class_name](), match)


def _resolve_player(
    name: str, player: axl.Player, apply_converter: Callable[[_Converter], Machine | None]
) -> _Opponent:
    if machine := apply_converter(convert_table_player):
        return machine
    machine = apply_converter(get_learned_machine)
    return LearnedOpponent(name, machine, make_picklable(player)) if machine else make_picklable(player)


def resolve_opponents(entry: dict[str, Any], match: MatchSettings) -> Iterator[tuple[str, _Opponent]]:
    """Yield the name of each opponent of `entry`, with its machine, its `LearnedOpponent` or else its player."""
    name = entry["name"]
    class_name = name.removeprefix(AXELROD_PREFIX)
    classes = _get_library_classes()
    if "player" in entry:
        yield name, _resolve_player(name, entry["player"], lambda converter: converter(entry["player"], match))
    elif class_name == EXACT_GROUP:
        for library_name in classes:
            with suppress(GameoptError):  # Skip a player that does not support the payoffs.
                if machine := _convert_library_player(library_name, match, convert_table_player):
                    yield AXELROD_PREFIX + library_name, machine
    elif class_name == ALL_GROUP:
        for cls in axl.short_run_time_strategies:
            yield from resolve_opponents({"name": AXELROD_PREFIX + cls.__name__}, match)
    elif class_name in classes:
        yield name, _resolve_player(name, classes[class_name](), partial(_convert_library_player, class_name, match))
    else:
        raise unknown_name("Axelrod class", class_name, [ALL_GROUP, EXACT_GROUP, *classes])


def play_axelrod_tournament(
    genome_text: str, opponent_names: Sequence[str], match: MatchSettings, repetitions: int = 3
) -> list[tuple[str, float]]:
    """Play an `axelrod.Tournament` of a genome, `opponent_names` and `TRAINED_PLAYERS`.

    Return each player's name and median score per turn, in the order of rank. The genome's name is `ENTRANT_LABEL`.
    """
    class_names = dict.fromkeys([*(name.removeprefix(AXELROD_PREFIX) for name in opponent_names), *TRAINED_PLAYERS])
    players = [to_axelrod(genome_text), *(_get_library_classes()[name]() for name in class_names)]
    results = axl.Tournament(
        players,
        game=build_match_attributes(match)["game"],
        turns=match.rounds,
        prob_end=match.end_chance or None,
        repetitions=repetitions,
        noise=match.noise,
        seed=1,
    ).play(progress_bar=False)
    labels = [ENTRANT_LABEL, *class_names]
    return [(labels[index], float(np.median(results.normalised_scores[index]))) for index in results.ranking]
