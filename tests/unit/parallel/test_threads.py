"""`in_threads` partitions a range among threads."""

import pytest

import gameopt


@pytest.mark.parametrize(
    ("item_count", "seconds_per_item", "multiple", "expected_slices"),
    [
        (10, 1e-9, 1, [(0, 10)]),
        (10, 1, 1, [(0, 4), (4, 7), (7, 10)]),
        (10, 1, 8, [(0, 8), (8, 10)]),
        (0, 1, 1, [(0, 0)]),
    ],
)
def test_slices_partition_the_range(monkeypatch, item_count, seconds_per_item, multiple, expected_slices):
    monkeypatch.setattr("numba.get_num_threads", lambda: 3)
    slices = []
    gameopt.in_threads(lambda start, stop: slices.append((start, stop)), item_count, seconds_per_item, multiple)
    assert sorted(slices) == expected_slices
