"""Tournament scores, compared with the reference implementation."""

import numpy as np
import pytest

from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.analysis.tournament import play_tournament
from tests.support.reference.reference_ipd import RULES, build_genome_rule, play_match

TIT_FOR_TAT = "CCDD" * 16 + "C" * 6


@pytest.mark.parametrize("noise", [0, 0.1])
def test_tournament_scores_equal_the_reference(noise):
    problem = IPD(memory=2, rounds=4, noise=noise)
    X = problem.space.sample(2, np.random.default_rng(2))
    rules = [build_genome_rule(x, 2) for x in X] + list(RULES.values())
    payoff_matrix = np.array(
        [[play_match(row_rule, column_rule, 4, noise=noise)[0] for column_rule in rules] for row_rule in rules]
    )
    entrants = {"a": X[0], "b": X[1]}
    assert play_tournament(problem, entrants).scores == pytest.approx(payoff_matrix.mean(axis=1))
    expected = (payoff_matrix.sum(axis=1) - payoff_matrix.diagonal()) / (len(rules) - 1)
    assert play_tournament(problem, entrants, self_play=False).scores == pytest.approx(expected)


def test_genome_ties_with_the_equivalent_classic_strategy():
    rows_by_name = {row[1]: row for row in play_tournament(IPD(), {"copy": TIT_FOR_TAT}).to_table().rows}
    assert rows_by_name["copy"][0] == rows_by_name["tit-for-tat"][0]
    assert rows_by_name["copy"][3] == pytest.approx(100 * rows_by_name["copy"][2] / 450)
    assert IPD().classic_scores()["tit-for-tat"] == pytest.approx(IPD().evaluate(TIT_FOR_TAT)[0])
