"""Encoding machines as genomes."""

import numpy as np
import pytest

from gameopt_problems.ipd.match_settings import MAX_MEMORY, MatchSettings
from gameopt_problems.ipd.scoring.machine_pairs import play_machine_pairs
from gameopt_problems.ipd.strategies.classics import CLASSICS, build_classic_machine
from gameopt_problems.ipd.strategies.detection import EncodingSpec
from gameopt_problems.ipd.strategies.encodings import MAX_STATES
from gameopt_problems.ipd.strategies.from_machine import encode_machine, find_smallest_encodings

ENCODING_SPECS = [EncodingSpec("table", 2), EncodingSpec("gambler", 1), EncodingSpec("fsm", 3), EncodingSpec("smm", 4)]


def sample_genomes(spec, genome_count):
    return spec.encoding.space.sample(genome_count, np.random.default_rng(0))


def is_equivalent(first_machine, second_machine, match_settings):
    """Return whether both machines have equal outcomes against random gamblers, which reach every history."""
    spec = EncodingSpec("gambler", 2)
    opponents = list(map(spec.encoding.build_machine, sample_genomes(spec, 3)))
    first_outcomes, second_outcomes = play_machine_pairs([first_machine, second_machine], opponents, match_settings)
    return np.allclose(first_outcomes, second_outcomes, rtol=0, atol=1e-10)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_encoded_classics_are_equivalent_to_their_machines(noise):
    match_settings = MatchSettings((3, 0, 5, 1), 14, noise, 0)
    genome_count = 0
    for name in CLASSICS:
        machine = build_classic_machine(name, match_settings)
        for smallest_spec in find_smallest_encodings(machine, match_settings):
            max_encoding_size = MAX_MEMORY if "memory" in smallest_spec.options else MAX_STATES
            for spec in (smallest_spec, smallest_spec._replace(size=min(smallest_spec.size + 1, max_encoding_size))):
                genome = spec.encoding.space.check(encode_machine(machine, spec, match_settings))[0]
                assert is_equivalent(spec.encoding.build_machine(genome), machine, match_settings), (name, spec)
                genome_count += 1
    assert genome_count > 90


@pytest.mark.parametrize("spec", ENCODING_SPECS, ids=str)
@pytest.mark.parametrize("noise", [0, 0.1])
def test_decoding_and_encoding_preserves_behavior(spec, noise):
    match_settings = MatchSettings((3, 0, 5, 1), 12, noise, 0)
    for genome in sample_genomes(spec, 8):
        if spec.strategy == "gambler":
            genome[-2:] = genome[-2:].round()
        machine = spec.encoding.build_machine(genome)
        assert is_equivalent(
            spec.encoding.build_machine(encode_machine(machine, spec, match_settings)), machine, match_settings
        )


@pytest.mark.parametrize(
    ("name", "noise", "expected_sizes"),
    [
        ("tit-for-tat", 0.1, {"table": 1, "gambler": 1, "fsm": 1, "smm": 2}),
        ("pavlov", 0, {"table": 1, "gambler": 1, "fsm": 2, "smm": 2}),
        ("pavlov", 0.1, {"table": 1, "gambler": 1}),  # Its transitions depend on its own flipped move.
        ("spiteful", 0, {"table": 1, "gambler": 1, "fsm": 2, "smm": 2}),
        ("spiteful", 0.1, {"fsm": 2, "smm": 2}),  # Under noise it needs unbounded memory.
        ("hard-tit-for-tat", 0.1, {"table": 3, "gambler": 3, "fsm": 3, "smm": 6}),
        ("generous-tit-for-tat", 0.1, {"gambler": 1, "smm": 2}),
        ("gradual", 0, {}),
    ],
)
def test_smallest_encodings_of_classic_strategies(name, noise, expected_sizes):
    match_settings = MatchSettings((3, 0, 5, 1), 150, noise, 0)
    assert dict(find_smallest_encodings(build_classic_machine(name, match_settings), match_settings)) == expected_sizes
