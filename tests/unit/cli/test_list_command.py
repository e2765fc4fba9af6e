"""`gameopt list` with a user's file."""

import re
from pathlib import Path

import pytest

SOURCE = '''
import gameopt

class Game(gameopt.Problem):
    """Tie knots."""

    knot_count: int = 6
    space = gameopt.Reals(2)
    objectives = [gameopt.maximize("gain")]

    def score(self, X):
        return X.sum(axis=1)

large_game = Game(knot_count=60)
small_ga = gameopt.get_optimizer("ga", pop_size=12)
constant = 42
'''


@pytest.fixture(autouse=True)
def write_source(tmp_path):
    Path(tmp_path, "knots.py").write_text(SOURCE, encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Game", r"(?s)Tie knots.*knot_count\s+6\b"),
        ("large_game", r"knot_count\s+60\b"),
        ("small_ga", r"pop_size\s+12\b"),
    ],
)
def test_list_shows_the_options_of_a_definition_in_a_file(cli, name, expected):
    assert re.search(expected, cli("list", f"knots.py:{name}").out)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("knots.py:constant", "neither a problem nor an optimizer"),
        ("knots.py:Gmae", "Gmae"),
        ("missing.py:Game", "missing.py"),
    ],
)
def test_invalid_source_prints_the_cause(cli, source, expected):
    cli_result = cli("list", source)
    assert cli_result.status == 1
    assert expected in cli_result.err
    assert "TRACEBACK" not in cli_result.err
