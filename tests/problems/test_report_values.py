"""The tables of the ipd report, checked against direct computation."""

import numpy as np
import pytest

import gameopt
from tests.support.game_reports import find_table, list_report_items


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"memory": 2, "noise": 0.02, "rounds": 30}])
def test_ipd_losses_equal_those_of_flipped_genomes(options):
    problem = gameopt.get_problem("ipd", **options)
    result = gameopt.optimize(problem, "nsga2", budget=2000, seed=1)
    report_items = list_report_items(problem, result)
    gene_labels = problem.gene_labels()
    usage = problem.usage(result.X)

    def compute_losses(row_selection, gene_index):
        return (
            result.F[row_selection, 0]
            - problem.evaluate(result.X[row_selection] ^ (np.arange(problem.n_var) == gene_index))[:, 0]
        )

    consensus_rows = find_table(report_items, "agreed-bits").rows
    assert consensus_rows
    for label, move, _, agreement, prevalence, loss in consensus_rows:
        gene_index = gene_labels.index(label)
        has_move = result.X[:, gene_index] == (move == "D")
        assert agreement == pytest.approx(100 * usage[has_move, gene_index].sum() / usage[:, gene_index].sum())
        assert prevalence == pytest.approx(100 * has_move.mean())
        assert loss == pytest.approx(compute_losses(has_move & (usage[:, gene_index] > 0), gene_index).mean(), abs=1e-6)
    for row_number, label, _, _, loss, _ in find_table(report_items, "knock-outs").rows:
        assert loss == pytest.approx(compute_losses([row_number - 1], gene_labels.index(label))[0], abs=1e-6)
