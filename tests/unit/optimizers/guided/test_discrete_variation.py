"""The operators for permutations."""

import numpy as np

from gameopt.optimizers.guided.discrete_variation import cross_permutations, mutate_permutations


def test_permutation_mutation_reaches_exactly_the_inversions_swaps_and_insertions():
    expected = set()
    for source_index, target_index in np.argwhere(~np.eye(5, dtype=bool)).tolist():
        inverted_genome, swapped_genome, insertion_genome = (list(range(5)) for _ in range(3))
        segment = slice(min(source_index, target_index), max(source_index, target_index) + 1)
        inverted_genome[segment] = inverted_genome[segment][::-1]
        swapped_genome[source_index], swapped_genome[target_index] = target_index, source_index
        insertion_genome.insert(target_index, insertion_genome.pop(source_index))
        expected |= {tuple(inverted_genome), tuple(swapped_genome), tuple(insertion_genome)}
    mutants = mutate_permutations(np.tile(np.arange(5), (2000, 1)), np.random.default_rng(0))
    assert set(map(tuple, mutants.tolist())) == expected


def test_permutation_crossover_sorts_one_segment_by_the_mate():
    parent = [3, 0, 4, 1, 2]
    mate = [2, 4, 3, 1, 0]
    expected = {
        (*parent[:start], *sorted(parent[start:stop], key=mate.index), *parent[stop:])
        for stop in range(6)
        for start in range(stop + 1)
    }
    children = cross_permutations(np.tile(parent, (500, 1)), np.tile(mate, (500, 1)), np.random.default_rng(0))
    assert set(map(tuple, children.tolist())) == expected
