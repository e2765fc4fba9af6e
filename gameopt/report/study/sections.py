"""The sections of a study's report."""

from collections.abc import Iterator, Sequence

from gameopt.analysis import outcome
from gameopt.analysis.comparison import Comparison
from gameopt.analysis.study import Study
from gameopt.plotting.style import styled
from gameopt.report.explorer_series import build_study_explorers
from gameopt.report.items import ReportItem, Section, add_name_prefix, collect_items
from gameopt.report.plugin_sections import PluginSections
from gameopt.report.run.figures import build_ciao_items
from gameopt.storage.file_system import build_file_stems

from . import figures
from .convergence_text import describe_study_convergence, describe_study_gap
from .method_text import describe_method
from .rankings import build_suite_items
from .tables import (
    build_comparison_tables,
    build_failures_table,
    build_medians_table,
    build_outcomes_table,
    build_settings_table,
)
from .text import build_conclusion, describe_comparison

MAX_SERIES = 12


def _build_median_run_items(comparison: Comparison, label: str) -> list[ReportItem]:
    """Return the CIAO plot of the median run of `label`. The anytime figure already shows the exploitability."""
    run = outcome.get_median_run(comparison, label)
    subject = f"The median run of {label}, seed {run.seed},"
    return build_ciao_items(outcome.build_convergence(comparison, run), subject, comparison.measure)


@styled
def _build_problem_items(study: Study, comparison: Comparison, plugin_sections: Sequence[Section]) -> list[ReportItem]:
    introduction_items = collect_items(plugin_sections, "description")
    if len(study.comparisons) > 1:  # With one problem, the report starts with this paragraph.
        introduction_items.append(describe_comparison(comparison))
    plugin_items = collect_items(plugin_sections, "comparison")
    settings_table = build_settings_table(comparison)
    if not comparison.is_comparable:
        return [*introduction_items, *plugin_items, settings_table]
    has_feasible_genome = any(len(run.X) for runs in comparison.results.values() for run in runs)
    if not has_feasible_genome:
        return [*introduction_items, build_medians_table(study, comparison), settings_table]
    optimizer_labels = list(comparison.final_values)[:MAX_SERIES]
    is_truncated = len(optimizer_labels) < len(comparison.final_values)
    return [
        *introduction_items,
        *filter(None, [describe_study_convergence(comparison), describe_study_gap(comparison)]),
        figures.build_final_values_picture(comparison),
        describe_method(comparison),
        *build_comparison_tables(study, comparison),
        *([f"The next figures show the best {MAX_SERIES} optimizers."] if is_truncated else []),
        *figures.build_anytime_pictures(comparison, optimizer_labels),
        *figures.build_front_pictures(comparison, optimizer_labels),
        *build_study_explorers(comparison.build_tied_results(), plugin_sections),
        *figures.build_attainment_items(comparison, optimizer_labels),
        *_build_median_run_items(comparison, optimizer_labels[0]),
        *figures.build_gene_pictures(comparison),
        *plugin_items,
        settings_table,
    ]


def _build_overview_items(study: Study, plugin_sections: PluginSections) -> list[ReportItem]:
    items: list[ReportItem] = [*build_conclusion(study)]
    outcomes_table = build_outcomes_table(study)
    if len(outcomes_table.rows) > 1:
        items.append(outcomes_table)
    items += figures.build_mean_rank_pictures(study)
    for sections in plugin_sections.values():
        items += collect_items(sections, "overview")
    if study.failures:
        items.append(build_failures_table(study))
    return items


def build_study_sections(study: Study, plugin_sections: PluginSections) -> Iterator[Section]:
    """Yield the conclusion, any suite ranking, and a section for each problem, with the items of `plugin_sections`."""
    yield Section("answer", "The answer", _build_overview_items(study, plugin_sections))
    if study.rankings:
        yield Section("suite", "The benchmark suite", build_suite_items(study.rankings))
    for label, stem in build_file_stems(list(study.comparisons)).items():
        items = _build_problem_items(study, study.comparisons[label], plugin_sections.get(label, []))
        yield Section(stem, label, add_name_prefix(items, stem))
