"""The argument records and the inner functions common to the scoring kernels."""

from typing import NamedTuple

import numpy as np

from gameopt import Array
from gameopt.toolkit import inner
from gameopt_problems._shared.simd import load_row, store_row


class KernelBatch(NamedTuple):
    """The arrays of a kernel call that have one row per genome. Kernels skip `usage` and `outcomes` if empty."""

    self_indices: Array
    """(n,): the index of the opponent that is the genome itself and is skipped, or -1."""
    totals: Array
    """(n, 2): output. Kernels add the weighted own and opponent scores."""
    usage: Array
    """(n, n_var): output. Kernels add the expected lookup counts."""
    outcomes: Array
    """(n, opponents, 4): output. Kernels write the expected number of rounds with each outcome."""


class MatchParameters(NamedTuple):
    """The match settings, and the subset of the opponents that one kernel plays."""

    round_weights: Array
    """(rounds,): the probability that each round is played."""
    payoffs: Array
    """(4, 2): the own and opponent payoff of each outcome."""
    noise: float
    opponent_indices: Array
    """(machines,): each machine's index in the full opponent set."""
    opponent_weights: Array
    """(machines,)"""


@inner(forceinline=True)
def record_match(
    batch: KernelBatch, parameters: MatchParameters, row: int, machine: int, outcome_counts: Array, noise: float
) -> None:
    """Add the match of genome `row` against `machine` to `batch`.

    `outcome_counts` holds the expected number of rounds with each outcome, before `noise` flips the genome's moves.
    """
    _, totals, _, outcomes = batch
    _, payoffs, _, opponent_indices, opponent_weights = parameters
    weight = opponent_weights[machine]
    for outcome in range(4):
        round_count = outcome_counts[outcome] * (1 - noise) + outcome_counts[outcome ^ 1] * noise
        totals[row, 0] += weight * round_count * payoffs[outcome, 0]
        totals[row, 1] += weight * round_count * payoffs[outcome, 1]
        if len(outcomes):
            outcomes[row, opponent_indices[machine], outcome] = round_count


@inner()
def load_tables(X: Array, noise: float, initial_probability: Array, move_probability: Array) -> None:
    """Load one lookup table of `X` into each SIMD lane.

    `initial_probability[history]` receives the probability that the match starts from that history, and
    `move_probability[2 * history + move]` the probability of the move after it, including `noise`.
    """
    history_count = len(initial_probability)
    for lane in range(len(X)):
        for history in range(history_count):
            defect_probability = np.float64(X[lane, history])
            move_probability[2 * history, lane] = (1 - defect_probability) * (1 - noise) + defect_probability * noise
            move_probability[2 * history + 1, lane] = (
                defect_probability * (1 - noise) + (1 - defect_probability) * noise
            )
    store_row(initial_probability, 0, 1.0)
    prefix_count = 1
    for bit in range(history_count, X.shape[1]):
        for lane in range(len(X)):  # Row `prefix_count` is still unused, so it serves as a buffer.
            initial_probability[prefix_count, lane] = X[lane, bit ^ 1]  # The opponent's move is the higher bit.
        premise = load_row(initial_probability, prefix_count)
        for prefix in range(prefix_count - 1, -1, -1):
            prefix_probability = load_row(initial_probability, prefix)
            store_row(initial_probability, 2 * prefix + 1, prefix_probability * premise)
            store_row(initial_probability, 2 * prefix, prefix_probability * (1.0 - premise))
        prefix_count *= 2


@inner()
def flush_lookups(lookups: Array, usage: Array) -> None:
    """Add each lane of `lookups` to the corresponding row of `usage`, and reset that lane to 0."""
    for lane in range(len(usage)):
        for history in range(len(lookups)):
            usage[lane, history] += lookups[history, lane]
            lookups[history, lane] = 0.0
