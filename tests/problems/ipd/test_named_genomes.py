"""Strategy names and formatted genomes as input to the API, to files and to commands."""

from pathlib import Path

import numpy as np
import pytest

import gameopt
from gameopt_problems.ipd import IPD

ENCODING_OPTIONS = [
    {"strategy": "table", "memory": 2},
    {"strategy": "gambler", "memory": 1},
    {"strategy": "fsm", "states": 3},
    {"strategy": "smm", "states": 4},
]


@pytest.mark.parametrize("options", ENCODING_OPTIONS, ids=str)
def test_names_and_formatted_genomes_are_accepted_as_genomes(options):
    problem = IPD(**options, noise=0.05, rounds=20)
    genome = problem.space.sample(1, np.random.default_rng(0))[0]
    F = problem.evaluate(["Tit for Tat", genome, problem.space.format_in_full(genome), problem.space.format(genome)])
    assert F[0] == pytest.approx(problem.classic_scores()["tit-for-tat"])
    assert (F[1] == F[2]).all()
    assert F[3] == pytest.approx(F[1], rel=1e-3)
    assert problem.usage("always-defect").shape == (1, problem.n_var)
    initial_scores = []
    gameopt.optimize(
        problem, budget=1, seed=0, initial="tit-for-tat", callback=lambda batch: initial_scores.append(batch.F[0])
    )
    assert initial_scores[0] == pytest.approx(F[0])


def test_error_for_unrepresentable_name_lists_sufficient_encodings():
    with pytest.raises(gameopt.GameoptError, match=r"memory=1 is equivalent to hard-tit-for-tat.*=table, memory=3"):
        IPD(memory=1).details("hard-tit-for-tat")
    with pytest.raises(gameopt.GameoptError, match=r"under noise\. It requires \(strategy=fsm, states=2"):
        IPD(noise=0.01).usage("spiteful")
    with pytest.raises(gameopt.GameoptError, match="Did you mean 'pavlov'"):
        IPD().evaluate(["CD" * 35, "pavlow"])


def test_unrepresentable_name_is_scored_from_its_machine(cli):
    options = {
        "objectives": ["own", "opponent", "self_play", "worst_case", "difference", "fixation"],
        "rounds": 12,
        "noise": 0.1,
        "opponents": ["pavlov", {"name": "random", "weight": 3}],
    }
    strategy_names = ["tit-for-tat", "hard-tit-for-tat", "always-defect"]
    assert IPD(memory=1, **options).evaluate(strategy_names) == pytest.approx(
        IPD(memory=3, **options).evaluate(strategy_names)
    )
    csv_rows = [line.split(",") for line in cli("evaluate", "ipd", "soft-majority", "pavlov").out.splitlines()]
    assert csv_rows[1][0] == "soft-majority"
    assert list(map(float, csv_rows[1][1:])) == pytest.approx(IPD().classic_scores()["soft-majority"])


def test_genome_files_accept_names(tmp_path):
    problem = IPD(memory=1)
    path = tmp_path / "genomes.txt"

    def parse_file(text):
        path.write_text(text)
        return list(map(problem.space.format, gameopt.read_genomes(problem, path)))

    assert parse_file("My classics\nTit for tat\npavlov\nDDDDDD\n") == ["CCDDCC", "CDDCCC", "DDDDDD"]
    assert parse_file("genome,note\npavlov,old\nDDDDDD,new\n") == ["CDDCCC", "DDDDDD"]
    assert parse_file("pavlov,DDDDDD\n") == parse_file("pavlov\ngenome\nDDDDDD\n") == ["DDDDDD"]
    with pytest.raises(gameopt.GameoptError, match="title or a genome"):
        parse_file("pavlov\nDDDDDD\n")
    with pytest.raises(gameopt.GameoptError, match="line 1: Unknown genome 'pavlow'"):
        parse_file("pavlow\nDDDDDD\n")


@pytest.mark.slow
@pytest.mark.parametrize("options", ENCODING_OPTIONS[1:], ids=str)
def test_results_of_each_encoding_are_valid_input_to_every_command(options, cli):
    cli_arguments = [f"--set={key}={value}" for key, value in options.items()]
    cli_arguments += ["--set", "rounds=10", "--budget", "60", "--seed", "0", "--no-report"]
    cli("run", "ipd", *cli_arguments, "--initial", "tit-for-tat", "--out", "first")
    assert cli("run", "ipd", *cli_arguments, "--initial", "first/front.csv", "--out", "second").status == 0
    result = gameopt.load_result("first")
    problem = IPD(**options, rounds=10)
    assert (gameopt.read_genomes(problem, "first/front.csv") == result.X).all()
    genome_text = problem.space.format_in_full(result.X[0])
    csv_lines = cli("evaluate", "ipd", "first", genome_text).out.splitlines()
    assert csv_lines[1] == csv_lines[-1]
    assert [float(cell) for cell in csv_lines[1].split(",")[-2:]] == pytest.approx(result.F[0])
    cli("ipd", "export", genome_text, "--out", "from_text.py")
    cli("ipd", "export", "first", "--out", "from_run.py")
    assert Path("from_text.py").read_text() == Path("from_run.py").read_text()

    front_problem = IPD(opponents=["first", genome_text], rounds=10)
    always_defect = problem.space.check("always-defect")
    expected = problem.build_dispatcher(result.X).play_matches(always_defect, outcomes=True).outcomes[0]
    assert front_problem.outcomes("always-defect")[0] == pytest.approx(expected[[*range(len(expected)), 0]])
    assert IPD(**front_problem.options).options == front_problem.options


def test_file_of_a_larger_encoding_is_rejected(tmp_path):
    larger_problem = IPD(strategy="smm", states=3)
    X = larger_problem.space.sample(2, np.random.default_rng(0))
    gameopt.toolkit.write_csv(tmp_path / "a.csv", larger_problem.gene_labels(), X.tolist())
    with pytest.raises(gameopt.GameoptError, match="a gene of a larger genome"):
        gameopt.read_genomes(IPD(strategy="smm", states=2), tmp_path / "a.csv")


def test_tournament_and_explain_commands_accept_names(cli):
    cli_result = cli(
        "ipd", "tournament", "soft-majority", "Pavlov", "CCDDCC", "--set", "rounds=20", "--csv", "table.csv"
    )
    assert cli_result.status == 0, cli_result.err
    scores_by_name = {
        csv_line.split(",")[1]: csv_line.split(",")[2] for csv_line in Path("table.csv").read_text().splitlines()
    }
    for name in ("soft-majority", "pavlov"):
        assert float(scores_by_name[f"{name} (entrant)"]) == pytest.approx(float(scores_by_name[name]))
    for name, heading in [("soft-majority", "soft-majority"), ("pavlov", "CDDCCC")]:
        cli_result = cli("ipd", "explain", name, "--set", "memory=1", "--set", "rounds=20")
        assert (cli_result.status, cli_result.out.split()[0]) == (0, heading), cli_result.err
