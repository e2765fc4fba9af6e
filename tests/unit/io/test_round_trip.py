"""Every genome that gameopt writes, as text or in a file, reads back equal."""

import tempfile

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import gameopt
from gameopt.io.genome_files import tabulate_genomes
from gameopt.io.score_files import ScoreTable

OBJECTIVES = [gameopt.maximize("gain"), gameopt.minimize("cost")]
CHOICE_TEXTS = [
    "mean",
    "Total",
    "x1",
    "x2",
    "genome",
    "#a",
    "# a",
    "% a",
    "a;b",
    "a|b",
    "=1+1",
    "",
    " ",
    " a",
    "a ",
    "a",
]
CHOICE_TEXTS += [
    "a a",
    "A",
    "1,5",
    "-1",
    "'a",
    '"a"',
    "a\nb",
    "(a",
    "b)",
    "b=1",
    "a, b=1",
    "```",
    "sep=;",
    "é",
    "a_b",
    "2",
]
CHOICE_VALUES = (
    st.sampled_from(CHOICE_TEXTS) | st.text(max_size=4) | st.sampled_from([0, 1, 2, -3, 0.125, 1e-9, True, None])
)
CHOICE_SPACES = st.builds(
    gameopt.Choice, st.lists(CHOICE_VALUES, min_size=1, max_size=5, unique_by=str), st.integers(1, 3)
)
LEAF_SPACES = st.one_of(
    CHOICE_SPACES,
    st.builds(gameopt.Bits, st.integers(1, 5), st.sampled_from(["01", "CD", "-+", "#."])),
    st.builds(gameopt.Integers, st.integers(1, 3), st.just(-(10**6)), st.just(10**6)),
    st.builds(gameopt.Reals, st.integers(1, 3), st.just(-5), st.just(5)),
    st.builds(gameopt.Probabilities, st.integers(1, 2), st.integers(1, 2)),
    st.builds(gameopt.Permutation, st.integers(2, 4)),
)
MIXED_SPACES = st.builds(gameopt.Mixed, a=LEAF_SPACES) | st.builds(gameopt.Mixed, a=LEAF_SPACES, b=LEAF_SPACES)
SPACES = st.one_of(CHOICE_SPACES, LEAF_SPACES, MIXED_SPACES, st.builds(gameopt.Mixed, a=LEAF_SPACES, b=MIXED_SPACES))


def configure_examples(example_count):
    return settings(
        max_examples=example_count, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
    )


@configure_examples(200)
@given(SPACES)
def test_text_round_trip(space):
    X = space.sample(4, np.random.default_rng(0))
    assert np.array_equal(space.check([space.format_in_full(x) for x in X]), X)
    if space.whole:
        assert np.array_equal([space.parse(space.format(x)) for x in X], X)


@configure_examples(200)
@given(SPACES, st.integers(1, 4))
def test_csv_round_trip(space, row_count):
    rng = np.random.default_rng(0)
    X = space.sample(row_count, rng)
    F = rng.normal(size=(row_count, 2)).round(3)
    gameopt.toolkit.write_csv("genomes.csv", *tabulate_genomes(space, space.labels(), OBJECTIVES, X, F))
    assert np.array_equal(gameopt.read_genomes(space, "genomes.csv"), X)
    assert ScoreTable("genomes.csv").read_scores(["gain", "cost"])[0] == F.tolist()


@configure_examples(10)
@given(SPACES)
@pytest.mark.slow
def test_run_round_trip(space):
    @gameopt.as_problem(space, OBJECTIVES)
    def sum_genes(x):
        return float(x.sum()), float(x.sum())

    result = gameopt.optimize(sum_genes, "random", budget=6, seed=1)
    front_path = gameopt.save(result, tempfile.mkdtemp(dir="."), report=False) / "front.csv"
    assert np.array_equal(gameopt.read_genomes(sum_genes, front_path), result.X)
    assert np.array_equal(sum_genes.evaluate(result.genomes), result.F)
    assert gameopt.plot(front_path).lines[0].get_xydata().tolist() == result.F.tolist()
    for initial_genomes in (front_path, result.genomes):
        restarted_result = gameopt.optimize(sum_genes, "random", budget=len(result.X), seed=2, initial=initial_genomes)
        assert np.array_equal(restarted_result.F, result.F)


@pytest.mark.parametrize("values", [["a;b", "#1", "=x", "", "c, d", "A", "a"], [-1, 0.125, 10, True, None, max]])
def test_choice_values_with_special_characters_round_trip(values):
    space = gameopt.Choice(values)
    X = space.enumerate_genomes(0, space.size)
    gameopt.toolkit.write_csv("a.csv", *tabulate_genomes(space, ["f"], [gameopt.maximize("f")], X, X * 1.0))
    assert (gameopt.read_genomes(space, "a.csv", ["f"]) == X).all()
