"""Selects a kernel for each opponent machine, and runs the kernels on batches of genomes."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gameopt import Array, in_threads
from gameopt.games import Machine, minimised
from gameopt_problems._shared.simd import LANE_COUNT
from gameopt_problems.ipd.match_settings import MatchSettings
from gameopt_problems.ipd.strategies.encodings import Encoding, FiniteState, LookUpTable, StochasticMoore

from .kernels.common import KernelBatch, MatchParameters
from .kernels.deterministic import play_deterministic_matches
from .kernels.lookup_table import play_history_networks
from .layouts.history_network import build_history_network
from .layouts.lane_groups import build_lane_groups
from .layouts.layered_transitions import build_layered_transitions, count_traversed_transitions
from .layouts.reachability import find_reachable_sets, unroll_machine
from .layouts.transition_graph import build_transition_graph, index_edges_by_move

MAX_NETWORK_NODES = 20_000
"""Above this, traversing all histories of each state is cheaper than enumerating the reachable ones."""
MAX_COUNTING_NETWORK_NODES = 300_000
MAX_PAIRED_STATES = 5000
MAX_TILE_SIZE = 6
"""The accumulators for this many states fit in the registers, even without AVX-512."""
_NO_USAGE = np.empty((0, 0))
_NO_OUTCOMES = np.empty((0, 0, 0))

type MachinesByIndex = dict[int, Machine]
type GenomeDecoder = Callable[[Array], tuple[Array | None, ...]]


class MatchTotals(NamedTuple):
    """The results of a batch. `usage` and `outcomes` are empty unless requested."""

    totals: Array
    """(n, 2): the own and opponent scores, as weighted sums over the opponents."""
    usage: Array
    """(n, n_var): lookup counts, to be passed to `Encoding.complete_usage`."""
    outcomes: Array
    """(n, machines, 4): the expected number of rounds with each outcome."""


class _KernelCall(NamedTuple):
    """Describes the call `kernel(*decode(X), batch, *arguments)`."""

    kernel: Callable[..., None]
    decode: GenomeDecoder
    arguments: tuple[object, ...]


def _decode_tables(X: Array) -> tuple[Array]:
    return (X.view(np.uint8) if X.dtype == bool else X,)


def _exclude_machines(machines: MachinesByIndex, indices: Iterable[int]) -> MachinesByIndex:
    excluded_indices = set(indices)
    return {index: machine for index, machine in machines.items() if index not in excluded_indices}


class KernelDispatcher:
    """Computes the exact scores of one encoding's genomes against fixed machines.

    Args:
        machines: The opponents.
        weights: Each opponent's weight in `MatchTotals.totals`.
        match: The match settings.
        encoding: The encoding of the genomes.
        minimize: Whether to merge equivalent states first, which is worthwhile if many batches are played.
    """

    def __init__(
        self,
        machines: Sequence[Machine],
        weights: Array,
        match: MatchSettings,
        encoding: Encoding,
        minimize: bool = False,
    ) -> None:
        self._match = match
        self._encoding = encoding
        self._weights = weights
        self._calls: list[_KernelCall] = []
        self.seconds_per_genome = 0.0
        """An estimate from the layout sizes, so it is the same on every computer."""
        if minimize:
            machines = [
                machine if machine.counting else minimised(machine, match.noise > 0, horizon=match.horizon)[0]
                for machine in machines
            ]
        deterministic_machines = {
            index: machine for index, machine in enumerate(machines) if match.is_deterministic(encoding.space, machine)
        }
        stochastic_machines = _exclude_machines(dict(enumerate(machines)), deterministic_machines)
        if minimize and (match.noise or not encoding.space.whole):
            stochastic_machines = {
                index: unroll_machine(machine, match.horizon) if machine.counting else machine
                for index, machine in stochastic_machines.items()
            }
        self._add_deterministic_kernel(deterministic_machines)
        if isinstance(encoding, LookUpTable):
            self._add_chain_kernel(self._add_network_kernel(stochastic_machines), encoding)
        elif isinstance(encoding, StochasticMoore):
            self._add_moore_kernel(stochastic_machines, encoding)
        else:
            self._add_noisy_fsm_kernel(
                stochastic_machines if match.noise else self._add_noiseless_fsm_kernel(stochastic_machines)
            )

    def play_matches(
        self, X: Array, usage: bool = False, outcomes: bool = False, self_indices: Array | None = None
    ) -> MatchTotals:
        """Play each row of `X` against each machine, except the machine at the row's entry of `self_indices`.

        `usage` and `outcomes` request the corresponding fields of the result.
        """
        row_count = len(X)
        result = MatchTotals(
            np.zeros((row_count, 2)),
            np.zeros(X.shape) if usage else _NO_USAGE,
            np.zeros((row_count, len(self._weights), 4)) if outcomes else _NO_OUTCOMES,
        )
        arrays = (np.full(row_count, -1) if self_indices is None else self_indices, *result)

        def play_chunk(start: int, stop: int) -> None:
            batch = KernelBatch._make([array[start:stop] for array in arrays])
            for kernel, decode, arguments in self._calls:
                kernel(*decode(X[start:stop]), batch, *arguments)

        chunk_alignment = 1 if isinstance(self._encoding, FiniteState) else LANE_COUNT
        in_threads(play_chunk, row_count, self.seconds_per_genome, chunk_alignment)
        return result

    def _add_call(
        self,
        kernel: Callable[..., None],
        decode: GenomeDecoder,
        opponent_indices: Iterable[int],
        seconds_per_genome: float,
        *layout: object,
    ) -> None:
        """Register `kernel` for the opponents at `opponent_indices`, with `layout` as its trailing arguments."""
        match = self._match
        indices = np.array(list(opponent_indices))
        parameters = MatchParameters(
            match.round_weights, match.both_payoffs, float(match.noise), indices, self._weights[indices]
        )
        self._calls.append(_KernelCall(kernel, decode, (parameters, *layout)))
        self.seconds_per_genome += seconds_per_genome

    def _decode_rules(self, X: Array) -> tuple[Array, Array | None]:
        """Return each rule's move, and its next state if the genomes are finite-state machines."""
        if isinstance(self._encoding, FiniteState):
            return X[:, : 2 * self._encoding.states + 1].astype(np.uint8), self._encoding.get_next_states(X)
        return X.view(np.uint8), None

    def _add_deterministic_kernel(self, machines: MachinesByIndex) -> None:
        if not machines:
            return
        graph = build_transition_graph(list(machines.values()), 0)
        transitions = (8 * graph.target + graph.outcome).astype(np.uint32)
        # Cycle detection shortens a match, unless the machine has many states or the rounds are discounted.
        horizon = self._match.horizon
        round_count = sum(
            horizon if self._match.end_chance else min(horizon, len(machine.play)) for machine in machines.values()
        )
        seconds = 1e-7 * len(machines) + 2e-9 * round_count
        rule_count = self._encoding.max_size * (2 if isinstance(self._encoding, FiniteState) else 1)
        layout = rule_count, graph.starts, transitions
        self._add_call(play_deterministic_matches, self._decode_rules, machines, seconds, *layout)

    def _add_network_kernel(self, machines: MachinesByIndex) -> MachinesByIndex:
        """Register the `machines` whose history network is small, and return the remaining machines."""
        match = self._match
        history_count = self._encoding.max_size
        suffix_count = history_count // 4
        # Without noise, a gambler reaches few histories in each state, so even a counting machine's network is small.
        is_sparse = not match.noise and not self._encoding.space.whole
        reachable_sets = {}
        for index, machine in machines.items():
            if is_sparse or not machine.counting:
                graph = build_transition_graph([machine], match.noise)
                max_nodes = MAX_COUNTING_NETWORK_NODES if machine.counting else MAX_NETWORK_NODES
                if machine_layers := find_reachable_sets(graph, suffix_count, match.horizon, max_nodes):
                    reachable_sets[index] = machine_layers
        if reachable_sets:
            counting_flags = [machines[index].counting for index in reachable_sets]
            network = build_history_network(list(reachable_sets.values()), suffix_count, counting_flags)
            transition_counts = np.add.reduceat(
                np.count_nonzero(network.step_probability, axis=1), network.first_step[:-1]
            )
            seconds = 1e-9 * transition_counts[network.layer_by_round].sum() / LANE_COUNT
            self._add_call(play_history_networks, _decode_tables, reachable_sets, seconds, history_count, network)
        return _exclude_machines(machines, reachable_sets)

    def _add_chain_kernel(self, machines: MachinesByIndex, encoding: LookUpTable) -> None:
        if not machines:
            return
        from .kernels.lookup_table_chain import play_table_chains, sort_histories_by_newest_outcome

        match = self._match
        transitions = build_layered_transitions(list(machines.values()), match.noise, match.horizon, genome_noise=0)
        order = sort_histories_by_newest_outcome(encoding.memory)
        seconds = 2e-10 * sum(count_traversed_transitions(transitions)) * len(order) / LANE_COUNT
        self._add_call(play_table_chains, _decode_tables, machines, seconds, encoding.max_size, transitions, order)

    def _add_moore_kernel(self, machines: MachinesByIndex, encoding: StochasticMoore) -> None:
        if not machines:
            return
        from .kernels.stochastic_moore import play_stochastic_moore

        match = self._match
        transitions = build_layered_transitions(list(machines.values()), match.noise, match.horizon, match.noise)
        state_pairs = tuple(range(0, encoding.states, 2))
        tile_size = max(divisor for divisor in range(1, MAX_TILE_SIZE + 1) if 2 * len(state_pairs) % divisor == 0)
        _, arrival_count = count_traversed_transitions(transitions)
        seconds = 2e-10 * arrival_count * encoding.states**2 / LANE_COUNT
        layout = transitions, state_pairs, tuple(range(tile_size))
        self._add_call(play_stochastic_moore, lambda X: (encoding.space.normalize(X),), machines, seconds, *layout)

    def _add_noiseless_fsm_kernel(self, machines: MachinesByIndex) -> MachinesByIndex:
        """Register the non-counting `machines` with at most `MAX_PAIRED_STATES` states. Return the remaining ones."""
        from .kernels.fsm_noiseless import play_noiseless_fsms

        selected_machines = {
            index: machine
            for index, machine in machines.items()
            if not machine.counting and len(machine.play) <= MAX_PAIRED_STATES
        }
        if selected_machines:
            graph = build_transition_graph(list(selected_machines.values()), 0)
            state_counts = [
                len(machine.play) + 1 for machine in selected_machines.values()
            ]  # A random start adds a state.
            max_edges = max(2 * np.count_nonzero(machine.probability) for machine in selected_machines.values())
            seconds = 1e-10 * sum(state_counts) * self._encoding.max_size * self._match.horizon
            layout = graph, index_edges_by_move(graph), max(state_counts), max_edges
            self._add_call(play_noiseless_fsms, self._decode_rules, selected_machines, seconds, *layout)
        return _exclude_machines(machines, selected_machines)

    def _add_noisy_fsm_kernel(self, machines: MachinesByIndex) -> None:
        if not machines:
            return
        from .kernels.fsm_noisy import play_noisy_fsms

        groups = build_lane_groups(list(machines.values()), self._match.noise, self._match.horizon)
        chunks = tuple(range(0, self._encoding.max_size, LANE_COUNT))
        seconds = 3.5e-8 * len(chunks) * groups.layers[groups.layer_by_round, 1].sum()
        self._add_call(play_noisy_fsms, self._decode_rules, machines, seconds, groups, chunks)


def build_genome_dispatcher(X: Array, match: MatchSettings, encoding: Encoding) -> KernelDispatcher:
    """Return a dispatcher whose opponents are the genomes `X`, with equal weights."""
    return KernelDispatcher(list(map(encoding.build_machine, X)), np.ones(len(X)), match, encoding)
