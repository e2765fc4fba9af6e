"""The data of interactive fronts, without a browser."""

import numpy as np
import pytest

import gameopt
from gameopt.cli.genome_arguments import genomes_in
from gameopt.report.explorer import Mark, Series, build_explorer
from gameopt.report.explorer_series import build_run_explorers
from tests.support.problems import SPACES, STRUCTURED_SPACES, TwoTargets

OBJECTIVES = [gameopt.maximize("a"), gameopt.minimize("b"), gameopt.maximize("c")]


def get_points(explorer):
    return explorer.data["series"][0]["points"]


def parse_row_index(point):
    return int(point["origin"].removeprefix("row ")) - 1


def test_subsampled_front_retains_extremes_and_marks_and_reports_point_count():
    F = np.random.default_rng(0).random((5000, 3))
    explorer = build_explorer([Series("big", F)], OBJECTIVES, [Mark(0, 1234, "knee")], max_points=50)
    row_indices = list(map(parse_row_index, get_points(explorer)))
    assert {F[:, 0].argmax(), F[:, 1].argmin(), F[:, 2].argmax(), 1234} <= set(row_indices)
    assert [point["scores"] for point in get_points(explorer)] == F[row_indices].tolist()
    assert 50 <= len(row_indices) <= 54
    assert f"{len(row_indices)} of the 5,000 points of big" in explorer.caption
    assert build_explorer([Series("small", F[:50])], OBJECTIVES, max_points=50).caption == ""


def test_long_genomes_reduce_point_count_and_are_not_truncated():
    F = np.random.default_rng(0).random((300, 3))
    genomes = [f"{row:03}" * 50_000 for row in range(300)]
    points = get_points(build_explorer([Series("long", F, genomes)], OBJECTIVES))
    assert len(points) <= 13
    assert all(point["genome"] == genomes[parse_row_index(point)] for point in points)


@pytest.mark.parametrize("space_name", [*SPACES, *STRUCTURED_SPACES])
def test_genome_text_round_trips_through_the_command_line_parser(space_name):
    problem = TwoTargets(genes=space_name)
    result = gameopt.optimize(problem, "random", budget=40, seed=1)
    points = get_points(build_run_explorers(result)[0])
    assert np.array_equal(np.vstack([genomes_in(problem, point["genome"]) for point in points]), result.X)


def test_multiword_choices_round_trip_or_raise_if_ambiguous():
    choice_space = gameopt.Choice(["bold", "tit for tat", "tit for two tats", (1, 2), "a/b"], 4)
    for space in (choice_space, gameopt.Mixed(style=choice_space, speed=gameopt.Reals(1))):
        for genome in space.sample(30, np.random.default_rng(0)):
            assert space.is_genome_literal(space.format_in_full(genome))
            assert np.array_equal(space.parse(space.format_in_full(genome)), genome)
        assert not space.is_genome_literal("missing.csv")
    with pytest.raises(gameopt.GameoptError, match="several genomes"):
        gameopt.Choice(["a", "a a"], 2).parse("a a a")
