"""The tables of a run, for the terminal, its report and its CSV files."""

from gameopt.analysis.convergence import Convergence
from gameopt.analysis.progress import classify_progress
from gameopt.analysis.rounding import (
    estimate_score_resolutions,
    round_genomes_to_zero,
    round_to_zero,
    without_rounding,
    zeroed,
)
from gameopt.core.fronts.indicators import hypervolume, is_hypervolume_exact
from gameopt.core.objectives import get_cost_signs, maximize
from gameopt.core.result import ProblemRecord, Result
from gameopt.core.typing import Array
from gameopt.io.genome_files import tabulate_genomes
from gameopt.plotting.labels import ESTIMATE_NOTE, format_run_metric_name
from gameopt.report.formatting import format_count, format_options, format_point
from gameopt.report.tables import Shown, Table, shown
from gameopt.report.text import describe_convergence, describe_front, describe_gap
from gameopt.storage.file_system import build_file_stems

MAX_GENOME_CHARACTERS = 80
"""The table of extremes refers to front.csv for a longer genome."""

type _SummaryRows = list[tuple[str, str]]


def _format_hypervolume(problem: ProblemRecord, F: Array) -> str:
    """Format the hypervolume of `F` with its reference point, or return "" if `problem` defines none."""
    if problem.reference_point is None or len(problem.objectives) == 1:
        return ""
    volume = hypervolume(F, problem.objectives, problem.reference_point)
    estimate_note = "" if is_hypervolume_exact(F, problem.objectives, problem.reference_point) else f", {ESTIMATE_NOTE}"
    return f"{shown(volume)}{estimate_note} (reference: {format_point(problem.objectives, problem.reference_point)})"


def _summarize_front(result: Result) -> _SummaryRows:
    """Return rows for the point count and hypervolume of `result.F`, or of its reference scores if coevolving."""
    point_count_text = format_count(len(result.F), "point") if len(result.F) else "nothing feasible"
    if not result.problem.coevolving:
        return [("Front", point_count_text), ("Hypervolume", _format_hypervolume(result.problem, result.F))]
    rows = [("Front of the last generation", point_count_text)]
    if result.coevolution and (reference_problem := result.coevolution.yardstick) and len(result.F):
        objectives = reference_problem.objectives
        F = round_to_zero(result.comparable_front()[1], estimate_score_resolutions(result, comparable=True))
        for objective, row in zip(objectives, (F * get_cost_signs(objectives)).argmin(axis=0), strict=True):
            point_text = f"{format_point(objectives, F[row])} (row {row + 1} of yardstick.csv)"
            rows.append((f"Yardstick, best in {objective.name}", point_text))
        rows.append(("Yardstick hypervolume", _format_hypervolume(reference_problem, F)))
    return rows


def _summarize_strategy(result: Result) -> _SummaryRows:
    """Return rows for the held-out scores, the exploitability and the mixture, where `result` has them."""
    rows = []
    if (held_out_F := result.measurements.get("held_out")) is not None and len(held_out_F):
        problem = (result.coevolution and result.coevolution.yardstick) or result.problem
        file_name = "yardstick.csv" if result.problem.coevolving else "front.csv"
        rows.append(("Unseen opponents", f"{format_point(problem.objectives, held_out_F[0])} (row 1 of {file_name})"))
    if (exploitability_curve := result.measurements.get("exploitability")) is not None:
        first_value, final_value = zeroed(exploitability_curve[[0, -1], 1], exploitability_curve[0, 1]).tolist()
        rows.append(("Exploitability", f"{shown(final_value)} (first generation: {shown(first_value)})"))
    if len(result.mixture.X) > 1:
        rows.append(("Strategy", f"a mixture of {len(result.mixture.X)} genomes (mixture.csv)"))
    return rows


def _describe_progress_class(convergence: Convergence) -> str:
    progress = classify_progress(convergence)
    if progress.is_from_metric:
        return f"{progress.progress_class} (from its {format_run_metric_name(convergence)})"
    match_count = int(convergence.result.measurements["measuring_matches"])
    return f"{progress.progress_class} (from {match_count:,} more matches)"


def build_summary_table(result: Result, include_convergence: bool = True) -> Table:
    """Tabulate the cost and scores of `result` and, if `include_convergence` is true, its convergence and gap."""
    rows = [("Problem", result.problem.name)]
    if result.by_role:
        rows.append(("Roles", f"{', '.join(result.by_role)}. Scores here are the first's"))
    rows += [
        ("Optimizer", f"{result.optimizer}, seed {result.seed}"),
        ("Evaluations", f"{result.evaluations:,} of {result.budget:,} ({result.stop_reason})"),
        ("Cost", f"{result.matches:,} matches in {result.seconds:.3g} s"),
        *_summarize_front(result),
        *_summarize_strategy(result),
    ]
    convergence = Convergence(result)
    if "ciao" in result.measurements:
        rows.append(("Course", _describe_progress_class(convergence)))
    if include_convergence:
        rows.append(("Convergence", describe_convergence(convergence)))
        if convergence.gap and not convergence.metric.is_strategy_metric:
            rows.append(("Gap", describe_gap(convergence)))
    rows += [("Note", note) for note in result.notes]
    return Table("", ["", ""], [(name, text) for name, text in rows if text])


def _create_estimate_cell(mean: float, standard_error: float) -> Shown:
    """Return a cell for `mean` ± `standard_error`, which is NaN for a single sample."""
    return Shown(
        mean, f"{shown(mean)} ± {standard_error:.2g}" if standard_error >= 0 else f"{shown(mean)} (one sample)"
    )


def build_extremes_table(result: Result) -> Table:
    """Tabulate the best genome of `result` in each objective."""
    result = without_rounding(result)
    objective_names = [objective.name for objective in result.objectives]
    best_indices = (result.F * get_cost_signs(result.objectives)).argmin(axis=0).tolist() if len(result.F) else []
    rows = []
    for name, best_index in zip(objective_names, best_indices, strict=False):
        scores = result.F[best_index].tolist()
        if result.standard_errors is not None:
            scores = list(map(_create_estimate_cell, scores, result.standard_errors[best_index], strict=True))
        genome_text = result.problem.space.format(round_genomes_to_zero(result)[best_index])
        if len(genome_text) > MAX_GENOME_CHARACTERS:
            genome_text = f"row {best_index + 1} of front.csv"
        rows.append([name, *scores, genome_text])
    return Table("", ["best in", *objective_names, "genome"], rows)


def build_front_table(result: Result) -> Table:
    """Tabulate the genomes, scores and any standard errors of the front of `result`, as in front.csv."""
    problem = result.problem
    header, rows = tabulate_genomes(problem.space, problem.gene_labels, problem.objectives, result.X, result.F)
    if result.standard_errors is not None:
        header += [f"{objective.name}_standard_error" for objective in result.objectives]
        rows = [row + errors for row, errors in zip(rows, result.standard_errors.tolist(), strict=True)]
    return Table(f"As in front.csv: {describe_front(result)}.", header, rows, folded=True)


def build_genome_tables(result: Result) -> dict[str, Table]:
    """Return the genome tables of `result` by file stem, one set per role. "front" is the first role's front."""
    tables_by_stem = {"front": build_front_table(result)}
    if result.coevolution and (problem := result.coevolution.yardstick):
        X, F = result.comparable_front()
        tables_by_stem["yardstick"] = Table(
            "", *tabulate_genomes(problem.space, problem.gene_labels, problem.objectives, X, F)
        )
    if len(result.mixture.X) > 1:
        problem = result.problem
        X, weights = result.mixture
        header, rows = tabulate_genomes(problem.space, problem.gene_labels, [maximize("weight")], X, weights[:, None])
        tables_by_stem["mixture"] = Table("", header, rows)
    for role, stem in build_file_stems(list(result.by_role)).items():
        tables_by_stem |= {f"{name}-{stem}": table for name, table in build_genome_tables(result.by_role[role]).items()}
    return tables_by_stem


def build_settings_table(result: Result) -> Table:
    """Tabulate the options and package versions that reproduce `result`."""
    rows = [
        (result.problem.name, format_options(result.problem.options)),
        (result.optimizer, format_options(result.optimizer_options)),
        ("versions", ", ".join(f"{name} {version}" for name, version in result.versions.items())),
    ]
    return Table("With the seed and the budget, these settings repeat the run.", ["", ""], rows)
