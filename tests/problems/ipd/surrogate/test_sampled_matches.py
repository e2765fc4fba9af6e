"""Sampled matches against exact scores."""

import numpy as np
import pytest

from gameopt.games import memory_one
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.surrogate.sampled_matches import sample_events
from tests.support.ipd_analyses import compute_scores_per_round, compute_standard_errors


@pytest.mark.parametrize("options", [{"strategy": "smm", "states": 3}, {"memory": 2}, {"strategy": "fsm", "states": 3}])
def test_mean_of_sampled_matches_equals_exact_score(options):
    problem = IPD(noise=0.1, rounds=12, **options)
    rng = np.random.default_rng(0)
    X = problem.space.sample(1, rng)
    machine = memory_one([0.9, 0.2, 0.6, 0.1], 0.3)
    opponents = problem.encoding.build_machines(np.repeat(X, 4000, axis=0))
    events = sample_events(machine, opponents, problem.conditions, rng)
    scores = problem.conditions.own_payoffs[events & 3].mean(axis=1)
    assert abs(scores.mean() - compute_scores_per_round(problem, machine, X)[0]) < 4 * compute_standard_errors(scores)
