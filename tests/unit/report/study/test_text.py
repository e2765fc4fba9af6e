"""The sentences of a study's report."""

import numpy as np

import gameopt
from gameopt.report.study.convergence_text import describe_study_convergence, describe_study_gap
from gameopt.report.study.method_text import describe_target
from gameopt.report.study.text import build_conclusion
from tests.support.reports import TWO_OBJECTIVES, build_study, compare_budgets, score_linear, score_three_steps


def test_runs_at_the_proven_front_are_reported_as_converged():
    known_front = [[0, 0], [1, 1], [2, 2]]
    comparison = compare_budgets(
        score_three_steps, TWO_OBJECTIVES, {"x": 400}, known_front=known_front, proven_epsilon=0
    )
    assert describe_study_convergence(comparison) == "The runs converged. Of 6 runs, 6 reached the best that is known."
    assert "matches the proven optimal front in 6 of its 6 runs" in describe_study_gap(comparison)


def test_improving_runs_are_reported_as_not_converged():
    text = describe_study_convergence(compare_budgets(score_linear, TWO_OBJECTIVES, {"x": 400}))
    assert "Not all runs converged" in text
    assert "6 kept improving" in text


def test_single_generation_runs_are_reported_as_too_short_with_their_median_gap():
    known_front = [[0, 0], [1, 1]]
    comparison = compare_budgets(score_linear, TWO_OBJECTIVES, {"x": 10}, known_front=known_front)
    assert "6 ended too soon to tell" in describe_study_convergence(comparison)
    epsilons = [gameopt.epsilon(run.F, TWO_OBJECTIVES, known_front) for run in comparison.results["x"]]
    assert "best-known front in 0 of" in describe_study_gap(comparison)
    assert f"{np.median(epsilons):.4f}" in describe_study_gap(comparison)


def test_target_text_distinguishes_explicit_from_default_target():
    assert "file sets this target" in describe_target(
        compare_budgets(score_linear, TWO_OBJECTIVES, {"x": 20}, target=0.25)
    )
    assert "median final value" in describe_target(compare_budgets(score_linear, TWO_OBJECTIVES, {"x": 20}))


def test_conclusion_groups_problems_with_the_same_outcome():
    comparisons = [
        compare_budgets(score_linear, TWO_OBJECTIVES, {"x": 10, "y": 300}, label=f"p{index}") for index in range(6)
    ]
    text = " ".join(build_conclusion(build_study(*comparisons)))
    assert "On p0, p1, p2 and 3 others, y wins." in text
    assert len(text) < 400
