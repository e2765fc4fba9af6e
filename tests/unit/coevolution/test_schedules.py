"""Schedules, against itertools."""

from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gameopt.coevolution import schedules


@given(st.integers(2, 9), st.integers(1, 5))
def test_symmetric_round_robin_lists_every_group_once(genome_count, player_count):
    player_count = min(player_count, genome_count)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(schedules, "CHUNK_SIZE", 4)
        groups = np.vstack(list(schedules.generate_round_robin(genome_count, player_count, True, 10**6, None)))
    assert list(map(tuple, groups)) == list(combinations(range(genome_count), player_count))


def test_asymmetric_round_robin_lists_every_order_once():
    groups = np.vstack(list(schedules.generate_round_robin(5, 3, False, 10**6, None)))
    assert sorted(map(tuple, groups)) == list(permutations(range(5), 3))
    assert schedules.count_round_robin_matches(5, 3, False, 10**6) == len(groups)


def test_sampled_round_robin_gives_each_genome_the_same_match_count():
    rng = np.random.default_rng(0)
    groups = np.vstack(list(schedules.generate_round_robin(12, 3, False, 7, lambda: rng)))
    assert Counter(groups.ravel().tolist()) == dict.fromkeys(range(12), 7)
    assert schedules.count_round_robin_matches(12, 3, False, 7) == len(groups)
