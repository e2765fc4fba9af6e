"""The tables of a study, for its report and for LaTeX."""

from typing import get_args

import numpy as np

from gameopt.analysis import outcome
from gameopt.analysis.comparison import Comparison
from gameopt.analysis.metrics import get_display_name
from gameopt.analysis.progress import ProgressClass
from gameopt.analysis.study import Study
from gameopt.core.fronts.indicators import INDICATORS
from gameopt.plotting.labels import ESTIMATE_NOTE, format_study_metric_name
from gameopt.report.formatting import format_margin, format_options
from gameopt.report.tables import Shown, Table, create_percent_cell

from .method_text import describe_target, format_reference_name, format_scoring_clause
from .text import format_outcome

INTERVAL_HEADINGS = ["95% interval, from", "95% interval, to"]
MAX_EXPANDED_ROWS = 10
"""Tables of tests and of failures with more rows are collapsed in the report."""


def build_outcomes_table(study: Study) -> Table:
    """Tabulate the outcome and the two best optimizers of each problem whose runs are comparable."""
    header = ["problem", "outcome", "measure", "first", "median of the first", "second", "median of the second"]
    rows = []
    for comparison in study.comparisons.values():
        if comparison.is_comparable:
            row: list[object] = [comparison.label, format_outcome(comparison), format_study_metric_name(comparison)]
            for label in list(comparison.final_values)[:2]:
                row += [label, comparison.compute_median(label)]
            rows.append(row + [None] * (len(header) - len(row)))
    return Table("The two optimizers with the best medians on each problem.", header, rows, name="outcomes")


def build_failures_table(study: Study) -> Table:
    """Tabulate the runs of `study` that raised an exception."""
    caption = f"The runs that failed ({len(study.failures):,}). Their tracebacks are in runs/*.error."
    header = ["problem", "optimizer", "seed", "error"]
    return Table(caption, header, study.failures, "failures", folded=len(study.failures) > MAX_EXPANDED_ROWS)


def _describe_gap_table(comparison: Comparison) -> str:
    caption = f"{comparison.label}: the gap to {format_reference_name(comparison)}{format_scoring_clause(comparison)}. "
    if len(comparison.objectives) > 1:
        caption += "The distance (additive epsilon) is what a run's front must gain in every objective to match it."
    if comparison.has_estimated_hypervolumes or comparison.is_hypervolume_estimated(comparison.reference_front):
        caption += f" Hypervolumes are {ESTIMATE_NOTE}."
    return caption.strip()


def _build_gap_table(comparison: Comparison) -> Table:
    """Tabulate each optimizer's final distance from the reference front, and its number of runs on a plateau."""
    status_counts = {} if comparison.is_noisy else outcome.count_convergence_statuses(comparison)
    rows: list[list[object]] = []
    if comparison.has_gaps:
        for label, final_values in comparison.final_values.items():
            gap = outcome.compute_reference_gap(comparison, label)
            plateau_count = None
            if status_counts:
                plateau_count = sum(status_counts[label][status] for status in outcome.PLATEAU_STATUSES)
            ratio_cell = create_percent_cell(gap.hypervolume_ratio)
            rows.append([label, len(final_values), ratio_cell, gap.epsilon, gap.covering_run_count, plateau_count])
    header = [
        "optimizer",
        "runs",
        "median share of its hypervolume",
        "median distance",
        "runs that match it",
        "runs that levelled off",
    ]
    empty_cells = (None, create_percent_cell(np.nan))
    nonempty_column_indices = [
        column for column in range(len(header)) if any(row[column] not in empty_cells for row in rows)
    ]
    return Table(
        _describe_gap_table(comparison),
        [header[column] for column in nonempty_column_indices],
        [[row[column] for column in nonempty_column_indices] for row in rows],
        name="gap",
    )


def _select_secondary_columns(comparison: Comparison) -> dict[str, str]:
    """Map each metric column of `study.runs`, except `comparison.measure`, to its heading in the medians table."""
    headings_by_column = {name: get_display_name(name) for name in comparison.strategy_values}
    if len(comparison.objectives) > 1:
        headings_by_column |= {name: get_display_name(name) for name in INDICATORS}
    elif comparison.uses_strategy_metric:
        objective_name = comparison.objectives[0].name
        headings_by_column[f"best_{objective_name}"] = f"best {objective_name} on the yardstick"
    headings_by_column.pop(comparison.measure, None)
    return headings_by_column | {"seconds": "seconds"}


def build_medians_table(study: Study, comparison: Comparison) -> Table:
    """Tabulate each optimizer's median of `comparison.measure` and of the secondary metrics, and the baseline."""
    headings_by_column = _select_secondary_columns(comparison)
    metric_name = format_study_metric_name(comparison)
    rows: list[list[object]] = []
    for label, final_values in comparison.final_values.items():
        interval = comparison.compute_median_interval(label)
        secondary_medians = [study.median(comparison.label, label, column) for column in headings_by_column]
        rows.append([label, len(final_values), comparison.compute_median(label), *interval, *secondary_medians])
    padding_cells = [None] * (len(INTERVAL_HEADINGS) + len(headings_by_column))
    rows.append(
        ["unevolved first generation", len(comparison.baseline_values), comparison.baseline_median, *padding_cells]
    )
    caption = (
        f"{comparison.label}: medians over each optimizer's runs, best first. The interval is that of the median "
        f"{metric_name}, and needs 6 runs."
    )
    if comparison.has_estimated_hypervolumes and comparison.measure != "hypervolume":
        caption += f" Hypervolumes are {ESTIMATE_NOTE}."
    header = ["optimizer", "runs", metric_name, *INTERVAL_HEADINGS, *headings_by_column.values()]
    return Table(caption, header, rows, name="summary")


def _build_tests_table(comparison: Comparison) -> Table:
    """Tabulate `comparison.tests`, one row per optimizer pair, with the better optimizer first."""
    rows = [
        [test.first, test.second, test.shift, test.low, test.high, test.superiority, test.p, test.p_holm]
        for test in comparison.tests
    ]
    caption = (
        f"{comparison.label}: Mann-Whitney tests of {format_study_metric_name(comparison)}, with Holm's correction "
        f"over all pairs. Two runs within {format_margin(comparison.margin)} of each other are tied."
    )
    if comparison.measure == "cross_play":
        caption += " Each p is at least that of a jackknife over the seeds, since all runs meet the same opponents."
    header = [
        "first",
        "second",
        "first is better by",
        *INTERVAL_HEADINGS,
        "probability of a win (A)",
        "p",
        "corrected p",
    ]
    return Table(caption, header, rows, name="tests", folded=len(rows) > MAX_EXPANDED_ROWS)


def _build_target_table(comparison: Comparison) -> Table:
    """Tabulate each optimizer's number of runs at the target, and its median and expected hitting time."""
    rows = []
    for label, final_values in comparison.final_values.items():
        time_cells = [
            Shown(hitting_time, f"{hitting_time:,.0f}" if np.isfinite(hitting_time) else "not reached")
            for hitting_time in comparison.compute_time_to_target(label)
        ]
        rows.append([label, comparison.count_runs_at_target(label), *time_cells, len(final_values)])
    caption = (
        f"{comparison.label}: evaluations to the target. {describe_target(comparison)} Runs that end short of it count "
        "too: the expected number is all evaluations spent short of the target, per run that reached it."
    )
    return Table(caption, ["optimizer", "runs that reached it", "median", "expected", "runs"], rows, name="target")


def _build_held_out_table(comparison: Comparison) -> Table:
    """Tabulate each optimizer's median scores against the training opponents and the held-out opponents."""
    objective_names = [objective.name for objective in comparison.objectives]
    rows = [[label, *medians] for label, medians in comparison.compute_held_out_medians().items()]
    caption = (
        f"{comparison.label}: against opponents that were not trained on. Medians over the runs, for the strategy "
        f"on each run's front that is best in {objective_names[0]}, and for the hypervolume of that whole front."
    )
    opponent_set_names = ("yardstick" if comparison.reference_problem else "trained", "unseen")
    score_headings = [
        f"{name}, {opponent_set_name}" for opponent_set_name in opponent_set_names for name in objective_names
    ]
    return Table(caption, ["optimizer", *score_headings, "hypervolume, unseen"], rows, name="held-out")


def _build_progress_table(comparison: Comparison) -> Table:
    """Tabulate each optimizer's number of coevolving runs in each progress class."""
    class_names = get_args(ProgressClass)
    rows = [
        [label, *(sum(progress.progress_class == name for progress in classifications) for name in class_names)]
        for label, classifications in outcome.classify_runs(comparison).items()
    ]
    return Table(f"{comparison.label}: how the runs went.", ["optimizer", *class_names], rows, name="courses")


def build_comparison_tables(study: Study, comparison: Comparison) -> list[Table]:
    """Return the nonempty result tables of `comparison`, or [] if its runs are not comparable."""
    if not comparison.is_comparable:
        return []
    tables = [
        build_medians_table(study, comparison),
        _build_gap_table(comparison),
        _build_tests_table(comparison),
        _build_held_out_table(comparison),
        _build_progress_table(comparison),
    ]
    if comparison.has_hitting_times and (comparison.has_explicit_target or comparison.run_count > 1):
        tables.append(_build_target_table(comparison))
    return [table for table in tables if table.rows]


def build_settings_table(comparison: Comparison) -> Table:
    """Tabulate the options of the problem and of each optimizer, and the package versions."""
    first_runs = {label: runs[0] for label, runs in comparison.results.items()}
    versions = next(iter(first_runs.values())).versions
    rows = [
        [comparison.label, comparison.problem.name, format_options(comparison.problem.options)],
        *([label, run.optimizer, format_options(run.optimizer_options)] for label, run in first_runs.items()),
        ["versions", "", format_options(versions).replace('"', "")],
    ]
    return Table("The settings in effect.", ["label", "name", "options"], rows, folded=True)
