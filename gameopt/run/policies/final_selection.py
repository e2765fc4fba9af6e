"""Selects among genomes with noisy scores, and estimates the selected genomes' scores without selection bias.

The best of many noisy scores is biased upwards, so the samples that select a genome are never those that are reported.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import moocore
import numpy as np

from gameopt.core.evaluation import Details
from gameopt.core.fronts.pareto import front_rows, stack_unique_rows, thinned
from gameopt.core.objectives import Objective, get_cost_signs
from gameopt.core.result import Recommendation, ScoredGenomes, Trace
from gameopt.core.typing import Array
from gameopt.run.archive import Batch

from .base import RunContext, RunOutcome

SAMPLING_VERSION = 2
"""Increment it when a change affects results, so that a study does not reuse runs of an earlier version."""
FINAL_FRACTION = 0.2
"""The fraction of the budget that a noisy run reserves for its final selection."""
URGENT_SECONDS = 2
"""The time limit of the final selection after an exception."""
HALVING_ROUNDS = 4
SELECTION_FRACTION = 0.7
"""The fraction of a selection's evaluations for its race. The remainder estimates the scores."""
EXTREME_QUANTILE = 1 / 8
"""A genome within this quantile of any cost survives a round, or noise would eliminate the front's extremes."""
MIN_SAMPLE_COUNT = 10
"""The minimum sample count per recommended genome, if the budget allows, for a reliable standard error."""
MIN_SEPARATION = 3
"""The standard errors by which two genomes must differ for both to be on the front."""
MAX_BATCH_ROWS = 4096

type Scorer = Callable[[Array], Array]
"""Returns one sample of the scores of each genome."""


class Race(NamedTuple):
    """Candidates to select from by successive halving, with at most `evaluation_count` evaluations."""

    X: Array
    evaluation_count: int
    is_first_objective_only: bool = False
    """Whether to select only the best genome in the first objective, instead of a front."""


def _draw_samples(scorer: Scorer, X: Array, evaluation_count: int) -> list[Array]:
    """Return the samples of each genome of `X`, from `evaluation_count` evaluations in total."""
    batches = np.split(np.arange(evaluation_count) % len(X), range(MAX_BATCH_ROWS, evaluation_count, MAX_BATCH_ROWS))
    F = np.concatenate([scorer(X[rows]) for rows in batches])
    return [F[row :: len(X)] for row in range(len(X))]


def _compute_standard_error(samples: Array) -> Array:
    if len(samples) < 2:
        return np.full(samples.shape[1:], np.nan)
    return (samples - samples[0]).std(axis=0, ddof=1) / len(samples) ** 0.5  # Equal scores give exactly 0.


def estimate_scores(scorer: Scorer, X: Array, evaluation_count: int) -> Recommendation:
    """Return `X` with the means and standard errors of `evaluation_count` new samples in total."""
    samples_by_genome = _draw_samples(scorer, X, evaluation_count)
    means = [samples.mean(axis=0) for samples in samples_by_genome]
    standard_errors = [_compute_standard_error(samples) for samples in samples_by_genome]
    return Recommendation(X, np.array(means), np.array(standard_errors))


def _find_separated_rows(costs: Array, standard_errors: Array) -> list[int]:
    """Return the indices of rows of `costs` that are each significantly below every earlier selected row in a column.

    A front of statistically indistinguishable genomes would gain hypervolume from the noise of its new samples too.
    """
    scale = np.where(standard_errors.any(axis=0), standard_errors.mean(axis=0), np.ptp(costs, axis=0))
    selected_rows: list[int] = []
    for row in np.argsort((costs / np.where(scale > 0, scale, 1)).sum(axis=1), kind="stable"):
        margins = MIN_SEPARATION * np.hypot(standard_errors[selected_rows], standard_errors[row])
        if (costs[selected_rows] - costs[row] > margins).any(axis=1).all():
            selected_rows.append(row)
    return sorted(selected_rows)


def _select_by_halving(scorer: Scorer, X: Array, evaluation_count: int, objectives: Sequence[Objective]) -> Array:
    """Return the front of `X` by successive halving, or its first genome if `evaluation_count` is too small."""
    round_budget = evaluation_count // HALVING_ROUNDS
    if round_budget <= 1:
        return X[:1]
    cost_signs = get_cost_signs(objectives)
    X = thinned(X, round_budget)
    samples = np.empty((0, len(X), len(objectives)))
    for _ in range(HALVING_ROUNDS):
        new_samples = _draw_samples(scorer, X, round_budget // len(X) * len(X))
        samples = np.concatenate([samples, np.stack(new_samples, axis=1)])
        costs = samples.mean(axis=0) * cost_signs
        ranks = moocore.pareto_rank(costs) if len(objectives) > 1 else costs[:, 0]
        is_extreme = (costs <= np.quantile(costs, EXTREME_QUANTILE, axis=0)).any(axis=1)
        is_survivor = (ranks <= np.median(ranks)) | is_extreme
        X = X[is_survivor]
        samples = samples[:, is_survivor]
    rows = front_rows(samples.mean(axis=0), objectives)
    standard_errors = _compute_standard_error(samples)
    # A few samples may underestimate their variance.
    standard_errors = np.maximum(standard_errors, np.median(standard_errors, axis=0))[rows]
    return X[rows[_find_separated_rows(samples[:, rows].mean(axis=0) * cost_signs, standard_errors)]]


def _run_race(scorer: Scorer, race: Race, objectives: Sequence[Objective]) -> Array:
    if race.is_first_objective_only:
        return _select_by_halving(lambda X: scorer(X)[:, :1], race.X, race.evaluation_count, objectives[:1])[:1]
    return _select_by_halving(scorer, race.X, race.evaluation_count, objectives)


def _select_and_estimate(
    scorer: Callable[[Array], Details],
    races: Sequence[Race],
    evaluation_count: int,
    objectives: Sequence[Objective],
    clamp_count: Callable[[int], int] = int,
) -> tuple[Recommendation, dict[str, Array]]:
    """Run `races`, and sample their winners with the remainder of `evaluation_count`, as limited by `clamp_count`.

    Return the winners' estimates, and their estimates against each opponent as measurements if `scorer` returns any.
    """
    remaining_count = evaluation_count

    def score_candidates(X: Array) -> Array:
        nonlocal remaining_count
        remaining_count -= len(X)
        return scorer(X).F

    def score_winners(X: Array) -> Array:
        F, _, opponent_scores = scorer(X)
        return F[:, None] if opponent_scores is None else np.concatenate([F[:, None], opponent_scores], axis=1)

    X = _run_race(score_candidates, races[0], objectives)
    for race in races[1:]:
        winners = _run_race(score_candidates, race, objectives)
        X = np.vstack([X, winners[(winners[:, None] != X).any(axis=2).all(axis=1)]])
    sample_count = clamp_count(remaining_count)
    X = thinned(X, max(1, sample_count // MIN_SAMPLE_COUNT))
    estimates = estimate_scores(score_winners, X, sample_count)
    means = estimates.F
    standard_errors = estimates.standard_errors
    measurements = {"by_opponent": means[:, 1:], "by_opponent_standard_errors": standard_errors[:, 1:]}
    return Recommendation(X, means[:, 0], standard_errors[:, 0]), measurements if means.shape[1] > 1 else {}


def create_front_race(X: Array, evaluation_count: int) -> Race:
    """Return the race for the front of `X`, in a selection that has `evaluation_count` evaluations in total."""
    return Race(stack_unique_rows(X), int(SELECTION_FRACTION * evaluation_count))


def recommend_front(scorer: Scorer, X: Array, evaluation_count: int, objectives: Sequence[Objective]) -> Recommendation:
    """Return the front of `X` with unbiased scores, from exactly `evaluation_count` evaluations."""
    races = [create_front_race(X, evaluation_count)]
    return _select_and_estimate(lambda X: Details(scorer(X)), races, evaluation_count, objectives)[0]


def build_checkpoint_trace(checkpoints: dict[int, Recommendation], n_obj: int) -> Trace:
    """Convert `checkpoints`, which maps evaluation counts to recommendations, to a `Trace`."""
    scores = [recommendation.F for recommendation in checkpoints.values()]
    evaluation_counts = np.repeat(np.array(list(checkpoints), dtype=int), list(map(len, scores)))
    return Trace(evaluation_counts, np.vstack([np.empty((0, n_obj)), *scores]))


def create_unsampled_recommendation(X: Array, F: Array) -> Recommendation:
    """Return a recommendation of `X` with NaN standard errors. `F` is one sample that was not used for selection."""
    return Recommendation(X, F, np.full(F.shape, np.nan))


class FinalSelection:
    """The recommendations of a run on a noisy problem, with or without a surrogate. They count toward its budget."""

    def __init__(self, context: RunContext) -> None:
        self._evaluator = context.evaluator
        self._criteria = context.monitor.criteria
        self._opponent_measurements: dict[str, Array] = {}
        self._checkpoints: dict[int, Recommendation] = {}
        self.recommendation: Recommendation | None = None
        """The latest result of `recommend_genomes`."""

    @property
    def is_up_to_date(self) -> bool:
        """Whether `recommendation` exists, and no genome has been evaluated since."""
        latest_checkpoint = self._checkpoints.get(self._evaluator.evaluation_count)
        return self.recommendation is not None and self.recommendation is latest_checkpoint

    def record_checkpoint(self, recommendation: Recommendation) -> None:
        """Add `recommendation` to the run's anytime trace, at the current evaluation count."""
        self._checkpoints[self._evaluator.evaluation_count] = recommendation

    def recommend_genomes(
        self,
        scorer: Callable[[Array], Details],
        races: Sequence[Race],
        evaluation_count: int,
        clamp_count: Callable[[int], int] = int,
    ) -> None:
        """Recommend the winners of `races`, using at most `evaluation_count` evaluations. `races` may be empty."""
        problem = self._evaluator.problem
        if races:
            recommendation, self._opponent_measurements = _select_and_estimate(
                scorer, races, evaluation_count, problem.objectives, clamp_count
            )
        else:
            recommendation = create_unsampled_recommendation(problem.space.check([]), np.empty((0, problem.n_obj)))
        self.recommendation = recommendation
        self.record_checkpoint(recommendation)

    def is_target_reached(self) -> bool:
        """Return whether the unbiased scores of `recommendation` attain the run's target."""
        if self.recommendation is None:
            return False
        return self._criteria.is_target_reached(self._evaluator.problem, self.recommendation.F)

    def build_outcome(self, fallback_batch: Batch, notes: Sequence[str]) -> RunOutcome:
        """Report `recommendation`, or else the first feasible genome of `fallback_batch`, whose score is unbiased."""
        recommendation = self.recommendation
        if recommendation is None:
            rows = np.flatnonzero(fallback_batch.get_feasible_mask())[:1]
            recommendation = create_unsampled_recommendation(fallback_batch.X[rows], fallback_batch.F[rows])
        problem = self._evaluator.problem
        archive = self._evaluator.archive
        return RunOutcome(
            problem=problem,
            archive=archive,
            X=recommendation.X,
            F=recommendation.F,
            standard_errors=recommendation.standard_errors,
            population=ScoredGenomes(archive.last_generation.X, archive.last_generation.F),
            notes=notes,
            checkpoints=build_checkpoint_trace(self._checkpoints, problem.n_obj),
            measurements=self._opponent_measurements,
        )
