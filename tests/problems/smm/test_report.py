"""The report of smm."""

import pytest

import gameopt
from tests.support.game_reports import find_table, list_report_items


@pytest.mark.slow
@pytest.mark.parametrize(
    "overrides",
    [
        "game=battle",
        "game=battle-of-the-sexes states=3 scoring=limit opponents=classic",
        "hall_of_fame=20",
        "game=battle-of-the-sexes two_populations=true hall_of_fame=5",
    ],
)
def test_run_writes_the_report(cli, overrides):
    set_arguments = [f"--set={setting}" for setting in overrides.split()]
    assert cli("run", "smm", "--budget=300", "--seed=0", "--out=out", *set_arguments).status == 0
    with open("out/report.html", encoding="utf-8") as report_file:
        assert "as a best reply" in report_file.read()


@pytest.mark.parametrize(
    ("options", "pop_size"),
    [({}, 150), ({"opponents": "hall"}, 10), ({"mix": {"population": 1, "field": 1}}, 10), ({"hall_of_fame": 5}, 10)],
)
def test_final_payoff_is_the_mean_within_the_last_generation(options, pop_size):
    problem = gameopt.get_problem("smm", **options)
    result = gameopt.optimize(problem, "random", budget=3 * pop_size, seed=1, pop_size=pop_size)
    expected = gameopt.get_problem("smm").evaluate(result.coevolution.X)[:, 0].mean()
    assert find_table(problem.study_parts({"random": [result]}), "payoffs").rows[0][3] == pytest.approx(expected)
    assert find_table(list_report_items(problem, result), "outcomes").rows[0][-1] == pytest.approx(expected)
