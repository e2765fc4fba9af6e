"""A stored study, loaded without running any problem's code."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gameopt.core.fronts.hypervolume import MAX_ALWAYS_EXACT_OBJECTIVES
from gameopt.core.fronts.indicators import INDICATORS
from gameopt.core.result import Result
from gameopt.storage.cross_play import read_cross_play
from gameopt.storage.store import Store, load_result
from gameopt.study.plan import format_run_key

from .comparison import Comparison, ProblemMetadata
from .ranking import Ranking, build_study_rankings
from .statistics import FriedmanResult, run_friedman_test

Rows = list[dict[str, Any]]


class UnfinishedRun(NamedTuple):
    """A run of a study that has no result."""

    problem: str
    optimizer: str
    seed: int
    error: str
    """The first line of the error log. Empty if the run has not failed."""


class _FinishedRun(NamedTuple):
    """A run of a study, which is `comparison.results[optimizer][run_index]`."""

    comparison: Comparison
    optimizer: str
    run_index: int
    result: Result

    def build_key_columns(self) -> dict[str, object]:
        """Return the columns that identify the run in a table."""
        return {"problem": self.comparison.label, "optimizer": self.optimizer, "seed": self.result.seed}

    def build_summary_row(self) -> dict[str, object]:
        """Return the run's row of `Study.runs`."""
        comparison, optimizer, run_index, result = self
        F = comparison.fronts[optimizer][run_index]
        row = self.build_key_columns()
        row["evaluations"] = result.evaluations
        for name in INDICATORS:
            row[name] = float(comparison.get_final_indicators(name)[optimizer][run_index])
        if len(comparison.objectives) > MAX_ALWAYS_EXACT_OBJECTIVES:
            row["hypervolume_is_approximate"] = comparison.is_hypervolume_estimated(F)
        for name, values in comparison.strategy_values.items():
            row[name] = float(values[optimizer][run_index, 1])
        row["evaluations_to_target"] = float(comparison.hitting_times[optimizer][run_index])
        row["front_size"] = len(F)
        row["matches"] = result.matches
        row["seconds"] = result.seconds
        row["stop_reason"] = result.stop_reason
        for objective in comparison.objectives:
            row[f"best_{objective.name}"] = float(comparison.get_final_indicators(objective.name)[optimizer][run_index])
        return row


@dataclass(repr=False)
class Study:
    """The runs of a study, and their comparison.

    Its tables are lists of dictionaries, which `pandas.DataFrame` accepts.
    """

    title: str
    """The report's title."""
    folder: Path
    """The directory in which the results are stored."""
    comparisons: dict[str, Comparison]
    """The comparison on each problem, by problem label."""
    unfinished: list[UnfinishedRun]
    """The runs without a result, each with its `problem`, `optimizer`, `seed` and `error`."""
    optimizers: list[str]
    """The labels of all optimizers, including those without a finished run."""

    @property
    def failures(self) -> list[UnfinishedRun]:
        """The runs in `unfinished` that raised an error."""
        return [run for run in self.unfinished if run.error]

    def _iterate_runs(self) -> Iterator[_FinishedRun]:
        for comparison in self.comparisons.values():
            for optimizer, results in comparison.results.items():
                for run_index, result in enumerate(results):
                    yield _FinishedRun(comparison, optimizer, run_index, result)

    @cached_property
    def runs(self) -> Rows:
        """One row per finished run."""
        return [run.build_summary_row() for run in self._iterate_runs()]

    def median(self, problem: str, optimizer: str, column: str) -> float:
        """Return the median of a column of `runs`, for one problem and optimizer.

        Args:
            problem: The problem's label.
            optimizer: The optimizer's label.
            column: The column's name, such as "hypervolume".
        """
        rows = [row for row in self.runs if row["problem"] == problem and row["optimizer"] == optimizer]
        return float(np.median([row[column] for row in rows]))

    def fronts(self) -> Rows:
        """Return one row per point of each run's front, with the scores exactly as the problem computed them."""
        rows = []
        for run in self._iterate_runs():
            key_columns = run.build_key_columns()
            score_columns = [
                f"score_{objective.name}" if objective.name in (*key_columns, "genome") else objective.name
                for objective in run.comparison.objectives
            ]
            for genome, scores in zip(*run.result.comparable_front(), strict=True):
                genome_text = run.result.problem.space.format_in_full(genome)
                row = key_columns | {"genome": genome_text}
                rows.append(row | dict(zip(score_columns, scores.tolist(), strict=True)))
        return rows

    def anytime(self, by: str = "evaluations") -> Rows:
        """Return each run's metric over time, with one row per run and grid point.

        Args:
            by: The unit of the grid: "evaluations" or "seconds".
        """
        rows: Rows = []
        for comparison in self.comparisons.values():
            if not comparison.has_curves:
                continue
            for optimizer, results in comparison.results.items():
                grid, curves = comparison.compute_anytime_curves(optimizer, by)
                for run_index, result in enumerate(results):
                    key_columns = _FinishedRun(comparison, optimizer, run_index, result).build_key_columns()
                    rows += [
                        key_columns | {"measure": comparison.measure, by: time, "value": value}
                        for time, value in zip(grid.tolist(), curves[run_index].tolist(), strict=True)
                    ]
        return rows

    def tests(self) -> Rows:
        """Return the pairwise tests, with one row per problem and pair of optimizers."""
        return [
            {"problem": comparison.label, "measure": comparison.measure, **test._asdict(), "margin": comparison.margin}
            for comparison in self.comparisons.values()
            for test in comparison.tests
        ]

    @cached_property
    def overall(self) -> tuple[list[str], int, FriedmanResult] | None:
        """The optimizers that ran on every problem, the number of problems, and Friedman's test on their medians.

        None with fewer than two such optimizers or two comparable problems.
        """
        comparisons = [comparison for comparison in self.comparisons.values() if comparison.is_comparable]
        if len(comparisons) < 2:
            return None
        common_labels = [
            label for label in comparisons[0].results if all(label in comparison.results for comparison in comparisons)
        ]
        if len(common_labels) < 2:
            return None
        medians = [[comparison.tied_medians[label] for label in common_labels] for comparison in comparisons]
        return common_labels, len(comparisons), run_friedman_test(np.array(medians))

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        """The study's optimizers ranked among the built-in ones on the benchmark suite: for "all" and by family."""
        return build_study_rankings(self.comparisons.values())

    def __repr__(self) -> str:
        run_count = sum(comparison.run_count for comparison in self.comparisons.values())
        return f"<Study {self.title!r}: {run_count} runs finished, {len(self.unfinished)} not>"


def _read_compact_run(store: Store, run_key: str, earlier_runs: list[Result]) -> Result:
    """Read the run `run_key` without snapshots. To save memory, reuse the problem record of `earlier_runs`."""
    result = store.read_run(run_key).drop_snapshots()
    return replace(result, problem=earlier_runs[0].problem) if earlier_runs else result


def _read_error_summary(store: Store, run_key: str) -> str:
    """Return the first line of the error log of the run `run_key`, or "" if it has no log."""
    log_path = store.get_run_path(run_key, "error")
    if not log_path.exists():
        return ""
    return log_path.read_text(encoding="utf-8").partition("\n")[0] or "failed"


def _load_single_run_study(store: Store) -> Study:
    run = load_result(store.directory)
    proven_epsilon = float(run.measurements.get("proven_epsilon", np.inf))
    metadata = ProblemMetadata(
        label=run.problem.name,
        budget=run.budget,
        known_front=run.measurements.get("known_front"),
        proven_epsilon=proven_epsilon if np.isfinite(proven_epsilon) else None,
        reference_point=None,
        measure=None,
        target=None,
    )
    comparison = Comparison(metadata, {run.optimizer: [run]})
    return Study(run.problem.name, store.directory, {comparison.label: comparison}, [], [run.optimizer])


def load_study(folder: str | Path) -> Study:
    """Load a stored study, which may be unfinished. A single run is loaded as a study with one run.

    Args:
        folder: The directory of a study or a run. Loading it runs no code.

    Returns:
        The study, with the runs that have finished.

    Raises:
        GameoptError: If `folder` contains no readable results.
    """
    store = Store(folder)
    store_index = store.read_index()
    if store_index.get("kind") != "study":
        return _load_single_run_study(store)
    runs_by_optimizer: dict[str, dict[str, list[Result]]] = defaultdict(dict)
    runs_by_key: dict[str, dict[str, Result]] = defaultdict(dict)
    unfinished_runs = []
    for experiment in store_index["pairings"]:
        problem_label = experiment["problem"]
        optimizer_label = experiment["optimizer"]
        runs: list[Result] = []
        for seed in store_index["seeds"]:
            run_key = format_run_key(experiment["key"], seed)
            if store.get_run_path(run_key).exists():
                runs.append(_read_compact_run(store, run_key, runs))
                runs_by_key[problem_label][run_key] = runs[-1]
            else:
                unfinished_runs.append(
                    UnfinishedRun(problem_label, optimizer_label, seed, _read_error_summary(store, run_key))
                )
        if runs:
            runs_by_optimizer[problem_label][optimizer_label] = runs
    comparisons = {
        label: Comparison(
            metadata, runs_by_optimizer[label], read_cross_play(store, metadata["key"], runs_by_key[label])
        )
        for metadata in store_index["problems"]
        if (label := metadata["label"]) in runs_by_optimizer
    }
    optimizer_labels = list(dict.fromkeys(experiment["optimizer"] for experiment in store_index["pairings"]))
    return Study(store_index["title"], store.directory, comparisons, unfinished_runs, optimizer_labels)
