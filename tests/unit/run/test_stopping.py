"""The callback, the target and the time limit stop a run."""

import numpy as np
import pytest

import gameopt
from gameopt.plugins.registry import list_plugin_names
from tests.support.problems import TwoTargets, score_two_targets
from tests.support.run_problems import create_mode_problems


@pytest.mark.parametrize("optimizer", list_plugin_names("optimizer"))
def test_callback_receives_every_generation_and_stops_run(optimizer):
    problem = TwoTargets(genes="probabilities")
    generations = []

    def record_generation(generation):
        generations.append(generation)
        return generation.evaluations > 50

    result = gameopt.optimize(
        problem, optimizer, budget=5000, seed=0, initial=np.ones((1, 6)), callback=record_generation
    )
    assert result.stop_reason == "stopped by the callback"
    *search_batches, verification_batch = problem.batches
    callback_scores = np.vstack([generation.F for generation in generations])
    assert np.array_equal(callback_scores, score_two_targets(np.vstack(search_batches)))
    assert {row.tobytes() for row in verification_batch} <= {row.tobytes() for row in result.X}


def test_run_stops_in_first_generation_that_reaches_target():
    result = gameopt.optimize("ipd", "guided", seed=1, target=44_000)
    earlier_F = result.trace.F[result.trace.evaluations <= result.history.evaluations[-2]]
    assert gameopt.hypervolume(earlier_F, result.objectives, (250, 400)) < 44_000
    assert gameopt.hypervolume(result.F, result.objectives, (250, 400)) >= 44_000


def test_time_limit_stops_every_policy():
    for problem in create_mode_problems().values():
        assert gameopt.optimize(problem, "ga", budget=10**9, time_limit=0.05).stop_reason == "time limit reached"


def test_noisy_sample_does_not_reach_target():
    problem = create_mode_problems()["noisy"]  # Its true means are at most 2.
    assert gameopt.optimize(problem, "ga", budget=2000, seed=0, target=3.5).stop_reason == "budget spent"


def test_exploitability_target_stops_coevolution():
    assert gameopt.optimize("smm", seed=1, target=0.05).stop_reason == "target reached"


@pytest.mark.parametrize(
    ("criteria", "message"),
    [
        ({"time_limit": 0}, "time_limit must be above 0 seconds, got 0"),
        ({"time_limit": "1"}, "time_limit must be a finite number, got '1'"),
        ({"target": np.inf}, "target must be a finite number, got inf"),
        ({"callback": 3}, "callback must be callable, got 3"),
    ],
)
def test_invalid_criterion_is_rejected_before_scoring(criteria, message):
    problem = TwoTargets()
    with pytest.raises(gameopt.GameoptError, match=message):
        gameopt.optimize(problem, "random", budget=10, **criteria)
    assert not problem.batches
