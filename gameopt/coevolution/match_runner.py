"""Plays the matches of a schedule, and reduces them to each genome's mean score."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from gameopt.core.capabilities import get_hook, resolve_capabilities
from gameopt.core.chunking import ScoringTask, execute_in_chunks
from gameopt.core.errors import GameoptError
from gameopt.core.score_validation import create_batch_error, describe_genome
from gameopt.core.typing import Array
from gameopt.parallel.threads import MIN_SECONDS_PER_THREAD, in_threads

from . import schedules
from .opponent_mix import remove_hall_weight

if TYPE_CHECKING:
    from .problem import MatchProblem

PARTIAL_SUM_COUNT = 4
"""Matches are summed in this many partial sums for any thread count, so that rounding is always the same."""
MAX_TABLE_CELLS = 2**20
"""The maximum number of table cells per call of `payoff_table`."""
MAX_BATCH_GENES = 2**22
"""The maximum number of genes per player in one call of `match_batch`."""
MAX_GENOME_TEXT_LENGTH = 500


def validate_match_scores(game: MatchProblem, scores: ArrayLike, match_count: int, first_genome: Array) -> Array:
    """Return the result of `match_batch` as (match_count, players, n_obj). An error names `first_genome`."""
    try:
        table = np.stack(scores, axis=1, dtype=float) if isinstance(scores, tuple) else np.asarray(scores, float)
    except TypeError, ValueError:
        reason = f"returned match scores that are not a rectangular array of numbers ({scores!r:.80})"
        raise create_batch_error(game, reason, first_genome[None]) from None
    expected_shape = (match_count, game.players, game.n_obj)
    if table.shape not in (expected_shape, expected_shape[:2] if game.n_obj == 1 else expected_shape):
        raise GameoptError(
            f"{game.name} returned a match of shape {table.shape[1:]}, but expected (players, n_obj) = "
            f"{expected_shape[1:]}, for {describe_genome(game.space, first_genome)}"
        )
    return table.reshape(expected_shape)


def play_match_batches(game: MatchProblem, genomes_by_player: Sequence[Array], schedule: Array) -> Array:
    """Return the (m, players, n_obj) scores of `schedule`, from calls of `match_batch` with bounded memory."""
    scores = np.empty((len(schedule), game.players, game.n_obj))
    batch_size = max(1, MAX_BATCH_GENES // max(X.shape[1] for X in genomes_by_player))
    for start in range(0, len(schedule), batch_size):
        batch = schedule[start : start + batch_size]
        genomes = (X[rows] for X, rows in zip(genomes_by_player, batch.T, strict=True))
        batch_scores = get_hook(game, "match_batch")(*genomes)
        first_genome = genomes_by_player[0][batch[0, 0]]
        scores[start : start + batch_size] = validate_match_scores(game, batch_scores, len(batch), first_genome)
    return scores


def _call_play_matches(game: MatchProblem, genomes_by_player: Sequence[Array], schedule: Array) -> Array:
    return get_hook(game, "play_matches")(genomes_by_player, schedule)


def _call_payoff_table(game: MatchProblem, A: Array, B: Array) -> Array:
    return game.payoff_table(A, B)


def _play_schedule(game: MatchProblem, genomes_by_player: Sequence[Array], schedule: Array) -> Array:
    """Return the scores of `play_matches`, computed by the run's workers if it has any."""
    if game.seconds_per_match:  # The caller already runs it in threads.
        return _call_play_matches(game, genomes_by_player, schedule)

    def describe_match(rows: Array) -> str:
        spaces = game.spaces if game.roles else game.spaces * game.players
        genomes = (
            space.format(X[row])[:MAX_GENOME_TEXT_LENGTH]
            for space, X, row in zip(spaces, genomes_by_player, rows, strict=True)
        )
        return f"the match of genome {' against genome '.join(genomes)}"

    task = ScoringTask(_call_play_matches, (genomes_by_player,), schedule)
    return np.concatenate(execute_in_chunks(game, task, describe_match, resolve_capabilities(game).is_vectorized))


def _compute_payoff_table(game: MatchProblem, A: Array, B: Array) -> Array:
    """Return the scores of `payoff_table`, computed by the run's workers if it has any."""
    task = ScoringTask(_call_payoff_table, (), A, (B,))
    chunks = execute_in_chunks(game, task, partial(describe_genome, game.space), is_vectorized=True)
    return np.concatenate(chunks, dtype=float)


def compute_mean_scores(
    game: MatchProblem, genomes_by_player: Sequence[Array], schedule: Iterable[Array], is_single_population: bool
) -> list[Array]:
    """Return each population's mean scores over the chunks of `schedule`: one array if `is_single_population`."""
    populations = genomes_by_player[:1] if is_single_population else genomes_by_player
    offsets = np.cumsum([0, *map(len, populations)])
    partial_sums = np.zeros((PARTIAL_SUM_COUNT, game.n_obj + 1, offsets[-1]))  # The last row counts the matches.

    def accumulate_scores(subschedules: list[Array], start: int, stop: int) -> None:
        for sums, subschedule in zip(partial_sums[start:stop], subschedules[start:stop], strict=True):
            scores = _play_schedule(game, genomes_by_player, subschedule)
            genome_indices = (subschedule if is_single_population else subschedule + offsets[:-1]).ravel()
            for row, weights in zip(sums, [*scores.reshape(-1, game.n_obj).T, None], strict=True):
                row += np.bincount(genome_indices, weights, offsets[-1])

    for chunk in schedule:
        estimated_seconds = len(chunk) * game.seconds_per_match
        needs_threads = estimated_seconds > PARTIAL_SUM_COUNT * MIN_SECONDS_PER_THREAD
        subschedules = np.array_split(chunk, PARTIAL_SUM_COUNT) if needs_threads else [chunk]
        in_threads(partial(accumulate_scores, subschedules), len(subschedules), estimated_seconds / len(subschedules))
    score_totals = partial_sums.sum(axis=0)
    return np.split((score_totals[:-1] / score_totals[-1]).T, offsets[1:-1])


def compute_table_means(game: MatchProblem, A: Array, B: Array, is_single_population: bool) -> list[Array]:
    """Return the mean scores of `A` and of `B` from `payoff_table`.

    If `is_single_population`, `A` is `B`, self-play is excluded, and the result has one array.
    """
    first_totals = np.empty((len(A), game.n_obj))
    second_totals = np.zeros((len(B), game.n_obj))
    row_count = max(1, MAX_TABLE_CELLS // len(B))
    for start in range(0, len(A), row_count):
        table = _compute_payoff_table(game, A[start : start + row_count], B)
        if is_single_population:
            table[np.arange(len(table)), start + np.arange(len(table))] = 0
        first_totals[start : start + row_count] = table[:, :, 0].sum(axis=1)
        second_totals += table[:, :, 1].sum(axis=0)
    if is_single_population:
        return [(first_totals + second_totals) / (2 * (len(A) - 1))]
    return [first_totals / len(B), second_totals / len(A)]


def _score_as_player(game: MatchProblem, X: Array, player_index: int, opponents: Sequence[Array]) -> Array:
    """Return the (n, groups, n_obj) scores of `X` as the player `player_index` against each group of `opponents`."""
    if resolve_capabilities(game).has_payoff_table:
        pair = (opponents[0], X) if player_index else (X, opponents[0])
        return _compute_payoff_table(game, *pair)[:, :, player_index].swapaxes(0, player_index)
    genomes_by_player = [*opponents[:player_index], X, *opponents[player_index:]]
    group_count = len(opponents[0])
    scores = np.empty((len(X) * group_count, game.n_obj))

    def play_range(start: int, stop: int) -> None:
        for chunk_start in range(start, stop, schedules.CHUNK_SIZE):
            chunk_stop = min(chunk_start + schedules.CHUNK_SIZE, stop)
            rows, group_indices = np.divmod(np.arange(chunk_start, chunk_stop), group_count)
            schedule = np.repeat(group_indices[:, None], game.players, axis=1)
            schedule[:, player_index] = rows
            scores[chunk_start:chunk_stop] = _play_schedule(game, genomes_by_player, schedule)[:, player_index]

    in_threads(play_range, len(scores), game.seconds_per_match)
    return scores.reshape(len(X), group_count, -1)


def get_player_indices(game: MatchProblem, role: int) -> range:
    """Return the player indices at which a genome of `role` plays against each group of opponents."""
    return range(role, role + 1) if game.roles or game.symmetric else range(game.players)


def score_against_groups(game: MatchProblem, X: Array, role: int, opponents: Sequence[Array]) -> Array:
    """Return the (n, groups, n_obj) scores of `X`. `opponents` has one (groups, n_var) array per other player."""
    return np.mean([_score_as_player(game, X, index, opponents) for index in get_player_indices(game, role)], axis=0)


def score_roles(game: MatchProblem, populations: list[Array]) -> list[Array]:
    """Return each role's scores against fixed opponents and the other roles' populations, weighted by `mix`."""
    source_weights = remove_hall_weight(game.shares)
    weighted_terms = []
    if weight := source_weights.get("field"):
        weighted_terms.append([weight * get_hook(game, "score_field")(X, role) for role, X in enumerate(populations)])
    if weight := source_weights.get("population"):
        if resolve_capabilities(game).has_payoff_table:
            mean_scores = compute_table_means(game, populations[0], populations[1], is_single_population=False)
        else:
            population_sizes = list(map(len, populations))
            schedule = schedules.generate_role_schedule(population_sizes, game.matches_each, lambda: game.rng)
            mean_scores = compute_mean_scores(game, populations, schedule, is_single_population=False)
        weighted_terms.append([weight * F for F in mean_scores])
    return [np.sum(role_terms, axis=0) for role_terms in zip(*weighted_terms, strict=True)]


def count_matches(game: MatchProblem, population_sizes: Sequence[int]) -> int:
    """Return the number of matches that score populations of `population_sizes`, excluding the hall of fame."""
    source_weights = remove_hall_weight(game.shares)
    match_count = 0
    if "field" in source_weights:
        match_count += sum(
            population_size * get_hook(game, "field_matches")(role)
            for role, population_size in enumerate(population_sizes)
        )
    if "population" in source_weights:
        # A payoff table is never sampled.
        matches_each = max(population_sizes) * 2 if resolve_capabilities(game).has_payoff_table else game.matches_each
        if game.roles:
            return match_count + schedules.count_role_matches(population_sizes, matches_each)
        match_count += schedules.count_round_robin_matches(
            population_sizes[0], game.players, game.symmetric, matches_each
        )
    return match_count
