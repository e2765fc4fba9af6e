"""The moocore and IOHprofiler formats. Both store costs, so maximized objectives are negated."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gameopt.analysis.comparison import Comparison
from gameopt.analysis.study import Study
from gameopt.core.objectives import get_cost_signs
from gameopt.core.result import Result
from gameopt.core.typing import Array
from gameopt.io.delimited import format_csv
from gameopt.storage.file_system import build_file_stems

IOHPROFILER_VERSION = "0.3.18"


class _Experiment(NamedTuple):
    """The runs of one optimizer on one problem."""

    comparison: Comparison
    optimizer_label: str
    problem_number: int
    problem_stem: str
    optimizer_stem: str

    @property
    def runs(self) -> Sequence[Result]:
        return self.comparison.results[self.optimizer_label]


def _list_experiments(study: Study) -> list[_Experiment]:
    """Return the experiments of `study` whose runs have comparable fronts. Problem numbers start at 1."""
    comparisons = study.comparisons.values()
    problem_stems = build_file_stems(list(study.comparisons))
    optimizer_labels = dict.fromkeys(label for comparison in comparisons for label in comparison.results)
    optimizer_stems = build_file_stems(list(optimizer_labels))
    return [
        _Experiment(comparison, label, problem_number, problem_stems[comparison.label], optimizer_stems[label])
        for problem_number, comparison in enumerate(comparisons, 1)
        for label in comparison.results
        if comparison.has_fronts
    ]


def _format_row(costs: Array) -> str:
    return " ".join(map(repr, costs.tolist()))


def _format_legend(experiments: Sequence[_Experiment]) -> str:
    """Return legend.csv, which holds the labels and conventions that these formats cannot store."""
    rows = []
    for experiment in experiments:
        comparison = experiment.comparison
        columns_text = " ".join(
            (f"minus {objective.name}" if objective.maximized else objective.name).replace(" ", "_")
            for objective in comparison.objectives
        )
        reference_point_text = ""
        if comparison.has_explicit_reference_point or len(comparison.reference_front):
            reference_point_text = (
                f"({_format_row(comparison.reference_point * get_cost_signs(comparison.objectives))})"
            )
        seeds_text = " ".join(str(run.seed) for run in experiment.runs)
        file_stems = [experiment.problem_stem, experiment.optimizer_stem]
        rows.append(
            [*file_stems, comparison.label, experiment.optimizer_label, columns_text, reference_point_text, seeds_text]
        )
    header = ["problem_file", "optimizer_file", "problem", "optimizer", "columns", "reference_point", "seeds"]
    return format_csv(header, rows)


def _build_missing_costs(comparison: Comparison) -> Array:
    """Return a row of infinite costs, which marks a missing feasible score and dominates no reference point."""
    return np.full((1, len(comparison.objectives)), np.inf)


def generate_moocore_files(study: Study) -> Iterator[tuple[str, str]]:
    """Yield the relative path and text of the legend, and of a file for each experiment with a block for each run."""
    experiments = _list_experiments(study)
    yield "legend.csv", _format_legend(experiments)
    for experiment in experiments:
        run_blocks = []
        for run in experiment.runs:
            costs = run.comparable_front()[1] * get_cost_signs(experiment.comparison.objectives)
            if not len(costs):  # The format would drop a run without rows.
                costs = _build_missing_costs(experiment.comparison)
            run_blocks.append("".join(f"{_format_row(row)}\n" for row in costs))
        yield f"{experiment.problem_stem}/{experiment.optimizer_stem}.txt", "\n".join(run_blocks)


def _build_cost_trace(run: Result, comparison: Comparison) -> tuple[Array, Array]:
    """Return the evaluation counts and costs of `run`. They start at evaluation 1, as IOHinspector requires."""
    trace = run.anytime_trace()
    costs = trace.F * get_cost_signs(comparison.objectives)
    if len(costs) and trace.evaluations[0] == 1:
        return trace.evaluations, costs
    return np.append(1, trace.evaluations), np.vstack([_build_missing_costs(comparison), costs])


def _find_best_record(run: Result, evaluation_counts: Array, costs: Array) -> dict[str, object]:
    """Return the record of the minimum `costs[:, 0]`, among the last evaluation's if `run` is noisy or coevolving."""
    is_eligible = (evaluation_counts == evaluation_counts[-1]) | (not run.noisy and not run.problem.coevolving)
    best_index = np.flatnonzero(is_eligible)[costs[is_eligible, 0].argmin()]
    return {"evals": int(evaluation_counts[best_index]), "y": float(costs[best_index, 0]), "x": []}


def _generate_experiment_files(experiment: _Experiment) -> Iterator[tuple[str, str]]:
    """Yield the relative path and text of the IOHprofiler metadata file and data file of `experiment`."""
    comparison = experiment.comparison
    column_names = ["evaluations", "raw_y", *(f"F{number}" for number in range(2, len(comparison.objectives) + 1))]
    lines = []
    run_records = []
    for run in experiment.runs:
        evaluation_counts, costs = _build_cost_trace(run, comparison)
        lines.append(" ".join(column_names) + "\n")
        lines += [
            f"{evaluation_count} {_format_row(row)}\n"
            for evaluation_count, row in zip(evaluation_counts, costs, strict=True)
        ]
        best_record = _find_best_record(run, evaluation_counts, costs)
        run_records.append({"instance": 1, "evals": run.evaluations, "best": best_record})
    n_var = comparison.problem.space.n_var
    function_stem = f"f{experiment.problem_number}_{experiment.problem_stem}"
    data_path = f"data_{function_stem}/IOHprofiler_f{experiment.problem_number}_DIM{n_var}.dat"
    metadata = {
        "version": IOHPROFILER_VERSION,
        "suite": "gameopt",
        "function_id": experiment.problem_number,
        "function_name": experiment.problem_stem,
        "maximization": False,
        "algorithm": {"name": experiment.optimizer_stem, "info": ""},
        "attributes": column_names,
        "scenarios": [{"dimension": n_var, "path": data_path, "runs": run_records}],
    }
    metadata_text = json.dumps(metadata, indent=1).replace('"y": Infinity', '"y": 1e999')  # JSON has no Infinity.
    yield f"{experiment.optimizer_stem}/IOHprofiler_{function_stem}.json", metadata_text
    yield f"{experiment.optimizer_stem}/{data_path}", "".join(lines)


def generate_iohprofiler_files(study: Study) -> Iterator[tuple[str, str]]:
    """Yield the relative path and text of the legend, and of the IOHprofiler files of each experiment."""
    experiments = _list_experiments(study)
    yield "legend.csv", _format_legend(experiments)
    for experiment in experiments:
        yield from _generate_experiment_files(experiment)
