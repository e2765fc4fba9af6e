"""Serializes a player of Axelrod's library as JSON data: its class name and its constructor arguments."""

import json
from typing import Any

from gameopt import GameoptError
from gameopt.toolkit import unknown_name

from .opponents import axl

_PLAYER_CLASSES = {
    name: cls for name, cls in vars(axl).items() if isinstance(cls, type) and issubclass(cls, axl.Player)
}
_PLAYER_CLASSES |= {cls.__name__: cls for cls in axl.all_strategies}


def _encode_value(value: object) -> object:
    """Encode each value of a type that JSON lacks as a dictionary whose only key identifies the type."""
    match value:
        case tuple():
            return {"tuple": [_encode_value(element) for element in value]}
        case dict():
            return {"items": [[_encode_value(key), _encode_value(element)] for key, element in value.items()]}
        case list():
            return [_encode_value(element) for element in value]
        case type() if _PLAYER_CLASSES.get(value.__name__) is value:
            return {"class": value.__name__}
        case axl.Action(name=name):
            return {"action": name}
    return value.tolist() if hasattr(value, "tolist") else value


def _decode_value(value: object) -> object:
    match value:
        case {"action": name}:
            return axl.Action[name]
        case {"tuple": elements}:
            return tuple(_decode_value(element) for element in elements)
        case {"items": pairs}:
            return {_decode_value(key): _decode_value(element) for key, element in pairs}
        case {"class": name}:
            return _PLAYER_CLASSES[name]
        case list():
            return [_decode_value(element) for element in value]
    return value


def decode_player(record: dict[str, Any]) -> axl.Player:
    """Construct the player of `record`, which can refer to no code except the library's player classes."""
    for key in record.keys() - {"class", "arguments"}:
        raise unknown_name("key", key, ["class", "arguments"])
    name = str(record.get("class", ""))
    if name not in _PLAYER_CLASSES:
        raise unknown_name("Axelrod class", name, _PLAYER_CLASSES)
    arguments = record.get("arguments", {})
    try:
        return _PLAYER_CLASSES[name](**{key: _decode_value(value) for key, value in arguments.items()})
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise GameoptError(f"Invalid arguments for Axelrod's {name}: {error} (arguments={arguments!r})") from None


def encode_player(player: axl.Player) -> dict[str, object] | None:
    """Return the record of `player`, or None if its class is user-defined or its arguments do not round-trip."""
    cls = type(player)
    name = cls.__name__
    if _PLAYER_CLASSES.get(name) is not cls:
        return None
    arguments = {key: _encode_value(value) for key, value in player.init_kwargs.items()}
    try:
        record = json.loads(json.dumps({"class": name, "arguments": arguments}, allow_nan=False))
        decode_player(record)
    except GameoptError, TypeError, ValueError:
        return None
    return record
