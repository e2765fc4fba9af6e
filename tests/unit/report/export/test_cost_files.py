"""Exports contain only scores that a run computed, and infinity where it had no feasible score."""

import json

import moocore
import numpy as np
import pytest

import gameopt
from tests.support.reports import read_csv_records

COST_OBJECTIVES = [gameopt.minimize("cost")]


def run_random_study(problem, budget=300):
    study_definition = {"problems": [problem], "optimizers": ["random"], "seeds": 3, "budget": budget}
    return gameopt.run_study(study_definition, "out", workers=1, report=False)


def get_runs(study):
    return next(iter(study.comparisons.values())).results["random"]


def build_constrained_problem(threshold, objectives=COST_OBJECTIVES):
    return gameopt.as_problem(
        gameopt.Reals(2), objectives, batch=True, constraints=lambda X: threshold - X.sum(axis=1)
    )(lambda X: X[:, : len(objectives)])


def load_iohprofiler_export(study, monotonic=False):
    """Return each run's rows as IOHinspector loads them, and its metadata as strict JSON."""
    directory = gameopt.export(study.folder, "iohprofiler") / "random"
    manager = pytest.importorskip("iohinspector").DataManager()
    manager.add_folder(str(directory))
    table = manager.load(monotonic=monotonic)
    run_tables = [run.select(["evaluations", "raw_y"]).to_numpy() for run in table.partition_by("data_id")]
    metadata = json.loads(next(directory.glob("*.json")).read_text(), parse_constant=pytest.fail)
    return run_tables, metadata["scenarios"][0]["runs"]


@pytest.mark.parametrize("monotonic", [False, True])
def test_iohprofiler_has_no_score_before_first_feasible_genome(monotonic):
    study = run_random_study(build_constrained_problem(1.7))
    run_tables, _ = load_iohprofiler_export(study, monotonic)
    for rows, run in zip(run_tables, get_runs(study), strict=True):
        assert rows[0].tolist() == [1, np.inf]
        assert rows[1:] == pytest.approx(np.column_stack([run.trace.evaluations, run.trace.F]))


class ZeroSumGame(gameopt.MatchProblem):
    space = gameopt.Reals(2)

    def match_batch(self, A, B):
        return np.column_stack([(A - B).sum(axis=1), (B - A).sum(axis=1)])


@pytest.mark.parametrize(
    "problem",
    [
        gameopt.as_problem(gameopt.Reals(2), COST_OBJECTIVES, batch=True)(lambda X, rng: rng.normal(size=len(X))),
        ZeroSumGame,
    ],
    ids=["noisy", "coevolving"],
)
def test_iohprofiler_best_is_final_result(problem):
    study = run_random_study(problem, budget=1500)
    for rows, record, run in zip(*load_iohprofiler_export(study), get_runs(study), strict=True):
        sign = -1 if run.objectives[0].maximized else 1
        assert rows[0].tolist() == [1, np.inf]
        assert record["best"]["y"] == sign * run.comparable_front()[1][0, 0]


@pytest.mark.parametrize("objectives", [COST_OBJECTIVES, [gameopt.maximize("a"), gameopt.minimize("b")]])
def test_runs_without_feasible_genome_export_no_finite_score(objectives):
    study = run_random_study(build_constrained_problem(3, objectives))
    run_tables, records = load_iohprofiler_export(study)
    assert [rows.tolist() for rows in run_tables] == [[[1, np.inf]]] * 3
    assert [record["best"]["y"] for record in records] == [np.inf] * 3

    directory = gameopt.export(study.folder, "moocore")
    datasets = moocore.read_datasets(str(next(directory.rglob("random.txt"))))
    assert datasets.tolist() == [[np.inf] * len(objectives) + [run_number] for run_number in (1, 2, 3)]
    assert read_csv_records(directory / "legend.csv")[0]["reference_point"] == ""

    directory = gameopt.export(study.folder, "csv")
    assert not read_csv_records(directory / "fronts.csv")
    assert {row["evaluations_to_target"] for row in read_csv_records(directory / "runs.csv")} == {""}
    assert not list(gameopt.export(study.folder, "latex").glob("*-target.tex"))
