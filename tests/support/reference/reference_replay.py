"""Checks a machine against an Axelrod player that runs with its own history and random generator."""

from collections import defaultdict

import axelrod as axl
import numpy as np

ACTIONS = (axl.Action.C, axl.Action.D)


def sample_opponent_rule(rng, round_count):
    """Return a function from the round and the player's last move to the opponent's move.

    Its moves are random with a constant bias, random with a piecewise constant bias, or those of a small machine.
    """
    rule_type = rng.integers(3)
    if rule_type < 2:
        segment_length = round_count if rule_type == 0 else rng.integers(2, round_count // 2 + 3)
        defect_probabilities = rng.choice([0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1], round_count).repeat(
            segment_length
        )[:round_count]
        moves = (rng.random(round_count) < defect_probabilities).tolist()
        return lambda round_index, _: int(moves[round_index])
    state_count = rng.integers(1, 9)
    move_by_state = rng.integers(2, size=state_count).tolist()
    successors = rng.integers(state_count, size=(state_count, 2)).tolist()
    state = 0

    def step_machine(_, player_move):
        nonlocal state
        state = successors[state][player_move]
        return move_by_state[state]

    return step_machine


def generate_predictions(player, machine, match_settings, seed):
    """For each round of a match, yield the probability of D under `machine`, and the intended move of `player`."""
    rng = np.random.default_rng(seed)
    player = player.clone()
    R, S, T, P = match_settings.payoffs
    match_length = float("inf") if match_settings.end_chance else match_settings.rounds
    player.set_match_attributes(length=match_length, game=axl.Game(r=R, s=S, t=T, p=P), noise=match_settings.noise)
    player.set_seed(seed)
    opponent = axl.Player()
    opponent_rule = sample_opponent_rule(rng, match_settings.horizon)
    flip_mask = rng.random(match_settings.horizon) < (rng.choice([0.01, 0.05, 0.3]) if match_settings.noise else 0)
    belief = {state: machine.start[state] for state in machine.start.nonzero()[0]}
    played_move = 0
    for round_index, is_flipped in enumerate(flip_mask.tolist()):
        intended_move = player.strategy(opponent).value
        opponent_move = opponent_rule(round_index, played_move)
        prediction = sum(weight * machine.play[state, 1] for state, weight in belief.items()) / sum(belief.values())
        yield prediction, intended_move
        played_move = intended_move ^ is_flipped
        player.update_history(ACTIONS[played_move], ACTIONS[opponent_move])
        opponent.update_history(ACTIONS[opponent_move], ACTIONS[played_move])
        next_belief = defaultdict(float)
        for state, weight in belief.items():
            for branch in range(machine.successor.shape[3]):
                transition_index = (state, played_move, opponent_move, branch)
                if next_weight := weight * machine.play[state, intended_move] * machine.probability[transition_index]:
                    next_belief[machine.successor[transition_index]] += next_weight
        if not next_belief:
            return
        belief = {state: weight / sum(next_belief.values()) for state, weight in next_belief.items()}


def matches_player_behavior(player, machine, match, match_count):
    """Return whether `machine` allows every move of `player`, and is calibrated in five bins of probability."""
    prediction_move_pairs = [
        pair for seed in range(match_count) for pair in generate_predictions(player, machine, match, seed)
    ]
    predictions, moves = np.array(prediction_move_pairs).T
    bin_indices = np.minimum(5 * predictions, 4).astype(int)
    residuals = np.bincount(bin_indices, moves - predictions)
    variances = np.bincount(bin_indices, predictions * (1 - predictions))
    has_impossible_move = (np.abs(moves - predictions) == 1).any()
    return not has_impossible_move and (np.abs(residuals) <= 4.5 * np.sqrt(np.abs(variances)) + 1).all()
