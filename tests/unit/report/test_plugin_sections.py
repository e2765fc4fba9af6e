"""A game's report hooks, and the storage of their sections."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import gameopt
from gameopt.report import Section, Shown, Table
from gameopt.report.items import RenderedFigure
from gameopt.report.plugin_sections import call_run_hooks, read_plugin_sections, write_plugin_sections
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.match_settings import build_history_labels
from tests.support.problems import TwoTargets


def test_formatted_and_missing_cells_round_trip():
    table = Table("c", ["share", "none"], [[Shown(0.125, "12%"), float("nan")]], "shares")
    write_plugin_sections(Path(), "hash", {"game": [Section("key", "", [table])]})
    (stored_table,) = read_plugin_sections(Path(), "hash")["game"][0].parts
    assert stored_table.cells() == [["12%", "–"]]
    assert stored_table.values() == [[0.125, None]]
    assert read_plugin_sections(Path(), "another hash") == {}


def test_stored_keys_match_the_released_format():
    rows = [[1.5], [{"Shown": {"value": 0.5, "text": "50%"}}]]
    items = [
        {"Table": {"caption": "c", "header": ["n"], "rows": rows, "name": "", "folded": False}},
        {"Drawing": {"name": "f", "caption": "c", "width": 9, "png": {"bytes": "YQ=="}, "pdf": {"bytes": "Yg=="}}},
    ]
    text = json.dumps({"hash": [["game", [{"Section": {"key": "key", "title": "", "parts": items}}]]]})
    Path("game-parts.json").write_text(text)
    sections = read_plugin_sections(Path(), "hash")
    table, figure = sections["game"][0].parts
    assert table.values() == [[1.5], [0.5]]
    assert figure == RenderedFigure("f", "c", 9, b"a", b"b")
    write_plugin_sections(Path(), "hash", sections)
    assert Path("game-parts.json").read_text() == text


def test_stored_rule_texts_are_rendered_when_the_problem_is_not_installed(cli):
    class DescribedProblem(TwoTargets):
        def rule_texts(self, X):
            return [f"It starts with {genome[0]}." for genome in X]

    result = gameopt.optimize(DescribedProblem(), "random", budget=40, seed=1)
    gameopt.save(result, "run")
    Path("run/report.html").unlink()
    assert cli("report", "run").status == 0
    match = re.search(r'<script type="application/json">(.*?)</script>', Path("run/report.html").read_text("utf-8"))
    points = json.loads(match[1])["series"][0]["points"]
    assert [point["rules"] for point in points] == [f"It starts with {genome[0]}." for genome in result.X]

    DescribedProblem.rule_texts = lambda self, X: []
    with pytest.raises(gameopt.GameoptError, match="one text per genome"):
        call_run_hooks(DescribedProblem(), result)


def test_listed_ipd_rules_determine_the_scores():
    problem = IPD(memory=2, opponents=["tit-for-tat", "always-defect", "pavlov"])
    X = problem.space.sample(20, np.random.default_rng(0))
    history_labels = build_history_labels(2)
    rebuilt_X = np.hstack([~X[:, :16], X[:, 16:]])
    for genome, text in zip(rebuilt_X, problem.rule_texts(X), strict=True):
        listed_rules = [
            (history_label, move)
            for labels_text, move in re.findall(r"(?m)^After (.*): (.)\.$", text)
            for history_label in labels_text.split(", ")
        ]
        assert f"consults {len(listed_rules)} of its 16 rules. The others may matter" in text
        for history_label, move in listed_rules:
            genome[history_labels.index(history_label)] = move == "D"
    assert problem.evaluate(rebuilt_X) == pytest.approx(problem.evaluate(X))


def test_truncated_ipd_rule_list_states_the_truncation():
    problem = IPD(memory=4, opponents=["random"])
    (text,) = problem.rule_texts(problem.space.sample(1, np.random.default_rng(0)))
    assert "Only the 64 most used are listed, which are not the whole strategy." in text
    assert len(re.findall(r"\b[RSTP]{4}\b", text.split("\n", 1)[1])) == 64
