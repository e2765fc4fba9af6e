"""One population of a coevolving run: its search, its snapshots and their scores on the reference problem."""

from functools import partial
from typing import NamedTuple

import numpy as np

from gameopt.coevolution.problem import MatchProblem
from gameopt.core.capabilities import get_hook, resolve_capabilities
from gameopt.core.fronts.pareto import front_rows, thinned
from gameopt.core.problem import Problem
from gameopt.core.result import Coevolution, Mixture, ProblemRecord, Recommendation, ScoredGenomes, Timeline, Trace
from gameopt.core.typing import Array
from gameopt.optimizers.base import InitialSampler, Search
from gameopt.run.archive import Archive

from .base import RunOutcome
from .final_selection import Scorer, build_checkpoint_trace, recommend_front

MAX_STORED_STRATEGIES = 21
CHECKPOINT_FRACTIONS = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4)
"""The fractions of a run at which its front is estimated on a noisy reference problem."""
CHECKPOINT_SAMPLE_COUNT = 100
"""The evaluations for the estimate at each checkpoint."""
FINAL_SAMPLE_COUNT = 1000


class _ReferenceScores(NamedTuple):
    """A population's scores on the reference problem. All fields are None without a reference problem."""

    problem: ProblemRecord | None = None
    last_F: Array | None = None
    trace: Trace | None = None
    checkpoints: Trace | None = None
    recommendation: Recommendation | None = None


def _estimate_checkpoint_fronts(
    scorer: Scorer, X: Array, evaluation_counts: Array, problem: Problem
) -> dict[int, Recommendation]:
    """Return the front of the snapshot at each checkpoint. `evaluation_counts` identifies the snapshot of each row."""
    final_count = int(evaluation_counts[-1])
    rows = np.searchsorted(evaluation_counts, np.multiply(CHECKPOINT_FRACTIONS, final_count))
    sample_counts = dict.fromkeys(evaluation_counts[rows].tolist(), CHECKPOINT_SAMPLE_COUNT)
    sample_counts[final_count] = FINAL_SAMPLE_COUNT
    return {
        checkpoint: recommend_front(scorer, X[evaluation_counts == checkpoint], sample_count, problem.objectives)
        for checkpoint, sample_count in sample_counts.items()
    }


class Population:
    """The state of one population. `problem` is the view of the game that is passed to its optimizer."""

    def __init__(self, problem: Problem, archive: Archive) -> None:
        self.problem = problem
        self.archive = archive
        self.search = Search()
        self.initial_sampler: InitialSampler | None = None
        self.best_response: Array | None = None
        """Under double oracle, the (1, n_var) best genome of the current best-response search."""
        self.resampled_F: Array | None = None
        """If matches are noisy, new scores of the last generation, which were not used to select its front."""
        can_blend = isinstance(problem, MatchProblem) and resolve_capabilities(problem).has_blend
        self._blend = get_hook(problem, "blend") if can_blend else None
        self._snapshots: dict[int, Array] = {}
        self._champions: dict[int, Mixture] = {}
        self._strategies: dict[int, Mixture] = {}
        self._reference_scores = _ReferenceScores()

    def take_snapshot(self, champion: Array, strategy: Mixture) -> None:
        """Record the last generation's feasible genomes or, if the game has `blend`, `strategy` as one genome."""
        X, _, violation, evaluation_count, _ = self.archive.last_generation
        if self._blend:
            X = self.problem.space.check(self._blend(strategy))
            violation = self.problem.violation(X)
        self._snapshots[evaluation_count] = X if violation is None else X[violation == 0]
        self._champions[evaluation_count] = Mixture(champion[None], np.ones(1))
        self._strategies[evaluation_count] = strategy

    def _stack_snapshots(self) -> tuple[Array, Array]:
        """Return the evaluation count of each snapshot row, and the rows."""
        evaluation_counts = np.repeat(list(self._snapshots), list(map(len, self._snapshots.values())))
        return evaluation_counts, np.concatenate(list(self._snapshots.values()))

    def score_snapshots(self, seed: tuple[int, ...]) -> None:
        """Score the snapshots and the last generation on the reference problem, if there is one."""
        reference_problem = self.problem.yardstick()
        if not reference_problem:
            return
        scorer = partial(reference_problem.evaluate, seed=np.random.default_rng(seed))
        last_generation = self.archive.last_generation
        evaluation_counts, X = self._stack_snapshots()
        F = scorer(X)
        problem_record = ProblemRecord.from_problem(reference_problem)
        reference_scores = _ReferenceScores(problem_record, scorer(last_generation.X), Trace(evaluation_counts, F))
        if reference_problem.noisy and len(X):
            checkpoints = _estimate_checkpoint_fronts(scorer, X, evaluation_counts, reference_problem)
            reference_scores = reference_scores._replace(
                checkpoints=build_checkpoint_trace(checkpoints, reference_problem.n_obj),
                recommendation=checkpoints.get(last_generation.evaluation_count),
            )
        elif self._blend:
            is_last = evaluation_counts == last_generation.evaluation_count
            reference_scores = reference_scores._replace(
                recommendation=Recommendation(X[is_last], F[is_last], np.zeros_like(F[is_last]))
            )
        self._reference_scores = reference_scores

    def build_outcome(self) -> RunOutcome:
        """Return the population's outcome, whose front is that of the last generation."""
        generation = self.archive.last_generation
        is_feasible = generation.get_feasible_mask()
        rows = np.flatnonzero(is_feasible)[front_rows(generation.F[is_feasible], self.problem.objectives)]
        F = generation.F if self.resampled_F is None else self.resampled_F
        stored_evaluation_counts = thinned(np.array(list(self._strategies)), MAX_STORED_STRATEGIES).tolist()
        coevolution = Coevolution(
            generation.X,
            F,
            is_feasible,
            *self._stack_snapshots(),
            yardstick=self._reference_scores.problem,
            yardstick_F=self._reference_scores.last_F,
            recommendation=self._reference_scores.recommendation,
            champions=Timeline.from_mixtures(self._champions),
            strategies=Timeline.from_mixtures(
                {evaluation_count: self._strategies[evaluation_count] for evaluation_count in stored_evaluation_counts}
            ),
        )
        return RunOutcome(
            problem=self.problem,
            archive=self.archive,
            X=generation.X[rows],
            F=F[rows],
            population=ScoredGenomes(generation.X, F),
            notes=self.search.notes(),
            checkpoints=self._reference_scores.checkpoints,
            trace=self._reference_scores.trace,
            coevolution=coevolution,
        )
