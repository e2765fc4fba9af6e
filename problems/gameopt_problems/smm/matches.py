"""Scheduling of the kernel's matches on threads."""

import numpy as np

from gameopt import Array, in_threads
from gameopt_problems._shared.simd import LANE_COUNT

from .kernel import KernelSettings, Method, Pairing, accumulate_rewards
from .rules import Scoring

PARTITION_COUNT = 8
"""A large round robin is summed in this many partitions for any number of threads, so that rounding is reproducible."""
MIN_PARTITIONED_SECONDS = 1e-4
SECONDS_PER_ELIMINATION_STEP = 2e-9
SECONDS_PER_TRANSITION = 3e-10


class MatchScorer:
    """A scorer of matches between row and column machines of fixed sizes.

    Args:
        rewards: The tables to average over the rounds, as `rewards[channel, row action, column action]`.
        state_counts: The number of states of a row machine and of a column machine.
        scoring: The scoring method.
        rounds: The match length.
        pairing: Which pairs of machines play.
    """

    def __init__(
        self, rewards: Array, state_counts: tuple[int, int], scoring: Scoring, rounds: int, pairing: Pairing
    ) -> None:
        self._rewards = np.ascontiguousarray(rewards, dtype=float)
        self._settings = KernelSettings(*state_counts, Method[scoring.name].value, rounds, pairing.value, row_step=1)
        self._is_two_by_two = True if {*state_counts, *rewards.shape[1:]} == {2} else None
        pair_count = state_counts[0] * state_counts[1]
        if scoring == Scoring.LIMIT:
            self._seconds_per_match = SECONDS_PER_ELIMINATION_STEP * pair_count**3
        else:
            self._seconds_per_match = SECONDS_PER_TRANSITION * rounds * pair_count * max(state_counts)

    def score_round_robin(self, row_machines: Array, column_machines: Array) -> Array:
        """Return (n, channels): the total of row machine i, plus that of column machine i with reversed channels."""
        machine_count = len(row_machines)
        rewards = self._rewards
        total_seconds = machine_count * machine_count * self._seconds_per_match / 2
        if total_seconds < MIN_PARTITIONED_SECONDS:
            reward_totals = np.zeros((machine_count, len(rewards)))
            accumulate_rewards(
                row_machines,
                column_machines,
                rewards,
                self._settings,
                0,
                reward_totals,
                reward_totals,
                self._is_two_by_two,
            )
            return reward_totals
        settings = self._settings._replace(row_step=PARTITION_COUNT)
        partial_totals = np.zeros((PARTITION_COUNT, machine_count, len(rewards)))

        def score_partitions(start: int, stop: int) -> None:
            for partition in range(start, stop):
                reward_totals = partial_totals[partition]
                accumulate_rewards(
                    row_machines,
                    column_machines,
                    rewards,
                    settings,
                    partition,
                    reward_totals,
                    reward_totals,
                    self._is_two_by_two,
                )

        in_threads(score_partitions, PARTITION_COUNT, total_seconds / PARTITION_COUNT)
        return partial_totals.sum(axis=0)

    def score_columns(self, row_machines: Array, column_machines: Array) -> Array:
        """Return (len(column_machines), channels): each column machine's mean rewards against all `row_machines`."""
        rewards = self._rewards
        column_totals = np.zeros((len(column_machines), len(rewards)))

        def score_chunk(start: int, stop: int) -> None:
            row_totals = np.zeros((len(row_machines), len(rewards)))
            chunk = column_machines[start:stop]
            accumulate_rewards(
                row_machines,
                chunk,
                rewards,
                self._settings,
                0,
                row_totals,
                column_totals[start:stop],
                self._is_two_by_two,
            )

        in_threads(score_chunk, len(column_machines), len(row_machines) * self._seconds_per_match, LANE_COUNT)
        return column_totals[:, ::-1] / len(row_machines)
