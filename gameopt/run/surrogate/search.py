"""An optimizer's search on a surrogate, or on that surrogate's own, low-fidelity surrogate if it has one."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gameopt.core.errors import GameoptError
from gameopt.core.evaluation import Details, concatenate_batches
from gameopt.core.fronts.pareto import stack_unique_rows, thinned
from gameopt.core.objectives import get_cost_signs
from gameopt.core.problem import Problem
from gameopt.core.typing import Array
from gameopt.optimizers.base import Feedback, Optimizer, Search
from gameopt.run.warm_start import create_initial_sampler

from .candidates import CandidateArchive
from .constrained import ConstrainedSurrogate

MAX_TRANSFERRED_GENOMES = 200
"""The largest number of candidates that seed the search on the next surrogate."""
MIN_LOW_FIDELITY_LIFETIME = 1000
"""The evaluations after which a search has left the first low-fidelity surrogate's training data, or overfits it."""
MAX_LOW_FIDELITY_LIFETIME = 8000
"""The lifetime grows to this value, as the search converges."""
SCREENED_BEST_COUNT = 64
"""The number of best low-fidelity candidates that the surrogate screens at the end of a lifetime."""
SCREENED_RECENT_COUNT = 96
"""The number of recent offspring that it screens with them."""
MAX_TRAINING_BATCHES = 3
"""The number of screened batches to which a low-fidelity surrogate is fitted."""


class TrainingBatch(NamedTuple):
    """Genomes and their scores on the problem that a surrogate approximates."""

    X: Array
    details: Details


def _create_training_batch(problem: Problem, X: Array, feedback: Feedback) -> TrainingBatch:
    cost_signs = get_cost_signs(problem.objectives)
    opponent_scores = None if feedback.by_opponent is None else feedback.by_opponent * cost_signs
    return TrainingBatch(X, Details(feedback.costs * cost_signs, feedback.usage, opponent_scores))


def build_surrogate(problem: Problem, training_batches: Sequence[TrainingBatch]) -> Problem:
    """Call the `stand_in` hook of `problem` with `training_batches`, and validate the surrogate that it returns."""
    X = np.vstack([batch.X for batch in training_batches])
    surrogate = problem.stand_in(X, concatenate_batches([batch.details for batch in training_batches]))
    is_exact = isinstance(surrogate, Problem) and surrogate.kind == "exact"
    if not is_exact or (surrogate.n_var, *surrogate.objectives) != (problem.n_var, *problem.objectives):
        raise GameoptError(
            f"The surrogate that {problem.name}.stand_in returns must be exact, "
            f"with n_var={problem.n_var} and objectives={problem.objectives!r}, got {type(surrogate).__name__} with "
            f"kind={getattr(surrogate, 'kind', None)!r}, n_var={getattr(surrogate, 'n_var', None)} "
            f"and objectives={getattr(surrogate, 'objectives', None)!r}."
        )
    if problem.has_constraints and not surrogate.has_constraints:
        return ConstrainedSurrogate(surrogate, problem)
    return surrogate


class SurrogateSearch:
    """Searches a surrogate, or its low-fidelity surrogate, whose best genomes are then screened on the surrogate.

    Args:
        problem: The true problem.
        optimizer: The optimizer that creates each search.
        evaluate: Evaluates a batch on either surrogate, and counts it toward the budget.
        rng: The run's generator.
    """

    def __init__(
        self,
        problem: Problem,
        optimizer: Optimizer,
        evaluate: Callable[[Problem, Array], Feedback],
        rng: np.random.Generator,
    ) -> None:
        self._optimizer = optimizer
        self._evaluate = evaluate
        self._rng = rng
        self._surrogate = problem
        self._searched_problem = problem
        """The low-fidelity surrogate if there is one, or else the surrogate."""
        self.search = Search()
        self.candidates = CandidateArchive(problem)
        """The best genomes on the surrogate."""
        self._searched_candidates = self.candidates
        """The best genomes on the searched problem."""
        self._recent_offspring = deque([problem.space.check([])], maxlen=2)
        self._screened_batches: deque[TrainingBatch] = deque(maxlen=MAX_TRAINING_BATCHES)
        self._evaluations_since_screening = 0
        self._search_evaluation_count = 0
        self._has_stale_survivors = False

    @property
    def max_screening_count(self) -> int:
        """The largest number of evaluations that `screen_candidates` uses. It is 0 without a low-fidelity surrogate."""
        return 0 if self._searched_problem is self._surrogate else SCREENED_BEST_COUNT + SCREENED_RECENT_COUNT

    @property
    def has_feasible_candidate(self) -> bool:
        """Whether either surrogate has scored a feasible genome."""
        return bool(len(self.candidates.elites) or len(self._searched_candidates.elites))

    def replace_surrogate(self, surrogate: Problem, initial_X: Array, max_count: int) -> None:
        """Switch to `surrogate`, and evaluate at most `max_count` of `initial_X` and the best candidates on it."""
        X = stack_unique_rows(initial_X, self.candidates.select_best(MAX_TRANSFERRED_GENOMES))
        if surrogate.has_stand_in:  # A low-fidelity surrogate is fitted to typical genomes too.
            X = stack_unique_rows(X, thinned(self._sample_typical_genomes(max_count), SCREENED_RECENT_COUNT))
        X = X[:max_count]
        candidates = CandidateArchive(surrogate)
        feedback = None
        if len(X):
            feedback = self._evaluate(surrogate, X)
            candidates.add_candidates(X, feedback)
        self._surrogate = self._searched_problem = surrogate
        self.candidates = self._searched_candidates = candidates
        self._screened_batches.clear()
        if feedback is not None and surrogate.has_stand_in:
            self._screened_batches.append(_create_training_batch(surrogate, X, feedback))
            self._refit_low_fidelity_surrogate()
        else:
            self._restart_search(X, feedback)

    def _sample_typical_genomes(self, max_count: int) -> Array:
        if self._evaluations_since_screening or self._screened_batches:
            return np.vstack(self._recent_offspring)
        return self._surrogate.space.initial(min(SCREENED_RECENT_COUNT, max_count // 4), self._rng)

    def _restart_search(self, X: Array, feedback: Feedback | None) -> None:
        """Create a new search. It starts from `X` if there is `feedback` to rank the genomes."""
        initial_sampler = None if feedback is None else create_initial_sampler(self._surrogate, X, feedback)
        self.search = self._optimizer.create_search(self._searched_problem, self._rng.spawn(1)[0], initial_sampler)
        self._has_stale_survivors = False

    def _refit_low_fidelity_surrogate(self) -> None:
        """Replace the searched problem. Restart the search only if `switch_to` returns False."""
        self._searched_problem = build_surrogate(self._surrogate, self._screened_batches)
        self._searched_candidates = CandidateArchive(self._searched_problem)
        self._evaluations_since_screening = 0
        self._has_stale_survivors = True
        if not self.search.switch_to(self._searched_problem):
            X, details = self._screened_batches[-1]
            violation = self._surrogate.violation(X) if self._surrogate.has_constraints else None
            self._restart_search(X, Feedback(details.F * get_cost_signs(self._surrogate.objectives), violation))

    def screen_candidates(self, max_count: int) -> None:
        """Update `candidates` by evaluating at most `max_count` genomes of the low-fidelity search on the surrogate."""
        if not self.max_screening_count or not self._evaluations_since_screening:
            return
        best_X = self._searched_candidates.select_best(SCREENED_BEST_COUNT)
        recent_X = thinned(np.vstack(self._recent_offspring), SCREENED_RECENT_COUNT)
        X = stack_unique_rows(best_X, recent_X)[:max_count]
        if len(X):
            feedback = self._evaluate(self._surrogate, X)
            self.candidates.add_candidates(X, feedback)
            self._screened_batches.append(_create_training_batch(self._surrogate, X, feedback))
            self._evaluations_since_screening = 0

    def _is_low_fidelity_expired(self) -> bool:
        previous_evaluation_count = self._search_evaluation_count - self._evaluations_since_screening
        lifetime = min(max(previous_evaluation_count, MIN_LOW_FIDELITY_LIFETIME), MAX_LOW_FIDELITY_LIFETIME)
        return self._evaluations_since_screening >= lifetime

    def advance_search(self, max_count: int) -> bool:
        """Evaluate a generation or screening of at most `max_count` genomes. Return False if `ask` is exhausted."""
        if self.max_screening_count and self._is_low_fidelity_expired():
            self.screen_candidates(max_count)
            self._refit_low_fidelity_surrogate()
            return True
        offspring = self.search.ask()
        if offspring is None or not len(offspring):
            # Only this surrogate is exhausted, and the next may rank the genomes differently.
            self._restart_search(self._recent_offspring[-1], None)
            offspring = self.search.ask()
        if offspring is None or not len(offspring):
            return False
        self._evaluate_offspring(offspring, max_count)
        return True

    def _evaluate_offspring(self, offspring: Array, max_count: int) -> None:
        survivors = self.search.survivors() if self._has_stale_survivors else None
        batch = offspring if survivors is None else np.vstack([offspring, survivors])
        X: Array = np.array(batch[:max_count], self._searched_problem.space.dtype)
        feedback = self._evaluate(self._searched_problem, X)
        self._searched_candidates.add_candidates(X, feedback)
        self._recent_offspring.append(X[: len(offspring)])
        self._evaluations_since_screening += len(X)
        self._search_evaluation_count += len(X)
        self._has_stale_survivors = False
        if len(batch) > max_count:
            return
        if not self.search.wants_usage:
            feedback = Feedback(feedback.costs, feedback.violation)
        if survivors is not None:
            self.search.rescore(feedback.rows(slice(len(offspring), None)))
        self.search.tell(feedback.rows(slice(len(offspring))))
