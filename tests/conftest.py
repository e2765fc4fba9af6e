"""The fixtures that all tests share."""

import json
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from gameopt.cli import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


class CommandResult(NamedTuple):
    """The exit status, the standard output and the standard error of a command."""

    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def temporary_working_directory(tmp_path, monkeypatch):
    """Run every test in its own empty directory."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def data_directory():
    """Return the directory of the test data."""
    return Path(__file__).parent / "data"


@pytest.fixture
def reference_scores(data_directory):
    """Return a function that selects, by problem name, the cases that an independent implementation scored."""
    cases = json.loads((data_directory / "reference_scores.json").read_text())
    return lambda problem_name: [case for case in cases if case["problem"] == problem_name]


@pytest.fixture
def cli(monkeypatch, capsys):
    """Return a function that runs the command line in this process, and returns a `CommandResult`."""

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["gameopt", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        stdout, stderr = capsys.readouterr()
        exit_code = exit_info.value.code
        if isinstance(exit_code, str):  # The interpreter would print the message, and exit with status 1.
            return CommandResult(1, stdout, stderr + exit_code)
        return CommandResult(exit_code or 0, stdout, stderr)

    return run_command
