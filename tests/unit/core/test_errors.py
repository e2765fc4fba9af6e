"""The validators of names and integers."""

import numpy as np
import pytest

import gameopt
from gameopt.toolkit import unknown_name, whole_number


@pytest.mark.parametrize(
    ("known_names", "hint"),
    [(["Pavlov", "grim"], "Did you mean 'Pavlov'?"), (["a", "b"], "Choose from: a, b."), ([], "There are none.")],
)
def test_unknown_name_suggests_valid_names(known_names, hint):
    assert str(unknown_name("opponent", "pavlof", known_names)) == f"Unknown opponent 'pavlof'. {hint}"


@pytest.mark.parametrize("value", [5, 5.0, np.int64(5)])
def test_integral_value_is_converted_to_int(value):
    result = whole_number(value, "seed", 0, 5)
    assert (type(result), result) == (int, 5)


@pytest.mark.parametrize("value", [-1, 6, 1.5, True, "3", None, np.nan, np.inf])
def test_non_integer_or_out_of_range_value_is_rejected(value):
    with pytest.raises(gameopt.GameoptError, match="The seed must be an integer from 0 to 5"):
        whole_number(value, "seed", 0, 5)
