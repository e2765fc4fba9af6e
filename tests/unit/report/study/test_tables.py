"""The tables of a study."""

import numpy as np

from gameopt.report.study.tables import build_comparison_tables
from tests.support.reports import TWO_OBJECTIVES, build_study, compare_budgets, score_linear


def test_csv_values_are_numbers_and_not_display_text():
    comparison = compare_budgets(score_linear, TWO_OBJECTIVES, {"x": 10, "y": 300}, known_front=[[0, 0], [1, 1]])
    tables = {table.name: table for table in build_comparison_tables(build_study(comparison), comparison)}
    assert list(tables) == ["summary", "gap", "tests", "target"]
    for table in tables.values():
        for heading, *cells in zip(table.header, *table.values(), strict=True):
            is_text = heading in ("optimizer", "first", "second")
            assert all(isinstance(cell, str) == is_text for cell in cells), heading
    assert tables["target"].cells()[1][:4] == ["x", "0", "not reached", "not reached"]
    assert tables["target"].values()[1][:4] == ["x", 0, np.inf, np.inf]
