"""Columns of numbers are read in every unambiguous format."""

from pathlib import Path

import pytest

import gameopt


@pytest.mark.parametrize("text", ["1/2\n2\n", "Size, in m\n0,5\n\n2\n", '"0,5"\n"2,0"\n', "0,5;\n2,0;\n", "x\n0.5,2\n"])
def test_read_numbers_accepts_format(text):
    Path("samples.csv").write_text(text)
    assert gameopt.toolkit.read_numbers("samples.csv") == [0.5, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [("x,y\n1,5\n2,7\n", "two columns or a decimal"), ("1,500\n2.5\n", "thousands"), ("#1\n2\n", "data or a comment")],
)
def test_read_numbers_rejects_ambiguous_file(text, message):
    Path("samples.csv").write_text(text)
    with pytest.raises(gameopt.GameoptError, match=message):
        gameopt.toolkit.read_numbers("samples.csv")
