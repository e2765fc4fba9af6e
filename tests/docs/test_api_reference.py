"""The API reference is complete and current, and the examples in its docstrings run."""

import ast
import doctest
import runpy
from types import SimpleNamespace

import numpy as np
import pytest

import gameopt
from tests.support.paths import ROOT

generator = SimpleNamespace(**runpy.run_path(str(ROOT / "scripts" / "api_reference.py")))


def test_public_docstrings_have_no_omissions():
    assert generator.list_all_omissions() == []


def test_internal_members_exist():
    assert generator.list_unknown_internal_members() == []


def test_missing_docstring_option_and_parameter_are_reported():
    method = generator.Entry("play", "Play.\n\nArgs:\n    turns: The round count.", "(rounds)", ["rounds"])
    entry = generator.Entry("Game", "", members=[method], options=[("size", "")])
    assert list(generator.find_omissions(entry, "module")) == [
        "module.Game has no docstring",
        "module.Game does not describe the option size",
        "module.Game.play lacks under Args: rounds",
        "module.Game.play has no parameter turns",
    ]


@pytest.mark.parametrize(
    ("decorator", "return_type", "docstring", "is_reported"),
    [
        ("", "int", "Count the rounds.", True),
        ("", "int | None", "Count the rounds. Return None if there are none.", True),
        ("", "int", "Return the round count.", False),
        ("", "int", "Count the rounds.\n\nReturns:\n    The round count.", False),
        ("", "None", "Count the rounds.", False),
        ("@property", "int", "The round count.", False),
    ],
)
def test_undocumented_result_is_reported(decorator, return_type, docstring, is_reported):
    source = f"{decorator}\ndef count_rounds() -> {return_type}:\n    {docstring!r}"
    (entry,) = generator.parse_definitions(ast.parse(source).body).values()
    expected = ["module.count_rounds does not describe its result"] if is_reported else []
    assert list(generator.find_omissions(entry, "module")) == expected


@pytest.mark.parametrize("page_name", generator.MODULES_BY_PAGE)
def test_page_is_current(page_name):
    committed_text = (generator.OUTPUT_DIRECTORY / f"{page_name}.md").read_text(encoding="utf-8")
    assert committed_text == generator.render_page(page_name), "Run `python scripts/api_reference.py`."


@pytest.mark.slow
@pytest.mark.parametrize("page_name", generator.MODULES_BY_PAGE)
def test_docstring_examples_pass(page_name):
    text = generator.render_page(page_name).replace("```", "")
    namespace = {"__name__": "example", "gameopt": gameopt, "games": gameopt.games, "np": np}
    examples = doctest.DocTestParser().get_doctest(text, namespace, page_name, None, 0)
    assert doctest.DocTestRunner().run(examples).failed == 0
