"""`gameopt run`, and the commands that read its output."""

import csv
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import gameopt
from tests.support.problems import TwoTargets

SIGNALING_SCRIPT = """
import pathlib, signal
import gameopt.cli
from gameopt_problems.ipd import IPD

signal.signal(signal.SIGINT, signal.default_int_handler)
batch_sizes = []

def count_matches(self, row_count):
    batch_sizes.append(row_count)
    if len(batch_sizes) == 3:
        pathlib.Path("started").touch()
    return row_count

IPD.matches = count_matches
gameopt.cli.main()
"""
"""Runs the command line, and creates the file `started` after three batches."""


@pytest.mark.slow
def test_output_directory_is_readable_by_other_commands(cli):
    assert cli("run", "ipd", "--budget", 500, "--seed", 0, "--set", "rounds=20", "-s", "pop_size=50").status == 0
    directory = Path("results/ipd-guided-seed0")
    for name in ("front", "progress", "bit-usage", "bit-usage-map"):
        assert (directory / "figures" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (directory / "figures" / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    report_html = (directory / "report.html").read_text()
    assert report_html.count("data:image/png") >= 4
    assert 'src="http' not in report_html

    front_text = (directory / "front.csv").read_text()
    assert front_text.startswith("genome,own,opponent\n")
    assert cli("evaluate", "ipd", directory / "front.csv", "--set", "rounds=20").out == front_text
    expected_result = gameopt.optimize(gameopt.get_problem("ipd", rounds=20), budget=500, seed=0, pop_size=50)
    assert np.array_equal(gameopt.load_result(directory).F, expected_result.F)
    assert f"It scores {expected_result.F[0, 0]:.2f}" in cli("ipd", "explain", directory).out
    assert "The benchmark, 60," in cli("ipd", "tournament", directory, "--no-self-play").out


def test_existing_results_are_not_overwritten(cli):
    arguments = ("run", "ipd", "--budget", 10, "--seed", 1, "--no-report")
    assert [cli(*arguments).status, cli(*arguments).status] == [0, 0]
    assert sorted(os.listdir("results")) == ["ipd-guided-seed1", "ipd-guided-seed1-2"]
    cli_result = cli(*arguments, "--out", "results/ipd-guided-seed1")
    assert cli_result.status == 1
    assert "never overwrite" in cli_result.err


@pytest.mark.slow
def test_second_run_loads_all_kernels_from_the_cache():
    command = [sys.executable, "-m", "gameopt", "run", "ipd", "--budget", "300"]
    subprocess.run(command, capture_output=True, check=True)
    log = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"NUMBA_DEBUG_CACHE": "1"}).stdout
    assert "data loaded" in log
    assert "data saved" not in log


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="It requires POSIX signals.")
def test_sigint_saves_the_partial_result():
    Path("script.py").write_text(SIGNALING_SCRIPT)
    command = [sys.executable, "script.py", "run", "ipd", "--budget", "100000000", "--out", "run", "--no-report"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        while not Path("started").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate(timeout=60)
    assert (process.returncode, stderr) == (130, "")
    assert "interrupted" in stdout
    assert "`gameopt resume run` continues the run." in stdout
    result = gameopt.load_result("run")
    assert np.array_equal(gameopt.get_problem("ipd").evaluate(result.X), result.F)


@pytest.mark.slow
def test_user_text_is_escaped_in_paths_html_and_csv():
    class MarkupNamesProblem(TwoTargets):
        name = "../<script>x</script>"
        objectives = (gameopt.maximize("=1+1"), gameopt.minimize(r"$\bad{ <b>"))

    result = gameopt.optimize(MarkupNamesProblem(), "random", budget=30, seed=0)
    directory = gameopt.save(result)
    assert directory.parent == Path("results")
    report_html = (directory / "report.html").read_text()
    assert "<script>x" not in report_html
    assert "<b>" not in report_html
    with (directory / "front.csv").open() as file:
        assert "'=1+1" in next(csv.reader(file))
    assert np.array_equal(gameopt.read_genomes(MarkupNamesProblem(), directory / "front.csv"), result.X)


def test_summary_prints_row_numbers_of_reference_scores_csv(cli):
    cli_result = cli("run", "ipd", "--set=opponents=population", "--budget=500", "--seed=1", "--out=run", "--no-report")
    problem = gameopt.get_problem("ipd")
    F = problem.evaluate(gameopt.read_genomes(problem, "run/yardstick.csv"))
    for row_index in (0, len(F) - 1):
        assert (
            f"own {F[row_index, 0]:g}, opponent {F[row_index, 1]:g} (row {row_index + 1} of yardstick.csv)"
            in cli_result.out
        )
