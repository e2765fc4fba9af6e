"""Genomes are parsed from text, and names are distinguished from paths."""

from pathlib import Path

import numpy as np
import pytest

import gameopt


def test_bits_accept_symbols_digits_and_numbers():
    space = gameopt.Bits(3, "CD")
    for genome in ("CDD", "cdd", "011", [0, 1, 1], [[0.0, 1.0, 1.0]], np.array(["CDD"]), [[False, True, True]]):
        assert space.check(genome).tolist() == [[False, True, True]]
    with pytest.raises(gameopt.GameoptError, match="not an integer"):
        space.check([0, 0.5, 1])


@pytest.fixture
def space():
    space = gameopt.Integers(3, 0, 9)
    space.named = {"cautious": np.ones(3, int)}
    return space


@pytest.mark.parametrize(
    ("text", "message"),
    [("cautios", "Did you mean 'cautious'"), ("1 2", "3 genes, but got 2"), ("1 2 1e", "must be a number.* '1e'")],
)
def test_parse_error_distinguishes_names_from_literals(space, text, message):
    with pytest.raises(gameopt.GameoptError, match=message):
        space.parse(text)


def test_literal_is_distinguished_from_a_path(space):
    assert all(map(space.is_genome_literal, ["1 2 3", "1 2", "cautious", "cautios"]))
    Path("cautious").touch()
    assert not any(map(space.is_genome_literal, ["front.csv", "runs/1", "cautious"]))


def test_overridden_parse_and_format_apply_inside_mixed():
    class HexadecimalSpace(gameopt.Integers):
        def parse(self, text):
            return np.array([int(text, 16)])

        def format(self, genome):
            return f"{genome[0]:x}"

    space = gameopt.Mixed(code=HexadecimalSpace(1, 0, 255), flags=gameopt.Bits(2))
    assert space.check("code=ff, flags=01").tolist() == [[255, 0, 1]]
    assert space.format(np.array([255, 0, 1])) == "code=ff, flags=01"
