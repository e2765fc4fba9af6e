"""The compiled expectation step of the Baum-Welch algorithm, for a model whose input is both players' moves."""

import numpy as np

from gameopt import Array, compiled
from gameopt_problems._shared.simd import (
    LANE_COUNT,
    add_scaled_rows,
    allocate_lane_table,
    create_zero_rows,
    load_row,
    store_row,
)

STATE_COUNT = 2 * LANE_COUNT
"""A vector over the states is two SIMD rows, called `low` and `high`."""
_TWO_ROWS = (0, 1)
_UNDERFLOW_THRESHOLD = 1e-200


@compiled(nogil=True, error_model="numpy")
def compute_expected_counts(
    events: Array, start: Array, emissions: Array, transitions: Array
) -> tuple[float, Array, Array, Array]:
    """Return the log-likelihood of `events`, and the expected counts for `start`, `emissions` and `transitions`.

    `events` has a row for each match, and an event is `4 * intended move + 2 * own move + opponent's move`.
    The tables are indexed as `emissions[intended move, state]` and `transitions[event & 3, state, next state]`.
    """
    round_count = events.shape[1]
    forward_rows = transitions.reshape(-1, LANE_COUNT)
    backward_rows = np.ascontiguousarray(transitions.transpose(0, 2, 1)).reshape(-1, LANE_COUNT)
    start_rows = start.reshape(-1, LANE_COUNT)
    emission_rows = emissions.reshape(-1, LANE_COUNT)
    start_counts = allocate_lane_table(2)
    emission_counts = allocate_lane_table(4)
    pair_sums = allocate_lane_table(len(forward_rows))
    alpha_rows = allocate_lane_table(2 * round_count)
    beta_rows = allocate_lane_table(2)
    alpha = alpha_rows.reshape(round_count, STATE_COUNT)
    beta = beta_rows.reshape(STATE_COUNT)
    scales = np.empty(round_count)
    log_likelihood = 0.0
    likelihood_factor = 1.0
    for match in events:
        low = load_row(start_rows, 0)
        high = load_row(start_rows, 1)
        for t in range(round_count):
            move = match[t] >> 2
            outcome = match[t] & 3
            store_row(alpha_rows, 2 * t, low * load_row(emission_rows, 2 * move))
            store_row(alpha_rows, 2 * t + 1, high * load_row(emission_rows, 2 * move + 1))
            rows = create_zero_rows(_TWO_ROWS)
            total = 0.0
            for state in range(STATE_COUNT):
                rows = add_scaled_rows(rows, forward_rows, 2 * (outcome * STATE_COUNT + state), alpha[t, state])
                total += alpha[t, state]
            scales[t] = 1 / total
            likelihood_factor *= total
            low = rows[0] * scales[t]
            high = rows[1] * scales[t]
            if likelihood_factor < _UNDERFLOW_THRESHOLD:
                log_likelihood += np.log(likelihood_factor)
                likelihood_factor = 1.0

        store_row(beta_rows, 0, 1.0)
        store_row(beta_rows, 1, 1.0)
        low = load_row(beta_rows, 0)
        high = load_row(beta_rows, 1)
        for t in range(round_count - 1, -1, -1):
            move = match[t] >> 2
            low = low * scales[t]
            high = high * scales[t]
            for half, scaled_beta in enumerate((low, high)):
                posterior = load_row(alpha_rows, 2 * t + half) * scaled_beta
                store_row(emission_counts, 2 * move + half, load_row(emission_counts, 2 * move + half) + posterior)
                store_row(beta_rows, half, scaled_beta * load_row(emission_rows, 2 * move + half))
                if t == 0:
                    store_row(start_counts, half, load_row(start_counts, half) + posterior)
            if t:
                outcome = match[t - 1] & 3
                rows = create_zero_rows(_TWO_ROWS)
                low = load_row(beta_rows, 0) * scales[t - 1]
                high = load_row(beta_rows, 1) * scales[t - 1]
                for state in range(STATE_COUNT):
                    row = 2 * (outcome * STATE_COUNT + state)
                    store_row(pair_sums, row, load_row(pair_sums, row) + low * alpha[t - 1, state])
                    store_row(pair_sums, row + 1, load_row(pair_sums, row + 1) + high * alpha[t - 1, state])
                    rows = add_scaled_rows(rows, backward_rows, row, beta[state])
                low, high = rows
    log_likelihood += np.log(likelihood_factor)
    transition_counts = pair_sums.reshape(transitions.shape) * transitions
    return log_likelihood, start_counts.reshape(STATE_COUNT), emission_counts.reshape(2, STATE_COUNT), transition_counts
