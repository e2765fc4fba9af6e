"""Rankings of optimizers by their runtime distributions on the benchmark suite."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gameopt.benchmark.instances import BUDGET, DEFINITIONS
from gameopt.benchmark.runtimes import Runtimes, is_suite_instance, load_bundled_runtimes, runtimes
from gameopt.core.typing import Array

from .comparison import Comparison
from .rounding import FLOAT_ERROR, round_to_zero

OVERALL_GROUP = "all"
STUDY_LABEL_SUFFIX = " (this study)"
"""Distinguishes a study's optimizers from the bundled ones in a ranking."""


class Standing(NamedTuple):
    """One optimizer's row in a ranking."""

    optimizer: str
    area: float
    """The area under the runtime distribution, over log evaluations. 1 means every target at the first evaluation."""
    standard_error: float
    """The standard error of `area`, from the variance between runs. NaN if an instance has only one run."""
    reached: float
    """The fraction of the targets reached within the budget."""
    evaluations_ratio: float
    """`Ranking.compute_evaluations_ratio` against the optimizer with the largest area."""


@dataclass(frozen=True)
class Ranking:
    """The optimizers that ran on all of `instances`. Instances have equal weights, whatever their run counts."""

    instances: list[int]
    budget: int
    runtimes: dict[str, Runtimes]

    def _get_censored_runtimes(self, optimizer: str) -> list[Array]:
        """Return the (runs, targets) runtimes on each instance, with infinity for those above `budget`."""
        runtime_tables = (self.runtimes[optimizer][instance] for instance in self.instances)
        return [np.where(table <= self.budget, table, np.inf) for table in runtime_tables]

    def compute_ecdf(self, optimizer: str, evaluations: Array) -> Array:
        """Return the fraction of the targets that the runs of `optimizer` reach within each of `evaluations`."""
        sorted_runtimes = [np.sort(table, axis=None) for table in self._get_censored_runtimes(optimizer)]
        fractions = [
            np.searchsorted(instance_runtimes, evaluations, side="right") / len(instance_runtimes)
            for instance_runtimes in sorted_runtimes
        ]
        return np.mean(fractions, axis=0)

    def compute_areas(self, optimizer: str) -> list[Array]:
        """Return, for each instance, the area under the runtime distribution of each run of `optimizer`."""
        log_budget = np.log(self.budget + 1)
        runtime_tables = self._get_censored_runtimes(optimizer)
        return [np.maximum(1 - np.log(table) / log_budget, 0).mean(axis=1) for table in runtime_tables]

    def compute_geometric_mean_runtimes(self, optimizer: str) -> Array:
        """Return the (instances, targets) geometric means over runs. An unreached target counts as `budget`."""
        runtime_tables = self._get_censored_runtimes(optimizer)
        return np.exp([np.log(np.minimum(table, self.budget)).mean(axis=0) for table in runtime_tables])

    def compute_evaluations_ratio(self, optimizer: str, baseline: str) -> float:
        """Return the geometric mean of the runtimes of `optimizer` divided by those of `baseline`.

        The mean includes each target that `optimizer` or `baseline` reaches, with `budget` as the censored runtime.
        Requiring both to reach a target would favor an optimizer that reaches only the easiest targets.
        """
        table_pairs = zip(self._get_censored_runtimes(optimizer), self._get_censored_runtimes(baseline), strict=True)
        is_reached = np.array([np.isfinite(np.vstack(pair)).any(axis=0) for pair in table_pairs])
        ratios = self.compute_geometric_mean_runtimes(optimizer) / self.compute_geometric_mean_runtimes(baseline)
        return float(np.exp(np.log(ratios[is_reached]).mean())) if is_reached.any() else np.nan

    def standings(self) -> list[Standing]:
        """Return one `Standing` per optimizer, by descending area."""
        areas_by_optimizer = {optimizer: self.compute_areas(optimizer) for optimizer in self.runtimes}
        mean_areas = {
            optimizer: float(np.mean([run_areas.mean() for run_areas in instance_areas]))
            for optimizer, instance_areas in areas_by_optimizer.items()
        }
        ranked_optimizers = sorted(mean_areas, key=lambda optimizer: -mean_areas[optimizer])
        return [
            Standing(
                optimizer,
                area=mean_areas[optimizer],
                standard_error=_compute_stratified_standard_error(areas_by_optimizer[optimizer]),
                reached=float(self.compute_ecdf(optimizer, np.array(self.budget))),
                evaluations_ratio=self.compute_evaluations_ratio(optimizer, ranked_optimizers[0]),
            )
            for optimizer in ranked_optimizers
        ]


def _compute_stratified_standard_error(samples: list[Array]) -> float:
    """Return the standard error of the mean of the means of `samples`, or NaN if a sample has only one value."""
    variances = [sample.var(ddof=1) / len(sample) if len(sample) > 1 else np.nan for sample in samples]
    return float(round_to_zero(np.sqrt(sum(variances)) / len(variances), FLOAT_ERROR))


def build_rankings(
    runtimes_by_optimizer: Mapping[str, Runtimes], instances: Iterable[int], budget: int
) -> dict[str, Ranking]:
    """Return a ranking for each family among `instances`, preceded by an overall one if there are several families."""
    instances = sorted(instances)
    instances_by_group: dict[str, list[int]] = defaultdict(list)
    for instance in instances:
        instances_by_group[DEFINITIONS[instance].family].append(instance)
    if len(instances_by_group) > 1:
        instances_by_group = {OVERALL_GROUP: instances} | instances_by_group
    rankings = {}
    for group, group_instances in instances_by_group.items():
        complete_runtimes = {
            optimizer: runtimes_by_instance
            for optimizer, runtimes_by_instance in runtimes_by_optimizer.items()
            if runtimes_by_instance.keys() >= set(group_instances)
        }
        rankings[group] = Ranking(group_instances, budget, complete_runtimes)
    return rankings


def build_study_rankings(comparisons: Iterable[Comparison]) -> dict[str, Ranking]:
    """Rank the optimizers of `comparisons` with the bundled ones, on its suite instances at the minimum budget."""
    run_runtimes: dict[str, dict[int, list[Array]]] = defaultdict(lambda: defaultdict(list))
    budget = BUDGET
    for comparison in comparisons:
        if is_suite_instance(comparison.problem):
            budget = min(budget, comparison.budget)
            instance = comparison.problem.options["instance"]
            for label, results in comparison.results.items():
                run_runtimes[label + STUDY_LABEL_SUFFIX][instance] += map(runtimes, results)
    if not run_runtimes:
        return {}
    study_runtimes = {
        label: {instance: np.array(runtime_rows) for instance, runtime_rows in runtimes_by_instance.items()}
        for label, runtimes_by_instance in run_runtimes.items()
    }
    instances = {instance for runtimes_by_instance in study_runtimes.values() for instance in runtimes_by_instance}
    return build_rankings(study_runtimes | load_bundled_runtimes(), instances, budget)
