"""The report of dollar."""

from itertools import combinations

import numpy as np
import pytest

import gameopt
from tests.support.game_reports import find_table, list_report_items


@pytest.mark.slow
@pytest.mark.parametrize("overrides", ["subsidy=0.1", "players=2 subsidy=0.1", "players=6 opponents=yardstick"])
def test_run_writes_the_report(cli, overrides):
    set_arguments = [f"--set={setting}" for setting in overrides.split()]
    assert cli("run", "dollar", "--budget=200", "--seed=0", "--out=out", *set_arguments).status == 0
    with open("out/report.html", encoding="utf-8") as report_file:
        assert "plays its own copies, their bids total" in report_file.read()


def test_tabulated_bids_match_individual_matches():
    problem = gameopt.get_problem("dollar")
    result = gameopt.optimize(problem, budget=200, seed=1)
    X = result.coevolution.X[np.argsort(-result.coevolution.F[:, 0], kind="stable")]
    match_results = [problem.play(X[list(group)]) for group in combinations(range(5), 3)]
    for row, (bids, is_paid) in zip(
        find_table(list_report_items(problem, result), "best-bids").rows, match_results, strict=True
    ):
        assert row[1:4] == pytest.approx(bids.mean(axis=0)) and f"{is_paid.mean():.0%}" in repr(row[-1])
    bid_totals = [bids.sum(axis=1).mean() for bids, _ in match_results]
    row = find_table(problem.study_parts({"de": [result]}), "bid-totals").rows[0]
    assert row[1:4] == pytest.approx([min(bid_totals), max(bid_totals), problem.play(X[0])[0].sum(axis=1).mean()])
