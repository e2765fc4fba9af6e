"""The instances of the benchmark suite, and their reference fronts."""

import numpy as np
import pytest

import gameopt
from gameopt_problems.dollar.rules import SHIFTING_BIDDER_REMAINDERS, build_shifting_bidders
from tests.support.reference import reference_dollar

SCORE_SUMS = [
    [675.158, 765.853, 91.6136, 136.355, 141.781, 659.163, 131.941, 137.275],
    [4.96668, 0.912103, 4.94381, 4.92666, 4.94805, 0.937323, 1.17577, 0.900729],
    [0.347165, 0.424651, 0.314847, 0.215979, 0.328889, 0.120264, 0.678711, 0.671971],
]
"""The sum of the scores of one fixed genome on each instance. If one changes, the suite needs a new version."""


def test_suite_covers_three_space_types_and_has_nondominated_fronts():
    suite = gameopt.benchmark_suite()
    assert [problem.instance for problem in suite] == list(range(1, 25))
    assert {type(problem.space).__name__ for problem in suite} == {"Bits", "Probabilities", "Reals"}
    for problem in suite:
        front = problem.known_front()
        assert problem.kind == "exact"
        assert len(front) > 100
        assert len(gameopt.toolkit.front_rows(front, problem.objectives)) == len(front)


def test_scores_are_unchanged_since_the_runtimes_were_measured():
    score_sums = []
    for problem in gameopt.benchmark_suite():
        unit_genes = 0.3 + 0.4 * (np.arange(problem.n_var)[None] ** 2 * 0.618 % 1)
        score_sums.append(problem.evaluate(problem.space.from_unit(unit_genes)).sum())
    assert score_sums == pytest.approx(np.ravel(SCORE_SUMS), rel=1e-5)


def test_dollar_instance_matches_reference_implementation():
    problem = gameopt.get_problem("benchmark", instance=20).game
    genome = problem.space.initial(1, np.random.default_rng(3))[0]
    scores = []
    for bidder, remainders in zip(build_shifting_bidders(problem.rules), SHIFTING_BIDDER_REMAINDERS, strict=True):
        bids = reference_dollar.match([genome, bidder, bidder])
        is_paid = bids.sum(axis=1) <= 1
        expected_remainders = np.where([False, *is_paid[:-1]], remainders[1], remainders[0])
        assert 3 * (1 - 2 * bids[:, 1]) == pytest.approx(expected_remainders)
        scores.append([(bids[:, 0] * is_paid).mean(), np.ptp(bids, axis=1).mean()])
    assert problem.evaluate(genome)[0] == pytest.approx(np.mean(scores, axis=0))
