"""Commands under NUMBA_DISABLE_JIT, and with an output encoding that lacks characters."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

GAME_SOURCE = """
import gameopt

@gameopt.compiled()
def sum_rows(X):
    return X.sum(axis=1)

class Game(gameopt.Problem):
    space = gameopt.Reals(2)
    objectives = [gameopt.maximize("\\u03b5")]

    def score(self, X):
        print("\\u2192")
        return sum_rows(X)
"""


def run_command(*arguments, **environment):
    command = [sys.executable, "-m", "gameopt", *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, encoding="latin-1")


def test_builtin_kernel_reports_disabled_jit():
    completed_process = run_command("evaluate", "ipd", "tit-for-tat", NUMBA_DISABLE_JIT="1")
    assert completed_process.returncode == 1
    assert "NUMBA_DISABLE_JIT is set" in completed_process.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("encoding", "workers"), [("cp1252", 1), ("ascii", 2)])
def test_user_game_runs_without_jit_and_with_unencodable_output(encoding, workers):
    Path("game.py").write_text(GAME_SOURCE)
    arguments = ("run", "game.py:Game", "-o", "nsga2", "--budget=100", "--out=out", "--no-report")
    completed_process = run_command(
        *arguments, f"--workers={workers}", NUMBA_DISABLE_JIT="1", PYTHONIOENCODING=encoding
    )
    assert completed_process.returncode == 0, completed_process.stderr
    assert "\\u2192" in completed_process.stdout
    assert Path("out/store.json").exists()
