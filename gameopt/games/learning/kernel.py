"""The compiled kernel for repeated play between two learners."""

import numpy as np

from gameopt.core.typing import Array
from gameopt.parallel.jit import compiled

from .records import (
    BETA,
    DISCOUNT,
    EXPLORATION,
    FINISHED,
    IS_PUNISHING,
    LAST_ACTION,
    LEARNING_RATE,
    NEXT_ROUND,
    POST_EXPLORATION_REGRETS,
    PUNISHMENTS,
    REGRETS,
    SCRATCH,
    STATE,
    MatchConfig,
    MatchState,
    UpdateRule,
)

# Random streams, each followed by that of the column player. Both players can reproduce the public streams.
PUBLIC_STREAM = 0
PRIVATE_STREAM = 2
EXPLORATION_STREAM = 4
STREAMS_PER_ROUND = 8


@compiled()
def _sample_uniform(seed: int, stream: int, round_index: int) -> float:
    """Return a number in [0, 1) from counter-based SplitMix64."""
    z = np.uint64(seed) + np.uint64(STREAMS_PER_ROUND * round_index + stream + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@compiled(forceinline=True)
def _find_best_action(values: Array, row: int, action_count: int, tolerance: float) -> int:
    """Return the argmax of `values[row]`. An earlier action wins a tie within `tolerance`."""
    best_action = 0
    for action in range(1, action_count):
        if values[row, action] > values[row, best_action] + tolerance:
            best_action = action
    return best_action


@compiled(forceinline=True)
def _sample_action(weights: Array, row: int, action_count: int, threshold: float, uniform_sample: float) -> int:
    """Sample in proportion to the entries of `weights[row]` above `threshold`, or uniformly if there are none."""
    total_weight = 0.0
    sampled_action = int(uniform_sample * action_count)
    for action in range(action_count):
        total_weight += weights[row, action] if weights[row, action] > threshold else 0.0
    remainder = uniform_sample * total_weight
    for action in range(action_count):
        if weights[row, action] > threshold and remainder >= 0:
            sampled_action = action
            remainder -= weights[row, action]
    return sampled_action


@compiled(forceinline=True)
def _select_by_regret(
    rule: int, regrets: Array, player: int, action_count: int, tolerance: float, seed: int, round_index: int
) -> int:
    """Return the action of fictitious play, which has the maximum regret, or that of regret matching."""
    if rule == UpdateRule.FICTITIOUS_PLAY:
        return _find_best_action(regrets, player, action_count, tolerance)
    uniform_sample = _sample_uniform(seed, PUBLIC_STREAM + player, round_index)
    return _sample_action(regrets, player, action_count, tolerance, uniform_sample)


@compiled(nogil=True)
def play_rounds(config: MatchConfig, machines: Array, seed: int, rounds: int, match_state: MatchState) -> int:
    """Resume a match. Return `FINISHED`, or the player whose punishment the caller must recompute by linear program."""
    payoffs, action_counts, update_rules, is_rational, parameters, tie_tolerances = config
    status, vectors, q_values, visit_counts, actions = match_state
    regrets = vectors[REGRETS]
    rational_regrets = vectors[POST_EXPLORATION_REGRETS]
    punishments = vectors[PUNISHMENTS]
    scratch = vectors[SCRATCH]
    cell_count = action_counts[0] * action_counts[1]
    for round_index in range(status[NEXT_ROUND], rounds):
        for player in range(2):
            if status[IS_PUNISHING + player] and np.isnan(punishments[player, 0]):
                status[NEXT_ROUND] = round_index
                return player

        # Select the actions.
        for player in range(2):
            rule = update_rules[player]
            action_count = action_counts[player]
            state = status[STATE + player]
            tolerance = tie_tolerances[player] * (round_index + 1)
            if status[IS_PUNISHING + player]:
                uniform_sample = _sample_uniform(seed, PRIVATE_STREAM + player, round_index)
                action = _sample_action(punishments, player, action_count, 0.0, uniform_sample)
            elif is_rational[player]:
                if round_index < cell_count:
                    action = round_index % action_counts[1] if player else round_index // action_counts[1]
                else:
                    action = _select_by_regret(
                        rule, rational_regrets, player, action_count, tolerance, seed, round_index
                    )
            elif rule <= UpdateRule.REGRET_MATCHING:
                action = _select_by_regret(rule, regrets, player, action_count, tolerance, seed, round_index)
            elif rule == UpdateRule.MACHINE:
                action = machines[player, state, 0]
            else:
                row = player * (len(q_values) // 2) + state
                uniform_sample = _sample_uniform(seed, PRIVATE_STREAM + player, round_index)
                action = _find_best_action(q_values, row, action_count, 0.0)
                if rule == UpdateRule.BOLTZMANN:
                    for alternative_action in range(action_count):
                        advantage = q_values[row, alternative_action] - q_values[row, action]
                        scratch[player, alternative_action] = np.exp(parameters[player, BETA] * advantage)
                    action = _sample_action(scratch, player, action_count, 0.0, uniform_sample)
                elif _sample_uniform(seed, EXPLORATION_STREAM + player, round_index) < parameters[player, EXPLORATION]:
                    action = int(uniform_sample * action_count)
            status[LAST_ACTION + player] = action
        row_action = status[LAST_ACTION]
        column_action = status[LAST_ACTION + 1]

        # Detect deviations from a rational learner's rule.
        for player in range(2):
            if is_rational[player] and not status[IS_PUNISHING + player]:
                opponent = 1 - player
                if round_index < cell_count:
                    expected_action = round_index // action_counts[1] if player else round_index % action_counts[1]
                else:
                    tolerance = tie_tolerances[opponent] * (round_index + 1)
                    expected_action = _select_by_regret(
                        update_rules[player],
                        rational_regrets,
                        opponent,
                        action_counts[opponent],
                        tolerance,
                        seed,
                        round_index,
                    )
                status[IS_PUNISHING + player] = status[LAST_ACTION + opponent] != expected_action
        if not visit_counts[row_action, column_action]:  # A newly observed cell invalidates both punishments.
            punishments[0, 0] = np.nan
            punishments[1, 0] = np.nan
        visit_counts[row_action, column_action] += 1

        # Update the regrets, states and Q-values.
        for player in range(2):
            own_action = status[LAST_ACTION + player]
            opponent_action = status[LAST_ACTION + 1 - player]
            state = status[STATE + player]
            payoff = payoffs[player, own_action, opponent_action]
            for alternative_action in range(action_counts[player]):
                regrets[player, alternative_action] += payoffs[player, alternative_action, opponent_action] - payoff
                if round_index >= cell_count:
                    rational_regrets[player, alternative_action] += (
                        payoffs[player, alternative_action, opponent_action] - payoff
                    )
            if update_rules[player] == UpdateRule.MACHINE:
                status[STATE + player] = machines[player, state, 1 + opponent_action]
            elif update_rules[player] >= UpdateRule.Q_LEARNING:
                offset = player * (len(q_values) // 2)
                td_target = payoff
                if update_rules[player] == UpdateRule.Q_LEARNING:  # Its state is the last round. Boltzmann has none.
                    status[STATE + player] = 1 + row_action * action_counts[1] + column_action
                    next_row = offset + status[STATE + player]
                    next_action = _find_best_action(q_values, next_row, action_counts[player], 0.0)
                    td_target += parameters[player, DISCOUNT] * q_values[next_row, next_action]
                td_error = td_target - q_values[offset + state, own_action]
                q_values[offset + state, own_action] += parameters[player, LEARNING_RATE] * td_error
        if len(actions):
            actions[round_index, 0] = row_action
            actions[round_index, 1] = column_action
    return FINISHED
