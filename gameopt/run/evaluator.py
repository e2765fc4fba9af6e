"""Evaluates a run's genomes: it counts the budget, derives the seeds, reads the journal and reports progress."""

from collections.abc import Callable, Sequence
from functools import partial
from time import perf_counter
from typing import NamedTuple, Protocol

from gameopt.coevolution.roles import create_population_views
from gameopt.core.evaluation import Evaluation, Extras, evaluate_batch
from gameopt.core.objectives import get_cost_signs
from gameopt.core.problem import Problem
from gameopt.core.randomness import SeedStream
from gameopt.core.typing import Array
from gameopt.optimizers.base import Feedback, create_feedback

from .archive import Archive, Batch

type ProgressCallback = Callable[[int], object]
"""Takes the evaluation count."""
type BatchScorer = Callable[[Sequence[Array], tuple[int, ...], Extras], Evaluation]
"""Takes one batch of genomes for each population, a seed and the requested extras."""


class EvaluationRequest(NamedTuple):
    """One batch of genomes for each population, and the function that scores them."""

    batches: Sequence[Array]
    scorer: BatchScorer
    is_high_fidelity: bool = False
    """Whether a surrogate run scores the batch on the true problem."""


class TimedEvaluation(NamedTuple):
    """The evaluation of a request, and the run's elapsed time at its end."""

    evaluation: Evaluation
    elapsed_seconds: float


class Evaluator(Protocol):
    """The interface through which a journal replays and verifies a run."""

    problem: Problem
    evaluation_count: int
    extras: Extras
    """The optional fields of an evaluation that the search reads."""
    has_independent_rows: bool
    """Whether every genome is scored on `problem` itself, regardless of the other genomes."""
    has_used_rng: bool
    """Whether the scoring of a coevolving run has drawn random numbers."""
    elapsed_seconds: float

    def compute_evaluation(self, request: EvaluationRequest) -> TimedEvaluation:
        """Score `request` with the seed of the next batch, without counting or recording it."""

    def get_front(self) -> tuple[Array, Array]:
        """Return the non-dominated genomes that have been evaluated, and their scores."""


class EvaluationJournal(Protocol):
    """Records evaluations, and replays them when the run is resumed."""

    def evaluate_request(self, request: EvaluationRequest, evaluator: Evaluator) -> TimedEvaluation:
        """Return the recorded evaluation of `request`, or else `evaluator.compute_evaluation(request)`."""

    def finish_verification(self, evaluator: Evaluator) -> None:
        """Raise `ScoreMismatchError` unless the recorded scores that the run used are still valid."""


def _score_single_batch(
    problem: Problem, batches: Sequence[Array], seed: tuple[int, ...], extras: Extras
) -> Evaluation:
    return evaluate_batch(problem, batches[0], seed, extras)


def create_scorer(problem: Problem) -> BatchScorer:
    """Return the scorer for one population on a `problem` that does not coevolve."""
    return partial(_score_single_batch, problem)


class BudgetedEvaluator:
    """The `Evaluator` of one execution of a run. Its clock starts when it is created."""

    def __init__(
        self,
        problem: Problem,
        budget: int,
        seed: int,
        journal: EvaluationJournal | None = None,
        progress: ProgressCallback | None = None,
    ) -> None:
        self.problem = problem
        self.budget = budget
        self.seed = seed
        self.evaluation_count = 0
        self.match_count = 0
        self.extras = Extras.NONE
        self.has_independent_rows = not (problem.coevolving or problem.has_stand_in)
        self.has_used_rng = False
        self.cost_signs = get_cost_signs(problem.objectives)
        self.archives = [Archive(view) for view in create_population_views(problem)]
        self.archive = self.archives[0]
        """The archive of the first population, which is the only one unless the problem has roles."""
        self._scorer = create_scorer(problem)
        self._journal = journal
        self._progress = progress
        self._start_time = perf_counter()

    @property
    def remaining_count(self) -> int:
        """The number of evaluations that remain in `budget`."""
        return self.budget - self.evaluation_count

    @property
    def elapsed_seconds(self) -> float:
        """The run's elapsed time. A journal sets it to the recorded duration."""
        return perf_counter() - self._start_time

    @elapsed_seconds.setter
    def elapsed_seconds(self, seconds: float) -> None:
        self._start_time = perf_counter() - seconds

    def derive_seed(self, stream: SeedStream) -> tuple[int, ...]:
        """Return the seed of `stream` at the current evaluation count, so that a resumed run can skip batches."""
        return self.seed, self.evaluation_count, int(stream)

    def get_front(self) -> tuple[Array, Array]:
        """Return the non-dominated genomes that have been evaluated, and their scores."""
        return self.archive.get_front()

    def compute_evaluation(self, request: EvaluationRequest) -> TimedEvaluation:
        """Score `request` with the seed of the next batch, without counting or recording it."""
        evaluation = request.scorer(request.batches, self.derive_seed(SeedStream.SCORING), self.extras)
        return TimedEvaluation(evaluation, self.elapsed_seconds)

    def evaluate_request(self, request: EvaluationRequest, match_count: int) -> TimedEvaluation:
        """Score `request` or replay it from the journal, and count its evaluations and its `match_count` matches."""
        journal = self._journal
        timed_evaluation = journal.evaluate_request(request, self) if journal else self.compute_evaluation(request)
        self.evaluation_count += len(timed_evaluation.evaluation.scores)
        self.match_count += match_count
        return timed_evaluation

    def evaluate_genomes(self, X: Array, is_generation: bool = True, is_high_fidelity: bool = False) -> TimedEvaluation:
        """Evaluate `X` on the problem and record it. The archive retains `X`, so it must not be modified afterwards."""
        request = EvaluationRequest([X], self._scorer, is_high_fidelity)
        timed_evaluation = self.evaluate_request(request, self.problem.matches(len(X)))
        evaluation, elapsed_seconds = timed_evaluation
        X = X.astype(self.problem.space.dtype, copy=False)
        batch = Batch(X, evaluation.scores, evaluation.violation, self.evaluation_count, elapsed_seconds)
        if is_generation:
            self.archive.record_generation(batch)
        else:
            self.archive.count_evaluations(batch)
        return timed_evaluation

    def compute_feedback(self, X: Array, is_generation: bool = True) -> Feedback:
        """Evaluate and record `X`, report the progress, and return the costs."""
        evaluation = self.evaluate_genomes(X, is_generation).evaluation
        self.report_progress()
        return create_feedback(evaluation, self.cost_signs)

    def report_progress(self) -> None:
        """Call the progress callback. It may raise, so the last batch must be recorded first."""
        if self._progress:
            self._progress(self.evaluation_count)

    def disable_observers(self) -> None:
        """Stop using the journal and the progress callback, for the evaluations that follow an exception."""
        self._journal = None
        self._progress = None
