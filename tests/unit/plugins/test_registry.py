"""A broken or duplicated entry point affects only its own name."""

from importlib.metadata import EntryPoint

import pytest

import gameopt
from gameopt.plugins import registry

INVALID_ENTRY_POINTS = {
    "broken": [EntryPoint("broken", "no_such_module:Game", "")],
    "twice": [EntryPoint("twice", "one:Game", ""), EntryPoint("twice", "two:Game", "")],
}


def test_broken_and_duplicated_plugins_are_reported_and_isolated(cli, monkeypatch):
    get_installed_entry_points = registry._get_entry_points

    def get_entry_points(category):
        return get_installed_entry_points(category) | (INVALID_ENTRY_POINTS if category == "problem" else {})

    monkeypatch.setattr(registry, "_get_entry_points", get_entry_points)
    list_result = cli("list")
    assert (list_result.status, list_result.out.count("BROKEN")) == (0, 2)
    assert "No module named 'no_such_module'" in cli("run", "broken").err
    conflict_message = cli("run", "twice").err
    assert "one:Game" in conflict_message
    assert "two:Game" in conflict_message
    assert cli("run", "ipd", "--budget=10", "--no-report").status == 0


def test_non_problem_object_is_rejected():
    with pytest.raises(gameopt.GameoptError, match=r"len is not a problem.*as_problem"):
        gameopt.get_problem(len)
