"""The sequence form of a two-player game of perfect recall, in which payoffs are bilinear in the realization plans.

A genome has a weight for each action of each information state, for both players. Its realization plan has a 1 for the
empty sequence and then, for each gene, the product of the player's own probabilities up to and including that action.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gameopt import Array


class InformationState(NamedTuple):
    """A set of histories that the acting player cannot distinguish."""

    player: int
    text: str
    actions: tuple[int, ...]
    action_names: tuple[str, ...]
    parent_sequence: int
    """The index, in a realization plan, of the player's own sequence that leads to this state."""
    first_gene: int

    @property
    def label(self) -> str:
        """The player and OpenSpiel's information state string, on one line."""
        return " ".join([f"P{self.player}", *self.text.split()])

    @property
    def genes(self) -> slice:
        """The genes of its actions."""
        return slice(self.first_gene, self.first_gene + len(self.actions))


class SequenceForm:
    """A game in sequence form.

    Args:
        states: The information states, in topological order.
        payoffs: Each player's payoff matrix, with the first player's sequences as rows.
    """

    def __init__(self, states: Sequence[InformationState], payoffs: Sequence[csr_array]) -> None:
        self.states = states
        self._payoffs = payoffs
        self._action_counts = np.array([len(state.actions) for state in states])
        self._first_genes = np.array([state.first_gene for state in states])
        self._parent_sequences = np.repeat([state.parent_sequence for state in states], self._action_counts)
        self.gene_count = len(self._parent_sequences)
        depths = np.zeros(self.gene_count + 1, dtype=int)
        for state in states:
            depths[1:][state.genes] = depths[state.parent_sequence] + 1
        self._genes_by_depth = [np.flatnonzero(depths[1:] == depth) for depth in range(1, depths.max() + 1)]

    def compute_probabilities(self, X: Array) -> Array:
        """Normalize the positive weights of `X` within each state. A state without a positive weight is uniform."""
        weights = np.maximum(X, 0)
        weight_totals = np.repeat(np.add.reduceat(weights, self._first_genes, axis=1), self._action_counts, axis=1)
        uniform_probabilities = np.tile(np.repeat(1 / self._action_counts, self._action_counts), (len(X), 1))
        return np.divide(weights, weight_totals, out=uniform_probabilities, where=weight_totals > 0)

    def compute_plans(self, X: Array) -> Array:
        """Return the realization plans of `X`, with shape (n, gene_count + 1)."""
        plans = np.hstack([np.ones((len(X), 1)), self.compute_probabilities(X)])
        for genes in self._genes_by_depth[1:]:
            plans[:, genes + 1] *= plans[:, self._parent_sequences[genes]]
        return plans

    def compute_returns(self, A: Array, B: Array) -> Array:
        """Return both players' expected returns with `A` as the first player, with shape (len(A), len(B), 2)."""
        row_plans = self.compute_plans(A)
        column_plans = self.compute_plans(B)
        return np.stack([row_plans @ (matrix @ column_plans.T) for matrix in self._payoffs], axis=2)

    def compute_exploitability(self, plans: Array) -> Array:
        """Return the gain of a best response over self-play for each of `plans`, averaged over both players."""
        sequence_values = [self._payoffs[0] @ plans.T, self._payoffs[1].T @ plans.T]
        self_play_totals = (plans.T * (sequence_values[0] + sequence_values[1])).sum(axis=0)
        for state in reversed(self.states):
            player_values = sequence_values[state.player]
            player_values[state.parent_sequence] += player_values[1:][state.genes].max(axis=0)
        return np.maximum(sequence_values[0][0] + sequence_values[1][0] - self_play_totals, 0) / 2
