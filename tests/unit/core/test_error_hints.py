"""The options that an error message suggests resolve that error."""

import re
import shlex

import numpy as np
import pytest

import gameopt


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("dollar", []),
        ("dollar", ["hall_of_fame=5", "hall_weights=uniform"]),
        pytest.param("smm", [], marks=pytest.mark.slow),
        pytest.param("smm", ["opponents=classic", "mix={population = 1, field = 1}"], marks=pytest.mark.slow),
        ("gan", []),
        ("gan", ["double_oracle=100"]),
        pytest.param("ipd", ["opponents=population"], marks=pytest.mark.slow),
        ("openspiel", []),
    ],
)
def test_hint_for_one_genome_scores_it_against_the_reference_opponents(cli, name, settings):
    if name == "openspiel":
        pytest.importorskip("pyspiel")
    problem = gameopt.get_problem(name, **gameopt.toolkit.parse_settings(settings))
    X = problem.space.sample(1, np.random.default_rng(0))
    command = ["evaluate", name, *(f"--set={setting}" for setting in settings)]
    genome = problem.space.format_in_full(X[0])
    hint = re.search(r"with (--set .*) \(in Python", cli(*command, "--", genome).err)[1]
    command_result = cli(*command, *shlex.split(hint), "--", genome)
    (expected_scores,) = problem.yardstick().evaluate(X)
    scores = command_result.out.splitlines()[1].split(",")[-len(expected_scores) :]
    assert list(map(float, scores)) == pytest.approx(expected_scores)


def test_hint_for_a_game_without_reference_problem_names_no_option():
    class CoevolvingProblem(gameopt.Problem):
        space = gameopt.Reals(1)
        objectives = (gameopt.maximize("advantage"),)
        coevolving = True
        min_rows = 2

        def score(self, X):
            return X[:, 0] - X.mean()

    with pytest.raises(gameopt.GameoptError, match=r"Pass more genomes\.$"):
        CoevolvingProblem().evaluate([[0.5]])


@pytest.mark.parametrize("game", ["goofspiel(num_cards=4)", "liars_dice_ir(dice_sides=3)"])
def test_hint_for_imperfect_recall_names_a_game_that_loads(game):
    pytest.importorskip("pyspiel")
    with pytest.raises(gameopt.GameoptError, match="imperfect recall") as error:
        gameopt.get_problem("openspiel", game=game)
    suggested_game = re.search("game='(.*)'", str(error.value))[1]
    assert game.partition("(")[2][:-1] in suggested_game
    assert gameopt.get_problem("openspiel", game=suggested_game).n_var > 0
