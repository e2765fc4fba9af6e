"""A study executes only its missing runs, and continues after interrupts, crashes and full disks."""

import errno
import itertools
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gameopt
from gameopt_problems.ipd import IPD
from tests.support.processes import start_cli_process, wait_until
from tests.support.run_problems import COUNTING_GAME_SOURCE
from tests.support.studies import (
    MINIMAL_STUDY,
    SLOW_STUDY,
    SMALL_STUDY,
    list_journals,
    read_study_results,
    run_study_text,
    write_file,
)

requires_signals = pytest.mark.skipif(os.name != "posix", reason="requires POSIX signals")


@pytest.fixture(scope="module")
def uninterrupted_results(tmp_path_factory):
    directory = tmp_path_factory.mktemp("uninterrupted")
    gameopt.run_study(write_file(SLOW_STUDY, directory / "slow.toml"), directory / "out", workers=1, report=False)
    return read_study_results(directory / "out")


@pytest.fixture
def batch_sizes(monkeypatch):
    """Record the size of each batch that ipd scores in this process."""
    recorded_sizes = []
    score = IPD.score
    monkeypatch.setattr(IPD, "score", lambda self, X: recorded_sizes.append(len(X)) or score(self, X))
    return recorded_sizes


@pytest.mark.slow
def test_result_does_not_depend_on_worker_count_and_equals_optimize():
    study = run_study_text(SMALL_STUDY, "one")
    run_study_text(SMALL_STUDY, "two", workers=2)
    assert read_study_results("one") == read_study_results("two")
    expected_result = gameopt.optimize(IPD(rounds=20, memory=2), "nsga2", budget=300, seed=2, pop_size=20)
    assert (study.comparisons["ipd"].results["nsga2"][1].F == expected_result.F).all()


@pytest.mark.slow
def test_only_new_runs_execute_and_changed_options_get_new_keys():
    def get_modification_times():
        return {path.name: path.stat().st_mtime_ns for path in Path("out/runs").iterdir()}

    original_runs = run_study_text(SMALL_STUDY).runs
    original_times = get_modification_times()
    extended_study = run_study_text(SMALL_STUDY.replace("seeds = 3", "seeds = 4") + '[[optimizers]]\nname = "random"')
    assert original_times.items() <= get_modification_times().items()
    assert len(get_modification_times()) == len(extended_study.runs) == 24
    changed_study = run_study_text(SMALL_STUDY.replace("rounds = 20", "rounds = 40"))
    assert len(changed_study.runs) == 12
    assert {
        result.problem.options["rounds"]
        for runs in changed_study.comparisons["ipd"].results.values()
        for result in runs
    } == {40}
    assert run_study_text(SMALL_STUDY).runs == original_runs


@requires_signals
@pytest.mark.parametrize(("signal_number", "workers"), [(signal.SIGINT, 2), (9, 2), (9, 1)])
@pytest.mark.slow
def test_study_resumes_after_signal(signal_number, workers, uninterrupted_results):
    command = ("study", write_file(SLOW_STUDY), "--out=out", "--no-report", "--checkpoint=0.05", f"--workers={workers}")
    with start_cli_process(*command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_until(lambda: list_journals("out"), process)
        with pytest.raises(gameopt.GameoptError, match="Another gameopt process"):
            run_study_text(SLOW_STUDY)
        process.send_signal(signal_number)
        _, stderr = process.communicate(timeout=60)
    assert "Traceback" not in stderr
    assert process.returncode == (130 if signal_number == signal.SIGINT else -9)
    run_study_text(SLOW_STUDY)
    assert read_study_results("out") == uninterrupted_results
    assert not list_journals("out")


@pytest.mark.slow
def test_run_resumes_from_journal_after_full_disk(monkeypatch, batch_sizes, uninterrupted_results):
    original_open = Path.open
    frame_numbers = itertools.count(1)

    def open_on_full_disk(path, mode="r", *arguments, **options):
        if mode == "ab" and next(frame_numbers) > 40:
            with original_open(path, mode) as file:
                file.write(b"\x40\0\0\0\0\0\0\0half a frame")
            raise OSError(errno.ENOSPC, "No space left on device")
        return original_open(path, mode, *arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(gameopt.GameoptError, match="No space left"):
        patch.setattr(Path, "open", open_on_full_disk)
        run_study_text(SLOW_STUDY, checkpoint_seconds=0)
    batch_sizes.clear()
    run_study_text(SLOW_STUDY)
    assert batch_sizes.count(50) == 4 * 60 - 40
    assert read_study_results("out") == uninterrupted_results


@pytest.mark.slow
def test_corrupt_result_file_is_rebuilt():
    run_study_text(SMALL_STUDY)
    expected_results = read_study_results("out")
    result_path = next(Path("out/runs").iterdir())
    result_path.write_bytes(result_path.read_bytes()[:100])
    with pytest.raises(gameopt.GameoptError, match="damaged"):
        gameopt.load_study("out")
    run_study_text(SMALL_STUDY)
    assert read_study_results("out") == expected_results


@pytest.mark.slow
def test_failed_run_is_reported_and_others_continue(cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(IPD, "score", lambda self, X: 1 / (len(X) != 20) * np.ones((len(X), 2)))
        output = cli("study", write_file(SMALL_STUDY), "--workers=1", "--out=out", "--no-report")
    assert output.status == 1
    assert "nsga2 on ipd, seed 1: ZeroDivisionError" in output.err
    assert "incomplete" in output.out
    assert len(gameopt.load_study("out").runs) == 9
    assert not run_study_text(SMALL_STUDY).unfinished


def test_unrelated_directory_is_not_modified():
    Path("out").mkdir()
    Path("out/thesis.txt").touch()
    with pytest.raises(gameopt.GameoptError, match="neither empty nor"):
        run_study_text(SMALL_STUDY)
    assert os.listdir("out") == ["thesis.txt"]


def test_newer_format_is_rejected():
    run_study_text(MINIMAL_STUDY)
    Path("out/store.json").write_text('{"format": 99}')
    with pytest.raises(gameopt.GameoptError, match="newer gameopt"):
        gameopt.load_study("out")


@requires_signals
@pytest.mark.cluster
def test_study_survives_loss_of_cluster_worker(uninterrupted_results, tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--no-nanny", "--nthreads=1", "--no-dashboard", "--host=127.0.0.1"]
        directories = [tmp_path / name for name in ("first", "second")]  # Relative paths do not reach the study.
        workers = [
            subprocess.Popen(command, cwd=directory.mkdir() or directory, stderr=subprocess.DEVNULL)
            for directory in directories
        ]
        try:
            cluster.wait_for_workers(2, timeout=120)
            address = f"--scheduler={cluster.scheduler_address}"
            with start_cli_process(
                "study", write_file(SLOW_STUDY), "--out=out", "--no-report", "--checkpoint=0.05", address
            ) as process:
                wait_until(lambda: list_journals("out"), process)
                workers[0].kill()
                _, stderr = process.communicate(timeout=120)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert process.returncode == 0, stderr
    assert read_study_results("out") == uninterrupted_results


@pytest.mark.parametrize(
    ("problem", "optimizer"),
    [("ipd", "guided"), ("smm", "guided"), pytest.param("smm", "evolsim", marks=pytest.mark.slow)],
)
def test_optimizer_warm_up_does_not_change_result(problem, optimizer):
    definition = {"seeds": 1, "budget": 305, "problems": [problem], "optimizers": [optimizer]}
    (comparison,) = gameopt.run_study(definition, "out", report=False, workers=1).comparisons.values()
    expected_result = gameopt.optimize(problem, optimizer, budget=305, seed=1)
    assert np.array_equal(comparison.results[optimizer][0].X, expected_result.X)


@pytest.mark.slow
def test_worker_loads_two_problems_from_one_submodule(monkeypatch):
    Path("user_games").mkdir()
    write_file("", "user_games/__init__.py")
    write_file(COUNTING_GAME_SOURCE + "\nclass OtherGame(Game):\n    pass\n", "user_games/counting.py")
    monkeypatch.syspath_prepend(Path.cwd())
    problems = ["user_games.counting:Game", "user_games.counting:OtherGame"]
    definition = {"seeds": 1, "budget": 20, "problems": problems, "optimizers": "random"}
    study = gameopt.run_study(definition, "out", workers=1, report=False)
    assert not study.failures
    assert len(study.runs) == 2
