"""Proves a front to within ε: for every genome, some point of the front is at most ε worse in each objective.

The open nodes with the largest gaps to the front are searched first, each up to a fixed cost. So the proven ε decreases
during the search, and a complete proof is independent of the thread count.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from numbers import Real
from time import monotonic
from typing import Any, NamedTuple, cast

import numba
import numpy as np

import gameopt
from gameopt import Array, GameoptError, in_threads
from gameopt.toolkit import front_rows, unknown_name
from gameopt_problems._shared.simd import LANE_COUNT
from gameopt_problems.ipd.match_settings import OUTCOMES, RELATIVE_TOLERANCE
from gameopt_problems.ipd.scoring.scorer import Scorer
from gameopt_problems.ipd.strategies.encodings import LookUpTable
from gameopt_problems.ipd.time_limits import TimeEstimateError

from .branch_and_bound import SearchStack, allocate_search_stack, create_root_nodes, decode_leaf, search_subtree
from .incumbent_front import add_sentinels, compute_gaps
from .relaxation import OpponentTables, RowBuffers, allocate_row_buffers, build_opponent_tables

BATCH_SIZE = 64
"""The number of subtrees that are searched between two updates of the front."""
MAX_SUBTREE_COST = 20_000_000
"""In traversed transitions, of about one nanosecond each."""
COST_PER_BOUNDED_NODE = 100
"""The cost limit grows with the node count, so every root is bounded early and the front improves early."""
MAX_ROWS_PER_BOUND = 10**9
MAX_COUNTING_ROWS = 2 * 10**7
MAX_TABLE_CELLS = 10**8
INITIAL_RUN_SECONDS = 1
INITIAL_RUN_MAX_BUDGET = 100_000
INITIAL_RUN_TIME_FRACTION = 0.2
UNIT_ROUNDOFF = 2.0**-53
_GAIN_MATRICES = {None: [[1, 0], [0, -1]], "own": [[1, 1], [0, 0]], "opponent": [[0, 0], [-1, -1]]}
"""By `objective`: `F @ matrix` gives the two gains. For one objective they are equal, so the front is one point."""


@dataclass(frozen=True)
class Proof:
    """A front, with an upper bound on the distance by which any genome exceeds it."""

    X: Array
    """The genomes, by decreasing own score."""
    F: Array
    """The scores of `X`."""
    epsilon: float
    """The proven bound, including rounding errors."""
    nodes: int
    """The number of partially fixed genomes that were bounded."""
    complete: bool
    """False if the search stopped before it reached the requested ε."""


class ProofInterrupted(KeyboardInterrupt):
    """Raised on Ctrl-C during a proof. `proof` holds the partial result."""

    def __init__(self, proof: Proof) -> None:
        super().__init__()
        self.proof = proof


class _SearchState(NamedTuple):
    """Immutable, so that an interrupt never observes a partial update."""

    X: Array
    F: Array
    open_nodes: Array
    upper_bounds: Array
    gaps: Array
    """The maximum distance by which each open node can exceed the front."""
    node_count: int


class _SubtreeResult(NamedTuple):
    """The return value of `search_subtree`."""

    leaves: list[Array]
    open_nodes: list[Array]
    upper_bounds: list[Array]
    node_count: int


class _Prover:
    """The best-first search. It holds the tables and workspaces, and its methods transform a `_SearchState`."""

    def __init__(
        self, problem: gameopt.Problem, scorer: Scorer, epsilon: float, objective: str | None, deadline: float
    ) -> None:
        self.deadline = deadline
        self._problem = problem
        self._encoding = cast(LookUpTable, scorer.encoding)
        self._epsilon = epsilon
        self._thread_count = numba.get_num_threads()
        self._gain_matrix = np.array(_GAIN_MATRICES[objective])
        self._opponents = self._build_opponent_tables(scorer)
        self._workspaces: dict[int, tuple[SearchStack, RowBuffers]] = {}
        match = scorer.match
        self._max_score = float(match.round_weights.sum() * np.abs(match.payoffs).max())
        # Each operation, in the bounds and in `evaluate`, has an error of at most UNIT_ROUNDOFF * _max_score.
        max_edge_count = int(np.diff(self._opponents.first_edge).max())
        operation_count = match.horizon * (2 * max_edge_count + 8) + 4 * len(scorer.field.machines)
        self._rounding_error = self._max_score * (RELATIVE_TOLERANCE + 4 * operation_count * UNIT_ROUNDOFF)
        self._tolerance = max(epsilon - 2 * self._rounding_error, self._rounding_error)

    def create_initial_state(self, X: Array) -> _SearchState:
        """Return the state in which all roots are open and the front comes from the genomes `X`."""
        X = np.vstack([X, np.ones((1, self._problem.n_var), X.dtype)])  # A non-empty front makes every gap finite.
        X, F = self._select_front(X, self._problem.evaluate(X))
        roots = create_root_nodes(self._encoding.max_size)
        upper_bounds = np.full((len(roots), LANE_COUNT), self._max_score)
        return _SearchState(X, F, roots, upper_bounds, compute_gaps(self._build_incumbent_front(F), upper_bounds), 0)

    def search_batch(self, state: _SearchState) -> _SearchState:
        """Return the state after searching the `BATCH_SIZE` open nodes with the largest gaps."""
        selected_indices = np.argsort(-state.gaps, kind="stable")[:BATCH_SIZE]
        max_cost = min(MAX_SUBTREE_COST, COST_PER_BOUNDED_NODE * state.node_count)
        result_by_index = self._search_subtrees(
            state.open_nodes[selected_indices], self._build_incumbent_front(state.F), max_cost
        )
        searched_indices = selected_indices[list(result_by_index)]
        results = result_by_index.values()
        X, F = state.X, state.F
        if genomes := [decode_leaf(leaf, self._encoding.memory) for result in results for leaf in result.leaves]:
            new_X = np.array(genomes, X.dtype)
            X, F = self._select_front(np.vstack([X, new_X]), np.vstack([F, self._problem.evaluate(new_X)]))
        new_nodes = [node for result in results for node in result.open_nodes]
        new_bounds = np.reshape([bounds for result in results for bounds in result.upper_bounds], (-1, LANE_COUNT))
        nodes = np.vstack([np.delete(state.open_nodes, searched_indices, axis=0), *new_nodes])
        upper_bounds = np.vstack([np.delete(state.upper_bounds, searched_indices, axis=0), new_bounds])
        # The other gaps refer to an earlier front, so they remain valid upper bounds.
        gaps = np.append(
            np.delete(state.gaps, searched_indices), compute_gaps(self._build_incumbent_front(F), new_bounds)
        )
        is_open = gaps > self._tolerance
        node_count = state.node_count + sum(result.node_count for result in results)
        return _SearchState(X, F, nodes[is_open], upper_bounds[is_open], gaps[is_open], node_count)

    def build_proof(self, state: _SearchState) -> Proof:
        """Return the proof for `state`. Points that differ only by rounding are dropped, and ε accounts for them."""
        rows = front_rows(state.F, self._problem.objectives)
        gains = state.F @ self._gain_matrix
        dropped_gains = np.delete(gains, rows, axis=0)
        dropped_gap = max(((gain - gains[rows]).max(axis=1).min() for gain in dropped_gains), default=0.0)
        epsilon = max(state.gaps.max(initial=self._tolerance) + self._rounding_error + dropped_gap, self._epsilon)
        return Proof(state.X[rows], state.F[rows], float(epsilon), state.node_count, complete=not len(state.gaps))

    def _build_opponent_tables(self, scorer: Scorer) -> OpponentTables:
        """Return the opponent tables of `scorer` in ascending order of cost, so that a node can be pruned early."""
        machines = scorer.field.machines
        always_cooperate = np.zeros((1, self._problem.n_var), bool)
        outcomes = scorer.dispatcher.play_matches(always_cooperate, outcomes=True).outcomes[0]
        is_nice = outcomes[:, OUTCOMES.index("S")] == 0
        cost_keys = [(len(machine.play), not machine.deterministic, machine.counting) for machine in machines]
        order = np.lexsort(np.array(cost_keys).T)
        sorted_machines = [machines[index] for index in order]
        gains = scorer.match.both_payoffs @ self._gain_matrix
        return build_opponent_tables(sorted_machines, scorer.field.weights[order], is_nice[order], scorer.match, gains)

    def _select_front(self, X: Array, F: Array) -> tuple[Array, Array]:
        """Return the non-dominated rows of `X` and `F`. There is no tolerance, so the front improves monotonically."""
        first_gain, second_gain = (F @ self._gain_matrix).T
        order = np.lexsort([F[:, 1] - F[:, 0], -second_gain, -first_gain])
        previous_max_gains = np.maximum.accumulate(np.append(-np.inf, second_gain[order]))[:-1]
        rows = order[second_gain[order] > previous_max_gains]
        return X[rows], F[rows]

    def _build_incumbent_front(self, F: Array) -> Array:
        return add_sentinels(F @ self._gain_matrix, floor=-4 * self._max_score - 1e-300)

    def _get_workspace(self, thread: int) -> tuple[SearchStack, RowBuffers]:
        if thread not in self._workspaces:
            history_count = self._encoding.max_size
            stack = allocate_search_stack(len(self._opponents.starts), history_count)
            self._workspaces[thread] = stack, allocate_row_buffers(self._opponents, history_count)
        return self._workspaces[thread]

    def _search_subtrees(self, roots: Array, front: Array, max_cost: int) -> dict[int, _SubtreeResult]:
        """Search `roots` in parallel. Return, in index order, the results of those started before the deadline."""
        pending_indices = list(reversed(range(len(roots))))
        results = {}

        def run_worker(thread: int, _: int) -> None:
            workspace = self._get_workspace(thread)
            while monotonic() < self.deadline:
                try:
                    index = pending_indices.pop()
                except IndexError:
                    return
                result = search_subtree(self._opponents, roots[index], *workspace, front, self._tolerance, max_cost)
                results[index] = _SubtreeResult(*result)

        try:
            in_threads(run_worker, self._thread_count, seconds_each=1)
        finally:
            pending_indices.clear()  # Stops the other threads after an error.
        return dict(sorted(results.items()))


def _validate_non_negative(value: object, name: str) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise GameoptError(f"{name} must be a finite number >= 0, got {value!r}.")


def _check_table_sizes(scorer: Scorer) -> None:
    """Raise `TimeEstimateError` if one bound would take too long, or the tables too much memory."""
    machines = scorer.field.machines
    history_count = scorer.encoding.max_size
    horizon = scorer.match.horizon
    row_counts = [
        horizon * max(len(machine.play), history_count)
        if machine.recalls_only
        else horizon * (machine.estimate_active_state_count(horizon) * history_count / 2)
        for machine in machines
    ]
    max_counting_row_count = max(
        (row_count for row_count, machine in zip(row_counts, machines, strict=True) if machine.counting), default=0
    )
    state_count = sum(len(machine.play) for machine in machines)
    cell_count = history_count * max(len(machines) * history_count, state_count // 2)
    if (
        sum(row_counts) > MAX_ROWS_PER_BOUND
        or max_counting_row_count > MAX_COUNTING_ROWS
        or cell_count > MAX_TABLE_CELLS
    ):
        raise TimeEstimateError(
            f"The proof is not computed: it is too large with rounds={scorer.match.rounds} and {len(machines):,} "
            "opponents. Reduce `rounds`, `opponents` or `memory`."
        )


def _find_initial_genomes(
    problem: gameopt.Problem, scorer: Scorer, initial_genomes: Any, time_limit: float | None
) -> Array:
    """Return `initial_genomes`, or if it is None the front of a short run, which increases pruning."""
    if initial_genomes is not None and len(initial_genomes):
        return problem.space.check(initial_genomes)
    if initial_genomes is not None or cast(LookUpTable, scorer.encoding).memory <= 2 or time_limit == 0:
        return problem.space.enumerate_genomes(0, 0)
    budget = min(int(INITIAL_RUN_SECONDS / scorer.dispatcher.seconds_per_genome) + 1, INITIAL_RUN_MAX_BUDGET)
    seconds = None if time_limit is None else INITIAL_RUN_TIME_FRACTION * time_limit
    return gameopt.optimize(problem, budget=budget, seed=0, time_limit=seconds).X


def prove_front(
    problem: gameopt.Problem,
    scorer: Scorer,
    epsilon: float,
    objective: str | None,
    initial: object,
    time_limit: float | None,
    progress: Callable[[Proof], object] | None,
) -> Proof:
    """Implement `IPD.prove` for `problem`, whose scores come from `scorer` and whose genomes are lookup tables."""
    _validate_non_negative(epsilon, "epsilon")
    if time_limit is not None:
        _validate_non_negative(time_limit, "time_limit")
    if objective not in (None, "own", "opponent"):
        raise unknown_name("objective", str(objective), ["own", "opponent"])
    if problem.coevolving:
        raise GameoptError(f"A proof requires fixed opponents, but problem={problem.name!r} has coevolving=True.")
    scorer.field.require_machines("A proof")
    _check_table_sizes(scorer)
    deadline = math.inf if time_limit is None else monotonic() + time_limit
    prover = _Prover(problem, scorer, float(epsilon), objective, deadline)
    try:
        state = prover.create_initial_state(_find_initial_genomes(problem, scorer, initial, time_limit))
    except gameopt.Interrupted as interruption:
        raise ProofInterrupted(prover.build_proof(prover.create_initial_state(interruption.result.X))) from None
    # Ctrl-C is delivered to the main thread, where numba turns it into a SystemError while a kernel returns an array.
    with ThreadPoolExecutor(1) as executor:
        try:
            while len(state.gaps) and monotonic() < deadline:
                state = executor.submit(prover.search_batch, state).result()
                if progress:
                    progress(prover.build_proof(state))
        except KeyboardInterrupt:
            prover.deadline = -math.inf
            raise ProofInterrupted(prover.build_proof(state)) from None
    return prover.build_proof(state)
