"""Schedules: arrays with one row per match and one genome index per player. They are generated in chunks."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations_with_replacement, permutations, product
from math import ceil, comb, perm, prod

import numpy as np

from gameopt.core.typing import Array

CHUNK_SIZE = 2**15
type GeneratorFactory = Callable[[], np.random.Generator]
"""Called only if matches must be sampled, so that a complete schedule counts as deterministic."""


def _prepend_index(first_index: int, suffixes: Array) -> Array:
    """Return the rows of the sorted `suffixes` that start above `first_index`, each prefixed with `first_index`."""
    valid_suffixes = suffixes[np.searchsorted(suffixes[:, 0], first_index, side="right") :]
    return np.column_stack([np.full(len(valid_suffixes), first_index), valid_suffixes])


@lru_cache(maxsize=8)
def _list_combinations(index_count: int, group_size: int) -> Array:
    """Return all combinations of `group_size` indices below `index_count`, in lexicographic order."""
    combinations = np.arange(group_size - 1, index_count)[:, None]
    for column in reversed(range(group_size - 1)):
        first_indices = range(column, index_count - group_size + column + 1)
        combinations = np.vstack([_prepend_index(first_index, combinations) for first_index in first_indices])
    return combinations


def _generate_combination_chunks(index_count: int, group_size: int) -> Iterator[Array]:
    if comb(index_count, group_size) <= CHUNK_SIZE or group_size == 1:
        yield _list_combinations(index_count, group_size)
        return
    suffixes = _list_combinations(index_count - 1, group_size - 1) + 1
    yield from (_prepend_index(first_index, suffixes) for first_index in range(index_count - group_size + 1))


def _count_groups(genome_count: int, player_count: int, is_symmetric: bool) -> int:
    return (comb if is_symmetric else perm)(genome_count, player_count)


def _is_complete(genome_count: int, player_count: int, is_symmetric: bool, matches_each: int) -> bool:
    """Return whether a complete round robin has at most `matches_each` matches per genome."""
    return _count_groups(genome_count, player_count, is_symmetric) * player_count <= genome_count * matches_each


def count_round_robin_matches(genome_count: int, player_count: int, is_symmetric: bool, matches_each: int) -> int:
    """Return the number of matches that `generate_round_robin` yields."""
    if _is_complete(genome_count, player_count, is_symmetric, matches_each):
        return _count_groups(genome_count, player_count, is_symmetric)
    return matches_each * ceil(genome_count / player_count)


def generate_round_robin(
    genome_count: int, player_count: int, is_symmetric: bool, matches_each: int, get_rng: GeneratorFactory
) -> Iterator[Array]:
    """Yield every group of distinct genomes, in every order unless `is_symmetric`.

    If that exceeds `matches_each` matches per genome, yield a sample with about that many.
    """
    if _is_complete(genome_count, player_count, is_symmetric, matches_each):
        for groups in _generate_combination_chunks(genome_count, player_count):
            if is_symmetric:
                yield groups
            else:
                yield groups[:, list(permutations(range(player_count)))].reshape(-1, player_count)
        return
    # Each round partitions a shuffle of all genomes, so all play equally often. An incomplete last group wraps around.
    columns = np.arange(ceil(genome_count / player_count) * player_count) % genome_count
    rounds_per_chunk = max(1, CHUNK_SIZE * player_count // genome_count)
    for start in range(0, matches_each, rounds_per_chunk):
        round_count = min(rounds_per_chunk, matches_each - start)
        shuffles = get_rng().permuted(np.tile(np.arange(genome_count), (round_count, 1)), axis=1)
        groups = shuffles[:, columns].reshape(-1, player_count)
        yield np.sort(groups, axis=1) if is_symmetric else groups


def count_role_matches(population_sizes: Sequence[int], matches_each: int) -> int:
    """Return the number of matches that `generate_role_schedule` yields."""
    return min(prod(population_sizes), matches_each * max(population_sizes))


def generate_role_schedule(
    population_sizes: Sequence[int], matches_each: int, get_rng: GeneratorFactory
) -> Iterator[Array]:
    """Yield all index tuples below `population_sizes`, or a sample with at least `matches_each` per genome."""
    match_count = count_role_matches(population_sizes, matches_each)
    if match_count == prod(population_sizes):
        for start in range(0, match_count, CHUNK_SIZE):
            yield np.column_stack(
                np.unravel_index(np.arange(start, min(start + CHUNK_SIZE, match_count)), population_sizes)
            )
        return
    for _ in range(matches_each):
        yield np.column_stack(
            [
                np.resize(get_rng().permutation(population_size), max(population_sizes))
                for population_size in population_sizes
            ]
        )


def build_opponent_groups(opponent_counts: Sequence[int], is_unordered: bool, matches_each: int) -> Array:
    """Return all index tuples below `opponent_counts`, or a sample of `matches_each` from a constant seed."""
    group_count = (
        comb(opponent_counts[0] + len(opponent_counts) - 1, len(opponent_counts))
        if is_unordered
        else prod(opponent_counts)
    )
    if group_count > max(matches_each, *opponent_counts):
        return np.random.RandomState(0).randint(opponent_counts, size=(matches_each, len(opponent_counts)))
    if is_unordered:
        return np.array(list(combinations_with_replacement(range(opponent_counts[0]), len(opponent_counts))))
    return np.array(list(product(*map(range, opponent_counts))))
