"""The scores of a `MatchProblem`, against sums over single matches."""

import numpy as np
import pytest

import gameopt
from gameopt_problems.dollar import Dollar


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ipd", {"opponents": "population"}),
        ("gan", {}),
        pytest.param("smm", {}, marks=pytest.mark.slow),
        pytest.param("smm", {"game": "battle-of-the-sexes"}, marks=pytest.mark.slow),
        ("dollar", {"players": 2}),
    ],
)
def test_pairwise_scores_of_a_builtin_game_average_to_its_round_robin(name, options):
    game = gameopt.get_problem(name, **options)
    X = game.space.sample(6, np.random.default_rng(0))
    for table in (
        game.against(X, X),
        np.hstack([game.against(X, X[:2]), game.against(X, X[2:])]),
        np.vstack([game.against(X[:1], X), game.against(X[1:], X)]),
    ):
        assert (table.sum(axis=1) - table.diagonal().T) / 5 == pytest.approx(game.evaluate(X))


def test_mix_is_the_weighted_mean_of_population_and_fixed_opponent_scores():
    population_game = gameopt.get_problem("smm")
    fixed_opponent_game = gameopt.get_problem("smm", opponents="classic")
    mixed_game = population_game.with_options(mix={"population": 3, "field": 1})
    X = population_game.space.sample(5, np.random.default_rng(0))
    assert mixed_game.evaluate(X) == pytest.approx(
        0.75 * population_game.evaluate(X) + 0.25 * fixed_opponent_game.evaluate(X)
    )
    assert mixed_game.matches(5) == population_game.matches(5) + fixed_opponent_game.matches(5)
    assert mixed_game.yardstick().options == fixed_opponent_game.options


def test_match_of_a_subclass_overrides_the_inherited_kernel():
    class ConstantDollar(Dollar):
        def match(self, *networks):
            return [(1, 2)] * 3

    assert (ConstantDollar().evaluate(np.zeros((4, 33))) == [1, 2]).all()
