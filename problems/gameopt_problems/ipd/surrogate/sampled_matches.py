"""Samples matches of a machine, as training data for its model."""

import numpy as np

from gameopt import Array
from gameopt.games import Machine
from gameopt_problems.ipd.match_settings import MatchSettings
from gameopt_problems.ipd.strategies.encodings import MachineBatch


def _sample_categorical(probabilities: Array, rng: np.random.Generator) -> Array:
    """Return a column index for each row of `probabilities`."""
    cumulative = probabilities.cumsum(axis=1)
    return (cumulative <= rng.random((len(cumulative), 1)) * cumulative[:, -1:]).sum(axis=1)


def sample_events(machine: Machine, opponents: MachineBatch, match: MatchSettings, rng: np.random.Generator) -> Array:
    """Play `machine` once against each of `opponents`, and return the events for `fit_hmm`."""
    rows = np.arange(len(opponents.start))
    states = rng.choice(len(machine.start), len(rows), p=machine.start)
    opponent_states = _sample_categorical(opponents.start, rng)
    events = np.empty((len(rows), match.horizon), np.uint8)
    for turn, draws in enumerate(rng.random((match.horizon, 4, len(rows)))):
        move_draws, opponent_move_draws, noise_draws, opponent_noise_draws = draws
        intended_moves = move_draws < machine.play[states, 1]
        opponent_intended_moves = opponent_move_draws < opponents.play[rows, opponent_states, 1]
        moves = (intended_moves ^ (noise_draws < match.noise)).astype(int)
        opponent_moves = (opponent_intended_moves ^ (opponent_noise_draws < match.noise)).astype(int)
        events[:, turn] = 4 * intended_moves + 2 * moves + opponent_moves
        step = (states, moves, opponent_moves)
        opponent_step = (rows, opponent_states, opponent_moves, moves)
        states = machine.successor[*step, _sample_categorical(machine.probability[step], rng)]
        opponent_branches = _sample_categorical(opponents.probability[opponent_step], rng)
        opponent_states = opponents.successor[*opponent_step, opponent_branches]
    return events
