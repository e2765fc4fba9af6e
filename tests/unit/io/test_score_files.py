"""Other tools' score files and data frames are read by column name."""

from pathlib import Path

import numpy as np
import pytest

import gameopt
from gameopt.report import plot_fronts
from gameopt_problems.ipd import IPD


def plot_text(text, name="front.csv", **options):
    Path(name).write_text(text)
    return {line.get_label(): line.get_xydata().tolist() for line in gameopt.plot(name, **options).lines}


@pytest.mark.parametrize(
    "text",
    [
        "0 1\n1 0\n",
        "0.0,1\n1,0.0\n",
        "% A comment\n0\t1.0\n1\t0\n",
        "f1,f2,params\n0,1,pop=50;cr=0.9\n1,0,pop=9;cr=1\n",
        "f1,f2,layers\n0,1,64;64\n1,0,8;8\n",
        "f1,f2,note\n0,1,a|b\n1,0,c|d\n",
        "Title, again\nf1;f2;note\n0,0;1,0;a,b\n1,0;0,0;c,d\n",
    ],
)
def test_score_file_format_is_read(text):
    assert plot_text(text, minimize=["f1", "f2"]) == {"front": [[0, 1], [1, 0]]}


def test_first_point_is_not_a_pandas_header_above_mixed_number_formats():
    assert plot_text("0,1\n0.25,0.5\n1,0\n", minimize=["f1", "f2"]) == {"front": [[0, 1], [0.25, 0.5], [1, 0]]}


def test_failed_trials_are_skipped_and_counted():
    text = "number,values_0,values_1,state\n0,1,2,COMPLETE\n1,,,FAIL\n"
    objective_names = ["values_0", "values_1"]
    assert plot_text(text, minimize=objective_names) == {"front (1 of 2 rows had no scores)": [[1, 2]]}
    frame = pytest.importorskip("pandas").read_csv("front.csv")
    assert gameopt.plot(frame, minimize=objective_names).lines[0].get_xydata().tolist() == [[1, 2]]


def test_coco_archive_has_one_front_per_instance():
    header = "% function evaluation | 2 objectives | 2 variables\n"
    text = f"% instance = 1, name = a\n{header}0\t1e+001\t2\n7\t3\t4\t0.5\t0.25\t\n% evaluations = 7\n"
    text += f"% instance = 2, name = b\n{header}1\t5\t6\t0.5\t0.25\t\n"
    assert plot_text(text, "a.adat") == {"a, instance 1": [[10, 2], [3, 4]], "a, instance 2": [[5, 6]]}


@pytest.mark.parametrize("separator", [" ", ","])
def test_missing_label_does_not_shift_columns(separator):
    text = "method own opponent seconds\nannealing 310 95 9\n365 150 8\n".replace(" ", separator)
    with pytest.raises(gameopt.GameoptError, match="line 3: this row has 3 cells, and the header 4"):
        plot_text(text, minimize=["own", "opponent"])


def test_data_frame_columns_are_matched_by_name():
    frame = pytest.importorskip("pandas").DataFrame({"id": [1, 2], "Opponent": [130, 200], "own": [300, 380]})
    line = plot_fronts({"external": frame}, IPD().objectives).lines[0]
    assert line.get_xydata().tolist() == [[300, 130], [380, 200]]
    for invalid_scores in (frame[["id", "own"]], np.ones((2, 3))):
        with pytest.raises(gameopt.GameoptError, match="'external' needs"):
            plot_fronts({"external": invalid_scores}, IPD().objectives)
