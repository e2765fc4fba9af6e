"""`--set` values are parsed according to the option's annotation."""

import pytest

import gameopt
from gameopt.cli.options import parse_settings, parse_value, select_owner_options


class TextOptionsProblem(gameopt.Problem):
    space = gameopt.Reals(1)
    objectives = (gameopt.maximize("gain"),)
    label: str = ""
    note: str | None = None
    tags: tuple[str, ...] = ()
    rates: tuple[float, ...] = ()


@pytest.mark.parametrize(
    ("name", "text", "expected_value"),
    [
        *(("label", text, text) for text in ["a,b", "12", "1/2", "true", "null", "[1]", "game(a=1,b=2)"]),
        ("note", "null", None),
        ("note", "1,2", "1,2"),
        ("tags", "1,f(a,b)", ["1", "f(a,b)"]),
        ("rates", "1/2,1", [0.5, 1]),
    ],
)
def test_settings_are_parsed_by_annotation(name, text, expected_value):
    assert parse_settings([f"{name}={text}"], TextOptionsProblem) == {name: expected_value}
    options = parse_settings([f"problem.{name}={text}"])
    assert select_owner_options(options, "problem", TextOptionsProblem.option_fields()) == {name: expected_value}


def test_untyped_values_are_parsed_by_syntax():
    texts = ["1/4,3/4", "(1, 2)", "runs/1/2", "001100", "['a (1/2)']", "1e3"]
    assert list(map(parse_value, texts)) == [[0.25, 0.75], [1, 2], "runs/1/2", "001100", ["a (1/2)"], 1000]
