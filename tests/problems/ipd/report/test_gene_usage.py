"""Report items for the gene usage of a Pareto front."""

import numpy as np
import pytest

from gameopt.report import Picture
from gameopt_problems.ipd.exact_field import ExactField
from gameopt_problems.ipd.report import gene_usage
from gameopt_problems.ipd.report.front_usage import compute_score_bands
from tests.support.ipd_analyses import create_small_problem, get_tables, join_text, sample_genomes


def test_bands_are_evenly_spaced_and_empty_in_gaps():
    score_levels, row_indices = compute_score_bands(np.array([110, 109.9, 109.8, 52, 0]))
    assert score_levels == pytest.approx(np.arange(110, -1, -10))
    assert row_indices.tolist() == [0, -1, -1, -1, -1, -1, 3, -1, -1, -1, -1, 4]


@pytest.mark.slow
def test_usage_is_plotted_when_knockouts_exceed_the_time_limit(monkeypatch):
    monkeypatch.setattr(gene_usage, "BAND_SECONDS", 0)
    problem = create_small_problem("table")
    X = sample_genomes(problem, 3)
    report_items = gene_usage.build_usage_items(ExactField(problem), X, "a front", include_reductions=False)
    assert "The knock-out loss is not computed" in join_text(report_items)
    (consensus_table,) = [table for table in get_tables(report_items) if table.name == "agreed-bits"]
    assert {row[-1] for row in consensus_table.cells()} == {"–"}
    assert [item.drawn().name for item in report_items if isinstance(item, Picture)] == ["bit-usage", "bit-usage-map"]
