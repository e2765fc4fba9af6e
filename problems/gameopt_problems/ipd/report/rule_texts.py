"""A short description of each strategy's rules, fast enough to compute for a whole front."""

import numpy as np

from gameopt import Array
from gameopt_problems.ipd.exact_field import ExactField
from gameopt_problems.ipd.problem import IPD
from gameopt_problems.ipd.strategies.encodings import LookUpTable
from gameopt_problems.ipd.strategies.rule_sets import RuleSet

MAX_LISTED_RULES = 64
MAX_SECONDS = 2
_TABLE_LEGEND = (
    "A rule names the last rounds, oldest first. R: both cooperate (C). T: only it defects (D). "
    "S: only its opponent does. P: both defect."
)


def group_rules_by_action(rule_set: RuleSet, genome: Array, rule_indices: Array) -> dict[str, list[str]]:
    """Return the labels of the rules at `rule_indices`, keyed by the action that `genome` takes."""
    labels_by_action: dict[str, list[str]] = {}
    for rule in rule_indices.tolist():
        labels_by_action.setdefault(rule_set.describe_rule(genome, rule), []).append(rule_set.rule_labels[rule])
    return labels_by_action


def _describe_genome(exact_opponents: ExactField, genome: Array, rule_usage: Array) -> str:
    rule_set = exact_opponents.rule_set
    used_rule_indices = np.argsort(-rule_usage, kind="stable")[: np.count_nonzero(rule_usage)]
    opponents_text = f"{exact_opponents.name} and itself" if exact_opponents.has_self_play else exact_opponents.name
    summary = f"Against {opponents_text} it consults {len(used_rule_indices):,} of its {len(rule_usage):,} rules."
    if len(used_rule_indices) < len(rule_usage):
        summary += " The others may matter against other opponents."
    if len(used_rule_indices) > MAX_LISTED_RULES:
        summary += f" Only the {MAX_LISTED_RULES} most used are listed, which are not the whole strategy."
    labels_by_action = group_rules_by_action(rule_set, genome, used_rule_indices[:MAX_LISTED_RULES])
    lines = [f"After {', '.join(labels)}: {action}." for action, labels in sorted(labels_by_action.items())]
    legend = _TABLE_LEGEND if isinstance(exact_opponents.encoding, LookUpTable) else rule_set.legend
    return "\n".join([f"{summary} {rule_set.describe_opening(genome)}", *lines, legend])


def build_rule_texts(problem: IPD, X: Array) -> list[str]:
    """Return each genome's opening and used rules, grouped by action and in descending order of usage."""
    exact_opponents = ExactField(problem)
    if exact_opponents.seconds_per_genome * len(X) > MAX_SECONDS:
        return ["Its rules are too costly to list for a whole front. `gameopt ipd explain` gives them."] * len(X)
    rule_usage = exact_opponents.rule_set.get_rule_usage(exact_opponents.compute_usage(X))
    return [
        _describe_genome(exact_opponents, genome, lookup_counts)
        for genome, lookup_counts in zip(X, rule_usage, strict=True)
    ]
