"""The comparison of a study's optimizers on one problem."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise
from typing import NotRequired, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from gameopt.core.fronts.hypervolume import RELATIVE_ERROR_BOUND
from gameopt.core.fronts.pareto import SCORE_TOLERANCE, front_rows
from gameopt.core.result import Result, Trace
from gameopt.core.typing import Array
from gameopt.storage.cross_play import CrossPlay

from .anytime import Trajectory, build_time_grid
from .compared_fronts import ComparedFronts, get_reference_problem_record
from .cross_play import compute_first_and_final_payoffs, compute_jackknife_p, find_run_indices
from .gene_usage import shares
from .metrics import TIE_MARGIN, Metric, compute_improvement_range, compute_payoff_range, select_metric
from .rounding import merge_ties, merge_ties_across_groups, round_to_levels, round_to_zero
from .statistics import PairTest, compute_median_interval, compute_time_to_target, run_pairwise_tests


class ProblemMetadata(TypedDict):
    """A problem's entry in the index of a study's store. None means that the study does not set the value."""

    label: str
    budget: int
    known_front: ArrayLike | None
    reference_point: Sequence[float] | None
    measure: str | None
    target: float | None
    proven_epsilon: NotRequired[float | None]


class Comparison:
    """The runs of each optimizer on one problem, with their metrics and statistical tests.

    A `label` parameter is an optimizer's label, which is a key of `results`.
    """

    def __init__(
        self, metadata: ProblemMetadata, results: dict[str, list[Result]], cross_play: CrossPlay | None = None
    ) -> None:
        """Select the metric and the reference front from `metadata` and `results`, the runs by optimizer label."""
        self.label = metadata["label"]
        self.budget = metadata["budget"]
        self.proven_epsilon = metadata.get("proven_epsilon")
        """The proven upper bound on any genome's additive improvement over `known_front`, or None."""
        self._explicit_target = metadata["target"]
        self.has_explicit_target = self._explicit_target is not None
        self.results = results
        self.cross_play = cross_play
        self._runs = [run for runs in results.values() for run in runs]
        self.run_count = len(self._runs)
        self._final_indicator_cache: dict[str, dict[str, Array]] = {}

        first_run = self._runs[0]
        self.problem = first_run.problem
        self.reference_problem = get_reference_problem_record(first_run)
        self.evaluation_problem = first_run.judged_on
        self.objectives = self.evaluation_problem.objectives
        self.is_noisy = first_run.noisy

        explicit_point = metadata["reference_point"] or self.evaluation_problem.reference_point
        fronts = ComparedFronts(results, metadata["known_front"], explicit_point)
        self._score_levels = fronts.levels
        self.fronts = fronts.by_optimizer
        """Each optimizer's final fronts, by run. Scores that differ only by rounding errors are equal."""
        self.known_front = fronts.known_front
        self.reference_front = fronts.reference_front
        self.reference_point = fronts.reference_point
        self.has_explicit_reference_point = explicit_point is not None
        self.has_reference_front = self.known_front is not None or self.run_count > 1
        """False for a single run without a known front, which would be measured against itself."""

        self.metric = select_metric(
            first_run,
            self.reference_point,
            self.reference_front if self.has_reference_front else None,
            requested_name=metadata["measure"],
            available_strategy_metrics=self._list_strategy_metrics(),
            has_ideal_point=explicit_point is None and self.known_front is not None and len(self.known_front) == 1,
        )
        self.measure = self.metric.name
        self.sign = self.metric.sign
        """1 if higher values of the metric are better, and otherwise -1."""
        self.uses_strategy_metric = self.metric.is_strategy_metric
        self.has_fronts = not self.problem.coevolving or self.reference_problem is not None
        """Whether the fronts of all runs were scored against the same opponents."""
        self.is_comparable = self.measure in self.strategy_values if self.uses_strategy_metric else self.has_fronts
        self.has_curves = self.is_comparable and self.measure != "cross_play"
        self.has_gaps = self.has_fronts and self.has_reference_front and len(self.reference_front) > 0

    def _list_strategy_metrics(self) -> list[str]:
        """List the strategy metrics that are available for all runs."""
        metric_names = ["exploitability"] if all("exploitability" in run.measurements for run in self._runs) else []
        return [*metric_names, "cross_play"] if self.cross_play else metric_names

    @cached_property
    def strategy_values(self) -> dict[str, dict[str, Array]]:
        """Each optimizer's (runs, 2) first and final values, by the name of each available strategy metric."""
        values_by_metric = {}
        if "exploitability" in self._list_strategy_metrics():
            values_by_metric["exploitability"] = {
                label: np.array([run.measurements["exploitability"][[0, -1], 1] for run in runs])
                for label, runs in self.results.items()
            }
        if self.cross_play:
            values_by_metric["cross_play"] = compute_first_and_final_payoffs(self.cross_play, self.results)
        return {
            name: merge_ties_across_groups(values, self._payoff_resolution) for name, values in values_by_metric.items()
        }

    @cached_property
    def _payoff_resolution(self) -> float:
        """The rounding error of exploitability and cross-play, which subtract or average the game's payoffs."""
        payoffs = np.concatenate([runs[0].first_F[:, 0] for runs in self.results.values()])
        return float(SCORE_TOLERANCE * np.abs(payoffs[np.isfinite(payoffs)]).max(initial=0))

    @property
    def resolution(self) -> float:
        """The rounding error of the metric near 0. It is 0 for indicators, because ties in the scores are merged."""
        return self._payoff_resolution if self.uses_strategy_metric else 0.0

    def _get_front_metric(self, metric_name: str) -> Metric:
        return replace(self.metric, name=metric_name, is_strategy_metric=False)

    def compute_indicator(self, F: Array, metric_name: str) -> float:
        """Return the indicator `metric_name` of the scores `F`, or their best score if it names an objective."""
        if not self.has_fronts:
            return np.nan
        return self._get_front_metric(metric_name).compute_value(self._score_levels.merge_ties(F))

    def is_hypervolume_estimated(self, F: Array) -> bool:
        """Return whether the hypervolume of the front `F` is an estimate."""
        return self.has_fronts and self._get_front_metric("hypervolume").is_estimated(F)

    @cached_property
    def has_estimated_hypervolumes(self) -> bool:
        """Whether the final hypervolume of any run is an estimate."""
        return any(self.is_hypervolume_estimated(F) for fronts in self.fronts.values() for F in fronts)

    def get_final_indicators(self, metric_name: str) -> dict[str, Array]:
        """Return the metric `metric_name` of each optimizer's final fronts, by run. The result is cached."""
        if metric_name not in self._final_indicator_cache:
            values_by_optimizer = {
                label: np.array([self.compute_indicator(F, metric_name) for F in fronts])
                for label, fronts in self.fronts.items()
            }
            self._final_indicator_cache[metric_name] = merge_ties_across_groups(values_by_optimizer, 0)
        return self._final_indicator_cache[metric_name]

    def _collect_final_values(self) -> Mapping[str, Array]:
        if not self.is_comparable:
            return {label: np.full(len(runs), np.nan) for label, runs in self.results.items()}
        if self.uses_strategy_metric:
            return {label: values[:, 1] for label, values in self.strategy_values[self.measure].items()}
        return self.get_final_indicators(self.measure)

    @cached_property
    def _final_levels(self) -> Array:
        values = np.concatenate(list(self._collect_final_values().values()))
        return np.unique(values[np.isfinite(values)])

    def _round_to_final_values(self, values: Array) -> Array:
        """Replace each of `values` that differs from a run's final value only by a rounding error with that value."""
        return round_to_levels(values, self._final_levels, self.resolution)

    def _get_initial_scores(self, run: Result) -> Array:
        """Return the scores of the first generation of `run`, or their mean if noise would bias the best score."""
        if run.coevolution:
            F = run.trace.F[run.trace.evaluations == run.history.evaluations[0]]
        else:  # The trace excludes infeasible genomes.
            F = run.first_F if self.is_noisy else run.trace.F[run.trace.evaluations <= run.history.evaluations[0]]
        F = F[np.isfinite(F).all(axis=1)]
        return F.mean(axis=0, keepdims=True) if self.is_noisy and len(F) else F

    @cached_property
    def baseline_values(self) -> Array:
        """The metric of each run's first generation."""
        if self.uses_strategy_metric:
            return np.concatenate([values[:, 0] for values in self.strategy_values[self.measure].values()])
        return np.array([self.compute_indicator(self._get_initial_scores(run), self.measure) for run in self._runs])

    @property
    def baseline_median(self) -> float:
        """The median of `baseline_values`."""
        return float(self._round_to_final_values(np.median(self.baseline_values)))

    @cached_property
    def margin(self) -> float:
        """The largest difference between two runs that is a tie, in the metric's units."""
        signed_values = self.sign * np.concatenate(list(self._collect_final_values().values()))
        if not np.isfinite(signed_values).any():
            return 0.0
        best_value = signed_values[np.isfinite(signed_values)].max()
        margin = TIE_MARGIN * self._compute_metric_range(best_value, signed_values)
        if self.measure == "hypervolume" and self.has_estimated_hypervolumes:
            margin = max(margin, RELATIVE_ERROR_BOUND * best_value)
        return float(margin)

    def _compute_metric_range(self, best_value: float, final_values: Array) -> float:
        """Return the gap from `baseline_values` to `best_value`. `best_value` and `final_values` include `sign`."""
        initial_gaps = np.abs(best_value - self.sign * self.baseline_values)
        if self.uses_strategy_metric:
            return max(np.median(initial_gaps), np.median([compute_payoff_range(run) for run in self._runs]))
        if self.measure == "hypervolume":  # Uses the median scores, since the best ones may be near the optimum.
            initial_F = np.vstack([self._get_initial_scores(run) for run in self._runs])
            median_F = np.median(initial_F, axis=0, keepdims=True) if len(initial_F) else initial_F
            return abs(best_value - self.compute_indicator(median_F, self.measure))
        curves = self.sign * np.vstack([self.compute_anytime_curves(label)[1] for label in self.results])
        finite_curves = [curve[np.isfinite(curve)] for curve in curves if np.isfinite(curve).any()]
        initial_gaps = initial_gaps[np.isfinite(initial_gaps)]
        if not len(initial_gaps):  # No first generation has a feasible genome.
            initial_gaps = np.array([abs(best_value - curve[0]) for curve in finite_curves])
        gaps = best_value - np.setdiff1d(np.concatenate(finite_curves), final_values)
        return compute_improvement_range(gaps, float(np.median(initial_gaps)))

    @cached_property
    def tied_medians(self) -> dict[str, float]:
        """Each optimizer's median times `sign`. A median within `margin` of a better one is set equal to it."""
        signed_medians = {
            label: self.sign * float(np.median(values)) for label, values in self._collect_final_values().items()
        }
        medians = dict(zip(signed_medians, merge_ties(np.array(list(signed_medians.values()))).tolist(), strict=True))
        for better_label, worse_label in pairwise(sorted(medians, key=medians.__getitem__, reverse=True)):
            if medians[better_label] - medians[worse_label] <= self.margin:
                medians[worse_label] = medians[better_label]
        return medians

    @cached_property
    def final_values(self) -> dict[str, Array]:
        """Each optimizer's final metric by run, ordered by median, best first. The mean breaks ties."""
        values_by_optimizer = self._collect_final_values()
        medians = np.array(list(self.tied_medians.values()))
        means = merge_ties(np.array([self.sign * values.mean() for values in values_by_optimizer.values()]))
        labels = list(values_by_optimizer)
        return {labels[index]: values_by_optimizer[labels[index]] for index in np.lexsort([-means, -medians])}

    @property
    def best_optimizer(self) -> str:
        """The label of the optimizer with the best median."""
        return next(iter(self.final_values))

    def compute_median(self, label: str) -> float:
        """Return the median final value of the optimizer `label`."""
        return float(np.median(self.final_values[label]))

    def compute_median_interval(self, label: str) -> tuple[float, float]:
        """Return the 95% confidence interval of the median final value of the optimizer `label`."""
        return compute_median_interval(self.final_values[label])

    def compute_five_number_summary(self, label: str) -> Array:
        """Return the minimum, quartiles and maximum of the finite `final_values[label]`, or NaN if there are none."""
        finite_values = self.final_values[label][np.isfinite(self.final_values[label])]
        return np.quantile(finite_values, [0, 0.25, 0.5, 0.75, 1]) if len(finite_values) else np.full(5, np.nan)

    def _compute_cross_play_p(self, first_label: str, second_label: str) -> float:
        """Return the p-value that accounts for the sampled opponents, or 0 if the metric is not cross-play."""
        if self.measure != "cross_play" or not self.cross_play:
            return 0
        first_indices = find_run_indices(self.cross_play, self.results[first_label])
        second_indices = find_run_indices(self.cross_play, self.results[second_label])
        return compute_jackknife_p(self.cross_play, first_indices, second_indices)

    @cached_property
    def tests(self) -> list[PairTest]:
        """The tests of all pairs of optimizers, with the better median first. A positive shift favors the first."""
        samples = {label: self.sign * values for label, values in self.final_values.items()}
        return run_pairwise_tests(samples, self._compute_cross_play_p, self.margin) if self.is_comparable else []

    def _build_trajectory(self, run: Result) -> Trajectory:
        if self.uses_strategy_metric:
            curve = run.measurements["exploitability"] if self.has_curves else np.empty((0, 2))
            return Trajectory(run, Trace(curve[:, 0], curve[:, 1:]), self.metric.compute_value, is_cumulative=False)
        compute_metric = partial(self.compute_indicator, metric_name=self.measure)
        is_cumulative = not (run.coevolution or self.is_noisy)
        return Trajectory(run, run.anytime_trace(), compute_metric, is_cumulative)

    def compute_anytime_curves(self, label: str, by: str = "evaluations") -> tuple[Array, Array]:
        """Return a grid in the unit `by`, "evaluations" or "seconds", and the (runs, grid) metric of `label`."""
        grid = build_time_grid(self._runs, by)
        curves = [self._build_trajectory(run).compute_curve(grid, by) for run in self.results[label]]
        return grid, self._round_to_final_values(np.array(curves))

    def compute_anytime_quartiles(self, label: str, by: str) -> tuple[Array, Array]:
        """Return the grid of `compute_anytime_curves`, and the (3, grid) quartiles of the curves."""
        grid, curves = self.compute_anytime_curves(label, by)
        with np.errstate(invalid="ignore"):  # Interpolating between infinite values gives NaN.
            return grid, np.quantile(curves, [0.25, 0.5, 0.75], axis=0)

    @cached_property
    def target(self) -> float:
        """The target in `metadata`, or the median final value of all runs if that is None."""
        if self._explicit_target is not None:
            return self._explicit_target
        return float(np.median(np.concatenate(list(self.final_values.values()))))

    @cached_property
    def has_hitting_times(self) -> bool:
        """Whether hitting times are defined. False if `target` can be met without a feasible genome."""
        if not self.has_curves or (self.is_noisy and not self.uses_strategy_metric):
            return False
        return bool(np.isfinite(self.target)) and (self.measure != "hypervolume" or self.target > 0)

    def _is_at_target(self, value: float) -> bool:
        tie_margin = 0 if self.has_explicit_target else self.margin
        tolerance = self.resolution + SCORE_TOLERANCE * abs(self.target) + tie_margin
        return bool(self.sign * (value - self.target) >= -tolerance)

    def compute_hitting_time(self, run: Result) -> float:
        """Return the evaluation count from which `run` stays at the target: infinite if never, NaN if undefined."""
        return self._build_trajectory(run).find_hitting_time(self._is_at_target) if self.has_hitting_times else np.nan

    @cached_property
    def hitting_times(self) -> dict[str, Array]:
        """Each optimizer's `compute_hitting_time`, by run."""
        return {
            label: np.array([self.compute_hitting_time(run) for run in runs], dtype=float)
            for label, runs in self.results.items()
        }

    def count_runs_at_target(self, label: str) -> int:
        """Count the runs of the optimizer `label` that have a finite hitting time."""
        return int(np.isfinite(self.hitting_times[label]).sum())

    def compute_hitting_time_ecdf(self, label: str) -> tuple[Array, Array]:
        """Return evaluation counts from 0 to `budget`, and the empirical CDF of `hitting_times[label]` at each."""
        hitting_times = self.hitting_times[label]
        evaluation_counts = np.concatenate([[0], np.sort(hitting_times[np.isfinite(hitting_times)]), [self.budget]])
        return evaluation_counts, np.minimum(np.arange(len(evaluation_counts)), len(evaluation_counts) - 2) / len(
            hitting_times
        )

    def compute_time_to_target(self, label: str) -> tuple[float, float]:
        """Return the median hitting time and the expected running time of the optimizer `label`."""
        evaluation_counts = np.array([run.evaluations for run in self.results[label]])
        return compute_time_to_target(self.hitting_times[label], evaluation_counts)

    def compute_pooled_front(self, label: str) -> Array:
        """Return the scores on the Pareto front of the union of the final fronts of the optimizer `label`."""
        F = np.vstack(self.fronts[label])
        return F[front_rows(F, self.objectives)]

    def build_tied_results(self) -> dict[str, list[Result]]:
        """Return `results` with the scores of `fronts`. Coevolving runs are returned unchanged."""
        if self.problem.coevolving:
            return self.results
        return {
            label: [replace(run, F=F) for run, F in zip(runs, self.fronts[label], strict=True)]
            for label, runs in self.results.items()
        }

    def get_measurements(self, name: str) -> dict[str, list[Array]]:
        """Return the measurement `name` of each run, for the optimizers that have it, best first."""
        measurements_by_optimizer = {
            label: [run.measurements[name] for run in self.results[label] if name in run.measurements]
            for label in self.final_values
        }
        return {
            label: run_measurements for label, run_measurements in measurements_by_optimizer.items() if run_measurements
        }

    @property
    def measurement_match_count(self) -> int:
        """The number of cross-play matches and champion matches, which the evaluation budgets exclude."""
        match_counts_by_optimizer = self.get_measurements("measuring_matches")
        champion_match_count = sum(
            int(match_count) for match_counts in match_counts_by_optimizer.values() for match_count in match_counts
        )
        return champion_match_count + (int(self.cross_play.matches) if self.cross_play else 0)

    def compute_held_out_medians(self) -> dict[str, list[float]]:
        """Return medians by optimizer: the first genome's training and held-out scores, and held-out hypervolume."""
        medians_by_optimizer = {}
        for label, held_out_fronts in self.get_measurements("held_out").items():
            training_scores = np.median([F[0] for F in self.fronts[label] if len(F)], axis=0)
            held_out_scores = np.median([self._score_levels.merge_ties(F)[0] for F in held_out_fronts], axis=0)
            held_out_hypervolume = np.median([self.compute_indicator(F, "hypervolume") for F in held_out_fronts])
            medians_by_optimizer[label] = [*training_scores, *held_out_scores, held_out_hypervolume]
        return medians_by_optimizer

    def compute_gene_fractions(self, name: str) -> dict[str, Array]:
        """Return, by optimizer, each gene's mean fraction of the measurement `name`: "usage" or "effects"."""
        measurements_by_optimizer = {
            label: np.array(run_measurements) for label, run_measurements in self.get_measurements(name).items()
        }
        if name == "effects":  # These are differences of scores. Normalizing would scale rounding errors up to 1.
            score_scale = np.abs(self.reference_front[:, 0]).max(initial=0)
            resolution = self._score_levels.resolutions[0] + SCORE_TOLERANCE * score_scale
            measurements_by_optimizer = {
                label: round_to_zero(effects, resolution) for label, effects in measurements_by_optimizer.items()
            }
        return {label: shares(values).mean(axis=0) for label, values in measurements_by_optimizer.items()}
