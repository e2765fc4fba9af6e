"""Strategies exported as Python files."""

import json
import runpy
import subprocess
import sys

import pytest

import gameopt
from gameopt_problems.ipd import IPD
from tests.support.ipd_analyses import sample_genomes

ENCODING_OPTIONS = [
    {"strategy": "table", "memory": 2},
    {"strategy": "gambler", "memory": 2},
    {"strategy": "fsm", "states": 5},
    {"strategy": "smm", "states": 3},
]
SCRIPT_WITHOUT_GAMEOPT = """
import json, pickle, sys
sys.modules["gameopt"] = sys.modules["gameopt_problems"] = None
import axelrod as axl
players = [pickle.loads(pickle.dumps(__import__(name).Strategy().clone())) for name in sys.argv[1:]]
print(json.dumps([str(axl.Match((player, axl.Random()), 60, noise=0.1, seed=1).play()) for player in players]))
"""


@pytest.mark.axelrod
def test_exported_files_play_without_gameopt(axl, tmp_path):
    problems = [IPD(**options) for options in ENCODING_OPTIONS]
    strategies_by_name = {problem.strategy: (problem, sample_genomes(problem, 1, seed=3)[0]) for problem in problems}
    strategies_by_name["gradual"] = (IPD(rounds=60), "gradual")
    for name, (problem, genome) in strategies_by_name.items():
        problem.export(genome, tmp_path / f"{name}.py")
    command = [sys.executable, "-c", SCRIPT_WITHOUT_GAMEOPT, *strategies_by_name]
    exported_moves = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)
    players = [problem.to_axelrod(genome) for problem, genome in strategies_by_name.values()]
    assert exported_moves == [
        str(axl.Match((player, axl.Random()), 60, noise=0.1, seed=1).play()) for player in players
    ]


@pytest.mark.axelrod
def test_name_with_python_syntax_is_escaped(axl, tmp_path):
    player_name = '"""\n{player}\'); raise SystemExit # é\\'
    IPD().export("pavlov", tmp_path / "player.py", player_name)
    assert str(runpy.run_path(str(tmp_path / "player.py"))["Strategy"]()).startswith(player_name)


def test_existing_file_is_not_overwritten(tmp_path):
    path = tmp_path / "player.py"
    IPD().export("pavlov", path)
    original_source = path.read_text(encoding="utf-8")
    with pytest.raises(gameopt.GameoptError, match="exists already"):
        IPD().export("tit-for-tat", path)
    assert path.read_text(encoding="utf-8") == original_source


@pytest.mark.parametrize(("file_name", "message"), [("player.txt", "must end in .py"), ("axelrod.py", "would shadow")])
def test_invalid_file_name_is_rejected(tmp_path, file_name, message):
    with pytest.raises(gameopt.GameoptError, match=message):
        IPD().export("pavlov", tmp_path / file_name)
    assert not (tmp_path / file_name).exists()
