"""Sentences that describe how a study compares its runs: the metric, the opponents, the reference and the target."""

import numpy as np

from gameopt.analysis import outcome
from gameopt.analysis.comparison import Comparison
from gameopt.core.fronts.hypervolume import MAX_ALWAYS_EXACT_OBJECTIVES
from gameopt.plotting.labels import ESTIMATE_NOTE, format_study_metric_name
from gameopt.report.formatting import format_count, format_margin, format_point
from gameopt.report.tables import create_percent_cell, shown


def format_scoring_clause(comparison: Comparison) -> str:
    """Return a clause, with its leading comma, that names the evaluation opponents of `comparison`."""
    opponents_text = "in the game that the runs searched"
    if comparison.reference_problem:
        opponents_text = "against the yardstick's fixed opponents"
    elif isinstance(opponents := comparison.problem.options.get("opponents"), str):
        opponents_text = f"against the opponents that the runs trained on ({opponents})"
    return f", scored {'by fresh samples ' if comparison.is_noisy else ''}{opponents_text}"


def format_reference_name(comparison: Comparison) -> str:
    """Return the name of the reference front or score of `comparison`, with its proof status."""
    noun = "front" if len(comparison.objectives) > 1 else "score"
    if comparison.known_front is None:
        return f"the best {noun} of this study's runs together"
    if comparison.proven_epsilon is None:
        return f"the best-known {noun}"
    if comparison.proven_epsilon > 0:
        return f"the best-known {noun} (proven within {comparison.proven_epsilon:g} of the optimum)"
    return f"the proven optimal {noun}"


def describe_target(comparison: Comparison) -> str:
    """State when a run has reached the target of `comparison`, and whether the study file specifies it."""
    relation_text = "at least" if comparison.sign > 0 else "at most"
    verb = "stays" if comparison.problem.coevolving else "is"
    metric_name = format_study_metric_name(comparison)
    text = f"A run reaches it once its {metric_name} {verb} {relation_text} {shown(comparison.target)}"
    hypervolume_ratio = (
        np.nan if comparison.known_front is None else outcome.compute_target_hypervolume_ratio(comparison)
    )
    if not np.isnan(hypervolume_ratio):
        text += (
            f", which is {create_percent_cell(hypervolume_ratio).text} of the hypervolume of "
            f"{format_reference_name(comparison)}"
        )
    if comparison.has_explicit_target:
        return f"{text}. The study's file sets this target."
    return (
        f"{text}. The study's file sets no target, so this is the median final value of all its runs: reaching it "
        "means only doing as well as a typical run here."
    )


def _describe_indicators(comparison: Comparison) -> str:
    reference_name = format_reference_name(comparison)
    reference_point_text = format_point(comparison.evaluation_problem.objectives, comparison.reference_point)
    derivation_note = (
        "" if comparison.has_explicit_reference_point else f", a tenth beyond the worst of {reference_name}"
    )
    return (
        "A run's front holds the trade-offs that nothing else it found beats in every objective. Its hypervolume is "
        f"the volume of scores that it beats, measured from the reference point ({reference_point_text})"
        f"{derivation_note}. IGD+ and epsilon are its mean and its largest shortfall, in the game's units, from the "
        f"{format_count(len(comparison.reference_front), 'point')} of {reference_name}."
    )


def describe_method(comparison: Comparison) -> str:
    """State the budget, the metric and the margin of `comparison`, and define the quantities that it reports."""
    direction = "higher" if comparison.sign > 0 else "lower"
    sentences = [
        f"Each run has a budget of {comparison.budget:,} evaluations, and is judged by its "
        f"{format_study_metric_name(comparison)} ({direction} is better). Two runs are tied if they differ by at most "
        f"{format_margin(comparison.margin)}, the practical margin."
    ]
    if comparison.has_fronts and len(comparison.objectives) > 1:
        sentences.append(_describe_indicators(comparison))
    if comparison.reference_problem:
        sentences.append(
            f"The yardstick (version {comparison.evaluation_problem.version}) is a fixed set of benchmark opponents. "
            "Each run's last population is scored against it, so that runs can be compared."
        )
    if comparison.strategy_values:
        sentences.append("A run's strategy is its hall of fame's mixture, or else its last champion.")
    if "exploitability" in comparison.strategy_values:
        sentences.append("Its exploitability is what a best reply gains against it.")
    if cross_play := comparison.cross_play:
        sentences.append(
            f"Its cross-play payoff is its mean against the strategies of {len(cross_play.opponent_indices)} runs, "
            f"but for those of its own seed. These measurements took {comparison.measurement_match_count:,} matches, "
            "outside the budgets."
        )
    if comparison.is_noisy:
        sentences.append("Scores are means of fresh samples, which took no part in choosing the genomes.")
    if len(comparison.objectives) > MAX_ALWAYS_EXACT_OBJECTIVES:
        sentences.append(
            f"The hypervolume of a front that is too large to measure exactly is {ESTIMATE_NOTE}, without bias."
        )
    return " ".join(sentences)
