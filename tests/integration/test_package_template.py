"""The package that `gameopt new` generates can be installed, tested and run."""

import os
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest


def run_process(*arguments):
    """Run a command that must succeed, and return its standard output."""
    process = subprocess.run(arguments, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.mark.slow
def test_generated_package_installs_and_runs(cli):
    assert cli("new", "my-game").status == 0
    assert "exists already" in cli("new", "my-game").err
    # A new virtual environment, which imports gameopt and its libraries from the current one.
    venv.create("environment")
    python = str(Path("environment", "Scripts" if os.name == "nt" else "bin", "python").absolute())
    site_packages = run_process(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip()
    Path(site_packages, "parent.pth").write_text(f"import site; list(map(site.addsitedir, {site.getsitepackages()!r}))")
    run_process(python, "-m", "pip", "install", "--quiet", "--no-build-isolation", "--no-index", "./my-game")
    assert "my-game" in run_process(python, "-m", "gameopt", "list")
    assert "my-game" not in run_process(sys.executable, "-m", "gameopt", "list")
    assert "2 passed" in run_process(python, "-m", "pytest", "my-game")
    assert "Hypervolume" in run_process(python, "-m", "gameopt", "run", "my-game", "--budget=500")
    assert "nsga2 wins" in run_process(
        python, "-m", "gameopt", "study", "my-game/study.toml", "--no-report", "--workers=1"
    )
