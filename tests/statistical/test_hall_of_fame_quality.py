"""The effect of a hall of fame on exploitability."""

import numpy as np
import pytest

import gameopt
from tests.support.problems import RockPaperScissors

pytestmark = pytest.mark.statistical
BATCH_SIZE = 60
MATCHES_PER_BATCH = BATCH_SIZE * (BATCH_SIZE - 1) // 2


class BlottoGame(gameopt.MatchProblem):
    space = gameopt.Probabilities(1, 3)
    symmetric = True
    responses = np.random.default_rng(0).dirichlet([1, 1, 1], 3000)

    def match_batch(self, A, B):
        margins = np.sign(self.space.normalize(A) - self.space.normalize(B)).sum(axis=(1, 2))
        return np.column_stack([margins, -margins])

    def exploitability(self, mixture):
        return (self.against(self.responses, mixture.X)[:, :, 0] @ mixture.weights).max()


@pytest.mark.parametrize("game_class", [RockPaperScissors, BlottoGame])
def test_hall_of_fame_lowers_exploitability_at_equal_match_count(game_class):
    exploitabilities = []
    for seed in range(5):
        result = gameopt.optimize(game_class(hall_of_fame=50), "ga", budget=8000, seed=seed)
        baseline_budget = BATCH_SIZE * (result.matches // MATCHES_PER_BATCH + 2)
        baseline_result = gameopt.optimize(game_class(), "ga", budget=baseline_budget, seed=seed)
        assert baseline_result.matches >= result.matches
        population_mixture = gameopt.Mixture(baseline_result.coevolution.X, np.full(BATCH_SIZE, 1 / BATCH_SIZE))
        exploitabilities.append(
            list(map(game_class().exploitability, [result.mixture, baseline_result.mixture, population_mixture]))
        )
    hall_exploitability, champion_exploitability, population_exploitability = np.transpose(exploitabilities)
    assert (hall_exploitability < champion_exploitability).all()
    assert np.median(hall_exploitability) < 0.8 * np.median(population_exploitability)
