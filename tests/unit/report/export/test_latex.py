"""LaTeX tables compile, and fit on the page."""

import re
from pathlib import Path

import pytest

import gameopt
from gameopt.report import Table
from gameopt.report.export.latex import format_latex_document, format_latex_table
from tests.support.reports import compile_tables, requires_pdflatex


def read_files(directory):
    return {path.name: path.read_text(encoding="utf-8") for path in directory.iterdir()}


def test_special_and_unsupported_characters_are_escaped():
    source = format_latex_table(Table("50% & more", ["name", "value"], [["a_b--汉", 1.5]]))
    assert r"\caption{50\% \& more}" in source
    assert r"\begin{tabular}{lr}" in source
    assert r"a\_b-\/-(U+6C49) & 1.5000 \\" in source


@pytest.mark.slow
@requires_pdflatex
def test_oversized_tables_are_split_to_fit_the_page():
    wide_rows = [[row + column / 7 for column in range(300)] for row in range(2)]
    tables_by_stem = {
        "wide": Table("W" * 300, [f"gene {column}" for column in range(300)], wide_rows),
        "long": Table("long " * 80, ["row", "rule"], [[row, r"[\input{x} --%"] for row in range(900)]),
        "text": Table("", ["", ""], [["genome", "CD" * 3000], ["汉" * 40, "a b " * 99]]),
    }
    sources_by_stem = {name: format_latex_table(table) for name, table in tables_by_stem.items()}
    for name, source in sources_by_stem.items():
        Path(f"{name}.tex").write_text(source, encoding="utf-8")
    Path("tables.tex").write_text(format_latex_document(list(sources_by_stem)))
    compile_tables(".")
    assert "".join(re.findall("[CD]{2,}", sources_by_stem["text"])) == "CD" * 3000
    assert all(f"gene {column} " in sources_by_stem["wide"] for column in range(300))
    assert max(line.count("&") for line in sources_by_stem["wide"].splitlines()) < 12


@pytest.mark.slow
@requires_pdflatex
def test_run_export_includes_plugin_tables_with_or_without_report():
    directory = gameopt.save(gameopt.optimize(gameopt.get_problem("nash"), "random", budget=50, seed=1), report=False)
    export_without_report = gameopt.export(directory, "latex")
    gameopt.write_report(directory)
    export_with_report = gameopt.export(directory, "latex")
    sources_by_file_name = read_files(export_with_report)
    assert sources_by_file_name == read_files(export_without_report)
    (file_name,) = [name for name, source in sources_by_file_name.items() if "\nequilibrium & " in source]
    assert file_name in compile_tables(export_with_report).replace("\n", "")
