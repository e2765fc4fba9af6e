"""The command line's error messages, its start-up imports, and plugins' commands."""

import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("run idp", "Did you mean 'ipd'"),
        ("run ipd --set nois=0.1", "Did you mean 'noise'"),
        ("run ipd --set rounds", "KEY=VALUE"),
        ("run ipd --set rounds=many", "valid integer"),
        ("run ipd --budget 0", "budget"),
        ("evaluate ipd missing.txt", "Cannot read missing.txt"),
        ("ipd explain CDCDC", "70 bits, but this one has 5"),
        ("new 1st-game", "NAME='1st-game' is not a valid package name"),
        ("nash chicken --plot plot.docx", "--plot must end in .png, .pdf or .svg, got plot.docx"),
        ("learn chicken --set rate=0.1", "only to q-learning and boltzmann"),
    ],
)
def test_invalid_input_prints_one_line_and_writes_no_file(cli, arguments, expected_message):
    cli_result = cli(*arguments.split())
    assert cli_result.status == 1
    assert expected_message in cli_result.err
    assert "\n" not in cli_result.err
    assert os.listdir() == []


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "gameopt", "--help"]
    completed_process = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "evaluate" in completed_process.stdout
    assert not {"numba", "matplotlib", "numpy"} & {line.split()[-1] for line in completed_process.stderr.splitlines()}


def test_plugin_command_explains_the_rules_of_tit_for_tat(cli):
    output = cli("ipd", "explain", "CCDDCC", "--set", "opponents=always-defect,always-cooperate").out
    assert "Of its 4 rules it consults 3" in output
    assert "CDDDDDDDDDDDDDDD   DDDDDDDDDDDDDDDD" in output
