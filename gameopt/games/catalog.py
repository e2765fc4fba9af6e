"""Construction of matrix games from names, tables and files."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BeforeValidator, Field, PlainSerializer

from gameopt.core.errors import GameoptError, unknown_name, whole_number
from gameopt.core.typing import Array
from gameopt.io.delimited import parse_number, read_toml

from .gambit import read_nfg
from .matrix import RAGGED_PAYOFFS_MESSAGE, MatrixGame
from .payoff_files import read_payoff_file, split_payoff_pair

type GameLike = MatrixGame | str | Path | dict[str, Any] | ArrayLike | Sequence[ArrayLike]
"""An argument of `get_game`."""

MAX_RANDOM_ACTIONS = 2000
_MAPPING_KEYS = ["payoffs", "actions", "row", "column", "row_actions", "column_actions", "title", "name"]
_SYMMETRIC_GAMES = {
    "prisoners-dilemma": ([[3, 1], [4, 2]], ["cooperate", "defect"]),
    "stag-hunt": ([[4, 1], [3, 2]], ["stag", "hare"]),
    "chicken": ([[3, 2], [4, 1]], ["swerve", "straight"]),
    "battle": ([[2, 3], [4, 1]], ["yield", "insist"]),
    "coordination": ([[1, -1], [-1, 1]], ["up", "down"]),
    "rock-paper-scissors": ([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], ["rock", "paper", "scissors"]),
}
_ASYMMETRIC_GAMES = {
    "matching-pennies": ([[[1, -1], [-1, 1]], [[-1, 1], [1, -1]]], [["heads", "tails"]] * 2),
    "battle-of-the-sexes": ([[[3, 1], [1, 2]], [[2, 1], [1, 3]]], [["opera", "football"]] * 2),
}
GAME_NAMES = [*_SYMMETRIC_GAMES, *_ASYMMETRIC_GAMES, "counterexample-3", "random-10"]


def _build_counterexample(excess_ratio: float, name: str) -> MatrixGame:
    """Build a game whose row 2 has rationality ratio `excess_ratio` + 1 against fictitious play and regret matching."""
    return MatrixGame(np.array([[[2, 2 * excess_ratio + 3], [1, 2 * excess_ratio + 2]], [[2, 1], [1, 2]]]), name=name)


def _build_random_game(requested_action_count: float, name: str) -> MatrixGame:
    """Build a symmetric game with payoffs in [0, 1). `requested_action_count` is also the random seed."""
    action_count = whole_number(requested_action_count, "number of actions", 1, MAX_RANDOM_ACTIONS)
    rng = np.random.RandomState(action_count)  # Its stream is stable across NumPy versions.
    return MatrixGame.symmetric(rng.random_sample((action_count, action_count)), name=name)


_FAMILY_BUILDERS: dict[str, Callable[[float, str], MatrixGame]] = {
    "counterexample": _build_counterexample,
    "random": _build_random_game,
}


def _build_named_game(name: str) -> MatrixGame:
    normalized_name = re.sub(r"[ _]", "-", name.strip().lower()).replace("'", "")
    if normalized_name in _SYMMETRIC_GAMES:
        return MatrixGame.symmetric(*_SYMMETRIC_GAMES[normalized_name], name=normalized_name)
    if normalized_name in _ASYMMETRIC_GAMES:
        return MatrixGame(*_ASYMMETRIC_GAMES[normalized_name], name=normalized_name)
    match = re.fullmatch(r"(?P<family>\w+)-(?P<parameter>\d+(?:\.\d+)?)", normalized_name)
    if match and match["family"] in _FAMILY_BUILDERS:
        return _FAMILY_BUILDERS[match["family"]](float(match["parameter"]), normalized_name)
    raise unknown_name("game", name, GAME_NAMES)


def _parse_payoffs(tables: object) -> Array:
    """Convert `tables` to an array, parsing text such as "1/3". Pairs such as "(3, 0)" yield one table per player."""
    try:
        cells = np.asarray(tables)
    except ValueError:
        raise GameoptError(RAGGED_PAYOFFS_MESSAGE) from None
    if cells.dtype.kind != "U":
        return cells
    cell_texts = [cell.strip() for cell in cells.ravel().tolist()]
    tokens_by_cell = [
        split_payoff_pair(text) if text.startswith("(") and cells.ndim == 2 else [text] for text in cell_texts
    ]
    if len(set(map(len, tokens_by_cell))) > 1:
        scalar_cell, *_, pair_cell = sorted(tokens_by_cell, key=len)
        raise GameoptError(
            "payoffs must contain only scalars or only pairs, "
            f"got the scalar {scalar_cell[0]!r} and the pair ({', '.join(pair_cell)})."
        )
    if ambiguous_tokens := [token for tokens in tokens_by_cell for token in tokens if "," in token]:
        raise GameoptError(
            f"The payoff {ambiguous_tokens[0]!r} is ambiguous. "
            "In payoffs, write a decimal as 0.5. Write a pair as (3, 0), which requires a single table."
        )
    payoffs = np.array([list(map(parse_number, tokens)) for tokens in tokens_by_cell]).T
    return payoffs.reshape(2, *cells.shape) if len(payoffs) == 2 else payoffs.reshape(cells.shape)


def _build_from_tables(tables: Any) -> MatrixGame:
    """Build a game from one square table, one table of pairs, or one table per player."""
    payoffs = _parse_payoffs(tables)
    rows = [row for row in tables if isinstance(row, list)] if payoffs.ndim == 3 and payoffs.shape[2] == 2 else []
    if len(rows) > 1 and all(isinstance(cell, tuple) for row in rows for cell in row):
        raise GameoptError(
            f"Tuples could be pairs of payoffs or table rows, got {rows[0]!r:.80} in payoffs. "
            'Write pairs as "(3, 0)", and rows as lists.'
        )
    return MatrixGame.symmetric(payoffs) if payoffs.ndim <= 2 else MatrixGame(payoffs)


def _build_from_mapping(mapping: dict[str, Any]) -> MatrixGame:
    """Build a game from `payoffs` and `actions`, or from `row`, `column`, `row_actions` and `column_actions`."""
    entries = {str(key).lower(): value for key, value in mapping.items()}
    if len(entries) < len(mapping):
        raise GameoptError(f"The keys of game are case-insensitive and must be unique, got {list(mapping)}.")
    for key in entries:
        if key not in _MAPPING_KEYS:
            raise unknown_name("key", key, _MAPPING_KEYS)
    tables = [entries[key] for key in ("row", "column") if key in entries]
    if ("payoffs" in entries) == bool(tables) or len(tables) == 1:
        raise GameoptError(f"A game requires either `payoffs`, or both `row` and `column`, got keys {list(entries)}.")
    game = MatrixGame(_parse_payoffs(tables)) if tables else _build_from_tables(entries["payoffs"])
    actions = entries.get("actions") or list(game.actions)
    if not isinstance(actions, list | tuple):
        raise GameoptError(f"`actions` must be a list of labels, or one such list per player, got {actions!r}.")
    labels_by_player = list(actions) if isinstance(actions[0], list | tuple) else [actions] * game.n_players
    for player, key in enumerate(("row_actions", "column_actions")[: len(labels_by_player)]):
        labels_by_player[player] = entries.get(key, labels_by_player[player])
    for labels in labels_by_player:
        if not isinstance(labels, list | tuple):
            raise GameoptError(
                f"`actions`, `row_actions` and `column_actions` must give each player a list of labels, got {labels!r}."
            )
    return MatrixGame(game.payoffs, labels_by_player)


def _read_game_file(path: Path) -> MatrixGame:
    if path.suffix.lower() == ".nfg":
        return read_nfg(path)
    if path.suffix.lower() != ".toml":
        return read_payoff_file(path)
    mapping = read_toml(path)
    try:
        return _build_from_mapping(mapping)
    except GameoptError as error:
        raise GameoptError(f"{path}: {error}") from None


def get_game(game: GameLike) -> MatrixGame:
    """Convert a name, a file or payoff tables to a matrix game.

    Args:
        game: A name, the path of a CSV, TOML or .nfg file, one square table (a symmetric game), one table of pairs, or
            one table per player.

    Returns:
        The game. A `MatrixGame` is returned unchanged.

    Raises:
        GameoptError: If the name is unknown, the file is unreadable, or the payoffs are invalid or ambiguous.

    Example:
        >>> games.get_game([[3, 0], [5, 1]]).summary
        'Game: 2 players, 2x2 actions, symmetric, general-sum.'
    """
    if isinstance(game, MatrixGame):
        return game
    if isinstance(game, dict):
        return _build_from_mapping(game)
    if isinstance(game, str | Path):
        try:
            return _build_named_game(str(game))
        except GameoptError:
            if not (re.search(r"[./\\]", str(game)) or Path(game).is_file()):
                raise
        return _read_game_file(Path(game))
    return _build_from_tables(game)


GameOption = Annotated[
    Any,
    BeforeValidator(get_game),
    PlainSerializer(MatrixGame.describe, return_type=Any),
    Field(description="A game name, a payoff table, or the path of a payoff file."),
]
"""The annotation of a problem option that accepts any argument of `get_game`, and holds a `MatrixGame`."""
