"""Version 0.4.0 wrote the results in tests/data/format-3, and listed their contents in expected.json."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import gameopt
from tests.support.result_snapshots import flatten_record

RUNS = ["roles", "noisy", "surrogate", "hall-of-fame", "game-parts"]


@pytest.fixture(autouse=True)
def expected(data_directory, tmp_path):
    shutil.copytree(data_directory / "format-3", tmp_path, dirs_exist_ok=True)
    return json.loads(Path("expected.json").read_text())


@pytest.mark.parametrize("name", RUNS)
def test_run_loads_with_every_stored_value(expected, name):
    actual_values = flatten_record(gameopt.load_result(name))
    assert {path: actual_values.get(path) for path in expected[name]} == expected[name]


def test_study_loads_with_its_cross_play(expected):
    study = gameopt.load_study("cross-play")
    actual_values = flatten_record(dict(study.comparisons["Market"].results))
    assert {path: actual_values.get(path) for path in expected["cross-play"]} == expected["cross-play"]
    rows = csv.DictReader(Path("cross-play/runs.csv").read_text().splitlines())
    assert [run["cross_play"] for run in study.runs] == pytest.approx([float(row["cross_play"]) for row in rows])


@pytest.mark.slow
def test_stored_report_sections_are_rendered_without_game_code():
    Path("reported_game.py").unlink()
    report_html = gameopt.write_report("game-parts").read_text("utf-8")
    for text in ("Stored section", "Stored paragraph.", "stored cell", "four ones", "Stored figure"):
        assert text in report_html


@pytest.mark.parametrize(("name", "budget"), [("roles", 240), ("noisy", 800), ("surrogate", 2500)])
def test_run_extends_to_the_uninterrupted_result(name, budget):
    stored_result = gameopt.load_result(name)
    problem = gameopt.get_problem(f"games.py:{stored_result.problem.name}", **stored_result.problem.options)
    uninterrupted_result = gameopt.optimize(problem, stored_result.optimizer, budget=budget, seed=stored_result.seed)
    assert gameopt.resume(name, budget, report=False).F.tolist() == uninterrupted_result.F.tolist()
