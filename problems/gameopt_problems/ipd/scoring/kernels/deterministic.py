"""The kernel for deterministic matches of lookup tables and `fsm` genomes."""

import numpy as np

from gameopt import Array, compiled
from gameopt.toolkit import inner

from .common import KernelBatch, MatchParameters, record_match

FIRST_CHECKPOINT_ROUND = 4


@inner(forceinline=True)
def _get_initial_history(genome: Array, history_count: int) -> int:
    history = 0
    for bit in range(history_count, len(genome), 2):
        history = 4 * history + genome[bit] + 2 * genome[bit + 1]
    return history


@compiled(nogil=True, error_model="numpy")
def play_deterministic_matches(
    moves: Array,
    next_states: Array | None,
    batch: KernelBatch,
    parameters: MatchParameters,
    rule_count: int,
    starts: Array,
    transitions: Array,
) -> None:
    """Play each genome against each machine, and skip repeated cycles.

    `moves[row, rule]` is the move of a rule. If `next_states` is None the genomes are lookup tables, whose rules are
    histories. Otherwise they are finite-state machines. `transitions[2 * state + move]` is `8 * next state + outcome`.
    """
    self_indices, _, usage, _ = batch
    round_weights, _, _, opponent_indices, _ = parameters
    round_count = len(round_weights)
    is_discounted = round_weights[-1] < 1
    # Unsigned indices avoid numba's check for negative indices in the innermost loop.
    history_mask = np.uint64(rule_count - 1)
    two = np.uint64(2)
    three = np.uint64(3)
    outcome_counts = np.empty(4)
    for row in range(len(moves)):
        initial_rule = np.uint64(_get_initial_history(moves[row], rule_count) if next_states is None else rule_count)
        for machine in range(len(starts)):
            if opponent_indices[machine] == self_indices[row]:
                continue
            outcome_counts[0] = outcome_counts[1] = outcome_counts[2] = outcome_counts[3] = 0.0
            rule = checkpoint_rule = initial_rule
            state = checkpoint_state = np.uint64(2 * starts[machine])
            t = checkpoint_round = period = partial_cycle_end = 0
            next_checkpoint_round = FIRST_CHECKPOINT_ROUND
            end = round_count
            cycle_weight = 1.0
            partial_cycle_weight = 0.0
            while t < end:
                multiplier = cycle_weight + partial_cycle_weight if t < partial_cycle_end else cycle_weight
                weight = round_weights[t] * multiplier
                transition = np.uint64(transitions[state + np.uint64(moves[row, rule])])
                outcome_counts[transition & three] += weight
                if len(usage):
                    usage[row, rule] += weight
                if next_states is None:
                    rule = ((rule << two) | (transition & three)) & history_mask
                else:
                    rule = np.uint64(next_states[row, rule] + (rule_count // 2 if transition & two else 0))
                state = transition >> two
                t += 1
                if rule == checkpoint_rule and state == checkpoint_state and period == 0:
                    # Brent's cycle detection. One more cycle, weighted by all remaining cycles, completes the match.
                    period = t - checkpoint_round
                    cycle_count, remainder = divmod(round_count - t, period)
                    end = min(t + period, round_count)
                    partial_cycle_end = t + remainder
                    cycle_weight = float(cycle_count)
                    partial_cycle_weight = 1.0
                    if is_discounted:
                        cycle_weight = 0.0
                        for cycle in range(cycle_count):
                            cycle_weight += round_weights[cycle * period]
                        partial_cycle_weight = round_weights[cycle_count * period]
                elif t == next_checkpoint_round:
                    checkpoint_rule = rule
                    checkpoint_state = state
                    checkpoint_round = t
                    next_checkpoint_round = 2 * t
            record_match(batch, parameters, row, machine, outcome_counts, 0.0)
