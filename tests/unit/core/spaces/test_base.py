"""The geometry and the validation of spaces."""

import numpy as np
import pytest

import gameopt
from gameopt.core.spaces import create_space
from tests.support.problems import SPACES


@pytest.mark.parametrize("space", [*SPACES.values(), gameopt.Reals(3, -5, 5, start=(1, 2))], ids=repr)
def test_unit_cube_round_trip(space):
    rng = np.random.default_rng(0)
    X = space.sample(500, rng)
    U = space.to_unit(X, rng)
    assert 0 <= U.min() < 0.02 < 0.98 < U.max() <= 1
    assert np.allclose(space.from_unit(U), X)
    assert np.allclose(space.scale_to_start_box(space.scale_from_start_box(U)), U)


@pytest.mark.parametrize("space", SPACES.values(), ids=list(SPACES))
def test_bounds_are_reached_stored_and_enforced(space):
    corners = space.from_unit(np.array([np.zeros(space.n_var), np.ones(space.n_var)]))
    assert (space.check(corners) == [space.low, space.high]).all()
    assert repr(create_space(space.to_dict())) == repr(space)
    for invalid_genome in (space.high + 1, np.full(space.n_var, np.nan), np.zeros(space.n_var + 1)):
        with pytest.raises(gameopt.GameoptError):
            space.check(invalid_genome)


def test_from_unit_without_an_inverse_is_rejected():
    class ArgsortSpace(gameopt.Integers):
        def from_unit(self, U):
            return np.argsort(U)

    problem = gameopt.as_problem(ArgsortSpace(5, 0, 4), [gameopt.maximize("f")])(lambda x: x[0])
    with pytest.raises(gameopt.GameoptError, match="inverse of from_unit"):
        gameopt.optimize(problem, "nsga2", budget=50)


@pytest.mark.parametrize(
    ("cls", "arguments", "message"),
    [
        (gameopt.Reals, (0,), "n_var=0"),
        (gameopt.Reals, (2, 0, range(10**12)), "Each bound"),
        (gameopt.Reals, (2, [0, 3], 1), "gene 2 has low=3 and high=1"),
        (gameopt.Reals, (2, 0, np.inf), "gene 1 has low=0 and high=inf"),
        (gameopt.Reals, (2, 0, 1, (0, [1, 2])), "start must lie within .* gene 2"),
        (gameopt.Integers, (2, 0, 1.5), "must be integers .* not 1.5"),
        (gameopt.Probabilities, (0, 3), "rows=0"),
        (gameopt.Bits, (2, "aA"), "symbols='aA'"),
        (gameopt.Permutation, (1,), "n_var=1"),
    ],
)
def test_invalid_constructor_argument_is_named(cls, arguments, message):
    with pytest.raises(gameopt.GameoptError, match=message):
        cls(*arguments)
