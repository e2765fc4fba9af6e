"""A worker loads an object only if its copy of the user's modules is equivalent."""

import sys
from importlib import import_module
from pathlib import Path

import pytest

import gameopt
from gameopt.parallel.serialization import SerializedObject

SOURCE = "class Rules:\n    reward = 3\n"


@pytest.fixture
def serialized(monkeypatch):
    Path("serialized_rules.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(Path.cwd())
    yield SerializedObject.from_object(import_module("serialized_rules").Rules())
    sys.modules.pop("serialized_rules", None)


def test_identical_source_is_not_parsed(serialized, monkeypatch):
    monkeypatch.delattr("gameopt.plugins.user_code.summarize_source")
    assert serialized.deserialize().reward == 3
    assert serialized.list_source_paths() == {str(Path("serialized_rules.py").absolute())}


def test_source_that_differs_only_in_comments_is_accepted(serialized):
    Path("serialized_rules.py").write_text(f"# A comment.\n{SOURCE}")
    assert serialized.deserialize().reward == 3


def test_edited_source_is_rejected(serialized):
    Path("serialized_rules.py").write_text(SOURCE.replace("3", "4"))
    with pytest.raises(gameopt.GameoptError, match="serialized_rules differs from the client's"):
        serialized.deserialize()
