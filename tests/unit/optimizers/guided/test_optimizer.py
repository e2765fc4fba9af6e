"""The behavior of `guided` beyond the contract of every optimizer."""

import numpy as np
import pytest

import gameopt
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.scoring.dispatch import KernelDispatcher
from tests.support.discrete_problems import DISCRETE_PROBLEMS


def test_every_scored_genome_counts_toward_the_budget(monkeypatch):
    batch_sizes = []
    play_matches = KernelDispatcher.play_matches

    def record_batch_size(dispatcher, X, **arguments):
        batch_sizes.append(len(X))
        return play_matches(dispatcher, X, **arguments)

    monkeypatch.setattr(KernelDispatcher, "play_matches", record_batch_size)
    monkeypatch.setattr("gameopt.run.front_correction.verify_front", lambda *arguments: None)  # Outside the budget.
    assert gameopt.optimize(IPD(), "guided", budget=3001, seed=1).evaluations == sum(batch_sizes) == 3001


def test_details_are_not_requested_without_use_usage():
    class IPDWithoutDetails(IPD):
        def details(self, X, seed=None):
            raise AssertionError("details was called")

    assert (
        gameopt.optimize(IPDWithoutDetails(rounds=10), "guided", budget=500, seed=0, use_usage=False).evaluations == 500
    )


def test_stagnant_exploration_restarts_and_records_a_note():
    result = gameopt.optimize(IPD(memory=2, rounds=10), "guided", budget=6000, seed=0, patience=50)
    assert result.notes[0].startswith("restarts of the exploring archive: ")


@pytest.mark.parametrize("name", DISCRETE_PROBLEMS)
def test_exact_discrete_run_never_repeats_a_genome(name):
    batches = []
    problem = DISCRETE_PROBLEMS[name]()
    gameopt.optimize(problem, "guided", budget=4000, seed=1, callback=lambda batch: batches.append(batch.X))
    assert len(np.unique(np.vstack(batches), axis=0)) == 4000
