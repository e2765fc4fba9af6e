"""Plays an entire schedule in one compiled loop, for a game whose `match` is compiled with numba."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numba
import numpy as np

from gameopt.core.errors import GameoptError
from gameopt.core.typing import Array

from .match_runner import validate_match_scores
from .problem import MatchProblem

NO_SEED = -1


@lru_cache(maxsize=32)
def _compile_match_loop(match: Callable[..., object], player_count: int) -> Callable[..., None]:
    """Compile a loop over a schedule. numba cannot iterate over heterogeneous tuples, so the players are unrolled."""
    player_indices = range(player_count)
    source_code = f"""
def play_schedule(seed, schedule, scores, {", ".join(f"X{player}" for player in player_indices)}):
    if seed != {NO_SEED}:
        np.random.seed(seed)
    for k in range(len(schedule)):
        match_scores = match({", ".join(f"X{player}[schedule[k, {player}]]" for player in player_indices)})
        {"; ".join(f"scores[k, {player}] = match_scores[{player}]" for player in player_indices)}
"""
    namespace = {"match": match, "np": np}
    exec(source_code, namespace)
    return numba.njit(namespace["play_schedule"], nogil=True)


def play_compiled_matches(game: MatchProblem, genomes_by_player: Sequence[Array], schedule: Array) -> Array:
    """Return (m, players, n_obj) scores. In a noisy game, numba's `np.random` is seeded from the game's generator."""
    genome_copies = [X.copy() for X in genomes_by_player]
    first_scores = game.match(*(X[row].copy() for X, row in zip(genomes_by_player, schedule[0], strict=True)))
    validate_match_scores(game, [first_scores], 1, genomes_by_player[0][schedule[0, 0]])  # type: ignore[arg-type]
    scores = np.empty((len(schedule), *np.shape(first_scores)))
    seed = int(game.rng.integers(2**32)) if game.noisy else NO_SEED
    _compile_match_loop(game.match, game.players)(seed, schedule, scores, *genome_copies)
    if not all(map(np.array_equal, genome_copies, genomes_by_player, strict=True)):
        raise GameoptError(
            f"The compiled match of {game.name} modifies a genome, which would affect later matches. "
            "The arguments of `match` are read-only: copy them before writing."
        )
    return scores.reshape(len(schedule), game.players, game.n_obj)
