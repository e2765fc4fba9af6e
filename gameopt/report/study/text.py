"""Sentences that state the outcome of a study: which optimizers are best, and with what significance."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from gameopt.analysis import outcome
from gameopt.analysis.comparison import Comparison
from gameopt.analysis.statistics import ALPHA, PairTest
from gameopt.analysis.study import Study
from gameopt.plotting.labels import format_study_metric_name
from gameopt.report.formatting import format_count, format_margin, format_point, join_names
from gameopt.report.tables import shown

from .rankings import describe_suite_ranking

MAX_LISTED_TESTS = 5


def _describe_tie_cause(comparison: Comparison, tied_value: float) -> str:
    if not any(len(F) for fronts in comparison.fronts.values() for F in fronts):
        return "no run found a feasible genome"
    if np.isnan(tied_value):
        return f"their {format_study_metric_name(comparison)} cannot be computed. State another measure"
    if comparison.measure == "hypervolume" and tied_value == 0:
        reference_point_text = format_point(comparison.evaluation_problem.objectives, comparison.reference_point)
        return (
            f"no run passes the reference point ({reference_point_text}). "
            "State a poorer reference_point, or another measure"
        )
    is_exact_tie = all((values == tied_value).all() for values in comparison.final_values.values())
    margin_note = "" if is_exact_tie else f", within the margin of {format_margin(comparison.margin)}"
    return f"every run of every optimizer ends at {shown(tied_value)}{margin_note}"


def _describe_mismatched_objectives(comparison: Comparison) -> list[str]:
    """Return a sentence for each group of optimizers that optimized an objective other than the ranking's metric."""
    labels_by_objective: dict[str | None, list[str]] = {}
    for label, objective_name in outcome.find_mismatched_objectives(comparison).items():
        labels_by_objective.setdefault(objective_name, []).append(label)
    criterion = f"{len(comparison.objectives)} objectives" if comparison.metric.is_indicator else comparison.measure
    return [
        f"{join_names(labels)} optimized only {objective_name or 'one weighted sum'}, "
        f"but {'is' if len(labels) == 1 else 'are'} ranked on {criterion}."
        for objective_name, labels in labels_by_objective.items()
    ]


def _describe_effect_size(comparison: Comparison, test: PairTest) -> str:
    """Describe the median of `test.second`, and by how much the best optimizer exceeds it."""
    text = (
        f"against {shown(comparison.compute_median(test.second))} for {test.second}. "
        f"One of its runs beats one of {test.second}'s with probability {test.superiority:.0%}"
    )
    if test.shift > comparison.margin and not np.isnan(test.low):
        text += f", typically by {shown(test.shift)} (95% interval {shown(test.low)} to {shown(test.high)})"
    return text


def _describe_inconclusive_tests(
    comparison: Comparison, runner_up_test: PairTest, inconclusive_tests: Sequence[PairTest]
) -> str:
    """Describe why `inconclusive_tests` are not significant: too few seeds, or their corrected p-values."""
    (best_label, best_values), (_, runner_up_values), *_ = comparison.final_values.items()
    if runner_up_test.least_p >= ALPHA and runner_up_test in inconclusive_tests:
        return (
            f"With {min(len(best_values), len(runner_up_values))} runs there are too few seeds to tell: "
            f"the corrected p could not be expected below {ALPHA}, whatever the results"
        )
    labels_text = ", ".join(
        f"{test.second} (corrected p = {test.p_holm:.2g})" for test in inconclusive_tests[:MAX_LISTED_TESTS]
    )
    return (
        f"{best_label} is not shown to be better than {labels_text}"
        f"{' and others' if inconclusive_tests[MAX_LISTED_TESTS:] else ''}"
    )


def _describe_ranking(comparison: Comparison) -> str:
    """Describe the best optimizer in `comparison`: its median, effect size against the second, and p-value."""
    best_label, best_values = next(iter(comparison.final_values.items()))
    prefix = f"On {comparison.label}"
    median_text = f"a median {format_study_metric_name(comparison)} of {shown(comparison.compute_median(best_label))}"
    if len(comparison.final_values) == 1:
        run_count_text = format_count(len(best_values), "run")
        return f"{prefix}, {best_label} is the only optimizer with results: {median_text} over {run_count_text}."
    if outcome.are_all_runs_tied(comparison):
        return f"{prefix} all are tied: {_describe_tie_cause(comparison, best_values[0])}."
    pair_tests = outcome.list_best_optimizer_tests(comparison)
    runner_up_test = pair_tests[0]
    effect_text = f"{median_text}, {_describe_effect_size(comparison, runner_up_test)}"
    inconclusive_tests = outcome.list_inconclusive_tests(comparison)
    if not inconclusive_tests:
        return (
            f"{prefix}, {best_label} wins with {effect_text}. "
            f"Against every other optimizer, the corrected p is at most {max(test.p_holm for test in pair_tests):.2g}."
        )
    if len(tied_labels := outcome.list_best_optimizers(comparison)) > 1:
        text = f"{join_names(tied_labels)} are tied, with {median_text} (margin: {format_margin(comparison.margin)})"
    else:
        text = f"{best_label} {'comes first with' if runner_up_test.superiority > 0.5 else 'has'} {effect_text}"
    significance_text = _describe_inconclusive_tests(comparison, runner_up_test, inconclusive_tests)
    return f"{prefix} there is no clear winner. {text}. {significance_text}."


def describe_comparison(comparison: Comparison) -> str:
    """State which optimizer is best on the problem of `comparison`, with the effect size and the significance."""
    if not comparison.is_comparable:
        if comparison.uses_strategy_metric:
            metric_name = format_study_metric_name(comparison)
            return f"On {comparison.label}, the {metric_name} is not measured yet. Run the study to its end."
        return f"{comparison.label} is relative and has no yardstick, so its runs cannot be compared."
    sentences = [_describe_ranking(comparison), *_describe_mismatched_objectives(comparison)]
    if np.isfinite(baseline_median := comparison.baseline_median):
        sentences.append(f"The unevolved first generations have a median of {shown(baseline_median)}.")
    elif np.isinf(baseline_median):
        sentences.append("At least half of the unevolved first generations have no feasible genome.")
    return " ".join(sentences)


def format_outcome(comparison: Comparison) -> str:
    """Return the outcome of `comparison` as a short phrase, such as "nsga2 wins"."""
    if len(comparison.final_values) == 1:
        return "only one optimizer"
    if outcome.are_all_runs_tied(comparison):
        return "all are tied"
    if outcome.find_significant_best(comparison) is not None:
        return f"{comparison.best_optimizer} wins"
    best_labels = outcome.list_best_optimizers(comparison)
    return f"{join_names(best_labels)} are tied" if len(best_labels) > 1 else "no clear winner"


def _describe_overall_ranking(study: Study) -> list[str]:
    """Return a list with a paragraph on the mean ranks over all problems, or [] if `study` has no such ranking."""
    if study.overall is None:
        return []
    optimizer_labels, problem_count, friedman_result = study.overall
    if np.isnan(friedman_result.p):
        return [f"Over the {problem_count} problems, all optimizers are tied."]
    best_labels_text = " and ".join(optimizer_labels[index] for index in friedman_result.find_best_indices())
    text = (
        f"Over the {problem_count} problems, the best mean rank ({friedman_result.mean_ranks.min():.2f}) "
        f"goes to {best_labels_text}. "
    )
    if len(optimizer_labels) < len(study.optimizers):
        text += f"Only the {len(optimizer_labels)} optimizers with results on all of them are ranked. "
    text += f"{'Friedman' if len(optimizer_labels) > 2 else 'The sign'} test: p = {friedman_result.p:.2g}. "
    if friedman_result.critical_difference >= len(optimizer_labels) - 1:
        return [text + "There are too few problems for any difference in rank to count."]
    if worse_labels := [optimizer_labels[index] for index in friedman_result.find_significantly_worse()]:
        return [text + f"It is surely ahead of {', '.join(worse_labels)}."]
    return [text + "No difference in rank is established."]


def _list_warnings(study: Study) -> list[str]:
    """Return paragraphs on unfinished runs and on mixed package versions, which both limit the validity of `study`."""
    warnings = []
    if study.unfinished:
        failure_count = len(study.failures)
        text = (
            f"This study is incomplete. Runs that failed: {failure_count}. "
            f"Not yet run: {len(study.unfinished) - failure_count}. "
            "The figures leave them out, which may flatter an optimizer that fails."
        )
        unfinished_problems = dict.fromkeys(run.problem for run in study.unfinished)
        if missing_problems := [label for label in unfinished_problems if label not in study.comparisons]:
            text += f" No run has finished on {join_names(missing_problems)}."
        warnings.append(text)
    runs = (run for comparison in study.comparisons.values() for runs in comparison.results.values() for run in runs)
    version_counts = Counter(package for package, _ in {item for run in runs for item in run.versions.items()})
    if mixed_version_packages := sorted(
        package for package, version_count in version_counts.items() if version_count > 1
    ):
        warnings.append(f"The runs were made with different versions of {', '.join(mixed_version_packages)}.")
    return warnings


def _describe_rankings(study: Study) -> list[str]:
    return [*describe_suite_ranking(study.rankings), *_describe_overall_ranking(study)]


def summarize_study(study: Study) -> list[str]:
    """Return paragraphs with the warnings, the rankings over all problems, and the outcome on each problem."""
    return [*_list_warnings(study), *_describe_rankings(study), *map(describe_comparison, study.comparisons.values())]


def _describe_study_size(study: Study) -> str:
    run_count = sum(comparison.run_count for comparison in study.comparisons.values())
    return (
        f"This study has {format_count(run_count, 'finished run')} of "
        f"{format_count(len(study.optimizers), 'optimizer')} ({join_names(study.optimizers)}) "
        f"on {format_count(len(study.comparisons), 'problem')}."
    )


def _summarize_outcomes(comparisons: Sequence[Comparison]) -> str:
    """Return one sentence for each group of `comparisons` with the same outcome, and any caveats."""
    labels_by_outcome: dict[str, list[str]] = {}
    for comparison in comparisons:
        phrase = format_outcome(comparison) if comparison.is_comparable else "the runs cannot be compared"
        prefix = {"no clear winner": "there is ", "only one optimizer": "results come from "}.get(phrase, "")
        labels_by_outcome.setdefault(prefix + phrase, []).append(comparison.label)
    sentences = [f"On {join_names(labels)}, {phrase}." for phrase, labels in labels_by_outcome.items()]
    caveats = dict.fromkeys(text for comparison in comparisons for text in _describe_mismatched_objectives(comparison))
    return " ".join([*sentences, *caveats])


def build_conclusion(study: Study) -> list[str]:
    """Return the first paragraphs of the report of `study`."""
    comparisons = list(study.comparisons.values())
    if not comparisons:
        return _list_warnings(study)
    outcome_text = describe_comparison(comparisons[0]) if len(comparisons) == 1 else _summarize_outcomes(comparisons)
    return [*_list_warnings(study), f"{_describe_study_size(study)} {outcome_text}", *_describe_rankings(study)]
