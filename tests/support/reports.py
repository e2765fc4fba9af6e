"""Small studies, axes and LaTeX runs, for the tests of reports and figures."""

import csv
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import gameopt
from gameopt.analysis.study import Study
from tests.support.comparisons import build_comparison

TWO_OBJECTIVES = [gameopt.minimize("a"), gameopt.maximize("b")]
INVALID_MATHTEXT = r"$\nonsense{ in US$"
requires_pdflatex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="requires pdflatex")


def compare_budgets(score_function, objectives, budgets, **metadata):
    """Return a comparison of six random searches for each label in `budgets`. No two runs share a seed."""
    problem = gameopt.as_problem(gameopt.Reals(2), objectives, batch=True)(score_function)
    results = {
        label: [
            gameopt.optimize(problem, "random", budget=budget, seed=10 * index + seed, pop_size=10) for seed in range(6)
        ]
        for index, (label, budget) in enumerate(budgets.items())
    }
    return build_comparison(results, **metadata)


def build_study(*comparisons):
    optimizers = sorted({label for comparison in comparisons for label in comparison.results})
    return Study("test", Path(), {comparison.label: comparison for comparison in comparisons}, [], optimizers)


def score_linear(X):
    return np.column_stack([X[:, 0] + X[:, 1], X[:, 0]])


def score_three_steps(X, unit=1.0):
    """Score `X` so that the front is (0, 0), (1, 1), (2, 2) times `unit`, with rounding errors of either sign."""
    step = np.floor(3 * X[:, :1])
    offset = 3 * X[:, 1:]
    return ((step + offset + 0.1) - offset - 0.1) * [unit, unit] + (X[:, 1:] > 0.9) * [unit, 0]


def create_user_axes(row_count=2, column_count=2):
    """Return a grid of axes in a figure that gameopt does not manage."""
    figure = Figure(figsize=(8, 6))
    FigureCanvasAgg(figure)
    return figure.subplots(row_count, column_count, squeeze=False)


def read_csv_records(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def compile_tables(directory):
    """Compile tables.tex in `directory`, assert that nothing overflows the page, and return the log."""
    process = subprocess.run(["pdflatex", "-interaction=nonstopmode", "tables"], cwd=directory, capture_output=True)
    log = process.stdout.decode("latin-1")
    assert process.returncode == 0, log
    assert not re.search("Overfull|too large", log), log
    return log
