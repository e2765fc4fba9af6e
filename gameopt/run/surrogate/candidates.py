"""The best genomes of a search on a surrogate, which are the candidates for evaluation at higher fidelity."""

import numpy as np

from gameopt.core.fronts.pareto import stack_unique_rows, thinned
from gameopt.core.objectives import get_cost_signs
from gameopt.core.problem import Problem
from gameopt.core.typing import Array
from gameopt.optimizers.base import Feedback
from gameopt.run.archive import Archive, Batch

MAX_ELITES = 32
NICHE_FRACTION = 0.08
"""The niche radius in the space of opponent scores, as a fraction of the first batch's standard deviation."""


class CandidateArchive:
    """The front on `surrogate`, and the elites: the best genomes in the first objective.

    No two elites share a niche, so that they do not all exploit the same error of the surrogate.
    """

    def __init__(self, surrogate: Problem) -> None:
        self._cost_signs = get_cost_signs(surrogate.objectives)
        self._archive = Archive(surrogate)
        self.elites = surrogate.space.check([])
        """Sorted by ascending first cost."""
        self._elite_costs: Array = np.empty(0)
        self._elite_descriptors: Array = np.empty((0, 0))
        self._niche_radius = 0.0

    def add_candidates(self, X: Array, feedback: Feedback) -> None:
        """Update the front and the elites with the genomes `X` and their `feedback` from the surrogate."""
        evaluation_count = self._archive.last_batch.evaluation_count + len(X)
        F = feedback.costs * self._cost_signs
        self._archive.record_generation(Batch(X, F, feedback.violation, evaluation_count, 0.0))
        costs = feedback.costs[:, 0]
        descriptors = costs[:, None] if feedback.by_opponent is None else feedback.by_opponent[:, :, 0]
        if not len(self.elites):
            self._elite_descriptors = descriptors[:0]
            self._niche_radius = NICHE_FRACTION * float(np.linalg.norm(descriptors.std(axis=0)))
        is_eligible = costs < (self._elite_costs[-1] if len(self.elites) == MAX_ELITES else np.inf)
        rows = np.flatnonzero(is_eligible if feedback.violation is None else is_eligible & (feedback.violation == 0))
        if len(self.elites) and len(rows):  # A cheap filter: most rows are in the niche of an elite that is no worse.
            is_same_niche = self._compute_niche_mask(descriptors[rows], self._elite_descriptors)
            rows = rows[~(is_same_niche & (self._elite_costs <= costs[rows, None])).any(axis=1)]
        if len(rows):
            self._update_elites(X[rows], costs[rows], descriptors[rows])

    def _compute_niche_mask(self, row_descriptors: Array, column_descriptors: Array) -> Array:
        from scipy.spatial.distance import cdist

        return cdist(row_descriptors, column_descriptors) <= self._niche_radius

    def _update_elites(self, X: Array, costs: Array, descriptors: Array) -> None:
        X = np.vstack([self.elites, X])
        costs = np.append(self._elite_costs, costs)
        descriptors = np.vstack([self._elite_descriptors, descriptors])
        remaining_rows = np.argsort(costs, kind="stable")
        elite_rows: list[int] = []
        while len(remaining_rows) and len(elite_rows) < MAX_ELITES:
            elite_rows.append(remaining_rows[0])
            is_same_niche = self._compute_niche_mask(descriptors[remaining_rows[:1]], descriptors[remaining_rows])[0]
            remaining_rows = remaining_rows[~is_same_niche]
        self.elites = X[elite_rows]
        self._elite_costs = costs[elite_rows]
        self._elite_descriptors = descriptors[elite_rows]

    def subsample_front(self, max_count: int) -> Array:
        """Return at most `max_count` evenly spaced genomes of the front, sorted from the best first objective."""
        return thinned(self._archive.get_sorted_front()[0], max_count)

    def select_best(self, max_count: int) -> Array:
        """Return at most `max_count` distinct genomes: at least half from the front, the remainder from `elites`."""
        front = self.subsample_front(max(max_count // 2, max_count - len(self.elites), 1))
        return stack_unique_rows(front, self.elites)[:max_count]
