"""A result records the version of each library on which its scores depend."""

from importlib.metadata import version

import pytest

import gameopt


@pytest.mark.parametrize("opponents", ["population", "yardstick"])
def test_openspiel_version_is_recorded(opponents):
    pytest.importorskip("pyspiel")
    result = gameopt.optimize(gameopt.get_problem("openspiel", opponents=opponents), "random", budget=100, seed=0)
    assert result.versions["open_spiel"] == version("open_spiel")


@pytest.mark.axelrod
def test_axelrod_is_a_library_of_opponents_with_a_converted_player():
    axelrod = pytest.importorskip("axelrod")
    for opponents in (["axelrod:TitForTat"], [axelrod.WinStayLoseShift()], [{"name": "own", "player": axelrod.GTFT()}]):
        assert gameopt.get_problem("ipd", opponents=opponents).libraries == ["axelrod"], opponents


def test_libraries_of_a_game_with_roles_are_recorded():
    class HigherBidGame(gameopt.MatchProblem):
        roles = {"first": gameopt.Reals(1), "second": gameopt.Reals(1)}
        libraries = ("pytest",)

        def match(self, first, second):
            return first[0] > second[0], second[0] > first[0]

    assert gameopt.optimize(HigherBidGame(), "random", budget=20, seed=0, pop_size=5).versions["pytest"] == version(
        "pytest"
    )
