"""Finds the fewest rules of a strategy that preserve its scores when a default action replaces the other rules."""

from itertools import combinations, islice
from math import comb
from typing import NamedTuple

import numpy as np

from gameopt import Array, GameoptError

from .analysis.knockouts import MAX_BATCH_GENES
from .exact_field import ExactField
from .match_settings import RELATIVE_TOLERANCE
from .time_limits import REQUEST_SECONDS, check_time_estimate

DEFAULT_MARGIN = 0.005
"""A fraction of the range of a match's total score: 3.75 points in the default match."""
SEARCH_EVALUATIONS = 12_000
MAX_EXHAUSTIVE_EVALUATIONS = 70_000
"""Sufficient for every subset of rules at memory 2."""
EXHAUSTIVE_BATCH_SIZE = 4096
MIN_EVALUATIONS_PER_RULE = 4
MAX_BEAM_WIDTH = 64
MAX_INFEASIBLE_SIZES = 3
"""The search continues past infeasible sizes, because removing one rule can offset the loss from removing another."""


class Reduction(NamedTuple):
    """A strategy in which a default replaces most rules."""

    genome: Array
    rules: Array
    """The indices of the retained rules."""
    default: str
    scores: Array
    """The scores of `genome`, in the order of `ExactField.objective_names`."""
    proven: bool
    """Whether every smaller subset of the rules was evaluated, with every default."""


class _SubsetEvaluator:
    """Scores subsets of one genome's rules with one default. A subset is a mask over the indices in `rules`."""

    def __init__(self, exact_opponents: ExactField, genome: Array, default_name: str, margin: float) -> None:
        self._exact_opponents = exact_opponents
        self._genome = genome
        self._default_name = default_name
        self._default_genome = exact_opponents.rule_set.build_default_genomes(genome)[default_name]
        self._rule_by_gene = exact_opponents.rule_set.rule_by_gene
        self._original_scores = exact_opponents.compute_scores(genome[None])[0]
        self._margin = margin + RELATIVE_TOLERANCE
        self.rules = np.unique(self._rule_by_gene[genome != self._default_genome])
        self.evaluation_count = 0

    def _build_genomes(self, subsets: Array) -> Array:
        is_retained = np.zeros((len(subsets), self._rule_by_gene.max() + 1), bool)
        is_retained[:, self.rules] = subsets
        return np.ascontiguousarray(np.where(is_retained[:, self._rule_by_gene], self._genome, self._default_genome))

    def compute_violations(self, subsets: Array) -> Array:
        """Return each subset's largest relative loss minus the margin. A subset is feasible if that is <= 0."""
        exact_opponents = self._exact_opponents
        self.evaluation_count += len(subsets)
        batch_count = min(len(subsets), 1 + len(subsets) * len(self._genome) // MAX_BATCH_GENES)
        batches = np.array_split(subsets, batch_count)
        scores = np.concatenate([exact_opponents.compute_scores(self._build_genomes(batch)) for batch in batches])
        return (exact_opponents.compute_losses(self._original_scores, scores) / exact_opponents.score_ranges).max(
            axis=1
        ) - self._margin

    def build_reduction(self, subset: Array) -> Reduction:
        """Return the unproven reduction that retains `subset`."""
        X = self._build_genomes(subset[None])
        return Reduction(
            X[0],
            self.rules[subset],
            self._default_name,
            self._exact_opponents.compute_scores(X)[0],
            proven=False,
        )


def _remove_each_rule(subsets: Array) -> Array:
    """Return every subset that results from removing one rule from one of `subsets`."""
    rows, rule_indices = subsets.nonzero()
    smaller_subsets = subsets[rows]
    smaller_subsets[np.arange(len(rows)), rule_indices] = False
    return smaller_subsets


def _deduplicate_subsets(subsets: Array) -> Array:
    return np.array(list({subset.tobytes(): subset for subset in subsets}.values()))


def _prune_rules(evaluator: _SubsetEvaluator, subset: Array, max_evaluations: float) -> Array:
    """Remove rules in batches, by ascending loss, until `max_evaluations` suffices to remove them individually."""
    while subset.sum() ** 2 / 2 > max_evaluations - evaluator.evaluation_count > 0:
        single_removals = _remove_each_rule(subset[None])
        order = np.argsort(evaluator.compute_violations(single_removals), kind="stable")
        cumulative_removals = np.logical_and.accumulate(single_removals[order])
        feasible_indices = np.flatnonzero(evaluator.compute_violations(cumulative_removals) <= 0)
        if not len(feasible_indices):
            break
        subset = cumulative_removals[feasible_indices[-1]]
    return subset


def _run_beam_search(evaluator: _SubsetEvaluator, is_used: Array, max_evaluations: float) -> Array:
    """Return the smallest feasible subset found by backward elimination, in about `max_evaluations`."""
    best_subset = _prune_rules(evaluator, is_used[evaluator.rules], max_evaluations)
    beam = best_subset[None]
    while evaluator.evaluation_count < max_evaluations:
        rule_count = int(beam[0].sum())
        if not rule_count or best_subset.sum() - rule_count >= MAX_INFEASIBLE_SIZES:
            break
        subsets = _deduplicate_subsets(_remove_each_rule(beam))
        violations = evaluator.compute_violations(subsets)
        beam_width = np.clip((max_evaluations - evaluator.evaluation_count) // (rule_count**2 / 2), 1, MAX_BEAM_WIDTH)
        beam = subsets[np.argsort(violations, kind="stable")[: int(beam_width)]]
        if violations.min() <= 0:
            best_subset = beam[0]
    return best_subset


def _search_exhaustively(evaluators: list[_SubsetEvaluator], size_limit: int) -> Reduction | None:
    """Return a smallest feasible reduction with fewer than `size_limit` rules, or None if none exists."""
    for rule_count in range(size_limit):
        for evaluator in evaluators:
            index_tuples = combinations(range(len(evaluator.rules)), rule_count)
            while batch := list(islice(index_tuples, EXHAUSTIVE_BATCH_SIZE)):
                subsets = np.zeros((len(batch), len(evaluator.rules)), bool)
                np.put_along_axis(subsets, np.array(batch, int), True, axis=1)
                violations = evaluator.compute_violations(subsets)
                if violations.min() <= 0:
                    return evaluator.build_reduction(subsets[violations.argmin()])
    return None


def reduced(
    field: ExactField, genome: Array, margin: float = DEFAULT_MARGIN, max_seconds: float = REQUEST_SECONDS
) -> Reduction:
    """Replace as many rules of `genome` as possible by one default. The opening is unchanged.

    Args:
        field: The opponents against which the scores are preserved.
        genome: One genome.
        margin: The maximum loss in each preserved objective, as a fraction of its range.
        max_seconds: The limit on the estimated time.

    Returns:
        The reduction with the fewest rules that was found.

    Raises:
        GameoptError: If `margin` is not in [0, 1], or the estimated time exceeds `max_seconds`.
    """
    if not 0 <= margin <= 1:
        raise GameoptError(f"margin must be a fraction of the score range from 0 to 1, got margin={margin:g}.")
    is_used = field.rule_set.get_rule_usage(field.compute_usage(genome[None])[0]) > 0
    default_genomes = field.rule_set.build_default_genomes(genome)
    evaluators = [_SubsetEvaluator(field, genome, default_name, margin) for default_name in default_genomes]
    min_evaluations = MIN_EVALUATIONS_PER_RULE * len(evaluators) * is_used.sum()
    check_time_estimate("The reduction", min_evaluations * field.seconds_per_genome, max_seconds)

    max_evaluations = max_seconds / field.seconds_per_genome / 2  # Half of the time for each of the two searches.
    budget = min(SEARCH_EVALUATIONS, max_evaluations) / len(evaluators)
    candidates = [evaluator.build_reduction(_run_beam_search(evaluator, is_used, budget)) for evaluator in evaluators]
    best_reduction = min(candidates, key=lambda candidate: (len(candidate.rules), -candidate.scores[0]))

    smaller_subset_count = sum(
        comb(len(evaluator.rules), rule_count)
        for evaluator in evaluators
        for rule_count in range(len(best_reduction.rules))
    )
    if smaller_subset_count > min(MAX_EXHAUSTIVE_EVALUATIONS, max_evaluations):
        return best_reduction
    return (_search_exhaustively(evaluators, len(best_reduction.rules)) or best_reduction)._replace(proven=True)
