"""The explorers of a run and of a study's problem, with the game's rule text for each point."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from hashlib import sha256

import numpy as np

from gameopt.core.fronts.pareto import front_rows
from gameopt.core.result import Result

from .explorer import Explorer, Series, build_explorer
from .items import Section, collect_items
from .tables import Table
from .text import has_reference_problem

MAX_STUDY_POINTS = 500
MAX_RULE_CHARACTERS = 2000
RULES_SECTION_KEY = "rules of points"
"""The key of the stored section that holds the rule texts. It is never rendered as a section."""


def _get_front_file_name(result: Result) -> str:
    return "yardstick.csv" if has_reference_problem(result) else "front.csv"


def build_run_series(result: Result) -> Series:
    """Return the comparable front of `result` as a series."""
    X, F = result.comparable_front()
    standard_errors = result.standard_errors
    if result.coevolution and has_reference_problem(result):
        recommendation = result.coevolution.recommendation
        standard_errors = recommendation.standard_errors if recommendation and result.noisy else None
    origins = [f"row {row + 1} of {_get_front_file_name(result)}" for row in range(len(F))]
    return Series(result.optimizer, F, X, origins, result.judged_on.space.format_in_full, standard_errors)


def build_pooled_series(label: str, runs: Sequence[Result]) -> Series:
    """Return the nondominated points of all `runs` or, with one objective, each run's best point."""
    problem = runs[0].judged_on
    genomes, fronts = zip(*map(Result.comparable_front, runs), strict=True)
    X = np.vstack(genomes)
    F = np.vstack(fronts)
    origins = [
        f"seed {run.seed}, row {row + 1} of that run's front"
        for run, front in zip(runs, fronts, strict=True)
        for row in range(len(front))
    ]
    row_indices = front_rows(F, problem.objectives) if len(problem.objectives) > 1 else np.arange(len(F))
    return Series(
        label, F[row_indices], X[row_indices], [origins[row] for row in row_indices], problem.space.format_in_full
    )


def _hash_genome(genome_text: str) -> str:
    return sha256(genome_text.encode()).hexdigest()[:16]


def _truncate_rules(text: str) -> str:
    return text if len(text) <= MAX_RULE_CHARACTERS else f"{text[:MAX_RULE_CHARACTERS]}… (the rest is cut off)"


def build_rules_section(rule_texts: Iterable[tuple[str, str]]) -> Section:
    """Return the section that stores `rule_texts`, which are pairs of a formatted genome and its rules."""
    rows = [[_hash_genome(genome_text), _truncate_rules(text)] for genome_text, text in rule_texts]
    return Section(RULES_SECTION_KEY, "", [Table("", ["genome's hash", "rules"], rows)])


def _create_rules_lookup(plugin_sections: Sequence[Section]) -> Callable[[str], str]:
    """Return a function from a formatted genome to its rule text in `plugin_sections`, or to ""."""
    tables = [item for item in collect_items(plugin_sections, RULES_SECTION_KEY) if isinstance(item, Table)]
    rule_texts_by_hash = {genome_hash: str(text) for table in tables for genome_hash, text in table.rows}
    return lambda genome_text: rule_texts_by_hash.get(_hash_genome(genome_text), "")


def _describe_opponents(result: Result) -> str:
    if has_reference_problem(result):
        return " Scores are against the yardstick, the fixed benchmark opponents."
    return " Scores are against the run's own last population." if result.problem.coevolving else ""


def build_run_explorers(result: Result, plugin_sections: Sequence[Section] = ()) -> list[Explorer]:
    """Return a list with the explorer of the front of `result`, or [] if it has no feasible genome."""
    series = build_run_series(result)
    if not len(series.F):
        return []
    objectives = result.judged_on.objectives
    subject = "front" if len(objectives) > 1 else "best genome"
    verb = "ended with" if result.coevolution else "found"
    caption = f"The {subject} that {result.optimizer} {verb} in this run, from {_get_front_file_name(result)}."
    caption += _describe_opponents(result)
    if result.by_role:
        caption += f" It is that of the role {next(iter(result.by_role))}."
    return [build_explorer([series], objectives, caption=caption, get_rules=_create_rules_lookup(plugin_sections))]


def build_study_explorers(
    runs_by_optimizer: Mapping[str, Sequence[Result]], plugin_sections: Sequence[Section] = ()
) -> list[Explorer]:
    """Return a list with the explorer of the pooled fronts of `runs_by_optimizer`, or [] if all are empty."""
    fronts = [build_pooled_series(label, runs) for label, runs in runs_by_optimizer.items()]
    if not any(len(series.F) for series in fronts):
        return []
    first_run = next(iter(runs_by_optimizer.values()))[0]
    objectives = first_run.judged_on.objectives
    caption = "The best genome of each run."
    if len(objectives) > 1:
        caption = "For each optimizer, the points of all its runs that no other of its points dominates."
    caption += _describe_opponents(first_run)
    return [build_explorer(fronts, objectives, (), caption, _create_rules_lookup(plugin_sections), MAX_STUDY_POINTS)]
