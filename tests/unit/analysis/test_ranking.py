"""Rankings by runtime distributions on the benchmark suite."""

from pathlib import Path

import numpy as np
import pytest

import gameopt
from gameopt.analysis.ranking import Ranking, build_rankings
from gameopt.benchmark.instances import BUDGET, DEFINITIONS
from gameopt.benchmark.runtimes import load_bundled_runtimes

FAST_RUNTIMES = {1: np.array([[1, 10], [1, 10]]), 9: np.array([[10, np.inf], [500, np.inf]])}
SLOW_RUNTIMES = {1: np.array([[10, 40]]), 9: np.array([[np.inf, np.inf]])}


def test_ranking_matches_worked_example():
    ranking = Ranking([1, 9], 99, {"slow": SLOW_RUNTIMES, "fast": FAST_RUNTIMES})
    assert ranking.compute_ecdf("fast", np.array([1, 9, 10, 1000])).tolist() == [0.25, 0.25, 0.625, 0.625]
    assert ranking.compute_geometric_mean_runtimes("fast") == pytest.approx(np.array([[1, 10], [990**0.5, 99]]))
    fast_standing, slow_standing = ranking.standings()
    assert fast_standing == ("fast", pytest.approx(0.4375), pytest.approx(0.0625), 0.625, 1)
    assert slow_standing.reached == 0.5
    assert slow_standing.evaluations_ratio == pytest.approx((10 * 4 * 99 / 990**0.5) ** (1 / 3))


def test_group_includes_only_optimizers_that_ran_on_all_its_instances():
    rankings = build_rankings({"complete": FAST_RUNTIMES, "partial": {1: SLOW_RUNTIMES[1]}}, [1, 9], 99)
    assert {group: len(ranking.runtimes) for group, ranking in rankings.items()} == {"all": 1, "ipd": 2, "smm": 1}


def test_single_family_has_no_overall_ranking():
    assert list(build_rankings({"fast": FAST_RUNTIMES}, [1], 99)) == ["ipd"]


def test_random_search_ranks_last_in_every_column():
    *higher_standings, last_standing = build_rankings(load_bundled_runtimes(), DEFINITIONS, BUDGET)["all"].standings()
    assert last_standing.optimizer == "random"
    assert all(last_standing.reached < standing.reached for standing in higher_standings)
    assert all(last_standing.evaluations_ratio > standing.evaluations_ratio for standing in higher_standings)


@pytest.mark.slow
def test_study_reproduces_bundled_runtimes_and_is_ranked_among_them():
    problems = [gameopt.get_problem("benchmark", instance=instance) for instance in (3, 11)]
    definition = {"seeds": 3, "budget": BUDGET // 10, "problems": problems, "optimizers": "random"}
    study = gameopt.run_study(definition, "out", workers=1)
    assert list(study.rankings) == ["all", "ipd", "smm"]
    standings = {standing.optimizer: standing[1:] for standing in study.rankings["all"].standings()}
    assert standings["random (this study)"] == standings["random"]
    assert standings["nsga2"] > standings["random"]
    assert "evolsim" not in standings
    assert "evolsim" in study.rankings["smm"].runtimes
    assert Path("out/figures/runtime-distributions.pdf").exists()
    assert "random (this study)" in Path("out/ranking-ipd.csv").read_text()
