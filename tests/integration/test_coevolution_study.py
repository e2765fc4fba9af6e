"""A study ranks coevolving runs by exploitability if the game defines it, and otherwise by cross-play."""

import numpy as np
import pytest

import gameopt
from gameopt.report.study.text import summarize_study
from tests.support.contests import Race
from tests.support.problems import Raid, RockPaperScissors

pytestmark = pytest.mark.slow


def run_study(problems, report=False, **options):
    definition = {"seeds": 6, "budget": 900, "problems": problems, "optimizers": ("ga", "random")}
    return gameopt.run_study(definition, "out", workers=1, report=report, **options)


def test_cross_play_is_the_default_metric_and_equals_the_mean_match_payoff():
    progress_calls = []
    study = run_study(Race, cross_play_progress=lambda *arguments: progress_calls.append(arguments))
    (comparison,) = study.comparisons.values()
    assert "ga wins with a median cross-play payoff" in summarize_study(study)[0]
    gene_sums = np.array([[run.mixture.X.sum() for run in runs] for runs in comparison.results.values()])
    assert comparison.final_values["ga"][0] == pytest.approx(gene_sums[0, 0] - gene_sums[:, 1:].mean())
    assert comparison.baseline_median < comparison.compute_median("random")
    assert progress_calls[-1] == (24, 24)
    assert comparison.measurement_match_count == 24 * 12 + 12 * 15 * 15


def test_exploitability_is_the_metric_if_the_game_defines_it():
    study = run_study([{"name": RockPaperScissors, "hall_of_fame": 9}, Raid], report=True)
    comparison = study.comparisons["RockPaperScissors"]
    expected_exploitabilities = [RockPaperScissors().exploitability(run.mixture) for run in comparison.results["ga"]]
    assert comparison.measure == "exploitability"
    assert comparison.final_values["ga"] == pytest.approx(expected_exploitabilities, abs=1e-9)
    assert comparison.compute_anytime_curves("ga")[1][:, -1] == pytest.approx(expected_exploitabilities)
    report_html = (study.folder / "report.html").read_text("utf-8")
    assert report_html.count("CIAO plot") == 4
    assert "unevolved first generation" in report_html


def test_run_with_roles_has_a_report_and_a_front_per_role():
    gameopt.check(Raid)
    directory = gameopt.save(gameopt.optimize(Raid(hall_of_fame=9), budget=600, seed=0))
    assert "The role defender" in (directory / "report.html").read_text("utf-8")
    assert len(gameopt.read_genomes(Raid.roles["defender"], directory / "front-defender.csv", ["x1", "x2", "x3"]))
