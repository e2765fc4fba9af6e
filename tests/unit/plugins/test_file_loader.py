"""Errors in loading `file.py:Name` name their cause."""

from pathlib import Path

import pytest

import gameopt


@pytest.mark.parametrize(
    ("source", "spec", "message"),
    [
        ("", "loaded_game.py", "as in loaded_game.py:MyGame"),
        ("", "missing.py:Game", "There is no file missing.py"),
        ("Game = 1", "loaded_game.py:Gane", "Did you mean 'Game'"),
        ("\n1 / 0", "loaded_game.py:Game", r"ZeroDivisionError.* \(loaded_game.py, line 2\)"),
        ("raise SystemExit(3)", "loaded_game.py:Game", "failed to load: SystemExit: 3"),
    ],
)
def test_load_error_names_its_cause(source, spec, message):
    Path("loaded_game.py").write_text(source)
    with pytest.raises(gameopt.GameoptError, match=message):
        gameopt.get_problem(spec)
