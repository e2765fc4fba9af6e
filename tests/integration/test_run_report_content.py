"""The summary and the report of a run state its convergence, and contain no rounding errors."""

import csv
import re
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest

import gameopt
from gameopt.report import plot_gene_bars
from gameopt.report.run.tables import build_extremes_table, build_summary_table
from gameopt.run.postprocessing import add_measurements


def test_summary_states_convergence_and_omits_rounding_errors():
    result = gameopt.optimize("nash", budget=100, seed=1)
    result = add_measurements(result, result.source)
    near_optimal_result = replace(result, X=result.X[:1], F=np.array([[7.72e-16, 0]]))
    assert dict(build_summary_table(near_optimal_result).rows)["Gap"] == "It matches the proven optimum."
    assert "too short" in dict(build_summary_table(result).rows)["Convergence"]
    assert build_extremes_table(near_optimal_result).rows[0][1] == 0


def test_grouped_gene_labels_are_centered_and_cover_every_bar():
    ax = plot_gene_bars(np.ones(264), [f"g{gene}" for gene in range(264)], "Look-ups")
    gene_ranges = [list(map(int, re.findall(r"\d+", label.get_text()))) for label in ax.get_xticklabels()]
    assert ax.get_xticks().tolist() == [(first_gene + last_gene) / 2 for first_gene, last_gene in gene_ranges]
    assert [gene for first_gene, last_gene in gene_ranges for gene in range(first_gene, last_gene + 1)] == list(
        range(264)
    )


@pytest.mark.slow
def test_report_starts_with_status_and_docstring_summary():
    @gameopt.as_problem(gameopt.Reals(4, 0, 1), [gameopt.minimize("f0"), gameopt.minimize("f1")], batch=True)
    def score_archers(X, rng):
        """Two <b>archers</b> aim.

        Notes for programmers.
        """
        return X[:, :2] + rng.normal(0, 0.01, (len(X), 2))

    directory = gameopt.save(gameopt.optimize(score_archers, budget=600, seed=1), "run")
    report_html = gameopt.write_report(directory).read_text()  # Regenerated from the stored results only.
    assert report_html.index("Scores are noisy") < report_html.index("Two &lt;b&gt;archers")
    assert "programmers" not in report_html


@pytest.mark.slow
@pytest.mark.parametrize(
    ("problem_name", "options"),
    [("dollar", {"players": 2}), ("ipd", {"memory": 1, "payoffs": (0.1, -0.3, 0.3, -0.1)}), ("nash", {})],
)
def test_report_has_no_rounding_errors_and_csv_cells_are_unformatted(problem_name, options):
    result = gameopt.optimize(gameopt.get_problem(problem_name, **options), budget=400, seed=1)
    directory = gameopt.save(result, "run")
    text = re.sub(r"(?s)<script.*?</script>|<[^>]*>", " ", (directory / "report.html").read_text())
    assert not re.search(r"\de-(1[4-9]|[2-9]\d)", text)
    rows = [row for path in directory.glob("*.csv") for row in csv.reader(path.read_text().splitlines()[1:])]
    cells = [cell for row in rows for cell in row]
    assert cells
    assert not [cell for cell in cells if re.fullmatch(r"–|nan|[\d.]+(%| ± .*|  .*)", cell)]


@pytest.mark.slow
def test_report_of_many_genes_is_small_and_small_front_has_exact_hypervolume():
    objectives = [gameopt.minimize(f"f{index}") for index in range(5)]
    create_problem = gameopt.as_problem(gameopt.Reals(10_000), objectives, batch=True, reference_point=[1] * 5)
    directory = gameopt.save(gameopt.optimize(create_problem(lambda X: X[:, :5]), "random", budget=300, seed=1))
    plotly_script = files("plotly") / "package_data" / "plotly.min.js"
    assert (directory / "report.html").stat().st_size - len(plotly_script.read_bytes()) < 3e6
    assert "estimated to within" not in (directory / "report.html").read_text("utf-8")
    assert gameopt.load_study(directory).runs[0]["hypervolume_is_approximate"] is False
