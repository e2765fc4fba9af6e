"""Runs a single-objective algorithm on any problem: on one objective, a weighted sum, or a sweep of weighted sums."""

from typing import Annotated, override

import numpy as np
from pydantic import Field

from gameopt.adapters.scalarization import build_weight_lattice, compute_weighted_sum, resolve_weights
from gameopt.core.errors import GameoptError
from gameopt.core.objectives import get_objective_index
from gameopt.core.problem import Problem
from gameopt.core.typing import Array

from .base import Feedback, InitialSampler, Optimizer, Search
from .normalization import CostNormalizer


class SingleObjective(Optimizer):
    """Base of algorithms that minimize one cost. Their feedback has a single column."""

    objective: Annotated[str | None, Field(description="The objective to optimize. Default: the first.")] = None
    weights: Annotated[
        list[Annotated[float, Field(ge=0)]] | None,
        Field(description="One weight per objective, in the game's units. Signs follow the objectives' directions."),
    ] = None
    sweep: Annotated[
        int | None, Field(ge=2, le=1000, description="The number of weight vectors that divide the budget.")
    ] = None

    @override
    def setup(self) -> None:
        if sum(option is not None for option in (self.objective, self.weights, self.sweep)) > 1:
            raise GameoptError(
                "Specify only one of the options objective, weights and sweep, "
                f"got objective={self.objective!r}, weights={self.weights}, sweep={self.sweep}."
            )
        if self.weights is not None and not any(self.weights):
            raise GameoptError(f"At least one of the weights must be above 0, got weights={self.weights}.")

    @override
    def defaults(self, problem: Problem) -> dict[str, object]:
        needs_objective = self.weights is None and self.sweep is None
        return super().defaults(problem) | ({"objective": problem.objectives[0].name} if needs_objective else {})

    @override
    def refusal(self, problem: Problem) -> str | None:
        get_objective_index(problem.objectives, self.objective)  # Raises for an unknown name.
        if self.weights is not None and len(self.weights) != problem.n_obj:
            return f"it has {len(self.weights)} weights for {problem.n_obj} objectives"
        if self.sweep is not None and self.sweep < problem.n_obj:
            return f"{problem.n_obj} objectives require a sweep of at least {problem.n_obj}, got sweep={self.sweep}"
        return super().refusal(problem)

    @override
    def create_search(
        self, problem: Problem, rng: np.random.Generator, initial_sampler: InitialSampler | None = None
    ) -> Search:
        if self.sweep is None:
            search = super().create_search(problem, rng, initial_sampler)
            return _WeightedSearch(search, resolve_weights(problem, self.objective, self.weights))
        weight_lattice = build_weight_lattice(problem.n_obj, self.sweep)
        searches = [
            _WeightedSearch(Optimizer.create_search(self, problem, child_rng, initial_sampler), weights)
            for child_rng, weights in zip(rng.spawn(len(weight_lattice)), weight_lattice, strict=True)
        ]
        return _SweepSearch(searches)


class _WeightedSearch(Search):
    """A search that receives one weighted sum of the costs."""

    def __init__(self, search: Search, weights: Array) -> None:
        self._search = search
        self.weights = weights
        self.wants_usage = search.wants_usage
        self.ends_on_survivors = search.ends_on_survivors
        self.requires_outputs = search.requires_outputs
        columns = np.flatnonzero(weights)
        self._single_column = slice(columns[0], columns[0] + 1) if len(columns) == 1 else None

    def _scalarize_feedback(self, feedback: Feedback) -> Feedback:
        costs, violation, usage, by_opponent, outputs = feedback
        if self._single_column:
            opponent_costs = None if by_opponent is None else by_opponent[:, :, self._single_column]
            return Feedback(costs[:, self._single_column], violation, usage, opponent_costs, outputs)
        return Feedback(compute_weighted_sum(costs, self.weights), violation, usage, outputs=outputs)

    @override
    def ask(self) -> Array | None:
        return self._search.ask()

    @override
    def tell(self, feedback: Feedback) -> None:
        self._search.tell(self._scalarize_feedback(feedback))

    @override
    def survivors(self) -> Array | None:
        return self._search.survivors()

    @override
    def rescore(self, feedback: Feedback) -> None:
        self._search.rescore(self._scalarize_feedback(feedback))

    @override
    def notes(self) -> list[str]:
        return self._search.notes()


def _stack_batches(batches: list[Array | None]) -> Array | None:
    present_batches = [batch for batch in batches if batch is not None]
    return np.vstack(present_batches) if present_batches else None


class _SweepSearch(Search):
    """Several weighted searches whose batches are scored together."""

    def __init__(self, searches: list[_WeightedSearch]) -> None:
        self._searches = searches
        self._normalizer = CostNormalizer()
        self._has_scaled_weights = False
        self.wants_usage = searches[0].wants_usage
        self.ends_on_survivors = searches[0].ends_on_survivors

    def _split_feedback(self, batches: list[Array | None], feedback: Feedback) -> list[tuple[Search, Feedback]]:
        """Return each search that has rows in `batches`, with its rows of `feedback`."""
        batch_sizes = [0 if batch is None else len(batch) for batch in batches]
        search_spans = zip(self._searches, batch_sizes, np.cumsum(batch_sizes), strict=True)
        return [
            (search, feedback.rows(slice(stop - batch_size, stop)))
            for search, batch_size, stop in search_spans
            if batch_size
        ]

    @override
    def ask(self) -> Array | None:
        self._batches = [search.ask() for search in self._searches]
        return _stack_batches(self._batches)

    @override
    def tell(self, feedback: Feedback) -> None:
        feedback = self._normalizer.normalize_costs(feedback)
        if not self._has_scaled_weights:
            for weighted_search in self._searches:
                weighted_search.weights = weighted_search.weights / feedback.ranges()
            self._has_scaled_weights = True
        for search, search_feedback in self._split_feedback(self._batches, feedback):
            search.tell(search_feedback)

    @override
    def survivors(self) -> Array | None:
        self._survivor_batches = [search.survivors() for search in self._searches]
        return _stack_batches(self._survivor_batches)

    @override
    def rescore(self, feedback: Feedback) -> None:
        feedback = self._normalizer.normalize_costs(feedback)
        for search, search_feedback in self._split_feedback(self._survivor_batches, feedback):
            search.rescore(search_feedback)

    @override
    def notes(self) -> list[str]:
        numbered_searches = enumerate(self._searches, 1)
        return [
            f"weight {weight_number}: {note}" for weight_number, search in numbered_searches for note in search.notes()
        ]
