"""Completed work survives signals, exceptions, crashes and corrupt files."""

import os
import shutil
from pathlib import Path

import pytest

import gameopt
from gameopt.storage.journal import read_journal
from tests.support.studies import MINIMAL_STUDY, read_study_results, write_file

GAME = """
import os, sys, gameopt, gameopt.report
score_count = [0]
class Game(gameopt.Problem):
    space = gameopt.Reals(1)
    objectives = [gameopt.maximize("f")]
    def score(self, X):
        score_count[0] += len(X)
        return FAILURE if score_count[0] > 900 else X
    def report_sections(self, result):
        return [gameopt.report.Section("own", "Its own part", self.study_parts({}))]
    def study_parts(self, results):
        figure, ax = gameopt.toolkit.new_figure(2, 2)
        table = gameopt.report.Table("Odd cells", ["a", "b", "c"], [[self.evaluate([[1 / 3]])[0, 0], None, 7]], "odd")
        return ["Hello.", table, gameopt.report.Picture("own", figure, "Empty axes")]
    def study_overview(self, study):
        return ["An overview."]
"""


@pytest.mark.skipif(os.name != "posix", reason="requires POSIX signals")
@pytest.mark.parametrize(
    ("failure", "status"),
    [
        ("os.kill(os.getpid(), 15)", 143),
        ("os.kill(os.getpid(), 1)", 129),
        ("[][0]", 1),
        ("sys.exit()", 1),
        ("X * float('nan')", 1),
    ],
)
def test_stopped_run_stores_partial_result(cli, failure, status):
    write_file(GAME.replace("FAILURE", failure), "game.py")
    assert cli("run", "game.py:Game", "-o", "random", "--seed=1", "--out=out", "--no-report").status == status
    result = gameopt.load_result("out")
    assert result.evaluations == 900 and result.F[0, 0] > 0.99 and result.stop_reason != "budget spent"


@pytest.mark.slow
def test_crash_with_one_worker_does_not_fail_other_runs():
    write_file(GAME.replace("FAILURE", "os._exit(0)"), "game.py")
    definition = {"seeds": 1, "budget": 1000, "problems": ["game.py:Game", "nash"], "optimizers": "random"}
    study = gameopt.run_study(definition, workers=1, report=False)
    assert [run.problem for run in study.failures] == ["Game"] and len(study.runs) == 1


@pytest.mark.parametrize(
    "corrupt_bytes",
    [lambda data: data[:50], lambda data: b"{}", lambda data: data[:400] + bytes(300) + data[700:], None],
)
@pytest.mark.parametrize("pattern", ["store.json", "runs/*.npz"])
def test_rerun_repairs_corrupt_file(corrupt_bytes, pattern):
    gameopt.run_study(write_file(MINIMAL_STUDY), "out", workers=1, report=False)
    expected_results = read_study_results("out")
    path = next(Path("out").glob(pattern))
    if corrupt_bytes:
        path.write_bytes(corrupt_bytes(path.read_bytes()))
    else:
        path.unlink()
    gameopt.run_study("study.toml", "out", workers=1, report=False)
    assert read_study_results("out") == expected_results


def test_single_run_loads_with_corrupt_index():
    directory = gameopt.save(gameopt.optimize("nash", budget=50), report=False)
    (directory / "store.json").write_text("{")
    assert gameopt.load_result(directory).evaluations == 50


def test_study_files_with_same_name_use_separate_directories():
    for name in "ab":
        Path(name).mkdir()
    directories = [
        gameopt.run_study(write_file(MINIMAL_STUDY, f"{name}/study.toml"), workers=1, report=False).folder
        for name in "abba"
    ]
    assert [directory.name for directory in directories] == ["study", "study-2", "study-2", "study"]


@pytest.mark.slow
def test_report_is_retained_until_stale_and_then_removed():
    gameopt.run_study(write_file(MINIMAL_STUDY), "out", workers=1)
    Path("out/mine.csv").touch()
    gameopt.run_study("study.toml", "out", workers=1, report=False)
    assert Path("out/report.html").exists() and Path("out/nash-summary.csv").exists()
    gameopt.run_study(write_file(MINIMAL_STUDY.replace("2", "3")), "out", workers=1, report=False)
    assert sorted(path.name for path in Path("out").rglob("*") if path.suffix in (".csv", ".html", ".png", ".pdf")) == [
        "mine.csv",
        "runs.csv",
    ]


@pytest.mark.parametrize("command", [("run", "game.py:Game", "--budget=50"), ("study", "study.toml", "--workers=1")])
@pytest.mark.slow
def test_report_is_rebuilt_without_game_code(cli, command):
    write_file(GAME.replace("FAILURE", "X"), "game.py")
    write_file(MINIMAL_STUDY.replace("nash", "game.py:Game"))
    assert cli(*command, "--out=out").status == 0
    report_paths = [Path("out/report.html"), *Path("out").glob("*odd.csv"), *Path("out/figures").iterdir()]
    expected_contents = {path: path.read_bytes() for path in report_paths}
    for path in report_paths:
        path.unlink()
    write_file("raise SystemExit('The stored name was run.')", "game.py")
    assert cli("report", "out").status == 0
    assert {path: path.read_bytes() for path in report_paths} == expected_contents
    assert all(text in expected_contents[report_paths[0]] for text in (b"Hello.", b"Empty axes", b"genes.pdf"))
    assert b"0.3333333333333333,,7" in expected_contents[report_paths[1]]


@pytest.mark.slow
def test_report_hook_of_installed_game_is_called_once(monkeypatch):
    result = gameopt.optimize("nash", budget=50)
    hook_calls = []
    monkeypatch.setattr(type(result.source), "report_sections", lambda self, result: hook_calls.append(result) or [])
    directory = gameopt.save(result, report=False)
    assert not hook_calls
    gameopt.write_report(directory)
    gameopt.write_report(directory)
    assert len(hook_calls) == 1


def test_format_1_report_is_not_replaced_without_game_code(cli, monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "data" / "format-1-run", "out")
    report_path = write_file("The game's own parts", "out/report.html")
    monkeypatch.setattr("gameopt.api.reports.find_installed_problem", lambda record: None)
    assert "need the code of" in cli("report", "out").err
    assert Path(report_path).read_text() == "The game's own parts"


@pytest.mark.parametrize(("failure", "batch_count"), [("X", 10), ("[][0]", 9)])
def test_single_run_journals_every_batch(cli, monkeypatch, failure, batch_count):
    monkeypatch.setattr("gameopt.run.resumption.stored_run.CHECKPOINT_SECONDS", 0)
    write_file(GAME.replace("FAILURE", failure), "game.py")
    cli("run", "game.py:Game", "-o", "random", "--budget=1000", "--out=out", "--no-report")
    assert len(read_journal(Path("out/runs/result.journal"))) == batch_count


@pytest.mark.cluster
def test_cluster_fails_only_crashing_run_and_times_out_without_workers(monkeypatch):
    distributed = pytest.importorskip("distributed")
    write_file(GAME.replace("FAILURE", "os._exit(1)"), "game.py")
    definition = {
        "seeds": 1,
        "budget": 1000,
        "problems": ["game.py:Game", "nash"],
        "optimizers": ["random", {"name": "gde3", "problems": ["nash"]}],
    }
    cluster_settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"allowed_failures": 0},
        "silence_logs": 50,
    }
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **cluster_settings) as cluster:
        study = gameopt.run_study(definition, "out", scheduler=cluster.scheduler_address, report=False)
        assert [run.problem for run in study.failures] == ["Game"] and len(study.runs) == 2
        monkeypatch.setattr("gameopt.parallel.executors.REPLACEMENT_WORKER_TIMEOUT_SECONDS", 1)
        long_definition = {"seeds": 50, "budget": 5000, "problems": "nash", "optimizers": "gde3"}
        with pytest.raises(gameopt.GameoptError, match="no worker for 1 s"):
            gameopt.run_study(
                long_definition,
                "more",
                scheduler=cluster.scheduler_address,
                progress=lambda finished_count, _: finished_count and cluster.scale(0),
            )
