"""Sentences that describe a run: its front, its convergence, and its gap to the known front."""

import numpy as np

from gameopt.analysis.convergence import Convergence
from gameopt.core.result import Result
from gameopt.plotting.labels import ESTIMATE_NOTE, format_known_front_name, format_run_metric_name
from gameopt.run.stopping import TARGET_REACHED

from .formatting import format_margin
from .status_labels import STATUS_LABELS
from .tables import shown


def has_reference_problem(result: Result) -> bool:
    """Return whether `result` is a coevolving run that was also scored against fixed reference opponents."""
    return bool(result.coevolution and result.coevolution.yardstick)


def describe_front(result: Result) -> str:
    """Return a noun phrase for captions that identifies the set `result.F` and its evaluation opponents."""
    is_multiobjective = len(result.objectives) > 1
    subject = "front" if is_multiobjective else "best genome"
    if result.problem.coevolving:
        return f"the {subject} of the run's last generation, against the opponents that it met then"
    opponents_clause = " against the fixed opponents" if "opponents" in result.problem.options else ""
    if result.noisy:
        return f"the {subject} that the run recommends, scored{opponents_clause} on fresh samples"
    return f"the {subject} of all {'the genomes ' if is_multiobjective else ''}that the run scored{opponents_clause}"


def _format_fraction(fraction: float) -> str:
    """Format `fraction` as a percentage. Only exactly 0 is "none", and only exactly 1 is "all"."""
    if fraction in (0, 1):
        return "all" if fraction else "none"
    text = f"{fraction:.2%}"
    return {"0.00%": "under 0.01%", "100.00%": "about 100%"}.get(text, text)


def _describe_second_half(convergence: Convergence) -> str:
    if convergence.is_cumulative:
        gain_text = _format_fraction(convergence.second_half_gain_fraction)
        return f"The second half of the run brought {gain_text} of that gain."
    min_text = shown(convergence.second_half_values.min())
    max_text = shown(convergence.second_half_values.max())
    if min_text == max_text:
        return "In the second half it stayed there."
    return f"In the second half it ranged from {min_text} to {max_text}."


def describe_metric_change(convergence: Convergence) -> str:
    """Describe the change in `convergence.values`, and `convergence.margin`. Return "" if none was measured."""
    if convergence.status in ("unmeasured", "infeasible"):
        return ""
    first_evaluation_count = convergence.first_evaluation_count
    last_evaluation_count = convergence.result.evaluations
    if first_evaluation_count >= last_evaluation_count:
        return ""
    first_text = shown(convergence.values[0])
    last_text = shown(convergence.values[-1])
    is_constant = not np.ptp(convergence.values)
    change_text = f"went from {first_text} to {last_text}"
    if is_constant and first_text == last_text:
        change_text = f"stayed at {last_text}"
    text = (
        f"Between evaluations {first_evaluation_count:,} and {last_evaluation_count:,}, "
        f"its {format_run_metric_name(convergence)} {change_text}"
    )
    if convergence.status == "noisy":
        return f"{text}, as estimated from fresh samples."
    if convergence.status == "stand-in" or is_constant:
        return f"{text}."
    margin_text = format_margin(convergence.margin)
    return f"{text}. {_describe_second_half(convergence)} Changes of up to {margin_text} do not count."


def describe_convergence(convergence: Convergence) -> str:
    """Describe `convergence.status`, and the metric change that determines it."""
    headline = STATUS_LABELS[convergence.status].run_headline.format(goal=format_known_front_name(convergence))
    sentences = [headline, describe_metric_change(convergence)]
    if convergence.result.stop_reason == TARGET_REACHED:
        sentences.append("It ended at the target that it was given, which need not be the best that is possible.")
    return " ".join(filter(None, sentences))


def describe_gap(convergence: Convergence) -> str:
    """Describe `convergence.gap`, or the absence of a known front. Return "" unless `convergence.is_measured`."""
    if not convergence.is_measured:
        return ""
    metric = convergence.metric
    if metric.is_strategy_metric:
        return "Exploitability is what a best reply gains against the run's strategy. At an equilibrium it is 0."
    gap = convergence.gap
    known_front = convergence.known_front
    if gap is None or known_front is None:
        return f"No {'best front' if metric.is_indicator else 'optimum'} is on record to compare it with."
    reference_name = format_known_front_name(convergence)
    if not gap.distance:
        text = f"It {'goes beyond' if gap.is_beyond else 'matches'} {reference_name}."
    elif not metric.is_indicator:
        text = (
            f"It ends {shown(gap.distance)} short of {reference_name}, which is {shown(convergence.known_front_value)}."
        )
    else:
        text = f"To match {reference_name}, it must gain {shown(gap.distance)} in every objective."
    if gap.distance and metric.name == "hypervolume" and (known_hypervolume := convergence.known_front_value) > 0:
        ratio_text = _format_fraction(convergence.values[-1] / known_hypervolume)
        text += f" It has {ratio_text} of that front's hypervolume, {shown(known_hypervolume)}"
        text += f" ({ESTIMATE_NOTE})." if metric.is_estimated(known_front) else "."
    if convergence.result.noisy:
        text += " This rests on noisy scores."
    if 0 < convergence.proven_epsilon < np.inf:
        text += f" The proof holds to within {convergence.proven_epsilon:.3g}."
    return text
