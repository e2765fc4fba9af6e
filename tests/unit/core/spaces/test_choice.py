"""The values of a choice are unordered, and their text is never an index."""

import numpy as np
import pytest

import gameopt


def test_neighbors_and_mutation_ignore_the_order_of_values():
    space = gameopt.Mixed(x=gameopt.Reals(1), option=gameopt.Choice(range(9)))
    problem = gameopt.as_problem(space, [gameopt.maximize("f")])(lambda x: 5.0 * (x[1] == 6))
    assert gameopt.gene_effects(problem, [0.5, 1])[0, :, 0].tolist() == [0, 5]
    pymoo_problem = gameopt.to_pymoo(problem)
    mutation = pymoo_problem.operators(mutation_rate=1.0)["mutation"]
    mutated_indices = mutation._do(pymoo_problem, np.zeros((4000, 2)), random_state=np.random.default_rng(0))[:, 1]
    assert np.bincount(mutated_indices.astype(int))[1:] == pytest.approx([500] * 8, abs=80)


def test_choice_text_is_never_an_index():
    space = gameopt.Choice([1, 2, 3], 2)
    for genome in ("1 2", ["1", "2"], [["1", "2"]], np.array([["1", "2"]])):
        assert space.check(genome).tolist() == [[0, 1]]
    with pytest.raises(gameopt.GameoptError, match="mix text and numbers"):
        space.check([[1, "2"]])


def test_value_limit_is_checked_before_the_iterable_is_exhausted():
    values = iter(range(10**10))
    with pytest.raises(gameopt.GameoptError, match="100,000 values"):
        gameopt.Choice(values)
    assert next(values) == 100_001


def test_duplicate_names_are_rejected():
    with pytest.raises(gameopt.GameoptError, match="two are named '1'"):
        gameopt.Choice([0, 1, "1"])
