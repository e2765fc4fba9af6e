"""Matches between strategies from different runs, or from different times of one run."""

from collections.abc import Sequence
from math import ceil
from typing import TypeGuard

import numpy as np

from gameopt.core.capabilities import resolve_capabilities
from gameopt.core.randomness import SeedContext
from gameopt.core.result import Mixture
from gameopt.core.score_validation import validate_scores
from gameopt.core.typing import Array

from . import match_runner
from .problem import MatchProblem

StrategyProfile = list[Mixture]
"""A mixture for each population."""
MIN_NOISY_MATCH_COUNT = 200
"""The minimum number of matches per player of a noisy game, summed over its opponents."""


def supports_cross_play(problem: object) -> TypeGuard[MatchProblem]:
    """Return whether `problem` is coevolving and can score any genome against any other."""
    return isinstance(problem, MatchProblem) and problem.coevolving and resolve_capabilities(problem).scores_by_matches


def _stack_mixtures(profiles: Sequence[StrategyProfile], role: int) -> tuple[Array, Array]:
    """Return all genomes of `role` in `profiles`, and their (genomes, profiles) matrix of mixture weights."""
    genomes, weights = zip(*(profile[role] for profile in profiles), strict=True)
    profile_indices = np.repeat(np.arange(len(genomes)), list(map(len, genomes)))
    return np.vstack(genomes), np.eye(len(genomes))[profile_indices] * np.concatenate(weights)[:, None]


def compute_cross_play(
    game: MatchProblem, players: Sequence[StrategyProfile], opponents: Sequence[StrategyProfile], seed: tuple[int, ...]
) -> tuple[Array, int]:
    """Return the expected payoffs, shaped (roles, players, opponents), and the number of matches played."""
    role_indices = range(len(game.spaces))
    sample_count = ceil(MIN_NOISY_MATCH_COUNT / len(opponents)) if game.noisy else 1
    payoff_tables = []
    match_count = 0
    with SeedContext(game, seed):
        for role in role_indices:
            X, player_weights = _stack_mixtures(players, role)
            opponent_mixtures = [
                _stack_mixtures(opponents, opponent_role)
                for opponent_role in role_indices
                if opponent_role != role or len(role_indices) == 1
            ]
            opponent_genomes, opponent_weights = zip(*opponent_mixtures, strict=True)
            scores = np.mean([game.against(X, *opponent_genomes, role=role) for _ in range(sample_count)], axis=0)
            validate_scores(game, scores.sum(axis=1), X, space=game.spaces[role])
            payoff_tables.append(player_weights.T @ game.payoff(scores) @ opponent_weights[0])
            match_count += sample_count * scores[:, :, 0].size * len(match_runner.get_player_indices(game, role))
    return np.array(payoff_tables), match_count
