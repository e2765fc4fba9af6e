"""The smm problem with one population per role."""

import numpy as np
import pytest

from gameopt.coevolution.roles import create_population_views
from gameopt_problems.smm import SMM
from tests.support.reference import reference_smm


def compute_reference_payoffs(problem, row_genome, column_genome):
    machines = [reference_smm.decode_machine(genome, problem.states) for genome in (row_genome, column_genome)]
    frequencies = reference_smm.compute_outcome_frequencies(*machines, problem.rounds, problem.scoring)
    return (frequencies * problem.game.payoffs).sum((1, 2))


@pytest.mark.parametrize("scoring", ["exact", "limit", "mean-field"])
@pytest.mark.parametrize("game_shape", [(2, 2, 3), (3, 3)])
@pytest.mark.parametrize("population_sizes", [(2, 4), (4, 2)])
def test_role_scores_match_the_reference_implementation(scoring, game_shape, population_sizes):
    rng = np.random.default_rng(0)
    problem = SMM(game=rng.normal(size=game_shape), states=3, scoring=scoring, two_populations=True)
    row_X, column_X = (
        space.sample(population_size, rng)
        for space, population_size in zip(problem.spaces, population_sizes, strict=True)
    )
    payoff_table = np.array(
        [
            [compute_reference_payoffs(problem, row_genome, column_genome) for column_genome in column_X]
            for row_genome in row_X
        ]
    )
    scores = problem.evaluate_roles({"row": row_X, "column": column_X})
    assert scores["row"] == pytest.approx(payoff_table.mean(axis=1))
    assert scores["column"] == pytest.approx(payoff_table.mean(axis=0)[:, ::-1])
    frequencies = problem.outcome_frequencies(row_X, column_X)
    assert (frequencies * problem.game.payoffs).sum((1, 2)) == pytest.approx(payoff_table.mean((0, 1)))
    assert [len(view.gene_labels()) for view in create_population_views(problem)] == [row_X.shape[1], column_X.shape[1]]


def test_role_reference_scores_average_to_those_of_one_population():
    problem = SMM(game=np.random.default_rng(0).normal(size=(2, 2, 3)), states=3)
    X = problem.space.sample(3, np.random.default_rng(1))
    role_problem = problem.with_options(two_populations=True)
    role_scores = [
        role_problem.role_yardstick(role_index).evaluate(X[:, side.genes])
        for role_index, side in enumerate(problem.sides)
    ]
    assert np.mean(role_scores, axis=0) == pytest.approx(problem.yardstick().evaluate(X))
    assert "two_populations" not in problem.options
