"""A study's sections use consistent styles, and treat rounding error as a tie."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gameopt.analysis import outcome
from gameopt.analysis.cross_play import compare_champions
from gameopt.analysis.rounding import merge_ties
from gameopt.report import Picture, keeping_styles
from gameopt.report.study.sections import build_study_sections
from gameopt.report.study.text import describe_comparison
from gameopt.toolkit import series_style
from tests.support.reports import TWO_OBJECTIVES, build_study, compare_budgets, score_linear, score_three_steps


def list_report_items(study):
    return [item for section in build_study_sections(study, {}) for item in section.parts]


def test_optimizer_style_is_independent_of_rank_and_of_missing_optimizers():
    first_comparison = compare_budgets(score_linear, TWO_OBJECTIVES, {"x": 20, "y": 60, "z": 200}, label="first")
    second_comparison = compare_budgets(score_linear, TWO_OBJECTIVES, {"z": 20, "y": 200}, label="second")
    study = build_study(first_comparison, second_comparison)
    assert (first_comparison.best_optimizer, second_comparison.best_optimizer) == ("z", "y")
    with keeping_styles(study.optimizers):
        figure_items = [item for item in list_report_items(study) if isinstance(item, Picture)]
    lines = [line for figure_item in figure_items for ax in figure_item.figure.axes for line in ax.lines]
    for index, label in enumerate("xyz"):
        styles = [(line.get_color(), line.get_marker()) for line in lines if line.get_label() == label]
        assert len(styles) >= 4
        assert set(styles) == {(series_style(index)["color"], series_style(index)["marker"])}


@pytest.mark.parametrize("unit", [1, 1e-30, 3e17])
def test_rounding_error_is_a_tie_in_every_metric_table_and_figure(unit):
    known_front = (np.array([[0, 0], [1, 1], [2, 2]]) * unit).tolist()
    comparison = compare_budgets(
        lambda X: score_three_steps(X, unit), TWO_OBJECTIVES, {"x": 200, "y": 200}, known_front=known_front
    )
    study = build_study(comparison)
    assert len({row["a"] for row in study.fronts()}) > 3  # The raw scores do differ.
    metric_values = {(row["igd_plus"], row["epsilon"], row["best_a"], row["best_b"]) for row in study.runs}
    assert metric_values == {(0, 0, 0, 2 * unit)}
    assert len({row["hypervolume"] for row in study.runs}) == 1
    assert [(test.p, test.shift, test.low, test.high) for test in comparison.tests] == [(1, 0, 0, 0)]
    assert "all are tied" in describe_comparison(comparison)
    assert outcome.compute_reference_gap(comparison, "x") == (1, 0, 6)
    assert set(comparison.compute_anytime_curves("x")[1][:, -1]) == {comparison.compute_median("y")}
    item_names = [getattr(item, "name", "") for item in list_report_items(study)]
    assert "game-attainment" in item_names
    assert "game-attainment-difference" not in item_names


@pytest.mark.parametrize(
    "cost_function",
    [
        lambda x: 1e-25 * x,
        lambda x: np.where(x > 0.3, 1e30, x),
        lambda x: np.where(x > 0.3, 1e30 * x, x),
        lambda x: x**16,
        lambda x: x**5,
    ],
    ids=["tiny unit", "constant penalty", "linear penalty", "degree 16", "degree 5"],
)
def test_small_scores_are_not_rounded_to_zero(cost_function):
    comparison = compare_budgets(lambda X: cost_function(X[:, :1]), TWO_OBJECTIVES[:1], {"short": 20, "long": 2000})
    assert "long wins" in describe_comparison(comparison)
    for label, runs in comparison.results.items():
        assert comparison.final_values[label].tolist() == [run.F[0, 0] for run in runs]


@given(st.lists(st.integers(0, 50), min_size=1), st.integers(-40, 40))
def test_ties_do_not_chain_beyond_the_tolerance(step_counts, exponent):
    values = (1 + 2e-12 * np.array(step_counts)) * 10.0**exponent
    merged_values = merge_ties(values)
    assert merged_values == pytest.approx(values, rel=5.1e-12, abs=0)
    assert (np.diff(np.unique(merged_values)) > 4.9e-12 * 10.0**exponent).all()


def test_rounding_error_yields_zero_gain_between_generations():
    payoffs = 0.3 + 1e-16 * np.random.default_rng(0).normal(size=(1, 1, 6, 6))
    assert not compare_champions(payoffs).gains.any()
