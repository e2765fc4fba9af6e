"""Export a stored study in another tool's format."""

from collections.abc import Callable, Iterator
from pathlib import Path

from gameopt.analysis.study import Study, load_study
from gameopt.core.errors import unknown_name
from gameopt.io.delimited import format_records_csv
from gameopt.report.explorer_series import RULES_SECTION_KEY
from gameopt.report.plugin_sections import PluginSections
from gameopt.report.study.rankings import build_ranking_table
from gameopt.report.study.tables import build_comparison_tables, build_outcomes_table
from gameopt.report.tables import Table
from gameopt.storage.file_system import build_file_stems, create_output_directory, slugify, write_atomically

from .cost_files import generate_iohprofiler_files, generate_moocore_files
from .latex import format_latex_document, format_latex_table


def _generate_csv_files(study: Study) -> Iterator[tuple[str, str]]:
    yield "runs.csv", format_records_csv(study.runs)
    yield "fronts.csv", format_records_csv(study.fronts())
    yield "tests.csv", format_records_csv(study.tests())
    for x_quantity in ("evaluations", "seconds"):
        yield f"anytime-{x_quantity}.csv", format_records_csv(study.anytime(x_quantity))


def _collect_tables(study: Study, plugin_sections: PluginSections) -> dict[str, Table]:
    """Return the nonempty tables of `study` and of `plugin_sections`, by a unique file stem."""
    tables_by_stem = {
        f"ranking-{slugify(group)}": build_ranking_table(group, ranking) for group, ranking in study.rankings.items()
    }
    outcomes_table = build_outcomes_table(study)
    if len(outcomes_table.rows) > 1:
        tables_by_stem["outcomes"] = outcomes_table
    for label, problem_stem in build_file_stems(list(study.comparisons)).items():
        sections = [section for section in plugin_sections.get(label, []) if section.key != RULES_SECTION_KEY]
        plugin_tables = [item for section in sections for item in section.parts if isinstance(item, Table)]
        for table_number, table in enumerate(
            [*build_comparison_tables(study, study.comparisons[label]), *plugin_tables], 1
        ):
            table_stem = f"{problem_stem}-{slugify(table.name or f'table {table_number}')}"
            if table.rows and table.header:
                tables_by_stem[f"{table_stem}-{table_number}" if table_stem in tables_by_stem else table_stem] = table
    return tables_by_stem


def _generate_latex_files(study: Study, plugin_sections: PluginSections) -> Iterator[tuple[str, str]]:
    tables_by_stem = _collect_tables(study, plugin_sections)
    for file_stem, table in tables_by_stem.items():
        yield f"{file_stem}.tex", format_latex_table(table)
    yield "tables.tex", format_latex_document(list(tables_by_stem))


def write_export(
    results_directory: str | Path,
    format_name: str,
    output_directory: str | Path | None,
    load_plugin_sections: Callable[[Study], PluginSections],
) -> Path:
    """Export the study in `results_directory` as `format_name`, and return the new directory of the files.

    `load_plugin_sections` is called only for a format that includes the games' tables.
    """
    # Each generator yields the relative path and the text of its files.
    generators_by_format: dict[str, Callable[[Study], Iterator[tuple[str, str]]]] = {
        "csv": _generate_csv_files,
        "latex": lambda study: _generate_latex_files(study, load_plugin_sections(study)),
        "moocore": generate_moocore_files,
        "iohprofiler": generate_iohprofiler_files,
    }
    normalized_name = format_name.lower()
    if normalized_name not in generators_by_format:
        raise unknown_name("format", format_name, generators_by_format)
    study = load_study(results_directory)
    export_directory = create_output_directory(output_directory, Path(results_directory, "export", normalized_name))
    for relative_path, text in generators_by_format[normalized_name](study):
        (export_directory / relative_path).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(export_directory / relative_path, text.encode())
    return export_directory
