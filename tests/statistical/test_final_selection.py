"""No reported or ranked score comes from the sample that selected its genome."""

import numpy as np
import pytest

import gameopt
from gameopt.core.chunking import VECTORIZED_NOISY_CHUNK_COUNT
from gameopt.report.study.text import summarize_study
from tests.support.problems import score_two_targets
from tests.support.run_problems import ExpensiveOneMax, NoisyTwoTargets, PureNoise

pytestmark = pytest.mark.statistical


class CoinTossGame(gameopt.MatchProblem):
    space = gameopt.Reals(1)
    kind = "sampled"
    symmetric = True

    def match(self, a, b):
        payoff = float(self.rng.random() < 0.5)
        return payoff, 1 - payoff


def test_noise_only_problem_returns_one_unbiased_point():
    results = [gameopt.optimize(PureNoise(), "nsga2", budget=3000, seed=seed, pop_size=20) for seed in range(20)]
    assert np.mean([len(result.F) for result in results]) < 1.3
    assert np.abs(np.mean([result.F[0] for result in results], axis=0)).max() < 0.05
    checkpoint_scores = np.vstack([result.anytime_trace().F for result in results])
    assert len(checkpoint_scores) >= 5 * 20
    assert np.abs(checkpoint_scores.mean(axis=0)).max() < 0.1
    assert results[0].trace.F.mean() > 1  # The samples that the optimizer selected on are biased.


@pytest.mark.parametrize("errors", [[KeyboardInterrupt], [KeyboardInterrupt] * 2, [ZeroDivisionError] * 2])
@pytest.mark.parametrize("batch_count", [1, 30])
def test_partial_result_is_unbiased(errors, batch_count):
    scores = []
    for seed in range(25):
        problem = PureNoise()
        problem.scheduled_errors = [*errors, *[None] * VECTORIZED_NOISY_CHUNK_COUNT * batch_count]
        with pytest.raises(errors[0]) as error_info:
            gameopt.optimize(problem, "random", budget=10_000, seed=seed)
        scores.append(error_info.value.result.F[0])
    assert np.abs(np.mean(scores, axis=0)).max() < 0.5


def test_coevolution_scores_are_unbiased_on_reference_problem_and_within_population():
    results = [
        gameopt.optimize(CoinTossGame(matches_each=4), "ga", budget=200, seed=seed, pop_size=20) for seed in range(16)
    ]
    reference_scores = [result.comparable_front()[1][0, 0] for result in results]
    assert abs(np.mean(reference_scores) - 0.5) < 0.01
    assert len(set(reference_scores)) > 8
    assert abs(np.mean([result.F[0, 0] for result in results]) - 0.5) < 0.2
    assert abs(np.mean([result.anytime_trace().F.mean() for result in results]) - 0.5) < 0.02


def test_study_of_noise_only_problem_has_no_winner_and_flat_curves():
    optimizers = [{"name": "nsga2", "pop_size": [4, 100]}, "random"]
    study_config = {"seeds": 10, "budget": 2000, "problems": PureNoise, "optimizers": optimizers}
    study = gameopt.run_study(study_config, report=False)
    assert "no clear winner" in summarize_study(study)[0]
    assert np.nanmean([row["value"] for row in study.anytime()]) == pytest.approx(1, abs=0.15)


def test_noisy_policy_has_unbiased_means_and_calibrated_errors():
    results = [gameopt.optimize(NoisyTwoTargets(), "nsga2", budget=1500, seed=seed) for seed in range(30)]
    z_scores = np.concatenate(
        [(result.F - score_two_targets(result.X)) * [1, -1] / result.standard_errors for result in results], axis=None
    )
    assert abs(z_scores.mean()) < 0.2
    assert 0.8 < z_scores.std() < 1.25


def test_surrogate_policy_has_unbiased_means_and_calibrated_errors():
    results = [gameopt.optimize(ExpensiveOneMax(noise=8), "ga", budget=900, seed=seed) for seed in range(60)]
    z_scores = np.array([(result.F[0, 0] - result.X[0].sum()) / result.standard_errors[0, 0] for result in results])
    assert abs(z_scores.mean()) < 0.4
    assert 0.7 < z_scores.std() < 1.3
