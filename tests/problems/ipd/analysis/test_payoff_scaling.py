"""The analyses are invariant under scaling of the payoffs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.analysis.population_dynamics import analyze_invasion
from gameopt_problems.ipd.analysis.tournament import play_tournament
from gameopt_problems.ipd.exact_field import ExactField
from gameopt_problems.ipd.report.explanation import explain_strategy
from tests.support.ipd_analyses import get_tables


@pytest.mark.slow
@settings(max_examples=12)
@given(
    payoff_scale=st.sampled_from([1e-12, 3.7e-7, 0.1, 7, 1e9]),
    payoffs=st.sampled_from([(3, 0, 5, 1), (3, 0, 4, 1), (2, -1, 4, 0)]),
    options=st.sampled_from([{}, {"noise": 0.05}, {"end_chance": 0.1}]),
)
def test_analyses_are_invariant_under_payoff_scaling(payoff_scale, payoffs, options):
    original_problem = IPD(memory=1, rounds=20, opponents="classic23", payoffs=payoffs, **options)
    scaled_problem = original_problem.with_options(payoffs=[payoff_scale * payoff for payoff in payoffs])
    assert scaled_problem.bound() / payoff_scale == pytest.approx(original_problem.bound(), rel=1e-8)
    for genome in ("CCDDCC", "DDDDDD", "CDDCDC"):
        expected, actual = (
            play_tournament(problem, {"entrant": genome}) for problem in (original_problem, scaled_problem)
        )
        assert actual.ranks.tolist() == expected.ranks.tolist()
        assert actual.percentages == pytest.approx(expected.percentages)

        expected_invasion, actual_invasion = map(analyze_invasion, (expected, actual))
        assert actual_invasion._replace(final_fraction=0) == expected_invasion._replace(final_fraction=0)
        assert actual_invasion.final_fraction == pytest.approx(expected_invasion.final_fraction, abs=1e-4)

        summary, *report_items = explain_strategy(ExactField(scaled_problem), genome)
        printed_score = float(summary.split()[2].replace(",", ""))
        assert printed_score / payoff_scale == pytest.approx(original_problem.evaluate(genome)[0, 0], rel=0.006)
        assert (
            get_tables(report_items)[0].rows
            == get_tables(explain_strategy(ExactField(original_problem), genome))[0].rows
        )


@pytest.mark.parametrize("payoff_scale", [1e-12, 1e9])
def test_reference_point_and_known_front_scale_with_payoffs(payoff_scale):
    original_problem = IPD()
    scaled_problem = IPD(payoffs=(3 * payoff_scale, 0, 5 * payoff_scale, payoff_scale))
    assert np.array(scaled_problem.reference_point) / payoff_scale == pytest.approx(original_problem.reference_point)
    assert scaled_problem.known_front() / payoff_scale == pytest.approx(original_problem.known_front())
