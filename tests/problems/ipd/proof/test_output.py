"""The output of proofs: the results directory, its use by later commands, and the study table."""

import csv
import json
from pathlib import Path

import pytest

import gameopt
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.report.proof import format_epsilon
from gameopt_problems.ipd.report.sections import build_study_parts


@pytest.fixture
def record(cli):
    cli("ipd", "prove", "-s", "memory=1", "-s", "noise=0.05", "-s", "rounds=20", "--out", "first")
    return json.loads(Path("first/proof.json").read_text())


def read_own_scores(csv_text):
    return [float(row["own"]) for row in csv.DictReader(csv_text.splitlines())]


@pytest.mark.parametrize("source", ["first", "first/front.csv"])
def test_next_proof_uses_the_recorded_options(cli, record, source):
    assert "options of the proof in first." in cli("ipd", "prove", "--initial", source, "--out", "second").err
    assert json.loads(Path("second/proof.json").read_text())["options"] == record["options"]


def test_set_overrides_one_recorded_option(cli, record):
    assert "(was 20)" in cli("ipd", "prove", "--initial", "first", "-s", "rounds=30", "--out", "second").err
    assert json.loads(Path("second/proof.json").read_text())["options"] == record["options"] | {"rounds": 30}


@pytest.mark.parametrize("omitted_keys", [(), ("problem", "version")])
def test_evaluate_reproduces_the_proven_front(cli, record, omitted_keys):
    Path("first/proof.json").write_text(json.dumps({key: record[key] for key in record if key not in omitted_keys}))
    cli_result = cli("evaluate", "ipd", "first")
    assert read_own_scores(cli_result.out) == pytest.approx(read_own_scores(Path("first/front.csv").read_text()))
    assert "another version" not in cli_result.err


def test_other_commands_use_the_recorded_options(cli, record):
    own_score = read_own_scores(Path("first/front.csv").read_text())[0]
    assert f"It scores {own_score:.1f}"[:-1] in cli("ipd", "explain", "first").out
    assert "The benchmark, 60," in " ".join(cli("ipd", "tournament", "first").out.split())
    assert "not of smm" in cli("evaluate", "smm", "first").err


@pytest.mark.parametrize("text", ["{", "[]", "{}", '{"options": 3}'])
def test_corrupt_proof_file_is_rejected(cli, record, text):
    Path("first/proof.json").write_text(text)
    cli_result = cli("evaluate", "ipd", "first")
    assert cli_result.status == 1 and "proof.json is damaged" in cli_result.err


def test_prove_command_writes_the_front_and_the_proof_record(cli):
    command = ["ipd", "prove", "--epsilon", "0.001", "--set", "memory=2", "--out", "proven"]
    cli_result = cli(*command)
    assert cli_result.status == 0
    assert "front: 24." in cli_result.out
    assert "epsilon = 0.001 " in cli_result.out
    problem = IPD(memory=2)
    record = json.loads(Path("proven/proof.json").read_text())
    assert (record["epsilon"], record["complete"], record["options"]) == (0.001, True, problem.options)
    F = problem.evaluate(gameopt.read_genomes(problem, "proven/front.csv"))
    assert gameopt.hypervolume(F, problem.objectives, (250, 400)) == pytest.approx(41_549.16, abs=0.005)
    assert "exists already" in cli(*command).err
    assert "Stopped early" in cli("ipd", "prove", "--time-limit", "0").out


def test_formatted_epsilon_is_rounded_up():
    assert [format_epsilon(epsilon) for epsilon in (0.1, 0.10001, 1234.0, 1e-6)] == ["0.1", "0.101", "1240", "1e-06"]


def test_study_table_reports_the_distance_to_the_proven_front():
    problem = IPD()
    result = gameopt.optimize(problem, "random", budget=200, seed=0)
    report_items = build_study_parts(problem, {"random": [result]})
    (table,) = [item for item in report_items if getattr(item, "name", "") == "distances"]
    expected = max(
        min(
            max(front_own_score - own_score, opponent_score - front_opponent_score)
            for own_score, opponent_score in result.F
        )
        for front_own_score, front_opponent_score in problem.known_front()
    )
    assert table.rows[0][1] == pytest.approx(expected)
    assert "proven" in table.caption
