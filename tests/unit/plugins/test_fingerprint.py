"""A fingerprint changes with the user's code and values, and with nothing else."""

import linecache
import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import gameopt
from gameopt.plugins.fingerprint import hash_source
from gameopt.toolkit import fingerprint

GAME = '''
"""A game."""
import dataclasses, enum, functools, re
from pathlib import Path
from typing import NamedTuple
import numpy as np
from pydantic import Field
import gameopt
import fingerprint_helper
from fingerprint_package.rules import BONUS

DATA = Path(__file__).parent / "data.csv"
WEIGHTS = np.array([1.0, 2.0])
LABELS = {"a", "b", "c", 7}
PATTERN = re.compile("a+")
add, multiply = (lambda x: x + 11), (lambda x: x * 12)

@dataclasses.dataclass(frozen=True)
class Settings:
    gain: float = 3.5
    def __call__(self):
        return self.gain + 13

class Pair(NamedTuple):
    first: int
    second: int = 14

class Move(enum.Enum):
    COOPERATE = 15

def create_scaler(factor):
    return lambda x: factor * x

scale = create_scaler(16)

@functools.cache
def get_offset(default=17):
    return default

def read_table(game):
    return game._TABLE[0]

class Game(gameopt.Problem):
    rounds: int = Field(18, ge=1)
    space = gameopt.Reals(2, 0, 19)
    objectives = [gameopt.maximize("gain")]
    _TABLE = [20]

    def setup(self):
        self._scaled_rounds = self.rounds * 21
        self.settings = Settings()

    def score(self, X):  # A comment.
        from fingerprint_package import lazy
        constants = (DATA, LABELS, PATTERN, Pair(1), Move.COOPERATE, lazy.K, f"{BONUS!r:>4}")
        total = self.settings() + get_offset() + read_table(self) + fingerprint_helper.get_prize() + len(constants)
        return scale(multiply(X @ WEIGHTS)) + total + self._scaled_rounds
'''
FILES = {
    "game.py": GAME,
    "fingerprint_helper.py": "from fingerprint_constants import PRIZE\ndef get_prize():\n    return PRIZE",
    "fingerprint_constants.py": "PRIZE = 31",
    "fingerprint_package/__init__.py": "",
    "fingerprint_package/rules.py": "BONUS = 32",
    "fingerprint_package/lazy.py": "K = 33",
}
PRINT_HASHES = (
    "import gameopt; from gameopt.plugins.fingerprint import hash_source;"
    "print(hash_source('game.py:Game'), gameopt.toolkit.fingerprint(gameopt.get_problem('game.py:Game')))"
)


def write_game(directory, old_text="", new_text=""):
    for name, source in FILES.items():
        path = Path(directory, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source.replace(old_text, new_text) if old_text else source)
    return f"{directory}/game.py:Game"


def compute_hashes(spec):
    return hash_source(spec), fingerprint(gameopt.get_problem(spec))


@pytest.mark.parametrize(
    ("old_text", "new_text"),
    [
        *((str(number), "99") for number in (*range(12, 22), 31, 32, 33)),
        ("[1.0, 2.0]", "[1.0, 2.5]"),
        ('"c", 7', '"c", 8'),
        ("a+", "a*"),
        ("3.5", "4.5"),
        ("data.csv", "other.csv"),
        ("+ total", "- total"),
        ("maximize", "minimize"),
    ],
)
def test_edit_changes_both_hashes(old_text, new_text):
    original_hashes = compute_hashes(write_game("game"))
    edited_hashes = compute_hashes(write_game("game", old_text, new_text))
    assert original_hashes[0] != edited_hashes[0]
    assert original_hashes[1] != edited_hashes[1]


@pytest.mark.parametrize(
    ("old_text", "new_text"),
    [("# A comment.", "# Another.\n\n"), ("A game.", "Reworded."), ("PRIZE = 31", "PRIZE=(31)  # Why.")],
)
def test_comments_formatting_and_directory_do_not_change_hashes(old_text, new_text):
    assert compute_hashes(write_game("first")) == compute_hashes(write_game("moved/second", old_text, new_text))


@pytest.mark.slow
def test_hashes_are_equal_in_other_processes_and_python_versions():
    """Set GAMEOPT_TEST_PYTHON to an interpreter of another version that has gameopt installed."""
    expected_hashes = list(compute_hashes(write_game("game")))
    for hash_seed, python_executable in enumerate(
        [sys.executable, os.environ.get("GAMEOPT_TEST_PYTHON", sys.executable)]
    ):
        environment = os.environ | {"PYTHONHASHSEED": str(hash_seed)}
        output = subprocess.check_output(
            [python_executable, "-c", PRINT_HASHES], cwd="game", env=environment, text=True
        )
        assert output.split() == expected_hashes


@pytest.mark.slow
def test_hashes_are_invariant_to_renaming_inside_gameopt():
    expected_hashes = list(compute_hashes(write_game("game")))
    package_directory = Path(
        shutil.copytree(Path(gameopt.__file__).parent, "game/gameopt", ignore=lambda *_: ["__pycache__"])
    )
    (package_directory / "core/objectives.py").rename(package_directory / "core/moved.py")
    replacements = {r"core\.objectives": "core.moved", "Configurable": "RenamedBase", "_hints": "_renamed"}
    replaced_patterns = set()
    for path in package_directory.rglob("*.py*"):
        source = path.read_text("utf-8")
        for pattern, replacement in replacements.items():
            source, replacement_count = re.subn(rf"\b{pattern}\b", replacement, source)
            if replacement_count:
                replaced_patterns.add(pattern)
        if path.parent == package_directory / "core":
            source = source.replace("from .objectives import", "from .moved import")
        path.write_text(source, "utf-8")
    assert replaced_patterns == replacements.keys()
    assert (
        subprocess.check_output([sys.executable, "-c", PRINT_HASHES], cwd="game", text=True).split() == expected_hashes
    )


def test_hash_source_executes_nothing(monkeypatch):
    Path("side_effects").mkdir()
    for name in ("side_effects/__init__.py", "side_effects/game.py"):
        Path(name).write_text("open('executed', 'w').close()")
    Path("game.py").write_text("import side_effects.game\nopen('executed', 'w').close()")
    monkeypatch.syspath_prepend(Path.cwd())
    specs = ("game.py:Game", "side_effects.game:Game", "side_effects.game:Other")
    original_hashes = set(map(hash_source, specs))
    Path("side_effects/game.py").write_text("K = 1")
    assert len(original_hashes | set(map(hash_source, specs))) == 6
    assert not Path("executed").exists()
    for spec in ("missing.py:Game", "missing_package.game:Game"):
        with pytest.raises(gameopt.GameoptError, match="There is no"):
            hash_source(spec)


@pytest.mark.parametrize("has_source", [True, False])
def test_notebook_class_is_hashed_by_its_definition(monkeypatch, has_source):
    def run_cell(cell_name, expression, constant, prefix=""):
        source = (
            f"{prefix}class Game(gameopt.Problem):\n    space = gameopt.Reals(1)\n"
            f"    objectives = [gameopt.maximize('f')]\n    def score(self, X):\n        return {expression}\n"
        )
        if has_source:
            monkeypatch.setitem(linecache.cache, cell_name, (len(source), None, source.splitlines(True), cell_name))
        namespace = {"__name__": "__main__", "gameopt": gameopt, "K": constant, "X": cell_name}
        exec(compile(source, cell_name, "exec"), namespace)
        return fingerprint(namespace["Game"]())

    original_fingerprint = run_cell("<cell-1>", "X + K", 1)
    assert run_cell("<cell-2>", "X+K", 1, prefix="# A comment.\n") == original_fingerprint
    assert len({original_fingerprint, run_cell("<cell-3>", "X - K", 1), run_cell("<cell-4>", "X + K", 2)}) == 3


def test_fingerprint_uses_loaded_code_after_a_file_edit():
    original_problem = gameopt.get_problem(write_game("game"))
    edited_problem = gameopt.get_problem(write_game("game", "+ total", "- total"))
    assert fingerprint(original_problem) != fingerprint(edited_problem)


def test_options_and_assigned_attributes_change_the_fingerprint():
    problem = gameopt.get_problem(write_game("game"))
    digests = {fingerprint(problem), fingerprint(problem.with_options(rounds=2))}
    for name, value in {"_scaled_rounds": 0, "_Game__table": np.arange(3), "reference_point": [0.0]}.items():
        setattr(problem, name, value)
        digests.add(fingerprint(problem))
    assert len(digests) == 5


def test_fingerprint_of_builtin_subclass_is_unchanged_by_evaluation():
    from gameopt_problems.ipd import IPD

    class ScoreOffsetIPD(IPD):
        def score(self, X):
            return super().score(X) - 1

    problem = ScoreOffsetIPD()
    original_fingerprint = fingerprint(problem)
    problem.evaluate("always-defect")
    assert fingerprint(problem) == original_fingerprint != fingerprint(ScoreOffsetIPD(rounds=7))


def test_cyclic_and_deep_graphs_are_hashed_and_locks_are_rejected():
    nested_list = []
    nested_list.append(nested_list)
    for _ in range(5000):
        nested_list = [nested_list]
    assert fingerprint(nested_list) != fingerprint([nested_list])
    with pytest.raises(gameopt.GameoptError, match="cannot be sent to a worker"):
        fingerprint([threading.Lock()])


def test_fingerprint_includes_closure_values_but_no_addresses():
    def create_problem(reward):
        return gameopt.as_problem(gameopt.Reals(1), [gameopt.maximize("f")])(lambda x: reward[0] * x)

    digests = [fingerprint(create_problem(np.array([reward]))) for reward in (1, 1, 2)]
    assert digests[0] == digests[1] != digests[2]
