"""Games with a separate population for each role."""

import numpy as np
import pytest

import gameopt
from tests.support.problems import Raid


@pytest.mark.parametrize("matches_each", [500, 3])
def test_role_scores_are_means_over_the_other_population(matches_each):
    game = Raid(matches_each=matches_each)
    rng = np.random.default_rng(0)
    attackers = game.spaces[0].sample(7, rng)
    defenders = game.spaces[1].sample(5, rng)
    is_sampled = matches_each < len(defenders)
    if is_sampled:  # With identical defenders, every sample has the same mean.
        defenders = defenders[[0] * 5]
    payoff_table = np.array([[game.match(attacker, defender)[0] for defender in defenders] for attacker in attackers])
    scores = game.evaluate_roles({"attacker": attackers, "defender": defenders})
    assert scores["attacker"][:, 0] == pytest.approx(payoff_table.mean(axis=1))
    assert is_sampled or scores["defender"][:, 0] == pytest.approx(-payoff_table.mean(axis=0))
    assert game.matches(7, 5) == min(35, 7 * matches_each)


def test_result_counts_every_match():
    class CountingRaid(Raid):
        call_count = 0

        def match(self, attacker, defender):
            self.call_count += 1
            return super().match(attacker, defender)

        def role_yardstick(self, role):
            return None

    game = CountingRaid(hall_of_fame=5, mix={"population": 1, "field": 1, "hall": 2})
    assert gameopt.optimize(game, "ga", budget=400, seed=0, pop_size=10).matches == game.call_count


@pytest.mark.parametrize(
    "options", [pytest.param({}, marks=pytest.mark.slow), {"hall_of_fame": 9}, {"double_oracle": 100}]
)
@pytest.mark.parametrize(
    "optimizer", ["guided", *(pytest.param(name, marks=pytest.mark.slow) for name in ("ga", "cmaes", "random"))]
)
def test_each_role_evolves_in_its_own_space_and_is_stored(optimizer, options):
    result = gameopt.optimize(Raid(**options), optimizer, budget=1500, seed=0)
    loaded_result = gameopt.load_result(gameopt.save(result, report=False))
    for name, space in Raid.roles.items():
        assert result.by_role[name].X.dtype == space.dtype
        assert np.array_equal(loaded_result.by_role[name].mixture.X, result.by_role[name].mixture.X)
    assert result.evaluations <= 1500
