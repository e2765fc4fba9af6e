"""The sections of a run's report."""

from collections.abc import Sequence
from dataclasses import replace

from gameopt.analysis.convergence import Convergence
from gameopt.analysis.rounding import round_genomes_to_zero, without_rounding
from gameopt.core.objectives import Objective
from gameopt.core.result import Result
from gameopt.plotting.labels import format_known_front_label
from gameopt.plotting.style import styled
from gameopt.report.explorer_series import RULES_SECTION_KEY, build_run_explorers
from gameopt.report.items import Section, add_name_prefix
from gameopt.report.tables import Table
from gameopt.report.text import describe_convergence, describe_front, describe_gap, has_reference_problem

from .figures import build_coevolution_items, build_gene_picture, build_progress_pictures, front_picture
from .tables import build_extremes_table, build_front_table, build_settings_table, build_summary_table

FRONT_DEFINITION = (
    "A front holds the genomes that no other dominates: none is as good in every objective and better in one."
)
HYPERVOLUME_DEFINITION = "The hypervolume is the size of the region between a front and a poor reference point."


def _build_convergence_section(convergence: Convergence) -> Section:
    paragraphs = [describe_convergence(convergence), describe_gap(convergence)]
    if convergence.is_measured and convergence.metric.name == "hypervolume":
        paragraphs.append(f"{FRONT_DEFINITION} {HYPERVOLUME_DEFINITION}")
    return Section("verdict", "Did the run converge?", list(filter(None, paragraphs)))


def _describe_objective(objective: Objective) -> str:
    phrase = f"{'maximizes' if objective.maximized else 'minimizes'} “{objective.name}”"
    return f"{phrase} ({objective.label})" if objective.label else phrase


def _describe_objectives(result: Result) -> str:
    *phrases, last_phrase = map(_describe_objective, result.objectives)
    return f"The run {', '.join(phrases)}{' and ' if phrases else ''}{last_phrase}."


def _build_extremes_items(result: Result) -> list[Table]:
    """Return a list with the captioned table of the best genome in each objective, or [] if the front is empty."""
    if not len(result.F):
        return []
    prefix = "The ends of" if len(result.objectives) > 1 else "This is"
    error_note = "" if result.standard_errors is None else " After ± comes the standard error."
    return [replace(build_extremes_table(result), caption=f"{prefix} {describe_front(result)}.{error_note}")]


def _build_front_section(result: Result) -> Section:
    if len(result.objectives) == 1 or not len(result.F):
        return Section("front", "The best genome", [])
    caption = f"This is {describe_front(result)}."
    if result.coevolution:
        if has_reference_problem(result):
            caption += " The front on the yardstick is another set, with other scores."
        return Section("front", "The last generation's front", [front_picture(result, caption)])
    known_front = result.measurements.get("known_front")
    figure_item = front_picture(
        result, caption, known=known_front, known_label=format_known_front_label(Convergence(result))
    )
    return Section("front", "The run's front", [figure_item])


def _build_explorer_section(result: Result, plugin_sections: Sequence[Section]) -> Section:
    subject = "front" if len(result.judged_on.objectives) > 1 else "best genome"
    title = f"The {subject} on the yardstick" if has_reference_problem(result) else f"Explore the {subject}"
    return Section("explore", title, build_run_explorers(result, plugin_sections))


def _build_progress_section(convergence: Convergence) -> Section:
    return Section("progress", "Progress", build_progress_pictures(convergence))


def _build_genes_section(result: Result) -> Section:
    item = build_gene_picture(result) or "The genes were not measured. See gameopt.gene_effects."
    return Section("genes", "Genes", [item])


def _build_rounded_front_table(result: Result) -> Table:
    return build_front_table(replace(result, X=round_genomes_to_zero(result)))


def _build_role_section(role: str, role_result: Result) -> Section:
    """Return the section for `role` from `role_result`. The standard sections cover only the first role."""
    result = without_rounding(role_result)
    figure_items = [*_build_front_section(result).parts, *build_progress_pictures(Convergence(result))]
    table = replace(_build_rounded_front_table(result), caption=f"For this role, {describe_front(result)}.")
    items = [*_build_extremes_items(result), *add_name_prefix(figure_items, role), table]
    return Section(f"role {role}", f"The role {role}", items)


@styled
def build_run_sections(result: Result, plugin_sections: Sequence[Section]) -> list[Section]:
    """Return the nonempty sections for `result`. Each of `plugin_sections` replaces a standard one or is appended."""
    overrides_by_key = {section.key: section for section in plugin_sections if section.key != RULES_SECTION_KEY}
    description_items = overrides_by_key.pop("description").parts if "description" in overrides_by_key else []
    conclusion_items = overrides_by_key.pop("conclusion").parts if "conclusion" in overrides_by_key else []
    convergence = Convergence(result)
    result = without_rounding(result)
    summary_table = build_summary_table(result, include_convergence=False)
    sections = [
        _build_convergence_section(convergence),
        Section("description", "The game", [*description_items, _describe_objectives(result)]),
        Section("summary", "Summary", [*conclusion_items, summary_table, *_build_extremes_items(result)]),
        overrides_by_key.pop("front") if "front" in overrides_by_key else _build_front_section(result),
        _build_explorer_section(result, plugin_sections),
        overrides_by_key.pop("progress") if "progress" in overrides_by_key else _build_progress_section(convergence),
        Section("course", "Did it progress?", build_coevolution_items(convergence)),
        *(_build_role_section(role, role_result) for role, role_result in list(result.by_role.items())[1:]),
    ]
    if "genes" not in overrides_by_key and len(result.X):
        sections.append(_build_genes_section(result))
    sections += overrides_by_key.values()
    sections.append(Section("record", "Record", [build_settings_table(result), _build_rounded_front_table(result)]))
    return [section for section in sections if section.parts]
