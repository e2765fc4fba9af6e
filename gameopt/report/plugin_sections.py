"""A game's report hooks. They may run matches, so each is called once and its sections are cached on disk."""

import json
import numbers
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np

from gameopt.core.capabilities import get_hook, resolve_capabilities
from gameopt.core.errors import GameoptError
from gameopt.core.objectives import Objective
from gameopt.core.problem import Problem
from gameopt.core.redaction import redact_text
from gameopt.core.result import Result
from gameopt.core.typing import Array
from gameopt.plotting.style import styled
from gameopt.storage.file_system import write_atomically

from .explorer import MAX_POINTS, Series
from .explorer_series import MAX_STUDY_POINTS, build_pooled_series, build_rules_section, build_run_series
from .items import Picture, RenderedFigure, ReportItem, Section
from .manifest import PLUGIN_SECTIONS_FILE
from .section_codec import decode_object, encode_object
from .tables import Shown, Table

if TYPE_CHECKING:
    from gameopt.analysis.study import Study

type PluginSections = dict[str, list[Section]]
"""The sections from each game's hooks, by problem label."""


@runtime_checkable
class RunReporter(Protocol):
    """A game that adds sections to the report of a run."""

    def report_sections(self, result: Result) -> Sequence[Section]:
        """Return sections for `result`. One with the key "front", "progress" or "genes" replaces the standard one.

        The items of a section with the key "conclusion" are inserted at the start of the summary.
        """


@runtime_checkable
class ComparisonReporter(Protocol):
    """A game that adds items to its section of a study's report."""

    def study_parts(self, results: Mapping[str, Sequence[Result]]) -> Sequence[str | Table | Picture]:
        """Return items for `results`, which maps each optimizer's label to its runs."""


@runtime_checkable
class OverviewReporter(Protocol):
    """A game that adds items to the first section of a study's report."""

    def study_overview(self, study: Study) -> Sequence[str | Table | Picture]:
        """Return items for `study`. This hook is called once for each problem class."""


@runtime_checkable
class GenomeReporter(Protocol):
    """A game that describes its strategies as text."""

    def rule_texts(self, X: Array) -> Sequence[str]:
        """Return a short text, or "", for each genome in `X`. The explorer shows it when that point is pinned."""


def _is_hook_obsolete(problem: object, hook_name: str) -> bool:
    """Return whether `problem` inherits `hook_name` from a base class whose scoring method it overrides."""
    return isinstance(problem, Problem) and hook_name in resolve_capabilities(problem).obsolete_hooks


def _normalize_cell(value: object) -> Any:
    """Convert `value` to a built-in bool, int or float, to None, to a `Shown` of one, or otherwise to redacted text."""
    if isinstance(value, Shown):
        return Shown(_normalize_cell(value.value), str(value.text))
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    return None if value is None else redact_text(str(value))


def _normalize_item(item: object) -> str | Table | RenderedFigure:
    """Convert `item` from a hook to a form that `encode_object` can store."""
    if isinstance(item, Picture):
        return item.drawn()
    if isinstance(item, Table):
        return replace(
            item,
            caption=redact_text(str(item.caption)),
            header=list(map(str, item.header)),
            rows=[list(map(_normalize_cell, row)) for row in item.rows],
            folded=bool(item.folded),
        )
    if isinstance(item, str):
        return redact_text(item)
    raise GameoptError(
        f"A report hook must return items of type str, Table or Picture, got type(item)={type(item).__name__}."
    )


def _build_section(key: str, title: str, items: Sequence[ReportItem]) -> Section:
    return Section(key, title, [_normalize_item(item) for item in items])


def _call_description_hook(problem: object) -> Section:
    text = get_hook(problem, "describe_game")() if isinstance(problem, Problem) else ""
    if not isinstance(text, str):
        raise GameoptError(f"describe_game must return text (str), got {type(text).__name__}.")
    paragraphs = [" ".join(paragraph.split()) for paragraph in text.split("\n\n") if paragraph.strip()]
    return _build_section("description", "The game", paragraphs)


def _call_rules_hook(
    problem: object, fronts: Sequence[Series], objectives: Sequence[Objective], max_points: int
) -> list[Section]:
    """Return a section with the rule texts of the points that an explorer of `fronts` shows, or [] if there is none."""
    if not isinstance(problem, GenomeReporter) or _is_hook_obsolete(problem, "rule_texts"):
        return []
    rule_texts = []
    for series in fronts:
        X = np.asarray(series.genomes)[series.select_rows(objectives, max_points)]
        texts = list(map(str, problem.rule_texts(X))) if len(X) else []
        if len(texts) != len(X):
            raise GameoptError(f"rule_texts must return one text per genome, got {len(texts)} for {len(X)} genomes.")
        rule_texts += [(series.format_genome(genome), text) for genome, text in zip(X, texts, strict=True) if text]
    return [build_rules_section(rule_texts)] if rule_texts else []


@styled
def call_run_hooks(problem: object, result: Result) -> list[Section]:
    """Return the sections that `problem` adds to the report of `result`. The first has the key "description"."""
    sections = []
    if isinstance(problem, RunReporter) and not _is_hook_obsolete(problem, "report_sections") and len(result.X):
        sections = [
            _build_section(section.key, section.title, section.parts) for section in problem.report_sections(result)
        ]
    return [
        _call_description_hook(problem),
        *sections,
        *_call_rules_hook(problem, [build_run_series(result)], result.judged_on.objectives, MAX_POINTS),
    ]


def _call_comparison_hooks(problem: object, runs_by_optimizer: Mapping[str, Sequence[Result]]) -> list[Section]:
    """Return the sections that `problem` adds for those runs in `runs_by_optimizer` that have a feasible genome."""
    feasible_results = {
        label: feasible_runs
        for label, runs in runs_by_optimizer.items()
        if (feasible_runs := [run for run in runs if len(run.X)])
    }
    if not feasible_results:
        return []
    sections = []
    if isinstance(problem, ComparisonReporter) and not _is_hook_obsolete(problem, "study_parts"):
        sections.append(_build_section("comparison", "", problem.study_parts(feasible_results)))
    pooled_fronts = [build_pooled_series(label, runs) for label, runs in feasible_results.items()]
    objectives = next(iter(feasible_results.values()))[0].judged_on.objectives
    return sections + _call_rules_hook(problem, pooled_fronts, objectives, MAX_STUDY_POINTS)


@styled
def call_study_hooks(problems: Mapping[str, object], study: Study) -> PluginSections:
    """Return the sections, with keys such as "description", "overview" and "comparison", for each of `problems`."""
    sections_by_problem = {label: [_call_description_hook(problem)] for label, problem in problems.items()}
    last_label_by_class = {type(problem): label for label, problem in problems.items()}
    for label in last_label_by_class.values():
        problem = problems[label]
        if isinstance(problem, OverviewReporter) and not _is_hook_obsolete(problem, "study_overview"):
            sections_by_problem[label].append(_build_section("overview", "", problem.study_overview(study)))
    for label, problem in problems.items():
        if label in study.comparisons:
            sections_by_problem[label] += _call_comparison_hooks(problem, study.comparisons[label].results)
    return sections_by_problem


def write_plugin_sections(directory: Path, results_hash: str, sections: PluginSections) -> None:
    """Store `sections` in `directory` as JSON, under the `results_hash` of the results that they show."""
    text = json.dumps({results_hash: list(sections.items())}, default=encode_object)
    write_atomically(directory / PLUGIN_SECTIONS_FILE, text.encode())


def read_plugin_sections(directory: Path, results_hash: str) -> PluginSections:
    """Return the sections stored in `directory`, or {} if they are unreadable or have another `results_hash`."""
    with suppress(OSError, KeyError, TypeError, ValueError):
        return dict(
            json.loads((directory / PLUGIN_SECTIONS_FILE).read_bytes(), object_hook=decode_object)[results_hash]
        )
    return {}
