"""Reading .nfg files."""

from pathlib import Path

import pytest

from gameopt import games


def test_null_outcome_has_zero_payoffs():
    pytest.importorskip("pygambit")
    outcomes = '{ { "" 2, 1/2 } { "" 1, 2.5 } }\n1 0 0 2\n'
    Path("game.nfg").write_text('NFG 1 R "t" { "A" "B" } { { "a" "b" } { "c" "d" } }\n""\n' + outcomes)
    assert games.get_game("game.nfg").payoffs.tolist() == [[[2, 0], [0, 1]], [[0.5, 0], [0, 2.5]]]


def test_payoff_list_is_read_in_column_major_order():
    pytest.importorskip("pygambit")
    Path("game.nfg").write_text('NFG 1 R "t" { "A" "B" } { 3 2 }\n\n1 1 0 2 0 2 1 1 0 3 2 0')
    assert games.get_game("game.nfg").payoffs.tolist() == [[[1, 1], [0, 0], [0, 2]], [[1, 1], [2, 3], [2, 0]]]
