"""The convergence status of a run, and its gap to the known front."""

from dataclasses import replace

import numpy as np
import pytest

import gameopt
from gameopt.analysis.convergence import Convergence
from gameopt.report import plot_progress
from gameopt.report.text import describe_convergence, describe_gap
from gameopt.run.postprocessing import add_measurements
from tests.support.comparisons import AFFINE_TRANSFORMS, build_sphere


def build_problem(score, n_obj=1, n_var=4, **declarations):
    objectives = [gameopt.minimize(f"f{index}") for index in range(n_obj)]
    return gameopt.as_problem(gameopt.Reals(n_var, 0, 1), objectives, batch=True, **declarations)(score)


def analyze_run(problem, optimizer=None, seed=1, **options):
    result = gameopt.optimize(problem, optimizer, seed=seed, **options)
    return Convergence(add_measurements(result, result.source))


def build_linear_front_problem(units=(1, 1), offset=0, **declarations):
    """Return a problem whose front is the line from (0, 1) to (1, 0), where all genes but the first are 0.5."""

    def compute_scores(X):
        distance = 4 * ((X[:, 1:] - 0.5) ** 2).sum(axis=1)
        return np.column_stack([X[:, 0] + distance, 1 - X[:, 0] + distance]) * units + offset

    known_front = np.linspace([0, 1], [1, 0], 50) * units + offset
    return build_problem(compute_scores, 2, 10, known_front=lambda: known_front, **declarations)


def analyze_plateau_run(**declarations):
    """Analyze a run that ends on a plateau with the value 13."""
    problem = build_problem(lambda X: np.maximum(X.sum(axis=1), 3) + 10, n_var=12, **declarations)
    return analyze_run(problem, "de", budget=6000)


LINEAR_FRONT_TRANSFORMS = pytest.mark.parametrize(("units", "offset"), [((1, 1), 0), ((1e-9, 1e9), 0), ((1, 1), 1e6)])


@pytest.mark.slow
@LINEAR_FRONT_TRANSFORMS
def test_long_guided_run_converges_in_any_units(units, offset):
    problem = build_linear_front_problem(units, offset)
    assert analyze_run(problem, "guided", budget=30_000).status in ("close", "reached")


@LINEAR_FRONT_TRANSFORMS
def test_short_and_random_runs_do_not_converge_in_any_units(units, offset):
    problem = build_linear_front_problem(units, offset)
    assert analyze_run(problem, "nsga2", budget=1500).status == "improving"
    assert analyze_run(problem, "nsga2", budget=100).status == "too short"
    for seed in range(5):
        convergence = analyze_run(problem, "random", budget=3000, seed=seed)
        assert convergence.status in ("improving", "stalled", "no gain")
        assert not convergence.gap.is_close


@AFFINE_TRANSFORMS
def test_single_objective_status_is_invariant_to_unit_and_offset(unit, offset):
    def classify_run(budget):
        run = gameopt.optimize(build_sphere(unit, offset), "cmaes", budget=budget, seed=1)
        return Convergence(replace(run, measurements={"known_front": np.array([[offset]], float)})).status

    assert classify_run(300) == "improving"
    assert classify_run(1500) in ("close", "reached")


def test_front_with_missing_segment_is_not_close_despite_distant_reference_point():
    run = analyze_run(build_linear_front_problem(reference_point=(1e4, 1e4)), "nsga2", budget=100).result
    known_front = run.measurements["known_front"]

    def compute_gap(F):
        return Convergence(replace(run, F=F, trace=replace(run.trace, evaluations=np.ones(len(F), int), F=F))).gap

    assert compute_gap(known_front + 0.001).is_close
    assert compute_gap(known_front + 0.001).distance == pytest.approx(0.001)
    assert not compute_gap(np.delete(known_front, slice(20, 30), axis=0)).is_close


def test_plateau_worse_than_known_optimum_is_stalled():
    convergence = analyze_plateau_run(known_front=lambda: [[10.0]])
    assert convergence.status == "stalled"
    assert convergence.gap.distance == 3
    assert "3.0000 short of the best-known optimum" in describe_gap(convergence)


def test_plateau_without_known_optimum_is_not_reported_as_optimal():
    convergence = analyze_plateau_run()
    assert convergence.status == "levelled off"
    assert "does not show that its result is optimal" in describe_convergence(convergence)


def test_plateau_at_proven_optimum_is_converged():
    convergence = analyze_plateau_run(known_front=lambda: [[13.0]], proven_epsilon=0)
    assert describe_convergence(convergence).startswith("The run converged: it reached the proven optimum.")


def test_plateau_beyond_unproven_optimum_is_not_converged():
    convergence = analyze_plateau_run(known_front=lambda: [[13.5]])
    assert convergence.status == "levelled off"
    assert describe_gap(convergence) == "It goes beyond the best-known optimum."


def test_large_initial_penalty_masks_neither_progress_nor_gap():
    def compute_penalized_cost(X):
        return 1e9 * np.maximum(X.sum(axis=1) - 5, 0) + X.sum(axis=1)

    problem = build_problem(compute_penalized_cost, n_var=20, known_front=lambda: [[0.0]])
    convergence = analyze_run(problem, "ga", budget=3000)
    assert convergence.values[0] > 1e8
    assert convergence.values[-1] < 5
    assert convergence.status == "improving"
    assert not convergence.gap.is_close


def test_constant_problem_has_no_gain():
    assert analyze_run(build_problem(lambda X: np.ones(len(X))), "random", budget=2000).status == "no gain"


def test_run_without_feasible_genome_is_infeasible():
    problem = build_problem(lambda X: X[:, 0], constraints=lambda X: np.ones((len(X), 1)))
    assert analyze_run(problem, "random", budget=300).status == "infeasible"


def test_noise_affects_neither_status_nor_progress_plot():
    problem = build_problem(lambda X, rng: rng.normal(size=len(X)), known_front=lambda: [[0.0]])
    convergence = analyze_run(problem, "random", budget=4000)
    assert convergence.status == "noisy"
    assert convergence.result.history.best.min() < -3
    assert min(line.get_ydata().min() for line in plot_progress(convergence.result).lines) > -2


def test_curve_equals_metric_of_all_evaluated_genomes():
    score_batches = []
    problem = build_linear_front_problem(reference_point=(6, 6))
    convergence = analyze_run(
        problem, "nsga2", budget=1000, callback=lambda generation: score_batches.append(generation.F)
    )
    F = np.vstack(score_batches)
    evaluation_counts, values = convergence.compute_curve(12)
    expected = [gameopt.hypervolume(F[:row_count], problem.objectives, (6, 6)) for row_count in evaluation_counts]
    assert values == pytest.approx(expected)
    evaluation_counts, best_scores = plot_progress(convergence.result, "f1").lines[0].get_data()
    assert best_scores.tolist() == [F[: int(row_count), 1].min() for row_count in evaluation_counts]
    assert evaluation_counts[-1] == 1000


@pytest.mark.parametrize(
    ("curve", "expected"),
    [
        ([1, 0.5, 0, 0, 0, 0], "reached"),
        ([1, 0.5, 0.001, 0.001, 0.001, 0.001], "close"),
        ([1, 0.9, 0.8, 0.6, 0.4, 0.2], "improving"),
        ([1, 0, 1, 0, 1, 0], "unsettled"),
        ([1, 0, 0.2, 1, 0, 0.6], "unsettled"),
        ([1, 0.5, 0.4, 0.4, 0.4, 0.4], "stalled"),
        ([0.3, 0.5, 0.4, 0.4, 0.4, 0.4], "no gain"),
    ],
)
def test_status_of_coevolving_run_follows_exploitability(curve, expected):
    result = gameopt.optimize("smm", budget=600, seed=1)
    evaluation_counts = np.linspace(10, result.evaluations, len(curve)).round()
    result = replace(result, measurements={"exploitability": np.column_stack([evaluation_counts, curve])})
    assert Convergence(result).status == expected
