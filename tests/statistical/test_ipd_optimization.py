"""The solution quality of default `ipd` runs."""

import pytest

import gameopt

pytestmark = pytest.mark.statistical


def test_default_run_exceeds_the_local_optimum_hypervolume():
    result = gameopt.optimize("ipd", seed=1)
    assert gameopt.hypervolume(result.F, result.objectives, (250, 400)) >= 47_700


def test_coevolution_beats_random_search_and_its_first_generation(tmp_path):
    # This needs the default budget: with a quarter of it, the variance between runs hides the difference.
    config = {
        "seeds": 12,
        "problems": [{"name": "ipd", "opponents": "population"}],
        "optimizers": [{"name": "random"}, {"name": "ga"}],
    }
    (comparison,) = gameopt.run_study(config, tmp_path / "study", workers=1, report=False).comparisons.values()
    assert comparison.measure == "exploitability"
    assert comparison.tests[0].first == "ga"
    assert comparison.tests[0].p_holm < 0.05
    assert comparison.compute_median_interval("ga")[1] < comparison.baseline_median
