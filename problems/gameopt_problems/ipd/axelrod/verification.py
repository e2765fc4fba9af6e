"""Verifies learned machines, which may be wrong on rare histories, by replaying genomes against their players."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from gameopt import Array
from gameopt.games import Machine
from gameopt.toolkit import thinned
from gameopt_problems.ipd.match_settings import MatchSettings
from gameopt_problems.ipd.strategies.classics import LearnedOpponent
from gameopt_problems.ipd.strategies.encodings import Encoding

from .matches import MatchHistory
from .simulation import PlayerSimulator

MAX_TOTAL_ROUNDS = 300_000
"""The limit on replayed rounds, which take a few seconds. A front that would exceed it is subsampled."""
MAX_REPETITIONS = 5
"""The limit on the repetitions of each genome's match, if that is stochastic."""
Z_SCORE_THRESHOLD = 6
"""A machine is rejected if the defection count is this many standard deviations from its prediction."""
VARIANCE_OFFSET = 4
"""Added to the predicted variance, because the normal approximation is poor for a few rare moves."""


def _predict_defections(machine: Machine, history: MatchHistory) -> list[float] | None:
    """Return the probability of D under `machine` before each of the player's moves, or None if one is impossible."""
    belief = {state: machine.start[state] for state in np.flatnonzero(machine.start).tolist()}
    predictions = []
    moves = zip(history.player_moves, history.machine_moves, history.intended_moves, strict=True)
    for own_move, opponent_move, intended_move in moves:
        belief = {state: weight * machine.play[state, intended_move] for state, weight in belief.items()}
        if not (likelihood := sum(belief.values())):
            return None
        predictions.append(likelihood if intended_move else 1 - likelihood)
        next_belief = defaultdict[int, float](float)
        for state, weight in belief.items():
            step = (state, own_move, opponent_move)
            for successor, probability in zip(machine.successor[step].tolist(), machine.probability[step], strict=True):
                if weight and probability:
                    next_belief[successor] += weight * probability / likelihood
        belief = next_belief
    return predictions


def is_contradicted(machine: Machine, histories: Iterable[MatchHistory]) -> bool:
    """Return whether `histories` have a move that `machine` cannot make, or a defection count that it rejects."""
    residual = 0.0
    variance = 0.0
    for history in histories:
        if (predictions := _predict_defections(machine, history)) is None:
            return True
        probabilities = np.array(predictions)
        residual = residual + sum(history.intended_moves) - probabilities.sum()
        variance += probabilities @ (1 - probabilities)
    return bool(abs(residual) > Z_SCORE_THRESHOLD * (variance + VARIANCE_OFFSET) ** 0.5)


def verify_learned_machines(
    X: Array, opponents: Sequence[LearnedOpponent], match: MatchSettings, encoding: Encoding, rng: np.random.Generator
) -> tuple[int, list[str]]:
    """Return the number of replayed rows of `X`, and the names of the `opponents` whose machines are contradicted."""
    match_count = max(1, MAX_TOTAL_ROUNDS // (len(opponents) * match.horizon))
    X = thinned(X, match_count)
    contradicted_names = []
    for name, machine, player in opponents:
        is_deterministic = match.is_deterministic(encoding.space, machine)
        repetition_count = 1 if is_deterministic else min(MAX_REPETITIONS, match_count // len(X))
        simulator = PlayerSimulator([player], match, encoding, use_cache=False)
        histories = simulator.simulate_histories(np.repeat(X, repetition_count, axis=0), rng)
        if is_contradicted(machine, histories.values()):
            contradicted_names.append(name)
    return len(X), contradicted_names
