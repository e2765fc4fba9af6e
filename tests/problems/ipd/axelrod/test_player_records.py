"""Axelrod players with arguments in a run's recorded options."""

import json
from pathlib import Path

import pytest

import gameopt
from gameopt_problems.ipd import IPD

pytestmark = pytest.mark.axelrod


def test_players_with_arguments_are_restored_from_recorded_options(axl, cli):
    from axelrod.strategies.lookerup import Plays

    C, D = axl.Action
    players = [
        axl.Random(0.3),
        axl.GTFT(0.1),
        axl.MemoryOnePlayer((0.9, 0.1, 0.8, 0.2), D),
        axl.FSMPlayer(((1, C, 1, D), (1, D, 1, C)), 1, D),
        axl.LookerUp({Plays((), (move,), ()): move for move in (C, D)}, (D,)),
        {"player": axl.Cycler("CDD"), "name": "custom", "weight": 2},
    ]
    result = gameopt.optimize(IPD(memory=1, rounds=20, opponents=players), "nsga2", budget=100, seed=1)
    gameopt.save(result, "run", report=False)
    options = gameopt.load_result("run").problem.options
    assert options["opponents"][0]["player"] == {"class": "Random", "arguments": {"p": 0.3}}
    assert IPD(**json.loads(json.dumps(options))).options == options
    assert cli("evaluate", "ipd", "run").out == Path("run/front.csv").read_text()
    assert f"It scores {result.F[0, 0]:.2f}" in cli("ipd", "explain", "run").out


@pytest.mark.parametrize(
    "record", [{"class": "Match"}, {"class": "Random", "arguments": {"q": 1}}, {"class": "Random", "p": 1}]
)
def test_invalid_record_is_rejected(axl, record):
    with pytest.raises(gameopt.GameoptError):
        IPD(opponents={"player": record})
