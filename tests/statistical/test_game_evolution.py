"""The outcomes of evolution on dollar, smm and gan, over many seeds."""

import numpy as np
import pytest
from scipy import stats

import gameopt
from gameopt_problems.dollar import Dollar
from gameopt_problems.smm import SMM

pytestmark = pytest.mark.statistical


@pytest.mark.parametrize("optimizer", ["de", "cmaes"])
@pytest.mark.parametrize(("subsidy", "min_total"), [(0, 0.95), (0.1, 1.0)])
def test_best_dollar_network_claims_almost_the_entire_dollar_in_self_play(optimizer, subsidy, min_total):
    problem = Dollar(subsidy=subsidy, first_bids="modest")
    matches = [problem.play(gameopt.optimize(problem, optimizer, seed=seed).X[0]) for seed in range(10)]
    assert sum(is_paid.all() and bids.sum(axis=1).mean() > min_total for bids, is_paid in matches) >= 8


@pytest.mark.parametrize(
    ("name", "options", "optimizer", "seed_count"), [("dollar", {"rounds": 3}, "cmaes", 12), ("gan", {}, "de", 5)]
)
def test_evolution_is_less_exploitable_than_random_search_and_the_first_generation(
    name, options, optimizer, seed_count
):
    problem = gameopt.get_problem(name, **options)
    runs = [gameopt.optimize(problem, optimizer, seed=seed) for seed in range(seed_count)]
    random_mixtures = [gameopt.optimize(problem, "random", seed=seed).mixture for seed in range(seed_count)]
    initial_mixtures = [next(iter(run.coevolution.strategies.to_mixtures().values())) for run in runs]
    exploitabilities = [problem.exploitability(run.mixture) for run in runs]
    for baseline in (random_mixtures, initial_mixtures):
        baseline_exploitabilities = list(map(problem.exploitability, baseline))
        assert stats.mannwhitneyu(exploitabilities, baseline_exploitabilities, alternative="less").pvalue < 0.025


def test_smm_evolution_outperforms_random_search_and_the_first_generation(tmp_path):
    config = {
        "seeds": 8,
        "budget": 1500,
        "problems": [{"name": "smm"}],
        "optimizers": [{"name": "random"}, {"name": "ga"}],
    }
    (comparison,) = gameopt.run_study(config, tmp_path / "study", workers=1, report=False).comparisons.values()
    assert comparison.measure == "exploitability"
    assert comparison.tests[0].first == "ga"
    assert comparison.tests[0].p_holm < 0.05
    assert comparison.final_values["ga"].max() < comparison.baseline_median


def compute_final_payoffs(game, scoring):
    problem = SMM(game=game, scoring=scoring)
    return np.array([gameopt.optimize(problem, seed=seed).history.mean[-1, 0] for seed in range(60)])


def test_evolsim_converges_to_the_expected_payoffs():
    assert np.median(compute_final_payoffs("prisoners-dilemma", "mean-field")) == pytest.approx(3.0, abs=0.05)
    assert np.median(compute_final_payoffs("prisoners-dilemma", "exact")) == pytest.approx(2.0, abs=0.05)
    assert np.median(compute_final_payoffs("battle", "mean-field")) == pytest.approx(2.6, abs=0.05)
    assert set(compute_final_payoffs("stag-hunt", "mean-field").round(1)) == {2, 4}
    # Exact scoring counts all five rounds, and machines may agree on the stag in any number of them.
    assert {2, 4} < set(compute_final_payoffs("stag-hunt", "exact").round(1)) <= {2, 2.4, 2.8, 3.2, 3.6, 4}
    # Battle has two attractors: the machines alternate (3.1), or one keeps the better role (2.9).
    assert {2.9, 3.1} <= set(compute_final_payoffs("battle", "exact").round(1))
