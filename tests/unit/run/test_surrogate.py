"""The surrogate policy searches a surrogate, and reports only true scores."""

import numpy as np
import pytest

import gameopt
from gameopt.parallel.batch_evaluation import use_workers
from gameopt.run.optimize import create_run
from gameopt.run.resumption.replay import Journal
from gameopt.run.stopping import StoppingCriteria
from gameopt.run.verification import REPEATED_SAMPLE_SIZE
from gameopt.run.warm_start import WarmStart
from gameopt.storage.journal import decode_journal
from tests.support.run_problems import BiasedOneMax, ExpensiveOneMax


class LowFidelityOneMax(BiasedOneMax):
    """Scores the gene `inverted_gene` with the wrong sign."""

    inverted_gene: int = 0

    def score(self, X):
        return super().score(X) - 2 * X[:, self.inverted_gene]


class MediumFidelityOneMax(BiasedOneMax):
    """Each of its surrogates inverts another gene."""

    def setup(self):
        self.score_count = 0
        self.surrogate_count = 0

    def score(self, X):
        self.score_count += len(X)
        return super().score(X)

    def stand_in(self, X, real):
        assert np.array_equal(real.F[:, 0], X.sum(axis=1) + 100)
        self.surrogate_count += 1
        return LowFidelityOneMax(inverted_gene=self.surrogate_count % 30)


class MultiFidelityOneMax(ExpensiveOneMax):
    def setup(self):
        super().setup()
        self.surrogates = []

    def stand_in(self, X, real):
        self.surrogates.append(MediumFidelityOneMax())
        return self.surrogates[-1]


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("optimizer", ["guided", "ga"])
def test_surrogate_is_searched_and_only_true_scores_are_reported(noise, optimizer):
    problem = ExpensiveOneMax(noise=noise)
    generations = []
    result = gameopt.optimize(problem, optimizer, budget=6000, seed=0, callback=generations.append)
    assert result.X[0].sum() >= 29
    assert problem.score_count < 500 < 5000 < result.evaluations <= 6000
    assert result.F[0, 0] == pytest.approx(result.X[0].sum(), abs=0.4 * noise)
    callback_scores = np.vstack([generation.F for generation in generations])
    for scores in (result.first_F, result.history.best, result.trace.F, result.anytime_trace().F, callback_scores):
        assert scores.max() < 40
    assert [len(X) for X, _ in problem.training_batches] == sorted({len(F) for _, F in problem.training_batches})


@pytest.mark.parametrize("noise", [0, 1])
def test_target_applies_to_true_scores(noise):
    problem = ExpensiveOneMax(noise=noise)
    assert gameopt.optimize(problem, budget=4000, seed=0, target=50).stop_reason == "budget spent"
    assert gameopt.optimize(problem, budget=9000, seed=0, target=22).stop_reason == "target reached"


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize(
    ("problem_class", "budget"),
    [
        *((ExpensiveOneMax, budget) for budget in (1, 2, 3, 7, 30, 1020, 1300)),
        *((MultiFidelityOneMax, budget) for budget in (1, 2, 3, 7, 30, 300, 1250, 1700, 4700)),
    ],
)
def test_evaluation_count_never_exceeds_budget(noise, problem_class, budget):
    result = gameopt.optimize(problem_class(noise=noise), budget=budget, seed=0)
    assert len(result.X) == 1
    assert result.evaluations <= budget


@pytest.mark.parametrize("noise", [0, 0.1])
def test_optimal_initial_genome_is_reported(noise):
    result = gameopt.optimize(ExpensiveOneMax(noise=noise), budget=60, seed=0, initial=np.ones((1, 30)))
    assert result.X.tolist() == [[1] * 30]


def test_time_limit_reserves_time_for_final_selection():
    result = gameopt.optimize(ExpensiveOneMax(noise=1), "ga", budget=10**9, seed=0, time_limit=0.5)
    assert result.stop_reason == "time limit reached"
    assert np.isfinite(result.standard_errors).all()


@pytest.mark.parametrize("noise", [0, 1])
def test_interrupt_reports_best_candidate_with_true_score(noise):
    def interrupt_run(evaluation_count):
        if evaluation_count > 2500:
            raise KeyboardInterrupt

    with pytest.raises(gameopt.Interrupted) as error_info:
        gameopt.optimize(ExpensiveOneMax(noise=noise), seed=0, progress=interrupt_run)
    assert 25 < error_info.value.result.F[0, 0] < 32


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize(
    ("problem_class", "optimizer"),
    [pytest.param(ExpensiveOneMax, "ga", marks=pytest.mark.slow), (MultiFidelityOneMax, "guided")],
)
def test_run_extended_from_journal_equals_uninterrupted_run(noise, problem_class, optimizer):
    def execute_run(budget, frames):
        problem = problem_class(noise=noise)
        journal = Journal(decode_journal(frames, problem.n_var), frames.append, 0, is_front_verified=True)
        run = create_run(problem, gameopt.get_optimizer(optimizer), budget, 0, StoppingCriteria(), WarmStart())
        with use_workers():
            result = run.execute(journal=journal)
        return result.F.tolist(), problem.score_count

    frames = []
    execute_run(2000, frames)
    resumed_F, resumed_score_count = execute_run(6000, frames)
    expected_F, uninterrupted_score_count = execute_run(6000, [])
    assert resumed_F == expected_F
    assert resumed_score_count < uninterrupted_score_count
    assert execute_run(6000, frames) == (expected_F, 0 if noise else REPEATED_SAMPLE_SIZE)


def test_noisy_surrogate_is_rejected():
    class NoisySurrogateProblem(ExpensiveOneMax):
        def stand_in(self, X, real):
            return ExpensiveOneMax(noise=1)

    with pytest.raises(gameopt.GameoptError, match="must be exact"):
        gameopt.optimize(NoisySurrogateProblem(), budget=100)


@pytest.mark.parametrize("optimizer", ["guided", "ga", pytest.param("cmaes", marks=pytest.mark.slow)])
def test_screening_removes_errors_of_low_fidelity_surrogate(optimizer):
    problem = MultiFidelityOneMax()
    result = gameopt.optimize(problem, optimizer, budget=15_000, seed=0)
    assert result.F.tolist() == [[30]]
    assert problem.score_count < 500
    assert 100 < sum(surrogate.score_count for surrogate in problem.surrogates) < 2000
    assert 14_000 < result.evaluations <= 15_000
