"""A user's packages are unloaded without importing anything."""

import sys
from importlib import import_module
from pathlib import Path

from gameopt.plugins.user_code import unload_packages


def test_unloading_accepts_the_names_of_submodules(monkeypatch):
    """`rules` is also a directory on the path, which a search for the submodule would find as a namespace package."""
    Path("unloaded_game").mkdir()
    Path("unloaded_game/__init__.py").touch()
    Path("unloaded_game/rules.py").touch()
    Path("unloaded_game/players.py").touch()
    Path("rules").mkdir()
    monkeypatch.syspath_prepend(Path.cwd())
    module_names = {"unloaded_game", "unloaded_game.rules", "unloaded_game.players"}
    for name in module_names:
        import_module(name)
    unload_packages(module_names)
    assert module_names.isdisjoint(sys.modules)
