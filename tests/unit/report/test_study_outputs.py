"""The numbers, text and exports of a study on built-in problems, and the reports of released formats."""

import shutil
import subprocess
from pathlib import Path

import moocore
import numpy as np
import pytest

import gameopt
from gameopt.report.study.text import summarize_study
from gameopt_problems.ipd import IPD
from tests.support.reports import read_csv_records, requires_pdflatex

pytestmark = pytest.mark.slow

SPECIAL_LABEL = r"<b>50% & $x_1^{#}$ \end | é 汉</b>"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    definition = {
        "seeds": 6,
        "budget": 1500,
        "problems": [
            {"name": "ipd", "memory": 2, "target": 40_000},
            {"name": "smm", "label": "=smm", "measure": "hypervolume"},
        ],
        "optimizers": [{"name": "nsga2", "pop_size": 30, "label": SPECIAL_LABEL}, {"name": "random", "pop_size": 30}],
    }
    return gameopt.run_study(definition, tmp_path_factory.mktemp("study"), workers=1)


def test_anytime_values_equal_final_values_of_shorter_runs(study):
    comparison = study.comparisons["ipd"]
    problem = IPD(memory=2)

    def compute_hypervolume(budget):
        F = gameopt.optimize(problem, "nsga2", budget=budget, seed=1, pop_size=30).F
        return moocore.hypervolume(F, ref=[250, 400], maximise=[True, False])

    row = study.runs[0]
    assert row["hypervolume"] == pytest.approx(compute_hypervolume(1500))
    assert (
        compute_hypervolume(row["evaluations_to_target"] - 1)
        < 40_000
        <= compute_hypervolume(row["evaluations_to_target"])
    )
    evaluation_grid, curves = comparison.compute_anytime_curves(SPECIAL_LABEL)
    assert curves[0, ::13] == pytest.approx([compute_hypervolume(budget) for budget in evaluation_grid[::13]])
    assert comparison.compute_anytime_curves(SPECIAL_LABEL, "seconds")[1][:, -1] == pytest.approx(
        comparison.final_values[SPECIAL_LABEL]
    )
    assert len(comparison.reference_front) == 24
    run = comparison.results[SPECIAL_LABEL][0]
    assert run.measurements["held_out"] == pytest.approx(problem.with_options(opponents="extra7").evaluate(run.X))


def test_coevolving_runs_are_scored_on_the_reference_problem(study):
    run = study.comparisons["=smm"].results["random"][0]
    reference_problem = gameopt.get_problem("smm").yardstick()
    expected_hypervolume = gameopt.hypervolume(
        reference_problem.evaluate(run.coevolution.X), reference_problem.objectives, (1, 4)
    )
    assert study.comparisons["=smm"].final_values["random"][0] == pytest.approx(expected_hypervolume)


def test_summary_reports_win_tie_and_insufficient_seeds(study):
    assert f"On ipd, {SPECIAL_LABEL} wins with a median hypervolume" in summarize_study(study)[1]

    def summarize_new_study(directory, seed_count, **problem_options):
        definition = {
            "seeds": seed_count,
            "budget": 900,
            "problems": {"name": "ipd", **problem_options},
            "optimizers": ["nsga2", "random"],
        }
        return summarize_study(gameopt.run_study(definition, directory, workers=1, report=False))[0]

    assert "too few seeds" in summarize_new_study("few", 2)
    assert "all are tied" in summarize_new_study("tied", 6, opponents=["always-defect"], memory=1)


def test_csv_export_has_exact_scores_and_escapes_formulas(study):
    rows = read_csv_records(gameopt.export(study.folder, "csv", "out") / "fronts.csv")
    assert IPD(memory=2).evaluate(rows[0]["genome"])[0, 0] == float(rows[0]["own"])
    assert rows[-1]["problem"] == "'=smm"


@requires_pdflatex
def test_latex_export_compiles(study):
    directory = gameopt.export(study.folder, "latex", "out")
    process = subprocess.run(["pdflatex", "-interaction=nonstopmode", "tables"], cwd=directory, capture_output=True)
    assert process.returncode == 0, process.stdout
    assert r"50\% \& \$x\_1" in (directory / "ipd-summary.tex").read_text(encoding="utf-8")


def test_moocore_export_reproduces_hypervolumes(study):
    datasets = moocore.read_datasets(str(gameopt.export(study.folder, "moocore", "out") / "ipd" / "random.txt"))
    hypervolumes = [
        moocore.hypervolume(datasets[datasets[:, -1] == run_number, :-1], ref=[-250, 400]) for run_number in range(1, 7)
    ]
    assert hypervolumes == pytest.approx(study.comparisons["ipd"].final_values["random"])


def test_iohprofiler_export_reproduces_hypervolumes(study):
    manager = pytest.importorskip("iohinspector").DataManager()
    manager.add_folder(str(gameopt.export(study.folder, "iohprofiler", "out") / "random"))
    assert len(manager.overview) == 12
    table = manager.select(function_ids=[1]).load(monotonic=False)
    run_costs = [run.select(["raw_y", "F2"]).to_numpy() for run in table.partition_by("data_id")]
    hypervolumes = [moocore.hypervolume(F, ref=[-250, 400]) for F in run_costs]
    assert sorted(hypervolumes) == pytest.approx(sorted(study.comparisons["ipd"].final_values["random"]))


@pytest.mark.parametrize(
    "store_name",
    [f"format-{format_version}-{store_type}" for format_version in (1, 2, 3) for store_type in ("study", "run")],
)
def test_released_formats_load_completely_and_render_a_report(cli, data_directory, store_name):
    """Load directories written by versions 0.1.0, 0.2.0 and 0.3.0, which must never be regenerated."""
    shutil.copytree(data_directory / store_name, "old")
    study = gameopt.load_study("old")
    expected_rows = read_csv_records(data_directory / f"{store_name}.csv")
    assert len(study.runs) == len(expected_rows)
    for row, expected_row in zip(study.runs, expected_rows, strict=True):
        assert (row["optimizer"], row["evaluations"]) == (expected_row["optimizer"], int(expected_row["evaluations"]))
        assert row["hypervolume"] == pytest.approx(float(expected_row["hypervolume"]))
    run = next(iter(study.comparisons["ipd"].results.values()))[0]
    assert np.allclose(IPD(**run.problem.options).evaluate(run.X), run.F)
    assert cli("report", "old").status == 0
    assert Path("old/report.html").stat().st_size > 10_000
