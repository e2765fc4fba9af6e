"""The fit of a hidden Markov model to sampled matches."""

import numpy as np
import pytest

from gameopt.games import memory_one
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.surrogate.baum_welch import HiddenMarkovModel, fit_hmm
from gameopt_problems.ipd.surrogate.baum_welch_kernel import compute_expected_counts
from gameopt_problems.ipd.surrogate.sampled_matches import sample_events
from tests.support.ipd_analyses import compute_scores_per_round


def compute_reference_log_likelihood(events, model):
    log_likelihood = 0
    for match_events in events:
        belief = model.start
        for event in match_events:
            belief = belief * model.emissions[event >> 2]
            log_likelihood += np.log(belief.sum())
            belief = belief / belief.sum() @ model.transitions[event & 3]
    return log_likelihood


@pytest.mark.parametrize("rounds", [1, 2, 9, 900])
def test_expected_counts_equal_gradient_of_log_likelihood(rounds):
    rng = np.random.default_rng(rounds)
    model = HiddenMarkovModel.sample_initial(rng)
    events = rng.integers(8, size=(3, rounds), dtype=np.uint8)
    log_likelihood, *count_tables = compute_expected_counts(events, *model)
    assert log_likelihood == pytest.approx(compute_reference_log_likelihood(events, model))
    for parameter_name, probability_table, expected_counts in zip(model._fields, model, count_tables, strict=True):
        direction = rng.normal(size=probability_table.shape)
        upper_log_likelihood, lower_log_likelihood = (
            compute_reference_log_likelihood(
                events, model._replace(**{parameter_name: probability_table * np.exp(step * direction)})
            )
            for step in (1e-5, -1e-5)
        )
        assert (expected_counts * direction).sum() == pytest.approx(
            (upper_log_likelihood - lower_log_likelihood) / 2e-5, abs=1e-5
        )


def test_model_of_tit_for_tat_reproduces_its_scores():
    problem = IPD(strategy="fsm", states=3, noise=0.05, rounds=30)
    rng = np.random.default_rng(0)
    machine = memory_one([1, 0, 1, 0], 1)
    training_X, test_X = np.split(problem.space.sample(100, rng), 2)
    events = sample_events(machine, problem.encoding.build_machines(training_X), problem.conditions, rng)
    scores = compute_scores_per_round(problem, fit_hmm(events, None, rng).to_machine(), test_X)
    assert scores == pytest.approx(compute_scores_per_round(problem, machine, test_X), abs=0.02)
