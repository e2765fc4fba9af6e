"""Simulated annealing of the first objective for `guided`, with the neighbors that a problem proposes.

Unlike the populations, a chain also accepts worse genomes, so it can leave a local optimum.
"""

import numpy as np

from gameopt.core.errors import GameoptError
from gameopt.core.problem import Problem
from gameopt.core.typing import Array
from gameopt.optimizers.base import Feedback

CHAIN_COUNT = 12
PROPOSALS_PER_STEP = 3
"""In each batch, each chain scores this many neighbors, and may move to the best."""
ANNEALING_BATCH_SIZE = CHAIN_COUNT * PROPOSALS_PER_STEP
QUEUE_LENGTH = 16 * PROPOSALS_PER_STEP
"""The neighbors requested per call, because proposing them may cost more than scoring a few."""
TEMPERATURES = np.geomspace(0.012, 0.06, CHAIN_COUNT)
"""From the best chain to the worst, as fractions of the typical cost change of a neighbor."""
COST_CHANGE_DECAY = 0.95
"""The decay per batch of the moving average of that change."""
RESAMPLING_INTERVAL = 200
"""After this many batches, copies of the `RESAMPLED_COUNT` best chains replace the worst."""
RESAMPLED_COUNT = 3


def _build_sort_keys(feedback: Feedback) -> Array:
    """Return the violation and the first cost of each genome, shaped (n, 2)."""
    violation = np.zeros(len(feedback.costs)) if feedback.violation is None else feedback.violation
    return np.column_stack([violation, feedback.costs[:, 0]])


def _sort_rows(sort_keys: Array) -> Array:
    """Return the row indices of `sort_keys` in lexicographic order, which is best first."""
    return np.lexsort(sort_keys.T[::-1])


class AnnealingChains:
    """Chains of simulated annealing at fixed temperatures, so that they do not depend on the budget."""

    def __init__(self, problem: Problem, X: Array, feedback: Feedback, rng: np.random.Generator) -> None:
        """Start the chains from the best genomes in `X`."""
        self.problem = problem
        self._rng = rng
        self._batch_count = 0
        self._typical_cost_change = 0.0
        sort_keys = _build_sort_keys(feedback)
        rows = np.resize(_sort_rows(sort_keys), CHAIN_COUNT)
        self._X: Array = X[rows].astype(problem.space.dtype)
        self._sort_keys = sort_keys[rows]
        self._queues: Array = np.empty((CHAIN_COUNT, QUEUE_LENGTH, problem.n_var), problem.space.dtype)
        self._queue_indices = np.full(CHAIN_COUNT, QUEUE_LENGTH)
        """The next neighbor in each queue. `QUEUE_LENGTH` marks a queue that must be refilled."""

    def get_genomes(self) -> Array:
        """Return each chain's current genome."""
        return self._X

    def propose_batch(self) -> Array:
        """Return the next `ANNEALING_BATCH_SIZE` neighbors. The next `advance_chains` must receive their feedback."""
        if len(empty_chains := np.flatnonzero(self._queue_indices == QUEUE_LENGTH)):
            self._fill_queues(empty_chains)
        columns = self._queue_indices[:, None] + np.arange(PROPOSALS_PER_STEP)
        self._proposals = self._queues[np.arange(CHAIN_COUNT)[:, None], columns]
        self._queue_indices += PROPOSALS_PER_STEP
        return self._proposals.reshape(ANNEALING_BATCH_SIZE, -1)

    def _fill_queues(self, chain_indices: Array) -> None:
        problem = self.problem
        expected_shape = (len(chain_indices), QUEUE_LENGTH, problem.n_var)
        neighbors = np.asarray(problem.propose_neighbours(self._X[chain_indices], QUEUE_LENGTH, self._rng))
        if neighbors.shape != expected_shape:
            raise GameoptError(
                f"{problem.name}.propose_neighbours returned shape {neighbors.shape}, but expected {expected_shape}."
            )
        self._queues[chain_indices] = problem.space.check(np.vstack(list(neighbors))).reshape(expected_shape)
        self._queue_indices[chain_indices] = 0

    def advance_chains(self, feedback: Feedback) -> None:
        """Accept or reject each chain's best proposal by the Metropolis rule. A larger violation is never accepted."""
        chain_indices = np.arange(CHAIN_COUNT)
        proposal_keys = _build_sort_keys(feedback).reshape(CHAIN_COUNT, PROPOSALS_PER_STEP, 2)
        violation_changes, cost_changes = np.moveaxis(proposal_keys - self._sort_keys[:, None], 2, 0)
        update_rate = 1 - COST_CHANGE_DECAY if self._batch_count else 1
        self._typical_cost_change += (np.median(np.abs(cost_changes)) - self._typical_cost_change) * update_rate
        best_proposal_indices = np.lexsort([cost_changes, violation_changes])[:, 0]
        violation_change = violation_changes[chain_indices, best_proposal_indices]
        temperatures = self._typical_cost_change * TEMPERATURES[_sort_rows(self._sort_keys).argsort()]
        thresholds = temperatures * self._rng.exponential(size=CHAIN_COUNT)
        is_accepted = (violation_change < 0) | (
            (violation_change == 0) & (cost_changes[chain_indices, best_proposal_indices] <= thresholds)
        )
        self._move_chains(
            is_accepted,
            self._proposals[chain_indices, best_proposal_indices][is_accepted],
            proposal_keys[chain_indices, best_proposal_indices][is_accepted],
        )
        self._batch_count += 1
        if self._batch_count % RESAMPLING_INTERVAL == 0:
            ranked_chains = _sort_rows(self._sort_keys)
            best_chains = ranked_chains[:RESAMPLED_COUNT]
            self._move_chains(ranked_chains[-RESAMPLED_COUNT:], self._X[best_chains], self._sort_keys[best_chains])

    def _move_chains(self, chain_indices: Array, X: Array, sort_keys: Array) -> None:
        """Assign `X` and `sort_keys` to `chain_indices` (indices or a mask), and discard their queued neighbors."""
        self._X[chain_indices] = X
        self._sort_keys[chain_indices] = sort_keys
        self._queue_indices[chain_indices] = QUEUE_LENGTH

    def update_best_chain(self, X: Array, feedback: Feedback) -> None:
        """Move the best chain to the best genome in `X`, if that genome is better."""
        if not len(X):
            return
        sort_keys = _build_sort_keys(feedback)
        best_row = _sort_rows(sort_keys)[0]
        best_chain = _sort_rows(self._sort_keys)[0]
        if tuple(sort_keys[best_row]) < tuple(self._sort_keys[best_chain]):
            self._move_chains(best_chain, X[best_row], sort_keys[best_row])

    def rescore(self, feedback: Feedback) -> None:
        """Replace the chains' costs by `feedback`, which has a row for each of `get_genomes()`."""
        self._sort_keys = _build_sort_keys(feedback)
