"""The choice of pymoo's operators by the type of the space."""

import pytest

import gameopt
from gameopt.adapters.pymoo.operators import create_operators
from tests.support.problems import SPACES, STRUCTURED_SPACES


@pytest.mark.parametrize(
    ("space_name", "crossover", "mutation"),
    [
        ("reals", "SBX", "PM"),
        ("integers", "SBX", "PM"),
        ("bits", "UniformCrossover", "BitflipMutation"),
        ("choice", "UniformCrossover", "CategoricalMutation"),
        ("permutation", "OrderCrossover", "PerGeneInversionMutation"),
        ("mixed", "ComponentCrossover", "ComponentMutation"),
    ],
)
def test_default_operators_depend_on_the_space(space_name, crossover, mutation):
    operators = create_operators((SPACES | STRUCTURED_SPACES)[space_name])
    assert type(operators["crossover"]).__name__ == crossover
    assert type(operators["mutation"]).__name__ == mutation


def test_subclass_of_a_space_has_the_operators_of_its_base():
    class CustomPermutation(gameopt.Permutation):
        pass

    with pytest.raises(gameopt.GameoptError, match=r"crossover='sbx' is not valid .* Use order\."):
        create_operators(CustomPermutation(4), "sbx")
