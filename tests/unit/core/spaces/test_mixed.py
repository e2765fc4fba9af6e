"""Mixed genomes are encoded, decoded and enumerated by component."""

from itertools import permutations

import numpy as np
import pytest

import gameopt
from tests.support.problems import STRUCTURED_SPACES, STYLES

MIXED_SPACE = STRUCTURED_SPACES["mixed"]


def test_decode_inverts_encode():
    genome = MIXED_SPACE.encode({"speed": [0.5, 1], "order": [2, 0, 3, 1], "style": "tit for tat", "on": "01"})
    assert genome.tolist() == [0.5, 1, 2, 0, 3, 1, 1, 0, 1]
    components = MIXED_SPACE.decode(genome)
    assert (components["style"], components["order"].dtype, components["on"].dtype) == ("tit for tat", np.int64, bool)
    assert MIXED_SPACE.format(genome) == "speed=0.5 1, order=2 0 3 1, style=tit for tat, on=01"
    with pytest.raises(gameopt.GameoptError, match=r"In order: .* lacks 3"):
        MIXED_SPACE.check([0.5, 1, 2, 0, 1, 1, 1, 0, 1])


def test_enumeration_is_lexicographic():
    space = gameopt.Mixed(style=gameopt.Choice(STYLES), order=gameopt.Permutation(4))
    expected_genomes = [[style, *order] for style in range(3) for order in permutations(range(4))]
    assert space.enumerate_genomes(0, space.size).tolist() == expected_genomes
