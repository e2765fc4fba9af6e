"""The evaluator counts, seeds and records batches, and a journal replays them without a driver."""

import numpy as np

from gameopt.run.evaluator import BudgetedEvaluator
from gameopt.run.resumption.replay import Journal
from gameopt.storage.journal import decode_journal
from tests.support.run_problems import ExpensiveOneMax, PureNoise

X = np.zeros((3, 2))


def test_only_generations_enter_history_but_all_batches_count():
    progress_counts = []
    evaluator = BudgetedEvaluator(PureNoise(), 10, 1, progress=progress_counts.append)
    feedback = evaluator.compute_feedback(X)
    evaluator.compute_feedback(X, is_generation=False)
    history, _ = evaluator.archive.build_records()
    assert progress_counts == [3, 6]
    assert evaluator.remaining_count == 4
    assert history.evaluations.tolist() == [3]
    assert np.array_equal(history.best[0], -feedback.costs.min(axis=0))


def test_batch_seed_depends_only_on_run_seed_and_evaluation_count():
    def sample_second_batch(seed, first_batches):
        evaluator = BudgetedEvaluator(PureNoise(), 10, seed)
        for batch in first_batches:
            evaluator.compute_feedback(batch)
        return evaluator.compute_feedback(X).costs.tolist()

    expected_costs = sample_second_batch(1, [X])
    assert sample_second_batch(1, [X[:1], X[1:]]) == expected_costs
    assert sample_second_batch(1, [X[:2]]) != expected_costs
    assert sample_second_batch(2, [X]) != expected_costs


def test_journal_replays_batch_only_at_same_fidelity():
    def count_scored_genomes(frames, is_high_fidelity):
        problem = ExpensiveOneMax()
        journal = Journal(decode_journal(frames, problem.n_var), frames.append, 0, is_front_verified=True)
        BudgetedEvaluator(problem, 10, 1, journal).evaluate_genomes(np.ones((3, 30)), is_high_fidelity=is_high_fidelity)
        return problem.score_count

    frames = []
    assert count_scored_genomes(frames, False) == 3
    assert count_scored_genomes(frames, False) == 0
    assert count_scored_genomes(frames, True) == 3
