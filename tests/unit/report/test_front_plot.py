"""`gameopt plot` and `gameopt.plot`, with every type of source."""

import csv
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from deap import tools
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.optimize import minimize
from pymoo.problems import get_problem

import gameopt
from gameopt import GameoptError
from gameopt.toolkit import front_rows

POINTS = [[1.5, 10], [2.5, 12.25], [4, 30]]
DIRECTIONS = {"maximize": "gain", "minimize": "risk"}


class GainRiskProblem(gameopt.Problem):
    name = "bet"
    space = gameopt.Reals(2)
    objectives = (gameopt.maximize("gain"), gameopt.minimize("risk"))

    def score(self, X):
        return np.column_stack([5 + X[:, 0], 20 + X[:, 0] ** 2 + X[:, 1] ** 2])


@pytest.fixture(scope="module")
def result():
    return gameopt.optimize(GainRiskProblem(), "random", budget=100, seed=1)


def get_line_points(ax):
    return {line.get_label(): line.get_xydata().tolist() for line in ax.lines}


def write_csv_text(text, file_name="external.csv"):
    Path(file_name).write_text(text, encoding="utf-8")
    return file_name


@pytest.mark.parametrize(
    "text",
    [
        "gain,risk\n1.5,10\n2.5,12.25\n4,30\n",
        "Results of 2024\n\nRisk;name;GAIN\n10;a b;1,5\n12,25;c;2,5\n30;d;4\n",
        ",risk,gain\n0,10,1.5\n1,12.25,2.5\n,risk,gain\n2,30,4\n",
        "# risk gain\n10 1.5\n12.25 2.5\n30 4\n",
        "gain,score_gain,risk\n0,1.5,10\n0,2.5,12.25\n0,4,30\n",
    ],
)
def test_csv_columns_are_matched_by_name_and_inherit_run_directions(text, result):
    ax = gameopt.plot(result, write_csv_text(text))
    assert get_line_points(ax) == {"random": result.F.tolist(), "external": POINTS}
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("gain (higher is better)", "risk (lower is better)")
    assert [text.get_text() for text in ax.figure.legends[0].get_texts()] == ["random", "external"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("gain,risk\n1,2\n", {}, "--maximize.*gain, risk"),
        ("gain,cost\n1,2\n", DIRECTIONS, "no column 'risk'.*gain, cost"),
        ("1,2\n3,4\n", DIRECTIONS, "f1, f2"),
        ("0,1\n0.5,0.5\n", {"minimize": ["f1", "f2"]}, "pandas"),
        ("gain,risk\n1,2\n3,\n", DIRECTIONS, "line 3: a number is missing"),
        ("gain,risk\n1,nan\n", DIRECTIONS, "line 2"),
        ("gain,risk\n1,5,2,5\n", DIRECTIONS, "4 cells"),
        ("gain,risk,risk\n1,2,3\n", DIRECTIONS, "two columns"),
        ("run,gain,risk\na,1,2\nMean,1,2\n", DIRECTIONS, "summary"),
        ("gain,risk\n", DIRECTIONS, "no point"),
        ("gain,risk\n1,2\n", {"maximize": "gain", "minimize": "Gain"}, "twice"),
        ("gain,risk\n1,2\n", DIRECTIONS | {"weights": [1, 2]}, "objective's name"),
        ("gain,risk\n1,2\n", DIRECTIONS | {"out": "plot.docx"}, "must end in"),
        ("gain,risk\n1,2\n", DIRECTIONS | {"weights": {"gain": 1}}, "no entry for the objective 'risk'"),
        ("gain,risk\n1,2\n", DIRECTIONS | {"labels": ["a", "b"]}, "one label for each source, got 2 for 1"),
        ("gain,risk\n1,2\n", DIRECTIONS | {"colors": ["red", "blue"]}, "one matplotlib color for each"),
        ("gain,risk\n1,2\n", {"maximize": [0]}, "maximize must be a column name"),
    ],
)
def test_ambiguous_or_invalid_input_raises(text, options, message):
    with pytest.raises(GameoptError, match=message):
        gameopt.plot(write_csv_text(text), **options)


def test_arrays_and_data_frames_are_plotted(result):
    assert get_line_points(gameopt.plot(POINTS, maximize="f2", minimize="f1")) == {"Front": POINTS}
    assert get_line_points(gameopt.plot({"run": result, "array": np.array(POINTS)}))["array"] == POINTS
    assert len(get_line_points(gameopt.plot([result, result]))) == 2
    for options in ({}, DIRECTIONS):
        with pytest.raises(GameoptError, match="f1, f2"):
            gameopt.plot(POINTS, **options)
    with pytest.raises(GameoptError, match="maximizes gain"):
        gameopt.plot(result, minimize=["gain", "risk"])
    for library in map(pytest.importorskip, ("pandas", "polars")):
        data_frame = library.DataFrame({"risk": [10.0, 12.25, 30.0], "by": ["a", "b", "a"], "Gain": [1.5, 2.5, 4.0]})
        assert get_line_points(gameopt.plot(data_frame, objectives=GainRiskProblem.objectives, by="by")) == {
            "a": POINTS[::2],
            "b": POINTS[1:2],
        }


def test_dictionaries_and_records_are_plotted_as_tables(result):
    columns = {"risk": [10, 12.25], "gain": [1.5, 2.5]}
    records = [{"risk": y, "gain": x} for x, y in POINTS[:2]]
    for table in (columns, records):
        assert get_line_points(gameopt.plot(table, result))["Front"] == POINTS[:2]
    assert get_line_points(gameopt.plot(result.table(), **DIRECTIONS))["Front"] == result.F.tolist()
    with pytest.raises(GameoptError, match="order must be given"):
        gameopt.plot(columns, POINTS, **DIRECTIONS)


def test_pymoo_results_are_converted_to_problem_units(result):
    pymoo_problem = gameopt.to_pymoo(GainRiskProblem())
    pymoo_result = minimize(pymoo_problem, NSGA2(pop_size=10), ("n_gen", 2), seed=1)
    ax = gameopt.plot(pymoo_result)
    assert (
        list(get_line_points(ax).values()) == [GainRiskProblem().evaluate(pymoo_result.X).tolist()]
        and "gain (higher" in ax.get_xlabel()
    )
    pymoo_result = minimize(
        gameopt.to_pymoo(GainRiskProblem(), objective="gain"), GA(pop_size=10), ("n_gen", 2), seed=1
    )
    ax = gameopt.plot(pymoo_result)
    assert ax.lines[0].get_xdata().tolist() == [5 + pymoo_result.X[0]] and "higher" in ax.get_xlabel()
    zdt1_result = minimize(get_problem("zdt1"), NSGA2(pop_size=10), ("n_gen", 1), seed=1)
    assert list(get_line_points(gameopt.plot(zdt1_result)).values()) == [zdt1_result.F.tolist()]
    with pytest.raises(GameoptError, match="If you negated it"):
        gameopt.plot(result, zdt1_result)


def test_deap_front_retains_score_signs(result):
    random.seed(1)
    toolbox = gameopt.to_deap(GainRiskProblem())
    front = tools.ParetoFront()
    population = toolbox.population(20)
    with pytest.raises(GameoptError, match="no fitness"):
        gameopt.plot(population)
    for individual in population:
        individual.fitness.values = toolbox.evaluate(individual)
    front.update(population)
    assert (
        get_line_points(gameopt.plot(front, result))["DEAP"]
        == GainRiskProblem().evaluate(np.array(list(front))).tolist()
    )
    ax = gameopt.plot(front)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("f1 (higher is better)", "f2 (lower is better)")


def test_study_is_plotted_as_pooled_fronts(data_directory):
    study = gameopt.load_study(data_directory / "format-2-study")
    label, comparison = next(item for item in study.comparisons.items() if len(item[1].objectives) == 2)
    points_by_label = get_line_points(gameopt.plot(study.folder, problem=label))
    for (name, points), (optimizer, run_fronts) in zip(points_by_label.items(), comparison.fronts.items(), strict=True):
        pooled_F = np.vstack(run_fronts)
        assert name.startswith(optimizer) and ("pooled" in name) == (len(run_fronts) > 1)
        assert points == pooled_F[front_rows(pooled_F, comparison.objectives)].tolist()
    with pytest.raises(GameoptError, match="--problem"):
        gameopt.plot(replace(study, comparisons={"a": comparison, "b": comparison}))


@pytest.mark.parametrize(
    ("suffix", "signature"), [("pdf", b"%PDF"), ("svg", b"<?xml"), ("PNG", b"\x89PNG"), ("html", b"<!")]
)
def test_command_writes_each_format_and_prints_marked_points(suffix, signature, cli, result):
    gameopt.save(result, "run", report=False)
    csv_path = write_csv_text("gain,risk\n1,1\n8,2\n9,9\n")
    command = ["plot", "run/front.csv", csv_path, "--knee", "--weights", "risk=1,gain=0", "--out", f"new/f.{suffix}"]
    marked_rows = [line.split()[:2] for line in cli(*command).out.splitlines() if line.startswith("external")]
    assert marked_rows == [["external", "2"], ["external", "1"]]
    assert Path(f"new/f.{suffix}").read_bytes().startswith(signature)
    assert "--overwrite" in cli(*command).err


def test_user_axes_determine_colors_and_markers_differ():
    ax = Figure().subplots()
    ax.set_prop_cycle(color=["red", "blue"])
    gameopt.plot({"a": POINTS}, objectives=GainRiskProblem.objectives, ax=ax)
    gameopt.plot({"b": POINTS}, objectives=GainRiskProblem.objectives, ax=ax, knee=True)
    gameopt.plot({"c": POINTS}, objectives=GainRiskProblem.objectives, ax=ax, colors=["lime"])
    assert [to_hex(line.get_color()) for line in ax.lines] == ["#ff0000", "#0000ff", "#000000", "#00ff00"]
    assert (
        get_line_points(ax)["Knee"] == [POINTS[1]] and len({ax.lines[index].get_marker() for index in (0, 1, 3)}) == 3
    )


def test_three_objectives_are_plotted_as_pairwise_projections():
    F = np.arange(12.0).reshape(4, 3) ** 2
    axes = gameopt.plot(F, minimize=["a", "b", "c"]).figure.axes
    points_by_objective_pair = {
        ax.get_xlabel()[0] + ax.get_ylabel()[0]: get_line_points(ax)["Front"] for ax in axes if ax.name != "3d"
    }
    assert points_by_objective_pair == {"ab": F[:, :2].tolist(), "ac": F[:, ::2].tolist(), "bc": F[:, 1:].tolist()}


def test_parallel_coordinates_map_best_score_to_one_and_label_subsampling():
    ax = gameopt.plot([[1, 1000.1, 7, 0], [3, 1000.2, 7, 2]], maximize=["f1", "f3"], minimize=["f2", "f4"])
    assert ax.lines[0].get_ydata().reshape(2, 5)[:, :4].tolist() == [[0, 1, 1, 1], [1, 0, 1, 0]]
    assert [text.get_text() for text in ax.texts if text.xy[1] == 1] == ["3", "1000.1", "7", "0"]
    large_front_ax = gameopt.plot(np.random.default_rng(1).random((1000, 4)), minimize=list("abcd"))
    assert "of 1,000 shown" in large_front_ax.lines[0].get_label()


def test_result_table_equals_front_csv(result, data_directory):
    for run_index, run in enumerate([result, gameopt.load_result(data_directory / "format-2-run")]):
        with (gameopt.save(run, str(run_index), report=False) / "front.csv").open() as file:
            stored_rows = list(csv.reader(file))
        table = run.table()
        assert stored_rows == [list(table), *(list(map(str, row)) for row in zip(*table.values(), strict=True))]
    assert list(replace(result, X=result.X[:0], F=result.F[:0]).table()) == list(result.table())


def test_notebook_html_has_escaped_summary_and_front_figure(result):
    html = replace(result, optimizer="<b>mine")._repr_html_()
    assert "&lt;b&gt;mine" in html and "<b>" not in html and "data:image/png" in html
    assert gameopt.plot(result).figure._repr_png_().startswith(b"\x89PNG")
    assert "<img" not in replace(result, X=result.X[:0], F=result.F[:0])._repr_html_()
