"""The compiled kernel, which plays one match in each SIMD lane."""

import numpy as np

from gameopt import Array, compiled
from gameopt_problems._shared.simd import (
    LANE_COUNT,
    allocate_lane_table,
    broadcast_scalar,
    compute_tanh,
    load_row,
    select_less_equal,
    store_row,
)

from .rules import COORDINATION_SIGNAL, GAIN, TOLERANCE, Rules


@compiled(nogil=True)
def play_schedule(X: Array, schedule: Array, rules: Rules, scores: Array, trace: Array) -> None:
    """Play each row of `schedule`, which holds an index into `X` for each player.

    Fill `scores[match, player]` with the mean payoff and the mean spread. Unless `trace` is empty, fill
    `trace[match, round]` with the bids, followed by whether they were paid.
    """
    _, hidden_count, rounds, subsidy = rules
    player_count = schedule.shape[1]
    n_var = X.shape[1]
    input_count = 2 * player_count
    weights = allocate_lane_table(player_count * n_var)
    loaded_rows = np.full((player_count, LANE_COUNT), -1)
    history = allocate_lane_table(2 * player_count + 2)  # The bids and the signal of the last two rounds, latest first.
    activations = allocate_lane_table(player_count * hidden_count)
    bids = allocate_lane_table(player_count)
    payoffs = allocate_lane_table(player_count)
    scratch = allocate_lane_table(1)
    for first_match_index in range(0, len(schedule), LANE_COUNT):
        active_lane_count = min(LANE_COUNT, len(schedule) - first_match_index)
        for player in range(player_count):
            store_row(payoffs, player, 0.0)
            for lane in range(active_lane_count):
                row = schedule[first_match_index + lane, player]
                if row != loaded_rows[player, lane]:
                    loaded_rows[player, lane] = row
                    for gene in range(n_var):
                        weights[player * n_var + gene, lane] = X[row, gene]
        for slot in range(len(history)):
            store_row(history, slot, 0.0)
        spread = broadcast_scalar(0.0)
        for round_index in range(rounds):
            # Each stage runs for all players before the next, for instruction-level parallelism.
            for player in range(player_count):
                for node in range(hidden_count):
                    gene = player * n_var + node * input_count
                    total = load_row(weights, player * n_var + hidden_count * input_count + node)
                    for slot in range(player_count):
                        source = slot + (slot >= player)  # Skips the player's own bid.
                        recent_term = load_row(weights, gene + slot) * load_row(history, source)
                        earlier_weight = load_row(weights, gene + player_count + slot)
                        total += recent_term + earlier_weight * load_row(history, player_count + 1 + source)
                    store_row(activations, player * hidden_count + node, total * GAIN)
            for node in range(player_count * hidden_count):
                store_row(activations, node, compute_tanh(load_row(activations, node)))
            for player in range(player_count):
                bias_gene = (player + 1) * n_var - 1
                total = load_row(weights, bias_gene)
                for node in range(hidden_count):
                    weight = load_row(weights, bias_gene - hidden_count + node)
                    total += weight * load_row(activations, player * hidden_count + node)
                store_row(bids, player, (compute_tanh(total * GAIN) + 1.0) * 0.5)
            total = squared_distance = max_bid = broadcast_scalar(0.0)
            min_bid = broadcast_scalar(1.0)
            for player in range(player_count):
                bid = load_row(bids, player)
                total += bid
                squared_distance += (bid - 1 / player_count) * (bid - 1 / player_count)
                max_bid = select_less_equal(max_bid, bid, bid, max_bid)
                min_bid = select_less_equal(bid, min_bid, bid, min_bid)
            is_coordinated = select_less_equal(total, 1 + TOLERANCE, 1.0, 0.0)
            is_covered = select_less_equal(total, 1 + subsidy + TOLERANCE, 1.0, 0.0)
            is_paid = select_less_equal(squared_distance, subsidy * subsidy, is_covered, is_coordinated)
            spread += max_bid - min_bid
            for slot in range(player_count + 1):
                store_row(history, player_count + 1 + slot, load_row(history, slot))
            store_row(history, player_count, is_coordinated * COORDINATION_SIGNAL)
            for player in range(player_count):
                store_row(history, player, load_row(bids, player))
                store_row(payoffs, player, load_row(payoffs, player) + load_row(bids, player) * is_paid)
            if len(trace):
                store_row(scratch, 0, is_paid)
                for lane in range(active_lane_count):
                    trace[first_match_index + lane, round_index, player_count] = scratch[0, lane]
                    for player in range(player_count):
                        trace[first_match_index + lane, round_index, player] = bids[player, lane]
        store_row(scratch, 0, spread)
        for lane in range(active_lane_count):
            for player in range(player_count):
                scores[first_match_index + lane, player, 0] = payoffs[player, lane] / rounds
                scores[first_match_index + lane, player, 1] = scratch[0, lane] / rounds
