"""The set of genomes that a search has proposed."""

import numpy as np
import pytest

import gameopt
from gameopt.optimizers import genome_history
from gameopt.optimizers.genome_history import GenomeHistory
from tests.support.discrete_problems import SMALL_SPACES


@pytest.mark.parametrize("space_name", SMALL_SPACES)
def test_enumeration_finds_the_genomes_that_sampling_misses(monkeypatch, space_name):
    monkeypatch.setattr(genome_history, "SAMPLE_ROUND_COUNT", 0)
    monkeypatch.setattr(genome_history, "ENUMERATION_CHUNK_SIZE", 16)
    space = SMALL_SPACES[space_name]
    history = GenomeHistory(space)
    rng = np.random.default_rng(0)
    X = space.check(np.vstack([history.sample_new_genomes(5, rng) for _ in range(30)]))
    assert len(X) == len(np.unique(X, axis=0)) == space.size


def test_history_discards_only_its_oldest_genomes(monkeypatch):
    monkeypatch.setattr(genome_history, "MAX_HASH_COUNT", 10)
    history = GenomeHistory(gameopt.Integers(1, 0, 99))
    X = np.arange(100)[:, None]
    assert all(history.add_genomes(genome[None]).item() for genome in X)
    assert not history.add_genomes(X[-10:]).any()
    assert history.add_genomes(X[:70]).all()
