"""The surrogates of a problem with simulated players: all opponents as machines, and a weighted subset of those."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, override

import numpy as np

import gameopt
from gameopt import Array, Details
from gameopt.games import Machine
from gameopt_problems.ipd.objectives import MATCH_OBJECTIVE_WEIGHTS, OBJECTIVES
from gameopt_problems.ipd.opponents.opponent_set import OpponentSet
from gameopt_problems.ipd.scoring.scorer import Scorer
from gameopt_problems.ipd.strategies.encodings import FiniteState

from .opponent_subset import fit_sparse_weights

if TYPE_CHECKING:
    from .neighbors import NeighborProposer

SUBSET_COST_BUDGET = 4000
"""In the unit of `_estimate_cost`: about 60 opponents. A set that costs at most twice this is not subsampled."""
COST_PER_STATE = 8
_OPPONENT_INDEPENDENT_OBJECTIVES = ["self_play", "size"]


class SurrogateProblem(gameopt.Problem):
    """The space and objectives of `problem`, scored by `scorer`, whose opponents are all machines."""

    def __init__(self, problem: gameopt.Problem, scorer: Scorer, is_subset: bool = False) -> None:
        self._problem = problem
        self._is_subset = is_subset
        self.scorer = scorer
        self.name = problem.name
        self.space = problem.space
        self.objectives = problem.objectives
        self.reference_point = problem.reference_point
        self.default_pop_size = problem.default_pop_size
        super().__init__()

    @override
    def score(self, X: Array) -> Array:
        return self.scorer.compute_scores(X)

    @override
    def score_in_detail(self, X: Array) -> Details:
        return self.scorer.score_in_detail(X)

    @override
    def matches(self, n_rows: int) -> int:
        return n_rows * self.scorer.matches_per_genome

    def _estimate_cost(self, machine: Machine) -> int:
        """Return the cost of scoring against `machine` in transitions per round. A deterministic match counts as 0."""
        if self.scorer.match.is_deterministic(self.space, machine):
            return 0
        return int(np.count_nonzero(machine.probability) + COST_PER_STATE * len(machine.play))

    @cached_property
    def _costs(self) -> Array:
        return np.array(list(map(self._estimate_cost, self.scorer.field.machines)))

    @property
    @override
    def has_stand_in(self) -> bool:
        """Whether a subset of the opponents would be much faster to score."""
        return not self._is_subset and self._costs.sum() > 2 * SUBSET_COST_BUDGET

    @override
    def stand_in(self, X: Array, real: Details) -> SurrogateProblem:
        """Return the surrogate with all opponents of cost 0, and a reweighted subset of the other opponents."""
        assert real.by_opponent is not None
        opponents = self.scorer.field
        objective_names = self.scorer.objective_names
        has_cost = self._costs > 0
        primary_scores = real.F[:, 0] * (1 if self.objectives[0].maximized else -1)
        gaps = primary_scores.max() - primary_scores
        scores = real.by_opponent[:, has_cost] * ~np.isin(objective_names, _OPPONENT_INDEPENDENT_OBJECTIVES)
        weights = opponents.weights.astype(float)
        sparse_weights = fit_sparse_weights(scores, weights[has_cost], self._costs[has_cost], SUBSET_COST_BUDGET, gaps)
        weights[has_cost] = sparse_weights * weights[has_cost].sum()
        opponent_indices = np.flatnonzero(weights)
        if "worst_case" in objective_names:
            worst_indices = real.by_opponent[:, :, objective_names.index("worst_case")].argmin(axis=1)
            opponent_indices = np.union1d(opponent_indices, worst_indices)
        names = [opponents.names[index] for index in opponent_indices]
        machines = [opponents.machines[index] for index in opponent_indices]
        subset = OpponentSet(names, machines, [], weights[opponent_indices])
        return SurrogateProblem(self._problem, replace(self.scorer, field=subset), is_subset=True)

    @property
    @override
    def proposes_neighbours(self) -> bool:
        """Whether the genome is an fsm, noise makes it use every rule, and the first objective is a sum over rounds."""
        scorer = self.scorer
        is_additive = scorer.objective_names[0] in MATCH_OBJECTIVE_WEIGHTS
        return isinstance(scorer.encoding, FiniteState) and scorer.match.noise > 0 and is_additive

    @cached_property
    def _neighbor_proposer(self) -> NeighborProposer:
        from .neighbors import NeighborProposer

        scorer = self.scorer
        objective = scorer.objective_names[0]
        sign = 1 if OBJECTIVES[objective].maximized else -1
        payoffs = scorer.match.both_payoffs @ MATCH_OBJECTIVE_WEIGHTS[objective] * sign
        return NeighborProposer(scorer.field, scorer.match, scorer.encoding.max_size, payoffs)

    @override
    def propose_neighbours(self, X: Array, n: int, rng: np.random.Generator) -> Array:
        return self._neighbor_proposer.propose_neighbors(X, n, rng)
