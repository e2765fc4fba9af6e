"""Weight lattices, and the adapters' arguments `objective` and `weights`."""

from math import comb

import numpy as np
import pytest
from pymoo.util.ref_dirs import get_reference_directions

import gameopt
from gameopt.adapters.scalarization import build_weight_lattice
from tests.support.optimizer_problems import Deteriorating
from tests.support.problems import TwoTargets


@pytest.mark.parametrize(("n_obj", "partition_count"), [(2, 99), (3, 15), (5, 9), (8, 1)])
def test_lattice_equals_the_reference_directions_of_pymoo(n_obj, partition_count):
    expected = get_reference_directions("uniform", n_obj, n_partitions=partition_count)[::-1]
    next_lattice_size = comb(partition_count + n_obj, n_obj - 1)
    for max_count in (len(expected), next_lattice_size - 1):
        assert np.array_equal(build_weight_lattice(n_obj, max_count), expected)


@pytest.mark.parametrize(
    ("arguments", "score", "sign"),
    [({"objective": "total"}, 6, 1), ({"objective": "head"}, 5, -1), ({"weights": [2, 3]}, 2 * 6 - 3 * 5, 1)],
)
def test_adapters_return_one_objective_or_a_weighted_sum(arguments, score, sign):
    genome = [1.0, 2.0, 3.0, 0.0]
    pymoo_problem = gameopt.to_pymoo(TwoTargets(), **arguments)
    cost = pymoo_problem.evaluate(np.array(genome))
    assert (cost.tolist(), pymoo_problem.scores(cost).tolist()) == ([-sign * score], [score])
    toolbox = gameopt.to_deap(TwoTargets(), **arguments)
    assert (toolbox.evaluate(genome), toolbox.individual().fitness.weights) == ((score,), (sign,))


@pytest.mark.parametrize("adapter", [gameopt.to_pymoo, gameopt.to_deap])
@pytest.mark.parametrize("weights", [[1], [0, 0], [1, -1], [1, np.nan], "ab"])
def test_invalid_weights_raise(adapter, weights):
    with pytest.raises(gameopt.GameoptError, match="weights"):
        adapter(TwoTargets(), weights=weights)


@pytest.mark.parametrize("adapter", [gameopt.to_pymoo, gameopt.to_deap])
def test_problem_with_roles_is_rejected(adapter):
    problem = Deteriorating()
    problem.roles = {"attacker": problem.space, "defender": problem.space}
    with pytest.raises(gameopt.GameoptError, match=r"gameopt\.optimize"):
        adapter(problem)
