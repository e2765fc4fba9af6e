"""A reader for Gambit's .nfg files, based on pygambit."""

import re
from io import StringIO
from pathlib import Path
from types import ModuleType

import numpy as np

from gameopt.core.errors import GameoptError
from gameopt.io.delimited import read_text

from .matrix import MatrixGame


def _import_pygambit() -> ModuleType:
    try:
        import pygambit
    except ImportError:
        raise GameoptError('pygambit is not installed. In the repository root, run: pip install ".[gambit]"') from None
    return pygambit


def read_nfg(path: Path) -> MatrixGame:
    """Read the game in the .nfg file `path`. If a label is empty or duplicated, all actions are numbered instead."""
    pygambit = _import_pygambit()
    strings_by_placeholder: dict[str, str] = {}

    def replace_with_placeholder(match: re.Match[str]) -> str:
        placeholder = f"s{len(strings_by_placeholder)}"
        strings_by_placeholder[placeholder] = re.sub(r'\\(["\\])', r"\1", match[1])
        return f'"{placeholder}"'

    # pygambit rejects labels that the format allows: non-ASCII text, and numbers that equal its default labels.
    text = re.sub(r'"((?:[^"\\]|\\.)*)"', replace_with_placeholder, read_text(path), flags=re.DOTALL)
    try:
        game = pygambit.read_nfg(StringIO(text))
    except (ValueError, RuntimeError) as error:
        raise GameoptError(f"{path} is not a valid .nfg file: {error}") from None
    labels_by_player = [
        [strings_by_placeholder.get(action.label, action.label) for action in player.strategies]
        for player in game.players
    ]
    has_valid_labels = all(all(labels) and len(set(labels)) == len(labels) for labels in labels_by_player)
    payoffs = np.zeros((len(labels_by_player), *map(len, labels_by_player)))
    for profile in np.ndindex(payoffs.shape[1:]):
        if outcome := game[profile]:  # The null outcome pays every player 0.
            payoffs[:, *profile] = [float(outcome[player]) for player in game.players]
    return MatrixGame(payoffs, labels_by_player if has_valid_labels else None)
