"""The reduction of a strategy to a subset of its rules."""

from itertools import product

import numpy as np
import pytest

import gameopt
from gameopt_problems.ipd import IPD, reduction
from gameopt_problems.ipd.exact_field import ExactField
from gameopt_problems.ipd.reduction import reduced
from gameopt_problems.ipd.report.explanation import explain_strategy
from tests.support.ipd_analyses import CHAMPION, SMALL_ENCODINGS, create_small_problem, sample_genomes


def find_min_rule_count(problem, genome, max_loss):
    """Evaluate every table of memory 2 that results from replacing rules of `genome` by a default move."""
    rule_counts = []
    for default_move in (False, True):
        rule_indices = np.flatnonzero(genome[:16] != default_move)
        X = np.tile(genome, (2 ** len(rule_indices), 1))
        X[:, rule_indices] = list(product((False, True), repeat=len(rule_indices)))
        losses = (problem.evaluate(genome) - problem.evaluate(X)) * [1, -1]
        rule_counts.append((X[losses.max(axis=1) <= max_loss + 1e-9, :16] != default_move).sum(axis=1).min())
    return min(rule_counts)


@pytest.mark.parametrize(("margin", "noise"), [(0, 0), (0.005, 0), (0.03, 0), (0.01, 0.05)])
def test_rule_count_equals_brute_force_minimum(margin, noise, monkeypatch):
    problem = create_small_problem("table", noise=noise)
    exact_opponents = ExactField(problem)
    X = sample_genomes(problem, 12)
    expected_rule_counts = [find_min_rule_count(problem, genome, 100 * margin) for genome in X]

    with monkeypatch.context() as patch:
        patch.setattr(reduction, "SEARCH_EVALUATIONS", 0)
        exhaustive_results = [reduced(exact_opponents, genome, margin) for genome in X]
    assert [(len(result.rules), result.proven) for result in exhaustive_results] == [
        (rule_count, True) for rule_count in expected_rule_counts
    ]

    monkeypatch.setattr(reduction, "MAX_EXHAUSTIVE_EVALUATIONS", -1)
    heuristic_results = [reduced(exact_opponents, genome, margin) for genome in X]
    assert not any(result.proven for result in heuristic_results)
    assert sum(len(result.rules) for result in heuristic_results) <= sum(expected_rule_counts) + 1


@pytest.mark.parametrize("strategy", SMALL_ENCODINGS)
def test_loss_in_every_objective_is_within_margin(strategy):
    objectives = ["own", "opponent", "self_play", "worst_case", "difference", "fixation"]
    problem = create_small_problem(strategy, objectives=objectives)
    for genome in sample_genomes(problem, 3):
        result = reduced(ExactField(problem), genome, 0.02)
        assert result.scores == pytest.approx(problem.evaluate(result.genome)[0])
        losses = (problem.evaluate(genome)[0] - result.scores) * [1, -1, 1, 1, 1, 100]
        assert losses.max() <= 2 + 1e-9


def test_memory_five_table_is_reduced_within_the_evaluation_budget():
    problem = IPD(memory=5, rounds=20, noise=0.01, opponents=["pavlov", "tit-for-tat"])
    (genome,) = sample_genomes(problem, 1)
    result = reduced(ExactField(problem), genome)
    assert len(result.rules) < 100
    assert result.scores[0] >= problem.evaluate(genome)[0, 0] - 0.5 - 1e-9


def test_rule_count_is_invariant_under_affine_payoff_changes():
    genome = IPD().space.check(CHAMPION)[0]
    results = [
        reduced(ExactField(IPD(payoffs=np.array([3, 0, 5, 1]) * payoff_scale + payoff_offset)), genome)
        for payoff_scale, payoff_offset in [(1, 0), (1e-6, 0), (1, -3)]
    ]
    assert len({len(result.rules) for result in results}) == 1


def test_nan_margin_is_rejected():
    with pytest.raises(gameopt.GameoptError, match="from 0 to 1, got margin=nan"):
        explain_strategy(ExactField(IPD()), CHAMPION, margin=float("nan"))
