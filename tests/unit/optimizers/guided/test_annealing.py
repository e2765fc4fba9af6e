"""Annealing with the neighbors that a problem proposes."""

import numpy as np
import pytest

import gameopt


class TrapProblem(gameopt.Problem):
    """Each block of six bits is optimal at all ones, but every single flip toward that lowers the score."""

    unit: float = 1

    space = gameopt.Bits(48)
    objectives = [gameopt.maximize("traps")]

    def score(self, X):
        bit_counts = X.reshape(len(X), -1, 6).sum(axis=2)
        return self.unit * np.where(bit_counts == 6, 6, 5 - bit_counts).sum(axis=1)


class NeighborTrapProblem(TrapProblem):
    def propose_neighbours(self, X, n, rng):
        block_sizes = rng.choice([1, 6], (len(X), n, 1))
        genes = rng.integers(48, size=(len(X), n, 1))
        return X[:, None] ^ (np.arange(48) // block_sizes == genes // block_sizes)


def test_proposed_neighbors_reach_an_optimum_that_mutation_misses():
    score_with_neighbors, score_without_neighbors = (
        gameopt.optimize(cls(), "guided", budget=4000, seed=0).F[0, 0] for cls in (NeighborTrapProblem, TrapProblem)
    )
    assert score_without_neighbors < score_with_neighbors == 48


def test_chains_do_not_depend_on_the_scale_of_the_objective():
    unscaled_result, scaled_result = (
        gameopt.optimize(NeighborTrapProblem(unit=unit), "guided", budget=900, seed=0) for unit in (1, 2**-30)
    )
    assert np.array_equal(unscaled_result.population.X, scaled_result.population.X)


def test_chains_reach_the_constrained_optimum():
    class ConstrainedTrapProblem(NeighborTrapProblem):
        def constraints(self, X):
            return X.sum(axis=1) - 18

    assert gameopt.optimize(ConstrainedTrapProblem(), "guided", budget=4000, seed=0).F.tolist() == [[43]]


@pytest.mark.parametrize(
    ("create_neighbors", "message"),
    [
        (lambda X, n: X, r"propose_neighbours returned shape \(12, 48\), but expected \(12, 48, 48\)"),
        (lambda X, n: np.full((len(X), n, 48), 2), "2"),
    ],
)
def test_invalid_neighbors_raise(create_neighbors, message):
    class InvalidNeighborProblem(TrapProblem):
        def propose_neighbours(self, X, n, rng):
            return create_neighbors(X, n)

    with pytest.raises(gameopt.GameoptError, match=message):
        gameopt.optimize(InvalidNeighborProblem(), "guided", budget=500, seed=0)


def test_option_named_neighbours_does_not_enable_annealing():
    class SpatialTrapProblem(TrapProblem):
        neighbours: int = 4

    result, expected = (
        gameopt.optimize(cls(), "guided", budget=300, seed=0) for cls in (SpatialTrapProblem, TrapProblem)
    )
    assert result.evaluations == 300
    assert np.array_equal(result.population.X, expected.population.X)
