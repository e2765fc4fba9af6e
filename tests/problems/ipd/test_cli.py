"""The `gameopt ipd` commands."""

import csv
from pathlib import Path

import pytest

from tests.support.ipd_analyses import CHAMPION


@pytest.mark.slow
def test_tournament_over_the_time_limit_is_rejected(cli):
    cli_result = cli("ipd", "tournament", "--set", "opponents=" + ",".join(["random"] * 500), "--set", "rounds=100000")
    assert cli_result.status == 1
    assert "the limit is 300 s" in cli_result.err


def test_usage_fraction_option_limits_the_listed_genes(cli):
    partial_output, full_output = (cli("ipd", "explain", CHAMPION, "--share", fraction).out for fraction in (0.1, 1))
    assert "up to 10% of the look-ups" in " ".join(partial_output.split())
    assert len(partial_output.splitlines()) < len(full_output.splitlines())


@pytest.mark.slow
def test_run_writes_numeric_knockouts_and_explain_writes_a_figure(cli):
    cli_result = cli("run", "ipd", "--set=strategy=fsm", "--set=rounds=20", "--budget=300", "--seed=0", "--out=run")
    assert cli_result.status == 0
    with open("run/knock-outs.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    move_rows = [row for row in rows if row["row"] == "1" and row["gene"].endswith("move")]
    assert sum(float(row["% of look-ups"]) for row in move_rows) == pytest.approx(100)
    assert max(float(row["knock-out loss in own"]) for row in rows) > 0
    assert "Reduced to 0 rules" in cli("ipd", "explain", "run", "--margin", 1, "--figure", "machine.png").out
    assert Path("machine.png").read_bytes().startswith(b"\x89PNG")
    assert "--figure must be a new" in cli("ipd", "explain", "run", "--figure", "machine.png").err
