"""SIGTERM and SIGHUP stop every command as Ctrl-C does."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import gameopt
from gameopt.cli.signals import handle_termination_signals

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGHUP, and cannot handle SIGTERM.")


@pytest.fixture(params=[("SIGINT", 130), ("SIGTERM", 143), ("SIGHUP", 129)], ids=lambda case: case[0])
def signal_case(request):
    """Return a signal and its exit status. The signal has its default handler, even under nohup."""
    name, exit_status = request.param
    signal_number = signal.Signals[name]
    previous_handler = signal.signal(signal_number, signal.default_int_handler if name == "SIGINT" else signal.SIG_DFL)
    yield signal_number, exit_status
    signal.signal(signal_number, previous_handler)


def build_signaling_progress(signal_number, should_signal):
    """Return a replacement for a progress display, which raises the signal once `should_signal(value)` is true."""

    @contextmanager
    def show_progress(*arguments):
        def report_progress(value, *arguments, **keywords):
            if should_signal(value):
                signal.raise_signal(signal_number)

        yield report_progress

    return show_progress


@pytest.mark.slow
def test_proof_is_saved(cli, monkeypatch, signal_case):
    signal_number, exit_status = signal_case
    progress_display = build_signaling_progress(signal_number, lambda proof: True)
    monkeypatch.setattr("gameopt_problems.ipd.report.proof.display_progress", progress_display)
    assert cli("ipd", "prove", "--initial", "tit-for-tat", "--out", "proof").status == exit_status
    proof_record = json.loads(Path("proof/proof.json").read_text())
    assert not proof_record["complete"]
    assert proof_record["nodes"] > 0
    assert len(gameopt.read_genomes(gameopt.get_problem("ipd"), "proof/front.csv")) > 1


@pytest.mark.slow
def test_gan_mixture_is_saved(cli, monkeypatch, signal_case):
    signal_number, exit_status = signal_case
    monkeypatch.setattr(
        "gameopt_problems.gan.cli.progress_bar", build_signaling_progress(signal_number, lambda step: step >= 3)
    )
    cli_result = cli("gan", "grow", "--budget", "50", "--set", "bins=10")
    assert cli_result.status == exit_status
    assert "Interrupted after" in cli_result.out
    (path,) = Path("results").glob("*/generators.csv")
    assert np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)[:, :2].sum(axis=0) == pytest.approx([1, 1])


def test_study_stops_and_resumes(cli, monkeypatch, signal_case):
    signal_number, exit_status = signal_case
    Path("study.toml").write_text(
        'seeds = 3\nbudget = 60\nproblems = [{name = "nash"}]\noptimizers = [{name = "random"}]'
    )
    command = ["study", "study.toml", "--out", "study", "--workers", "1", "--no-report"]
    with monkeypatch.context() as patch:
        patch.setattr(
            "gameopt.cli.commands.study.progress_bar",
            build_signaling_progress(signal_number, lambda run_count: run_count >= 1),
        )
        cli_result = cli(*command)
    assert cli_result.status == exit_status
    assert "Interrupted" in cli_result.err
    assert cli(*command).status == 0
    assert len(Path("study/runs.csv").read_text().splitlines()) == 4


def test_duplicate_signal_does_not_interrupt_the_save():
    completed_steps = []
    with pytest.raises(SystemExit, match="143"), handle_termination_signals():
        try:
            signal.raise_signal(signal.SIGTERM)
        finally:
            signal.raise_signal(signal.SIGTERM)
            completed_steps.append("saved")
    assert completed_steps == ["saved"]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_ignored_signal_stays_ignored():
    previous_handler = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with handle_termination_signals():
            assert signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    finally:
        signal.signal(signal.SIGHUP, previous_handler)


def test_output_to_a_closed_terminal_does_not_prevent_the_save():
    script = """
import pathlib, signal, time
from gameopt.cli.signals import handle_termination_signals
signal.signal(signal.SIGHUP, signal.SIG_DFL)
with handle_termination_signals():
    try:
        print("ready", flush=True)
        for _ in range(600):  # Python handles a signal that arrives just before a sleep only after it.
            time.sleep(0.1)
    finally:
        print("saving", flush=True)
        pathlib.Path("saved").touch()
"""
    controller_descriptor, terminal_descriptor = os.openpty()
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=terminal_descriptor, stderr=terminal_descriptor
    ) as process:
        os.close(terminal_descriptor)
        with open(controller_descriptor, "rb") as output:
            assert output.readline().strip() == b"ready"
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 129
    assert Path("saved").exists()
