"""A reference implementation of the smm kernel, with explicit matrices.

A machine is (start, transitions[opponent's action]). The row machine is (p, T) and the column machine (q, V).
"""

import numpy as np

TIT_FOR_TAT = [1, 0, 1, 0, 1, 0, 0, 1, 0, 1]


def decode_machine(weights, state_count):
    """Return the machine of the genome `weights`."""
    probability_rows = np.reshape(weights, (-1, state_count)).astype(float)
    probability_rows[probability_rows.sum(axis=1) == 0] = 1
    probability_rows /= probability_rows.sum(axis=1, keepdims=True)
    return probability_rows[0], probability_rows[1:].reshape(-1, state_count, state_count)


def compute_outcome_frequencies(row_machine, column_machine, rounds, scoring):
    """Return the fraction of rounds with each (row action, column action)."""
    p, T = row_machine
    q, V = column_machine
    row_action_count = len(V)
    column_action_count = len(T)
    row_emissions = np.eye(row_action_count)[np.arange(len(p)) % row_action_count]
    column_emissions = np.eye(column_action_count)[np.arange(len(q)) % column_action_count]
    if scoring == "mean-field":
        for _ in range(rounds - 1):
            p, q = p @ np.tensordot(q @ column_emissions, T, 1), q @ np.tensordot(p @ row_emissions, V, 1)
        return np.outer(p @ row_emissions, q @ column_emissions)
    transition_matrix = np.array(
        [
            np.kron(T[u % column_action_count, s], V[s % row_action_count, u])
            for s in range(len(p))
            for u in range(len(q))
        ]
    )
    if scoring == "limit":  # The lazy chain has the same limit, and is aperiodic.
        mean_transition_matrix = (transition_matrix + np.eye(len(transition_matrix))) / 2
        for _ in range(60):
            mean_transition_matrix = mean_transition_matrix @ mean_transition_matrix
            mean_transition_matrix /= mean_transition_matrix.sum(axis=1, keepdims=True)
    else:
        mean_transition_matrix = np.mean([np.linalg.matrix_power(transition_matrix, t) for t in range(rounds)], axis=0)
    return row_emissions.T @ (np.kron(p, q) @ mean_transition_matrix).reshape(len(p), len(q)) @ column_emissions


def score_round_robin(X, payoffs, state_count, rounds, scoring):
    """Return the mean own and opponent payoff of each genome in `X`, as row and column player against the rest."""
    row_payoffs, column_payoffs = np.array(payoffs, dtype=float)
    row_genome_length = (1 + row_payoffs.shape[1] * state_count) * state_count
    row_machines = [decode_machine(x[:row_genome_length], state_count) for x in X]
    is_symmetric = X.shape[1] == row_genome_length
    column_machines = row_machines if is_symmetric else [decode_machine(x[row_genome_length:], state_count) for x in X]
    scores_by_genome = [[] for _ in X]
    for row_index, column_index in np.ndindex(len(X), len(X)):
        if row_index != column_index:
            frequencies = compute_outcome_frequencies(
                row_machines[row_index], column_machines[column_index], rounds, scoring
            )
            scores_by_genome[row_index].append(
                [(frequencies * row_payoffs).sum(), (frequencies * column_payoffs).sum()]
            )
            scores_by_genome[column_index].append(scores_by_genome[row_index][-1][::-1])
    return np.mean(scores_by_genome, axis=1)


def simulate_matches(row_machine, column_machine, rounds, match_count, rng):
    """Return sampled actions, with shape (2, rounds, match_count)."""
    p, T = row_machine
    q, V = column_machine

    def sample_states(probabilities):
        return (rng.random((match_count, 1)) > np.cumsum(probabilities, axis=-1)[..., :-1]).sum(axis=1)

    row_states = sample_states(p)
    column_states = sample_states(q)
    actions = []
    for _ in range(rounds):
        row_actions = row_states % len(V)
        column_actions = column_states % len(T)
        actions.append((row_actions, column_actions))
        row_states = sample_states(T[column_actions, row_states])
        column_states = sample_states(V[row_actions, column_states])
    return np.swapaxes(actions, 0, 1)
