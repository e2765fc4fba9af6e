"""Knockout losses against the evaluation of each single-gene mutant."""

import numpy as np
import pytest

from gameopt_problems.ipd.analysis.knockouts import compute_knockout_losses
from gameopt_problems.ipd.exact_field import ExactField
from tests.support.ipd_analyses import SMALL_ENCODINGS, create_small_problem, sample_genomes


@pytest.mark.parametrize("strategy", SMALL_ENCODINGS)
def test_losses_equal_evaluating_each_single_gene_mutant(strategy):
    problem = create_small_problem(strategy, objectives=["own", "opponent", "self_play"])
    exact_opponents = ExactField(problem)
    X = sample_genomes(problem, 2)
    losses = compute_knockout_losses(exact_opponents, X, exact_opponents.compute_usage(X), 10)
    for genome_index, gene_index in np.ndindex(X.shape):
        if problem.gene_labels()[gene_index].endswith("next"):
            mutant_values = [state for state in range(problem.states) if state != X[genome_index, gene_index]]
        else:
            mutant_values = [0 if strategy == "smm" else X[genome_index, gene_index] <= 0.5]
        mutants = np.tile(X[genome_index], (len(mutant_values), 1))
        mutants[:, gene_index] = mutant_values
        score_differences = problem.evaluate(X[genome_index])[0] - problem.evaluate(mutants).mean(axis=0)
        assert losses[genome_index, gene_index] == pytest.approx(score_differences * [1, -1, 1], abs=1e-9)
