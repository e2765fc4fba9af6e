"""Parses every form of the `opponents` option to names and dictionaries. Files are replaced by their contents."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

import gameopt
from gameopt import GameoptError
from gameopt.toolkit import fingerprint, parse_table, read_toml, unknown_name
from gameopt_problems.ipd.match_settings import AXELROD_PREFIX, MOVES
from gameopt_problems.ipd.strategies.classics import CLASSIC_SETS, CLASSICS, normalize_name
from gameopt_problems.ipd.strategies.detection import (
    FALLBACK_SPECS,
    detect_file_encoding,
    detect_genome_encoding,
    is_genome_text,
)

POPULATION = "population"
MAX_OPPONENTS = 100_000
MAX_INCLUDE_DEPTH = 5
MAX_FILE_NAME_LENGTH = 200
"""Longer text is truncated before the existence check, which would raise `OSError` for it."""
DEFINITION_KEYS = ("genome", "pattern", "chances", "states", "file", "player")
"""The mutually exclusive keys that define an opponent's strategy."""

type OpponentEntry = dict[str, Any]
"""`name`, an optional `weight`, and the keys of at most one definition, as stored in results."""


def _convert_move_to_probability(value: object) -> object:
    """Convert "C" to 1 and "D" to 0. Other values are left to pydantic."""
    return {"C": 1, "D": 0}.get(value.strip().upper(), value) if isinstance(value, str) else value


CooperateProbability = Annotated[float, BeforeValidator(_convert_move_to_probability), Field(ge=0, le=1)]
StateName = Annotated[str, BeforeValidator(str)]


class _StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _StateConfig(_StrictModel):
    play: CooperateProbability
    on_c: StateName
    on_d: StateName


class _OpponentConfig(_StrictModel):
    name: str = ""
    weight: Annotated[float, Field(gt=0, le=1e12)] = 1
    genome: str | None = None
    pattern: str | None = None
    chances: tuple[CooperateProbability, CooperateProbability, CooperateProbability, CooperateProbability] | None = None
    opening: CooperateProbability = 1
    states: Annotated[dict[str, Any] | None, Field(min_length=1)] = None
    start: StateName | None = None
    file: str | None = None
    player: object = None


def expand_name_entry(entry: str | OpponentEntry) -> OpponentEntry:
    """Return `entry` as a dictionary."""
    return {"name": entry} if isinstance(entry, str) else entry


def check_opponent_count(opponent_count: int) -> None:
    """Raise `GameoptError` if `opponent_count` > `MAX_OPPONENTS`."""
    if opponent_count > MAX_OPPONENTS:
        raise GameoptError(f"`opponents` may specify at most {MAX_OPPONENTS:,} opponents, got {opponent_count:,}.")


def _parse_moves(text: str) -> str:
    moves = text.upper().replace(" ", "").translate(str.maketrans("01", MOVES))
    if not moves or moves.strip(MOVES):
        raise GameoptError(f"pattern={text[:80]!r} is not a string of C and D.")
    return moves


def _parse_name(text: str) -> str:
    """Return the normalized name of a classic strategy, a classic set or an Axelrod player."""
    name = normalize_name(text)
    if name == POPULATION:
        raise GameoptError(f"{POPULATION!r} cannot be an item of a list of opponents. Set opponents={POPULATION!r}.")
    if not (name.startswith(AXELROD_PREFIX) or name in CLASSICS or name in CLASSIC_SETS):
        raise unknown_name("opponent", text, [*CLASSIC_SETS, *CLASSICS, POPULATION])
    return name


def _parse_state_machine(config: _OpponentConfig) -> OpponentEntry:
    states = {name: parse_table(_StateConfig, table) for name, table in (config.states or {}).items()}
    start = config.start or next(iter(states))
    for name in [start, *(target for state in states.values() for target in (state.on_c, state.on_d))]:
        if name not in states:
            raise unknown_name("state", name, states)
    tables = {name: {"play": state.play, "on_c": state.on_c, "on_d": state.on_d} for name, state in states.items()}
    return {"states": tables, "start": start}


def _parse_player(config: _OpponentConfig) -> object:
    """Return the Axelrod player of `config`, which holds either the instance or its serialized form."""
    if hasattr(config.player, "strategy"):
        return config.player
    if isinstance(config.player, dict):
        from gameopt_problems.ipd.axelrod.player_records import decode_player

        return decode_player(config.player)
    if config.player == "" and re.fullmatch(
        "gameopt [CD]+", config.name
    ):  # The stored form of a lookup table's player.
        from gameopt_problems.ipd.axelrod.conversion import to_axelrod

        return to_axelrod(config.name.split()[1])
    if isinstance(config.player, str) and re.fullmatch("([0-9a-f]{8,})?", config.player):
        raise GameoptError(
            f"The Axelrod player {config.name!r} was recorded only by a hash, so it cannot be restored. "
            "Specify the opponents with --set opponents=..., or pass the player instance in Python."
        )
    raise GameoptError(
        f"`player` must be an Axelrod player, or a table of its `class` and `arguments`, got {config.player!r}."
    )


def _parse_definition(config: _OpponentConfig, key: str) -> OpponentEntry:
    """Return the canonical form of the definition that `config` has under `key`."""
    if key == "chances":
        return {"chances": list(config.chances or ()), "opening": config.opening}
    if key == "states":
        return _parse_state_machine(config)
    if key == "player":
        player = _parse_player(config)
        from gameopt_problems.ipd.axelrod.opponents import make_picklable

        return {"player": make_picklable(player)}
    if key == "pattern":
        return {"pattern": _parse_moves(config.pattern or "")}
    space = detect_genome_encoding(config.genome or "").encoding.space
    return {"genome": space.format_in_full(space.check(config.genome)[0])}


def _parse_opponent_table(table: OpponentEntry, base_directory: Path, depth: int) -> list[str | OpponentEntry]:
    config = parse_table(_OpponentConfig, table)
    definition_keys = [key for key in DEFINITION_KEYS if getattr(config, key) is not None]
    if len(definition_keys) > 1 or not (definition_keys or config.name):
        raise GameoptError(
            f"An opponent needs a known name, or one of {', '.join(DEFINITION_KEYS[:-1])}; got {definition_keys}."
        )
    for key, required_key in (("opening", "chances"), ("start", "states")):
        if key in config.model_fields_set and definition_keys != [required_key]:
            raise GameoptError(f"`{key}` is valid only with `{required_key}`, got the keys {list(table)}.")
    entries: list[str | OpponentEntry]
    if not definition_keys:
        entries = [_parse_name(config.name)]
    elif definition_keys == ["file"]:
        entries = _read_opponent_file(base_directory / str(config.file), depth)
    else:
        entries = [{"name": config.name or definition_keys[0], **_parse_definition(config, definition_keys[0])}]
    if config.weight == 1:
        return entries
    return [entry | {"weight": config.weight * entry.get("weight", 1)} for entry in map(expand_name_entry, entries)]


def _read_genome_file(path: Path) -> list[str | OpponentEntry]:
    """Read `path` with the first encoding that parses it. If all fail, raise the error with the highest line number."""
    detected_spec = detect_file_encoding(path)
    errors = []
    for spec in [detected_spec] if detected_spec else FALLBACK_SPECS:
        space = spec.encoding.space
        try:
            X = gameopt.read_genomes(space, path, spec.encoding.labels)
        except GameoptError as error:
            errors.append(error)
            continue
        return [{"name": f"{path.stem}-{row}", "genome": space.format_in_full(x)} for row, x in enumerate(X, 1)]
    raise max(errors, key=lambda error: getattr(error, "line", 0))


def _read_opponent_file(path: Path, depth: int) -> list[str | OpponentEntry]:
    """Read a TOML file, a genome file or a results directory. `depth` is the number of including TOML files."""
    if depth > MAX_INCLUDE_DEPTH:
        raise GameoptError(f"{path} includes itself: the include depth {depth} exceeds {MAX_INCLUDE_DEPTH}.")
    if path.suffix.lower() != ".toml":
        return _read_genome_file(path / "front.csv" if path.is_dir() else path)
    document = {key.lower(): value for key, value in read_toml(path).items()}
    for key in document.keys() - {"opponents", "title"}:
        raise GameoptError(f"{path}: {unknown_name('key', key, ['opponents', 'title'])}")
    items = document.get("opponents", [])
    entries = []
    for item_number, item in enumerate(items if isinstance(items, list) else [items], 1):
        try:
            entries += _parse_item(item, path.parent, depth + 1)
        except GameoptError as error:
            raise GameoptError(f"{path}, opponent {item_number}: {error}") from None
    return entries


def _parse_item(item: object, base_directory: Path, depth: int) -> list[str | OpponentEntry]:
    """Return the entries of one item of an opponent list. Paths are relative to `base_directory`."""
    if hasattr(item, "strategy"):
        from gameopt_problems.ipd.axelrod.opponents import build_opponent_entry

        return [build_opponent_entry(item)]
    if isinstance(item, dict):
        return _parse_opponent_table(item, base_directory, depth)
    if not isinstance(item, str | Path):
        raise GameoptError(f"An opponent must be a name, a genome, a file, a table or an Axelrod player, got {item!r}.")
    text = str(item)
    if is_genome_text(text):
        return _parse_opponent_table({"genome": text}, base_directory, depth)
    try:
        return [_parse_name(text)]
    except GameoptError:
        has_path_syntax = Path(text).suffix or len(Path(text).parts) > 1
        if not text or not (has_path_syntax or (base_directory / text[:MAX_FILE_NAME_LENGTH]).exists()):
            raise
    return _read_opponent_file(base_directory / text, depth)


def parse_opponents(value: object) -> str | list[str | OpponentEntry]:
    """Return the canonical form of the `opponents` option: one name, or a list of names and entries."""
    if isinstance(value, str) and value.strip().lower() in (POPULATION, "hall"):
        return value.strip().lower()
    items = value if isinstance(value, list | tuple) else [value]
    entries = [entry for item in items for entry in _parse_item(item, Path(), 0)]
    if not entries:
        raise GameoptError(f"The list of opponents is empty: opponents={value!r}.")
    check_opponent_count(len(entries))
    if len(entries) == 1 and isinstance(entries[0], str) and not isinstance(value, list | tuple):
        return entries[0]
    return entries


def _serialize_entry(entry: str | OpponentEntry) -> str | OpponentEntry:
    if not (isinstance(entry, dict) and "player" in entry):
        return entry
    from gameopt_problems.ipd.axelrod.player_records import encode_player

    return entry | {"player": encode_player(entry["player"]) or fingerprint(entry["player"])}


def serialize_opponents(opponents: str | list[str | OpponentEntry]) -> Any:
    """Return the parsed `opponents` as JSON data. An Axelrod player that cannot be encoded is replaced by its hash."""
    return opponents if isinstance(opponents, str) else [_serialize_entry(entry) for entry in opponents]
