"""The best response to a mixture of genomes.

Without noise, the observed moves eliminate some genomes and leave the relative weights of the others unchanged. So a
mixture is equivalent to one machine, whose state is the last outcomes and the set of remaining genomes.
"""

from functools import cache
from itertools import product

import numpy as np

from gameopt import Array, Mixture
from gameopt.games import Machine
from gameopt_problems._shared.best_response import Reply
from gameopt_problems.ipd.match_settings import MatchSettings, get_initial_histories
from gameopt_problems.ipd.strategies.encodings import Encoding, LookUpTable

from .outer_bound import compute_best_response_values

MAX_STATES = 50_000
MAX_STATE_ROUNDS = 20_000_000


def _build_mixture_machine(mixture: Mixture, memory: int, max_states: int) -> Machine | None:
    """Return the machine that is equivalent to a `mixture` of tables, or None if it exceeds `max_states`."""
    X = mixture.X
    weights = mixture.weights.tolist()
    initial_histories = get_initial_histories(X, memory)

    @cache
    def find_defectors(outcomes: tuple[int, ...]) -> int:
        """Return the bit mask of the genomes that play D after `outcomes`."""
        histories = initial_histories
        for outcome in outcomes:
            histories = (4 * histories + outcome) % 4**memory
        return sum(1 << int(row) for row in np.flatnonzero(X[np.arange(len(X)), histories]))

    @cache
    def sum_weights(genome_mask: int) -> float:
        return sum(weight for row, weight in enumerate(weights) if genome_mask >> row & 1)

    states: list[tuple[tuple[int, ...], int]] = [((), 2 ** len(X) - 1)]
    state_indices = {states[0]: 0}
    play, successors = [], []
    for outcomes, genome_mask in states:  # Breadth-first search: the loop appends to `states`.
        mask_by_move = genome_mask & ~find_defectors(outcomes), genome_mask & find_defectors(outcomes)
        play.append([sum_weights(mask) / sum_weights(genome_mask) for mask in mask_by_move])
        for own_move, opponent_move in product((0, 1), repeat=2):
            next_state = (
                ((*outcomes, own_move + 2 * opponent_move)[-memory:], mask_by_move[own_move])
                if mask_by_move[own_move]
                else states[0]
            )
            if next_state not in state_indices:
                state_indices[next_state] = len(states)
                states.append(next_state)
            successors.append(state_indices[next_state])
        if len(states) > max_states:
            return None
    return Machine.from_successors(np.array(play), np.reshape(successors, (-1, 2, 2)), 0)


def compute_best_response(mixture: Mixture, encoding: Encoding, match: MatchSettings) -> Reply:
    """Return the maximum score of any strategy against `mixture`.

    If that is intractable, return an upper bound: the score of a strategy that observes the opponent's genome.
    """
    X, weights = (array[mixture.weights > 0] for array in mixture)
    rewards = match.own_payoffs[:, None]
    if len(X) > 1 and not match.noise and type(encoding) is LookUpTable:
        max_states = min(MAX_STATES, MAX_STATE_ROUNDS // match.horizon)
        machine = _build_mixture_machine(Mixture(X, weights), encoding.memory, max_states)
        if machine is not None:
            return Reply(float(compute_best_response_values(machine, match, rewards)[0]), True)
    values: list[Array] = [
        compute_best_response_values(encoding.build_machine(genome), match, rewards)[0] for genome in X
    ]
    # The bound also observes the machine's state, which the moves determine only if the machine is deterministic.
    is_exact = bool((X[0] == X).all()) and encoding.build_machine(X[0]).deterministic
    return Reply(float(weights @ np.array(values)), is_exact)
