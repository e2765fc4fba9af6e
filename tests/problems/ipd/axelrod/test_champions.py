"""Re-evaluation of the bundled champions, compared with their stored results and with docs/champions.md."""

import re
from typing import NamedTuple

import numpy as np
import pytest

import gameopt
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.exact_field import ExactField
from tests.support.paths import ROOT

pytestmark = [pytest.mark.axelrod, pytest.mark.usefixtures("axl")]
TABLE_HEADINGS = {"noiseless": "Without noise", "noisy": "With noise 0.05"}
BEST_LIBRARY_MACHINES = {"noiseless": "EvolvedFSM6", "noisy": "EvolvedFSM16Noise05"}
CHAMPION_LABEL = "**Our champion**"
HELD_OUT_LABEL = "Our held-out run"
REPETITIONS = 4
DOCUMENTED_ROUNDING = 0.0005


class Estimate(NamedTuple):
    """A mean score per turn."""

    mean: float
    standard_error: float


def load_run(run_name):
    return gameopt.load_result(ROOT / "champions" / run_name)


def read_documented_scores(run_name):
    """Map each row label in the docs table of `run_name` to its estimates for all opponents and test opponents."""
    markdown = (ROOT / "docs" / "champions.md").read_text(encoding="utf-8")
    table = markdown[markdown.index(f"| {TABLE_HEADINGS[run_name]} |") :].split("\n\n")[0]
    rows = re.findall(r"\| (.+?) \| ([\d.]+) ± ([\d.]+) \| ([\d.]+) ± ([\d.]+) \|", table)
    return {label: [Estimate(*map(float, cells[:2])), Estimate(*map(float, cells[2:]))] for label, *cells in rows}


def estimate_score(samples):
    """Average independent `samples` of shape (repetitions, opponents)."""
    return Estimate(samples.mean(), samples.var(axis=0, ddof=1).sum() ** 0.5 / samples.shape[1] / len(samples) ** 0.5)


def assert_consistent(actual, expected, rounding_tolerance=0.0):
    tolerance = 4 * np.hypot(actual.standard_error, expected.standard_error) + rounding_tolerance
    assert actual.mean == pytest.approx(expected.mean, abs=tolerance)


@pytest.mark.parametrize("run_name", ["noiseless", "noisy", "noiseless-held-out", "noisy-held-out"])
def test_stored_scores_against_machines_equal_exact_scores(run_name):
    result = load_run(run_name)
    assert result.problem.options["opponents"] == "axelrod:all"
    expected = ExactField(IPD(**result.problem.options)).scorer.score_in_detail(result.X).by_opponent
    stored_scores = result.measurements["by_opponent"]
    assert expected.shape[1] > stored_scores.shape[1] / 2
    assert stored_scores[:, : expected.shape[1]] == pytest.approx(expected)
    assert stored_scores.mean(axis=1) == pytest.approx(result.F)


@pytest.mark.parametrize("run_name", TABLE_HEADINGS)
def test_champion_beats_the_best_library_machine_against_the_exact_group(run_name):
    result = load_run(run_name)
    problem = IPD(**result.problem.options | {"opponents": "axelrod:exact"})
    assert problem.evaluate(result.X[0])[0, 0] > problem.evaluate(f"axelrod:{BEST_LIBRARY_MACHINES[run_name]}")[0, 0]


@pytest.mark.parametrize("run_name", TABLE_HEADINGS)
def test_new_matches_against_all_players_confirm_stored_and_documented_scores(run_name):
    result = load_run(run_name)
    problem = IPD(**result.problem.options)
    is_test_opponent = np.isin(problem.roster.names, problem.with_options(test_share=0.333, side="test").roster.names)
    assert (len(is_test_opponent), is_test_opponent.sum()) == (224, 75)
    documented_scores = read_documented_scores(run_name)
    library_machine_name = BEST_LIBRARY_MACHINES[run_name]
    genomes_by_label = {
        CHAMPION_LABEL: result.X[0],
        HELD_OUT_LABEL: load_run(f"{run_name}-held-out").X[0],
        library_machine_name: problem.space.check(f"axelrod:{library_machine_name}")[0],
    }
    estimates_by_label = {}
    for label, genome in genomes_by_label.items():
        samples = problem.details(np.tile(genome, (REPETITIONS, 1)), seed=0).by_opponent[:, :, 0] / problem.rounds
        estimates_by_label[label] = estimate_score(samples)
        assert estimates_by_label[label].standard_error < 0.01
        assert_consistent(estimates_by_label[label], documented_scores[label][0], DOCUMENTED_ROUNDING)
        assert_consistent(
            estimate_score(samples[:, is_test_opponent]), documented_scores[label][1], DOCUMENTED_ROUNDING
        )

    stored_estimate = Estimate(result.F[0, 0] / problem.rounds, result.standard_errors[0, 0] / problem.rounds)
    assert_consistent(estimates_by_label[CHAMPION_LABEL], stored_estimate)
    library_rows = [row for label, row in documented_scores.items() if label not in (CHAMPION_LABEL, HELD_OUT_LABEL)]
    best_library_score = max(overall_estimate.mean for overall_estimate, _ in library_rows)
    assert estimates_by_label[CHAMPION_LABEL].mean > best_library_score
    assert stored_estimate.mean - 3 * stored_estimate.standard_error > best_library_score
    assert documented_scores[HELD_OUT_LABEL][1].mean < max(
        held_out_estimate.mean for _, held_out_estimate in library_rows
    )
