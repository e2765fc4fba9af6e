"""A reference implementation of the dollar kernel, which computes one bid at a time."""

import math
from itertools import combinations

import numpy as np


def build_constant_bidder(bid, genome_length=33):
    """Return the network that always bids `bid`."""
    return np.append(np.zeros(genome_length - 1), math.atanh(2 * bid - 1) / 2.5)


def compute_bid(genome, inputs, hidden_node_count):
    """Return the output of the network `genome`, with `hidden_node_count` hidden nodes, for `inputs`."""
    weights, biases, output_weights, (output_bias,) = np.split(
        genome, np.cumsum([hidden_node_count * len(inputs), hidden_node_count, hidden_node_count])
    )
    activations = [
        math.tanh(2.5 * weighted_sum) for weighted_sum in weights.reshape(hidden_node_count, -1) @ inputs + biases
    ]
    return (math.tanh(2.5 * (output_weights @ activations + output_bias)) + 1) / 2


def is_paid(bids, subsidy):
    """Return whether `bids` sum to at most 1, or to at most 1 + `subsidy` within `subsidy` of an equal split."""
    is_fair = math.dist(bids, [1 / len(bids)] * len(bids)) <= subsidy
    return sum(bids) <= 1 + 1e-9 or (is_fair and sum(bids) <= 1 + subsidy + 1e-9)


def match(networks, hidden=4, rounds=15):
    """Return the bids of `networks`, with shape (rounds, players)."""
    player_count = len(networks)
    inputs = [[0.0] * 2 * player_count for _ in networks]
    bid_history = []
    for _ in range(rounds):
        bids = [compute_bid(network, np.array(row), hidden) for network, row in zip(networks, inputs, strict=True)]
        success_signal = 0.5 * (sum(bids) <= 1 + 1e-9)
        inputs = [
            [*bids[:player_index], *bids[player_index + 1 :], success_signal, *inputs[player_index][:player_count]]
            for player_index in range(player_count)
        ]
        bid_history.append(bids)
    return np.array(bid_history)


def score_round_robin(X, players=3, subsidy=0.0, **match_options):
    """Return each genome's mean payoff and spread over all matches among `X`."""
    scores_by_row = [[] for _ in X]
    for row_indices in combinations(range(len(X)), players):
        bids = match(X[list(row_indices)], **match_options)
        is_round_paid = np.array([is_paid(round_bids, subsidy) for round_bids in bids])
        for player_index, row in enumerate(row_indices):
            scores_by_row[row].append([(bids[:, player_index] * is_round_paid).mean(), np.ptp(bids, axis=1).mean()])
    return np.array([np.mean(scores, axis=0) for scores in scores_by_row])
