"""The nash problem."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gameopt
from gameopt_problems.nash import Nash
from tests.support.matrix_games import SEEDS


def compute_reference_regrets(payoffs, strategies):
    def compute_payoff(player_index, own_strategy):
        profile = [*strategies[:player_index], own_strategy, *strategies[player_index + 1 :]]
        return sum(
            payoffs[player_index][action_profile]
            * np.prod([strategy[action] for strategy, action in zip(profile, action_profile, strict=True)])
            for action_profile in np.ndindex(payoffs.shape[1:])
        )

    return [
        max(compute_payoff(player_index, pure_strategy) for pure_strategy in np.eye(len(strategy)))
        - compute_payoff(player_index, strategy)
        for player_index, strategy in enumerate(strategies)
    ]


@given(SEEDS, st.lists(st.integers(1, 3), min_size=2, max_size=4))
def test_regrets_match_the_reference_implementation(seed, action_counts):
    rng = np.random.default_rng(seed)
    problem = Nash(game=rng.normal(size=(len(action_counts), *action_counts)))
    genome = problem.space.sample(1, rng)
    strategies = [batch[0] for batch in problem.strategies(genome)]
    assert problem.evaluate(genome)[0] == pytest.approx(compute_reference_regrets(problem.game.payoffs, strategies))


@pytest.mark.parametrize(("payoff_scale", "payoff_offset"), [(1e-12, 0), (1e12, 5), (1, 1e12)])
def test_regrets_are_equivariant_under_affine_payoff_transformations(payoff_scale, payoff_offset):
    payoff_matrix = np.array([[3, 1], [4, 2]])
    X = Nash(game=payoff_matrix).space.sample(5, np.random.default_rng(0))
    assert Nash(game=payoff_scale * (payoff_matrix + payoff_offset)).evaluate(X) / payoff_scale == pytest.approx(
        Nash(game=payoff_matrix).evaluate(X)
    )


@pytest.mark.slow
def test_optimization_finds_an_equilibrium_and_the_cost_of_stability():
    assert gameopt.optimize(Nash(), seed=0).F.max(axis=1).min() < 0.01
    result = gameopt.optimize(Nash(game="prisoners-dilemma", trade_off=True), seed=0, budget=5000)
    assert result.F[[0, -1]] == pytest.approx(np.array([[3, 1], [2, 0]]), abs=0.01)
    assert "Stability costs" in (gameopt.save(result) / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_study_with_several_game_sizes_writes_the_scaling_table():
    problem_configs = [{"name": "nash", "game": ["random-2", "random-3"]}, {"name": "smm", "game": "random-2"}]
    gameopt.run_study(
        {"seeds": 1, "budget": 100, "problems": problem_configs, "optimizers": "evolsim"}, "out", workers=1
    )
    assert "Lemke-Howson,3," in Path("out/scaling.csv").read_text()
