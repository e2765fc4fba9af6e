"""The conversion of runs, studies, files, arrays, data frames, and pymoo and DEAP results to fronts."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from gameopt.core.errors import GameoptError, unknown_name
from gameopt.core.objectives import Objective, get_cost_signs, maximize, minimize
from gameopt.core.result import Result
from gameopt.core.spaces import Space
from gameopt.core.typing import Array
from gameopt.io.score_files import ScoreTable, generate_column_names
from gameopt.storage.store import SINGLE_RUN_KEY, Store, load_result

from .attainment import compute_pooled_front
from .study import Study, load_study

DEFAULT_FRONT_NAME = "Front"


@dataclass(frozen=True)
class FrontSource:
    """A named table of scores, before its objective columns are selected."""

    name: str
    scores: Any
    """A `ScoreTable`, a data frame, or an array with one row per point."""
    objectives: tuple[Objective, ...] = ()
    """The objectives of the columns, if the source defines them."""
    has_column_names: bool = True
    """If false, the columns are f1, f2 and so on, and may be matched with other objectives by position."""
    origin: str = ""
    """A longer name that distinguishes the source from others with the same `name`."""
    legend_note: str = ""
    """A qualification of the scores, which the legend appends to the name."""
    space: Space | None = None
    X: Array | None = None


class _ColumnTable:
    """A minimal data frame: `columns`, and indexing by one column name or by a list of names."""

    def __init__(self, values_by_column: Mapping[object, Sequence[object]]) -> None:
        self._values_by_column = values_by_column
        self.columns = list(values_by_column)

    def __getitem__(self, key: object) -> Sequence[object]:
        if isinstance(key, list):
            return list(zip(*(self._values_by_column[name] for name in key), strict=True))
        return self._values_by_column[key]


def _is_column_mapping(mapping: Mapping[object, object]) -> bool:
    """Return whether the values of `mapping` are columns, as in `Result.table`, rather than named fronts."""
    columns = [
        column
        for column in mapping.values()
        if isinstance(column, list | tuple | np.ndarray) and len(column) and np.isscalar(column[0])
    ]
    is_rectangular = len(columns) == len(mapping) > 1 and len(set(map(len, columns))) == 1
    return is_rectangular and any(isinstance(column[0], Real) for column in columns)


def _create_numbered_objectives(are_maximized: Sequence[bool]) -> tuple[Objective, ...]:
    column_names = generate_column_names(len(are_maximized))
    return tuple(
        maximize(name) if is_maximized else minimize(name)
        for name, is_maximized in zip(column_names, are_maximized, strict=True)
    )


def _convert_runs(name: str, runs: Sequence[Result]) -> FrontSource:
    first_run = runs[0]
    evaluation_problem = first_run.judged_on
    objectives = evaluation_problem.objectives
    X, F = first_run.comparable_front() if len(runs) == 1 else compute_pooled_front(runs, objectives)[:2]
    notes = [f"{len(runs)} runs pooled"] if len(runs) > 1 else []
    if first_run.problem.coevolving:
        notes.append("against its own population" if evaluation_problem is first_run.problem else "on the yardstick")
    origin = f"{name} on {first_run.problem.name}, seed {first_run.seed}"
    legend_note = ", ".join(notes)
    return FrontSource(name, F, objectives, origin=origin, legend_note=legend_note, space=evaluation_problem.space, X=X)


def _convert_study(study: Study, problem_label: str | None) -> list[FrontSource]:
    problem_labels = list(study.comparisons)
    if not problem_labels:
        raise GameoptError(f"The study in {study.folder} has no finished run.")
    if problem_label is None and len(problem_labels) > 1:
        raise GameoptError(
            f"The study has {len(problem_labels)} problems. "
            f"Select one with --problem or problem=: {', '.join(problem_labels)}."
        )
    if problem_label is not None and problem_label not in problem_labels:
        raise unknown_name("problem", problem_label, problem_labels)
    comparison = study.comparisons[problem_label or problem_labels[0]]
    if not comparison.has_fronts:
        raise GameoptError(
            f"The fronts on problem={comparison.label!r} cannot be compared, "
            "because each run was scored against different opponents."
        )
    sources = [_convert_runs(label, runs) for label, runs in comparison.results.items()]
    return [replace(source, origin=f"{study.folder}: {source.name}") for source in sources]


def _load_directory(directory: Path, problem_label: str | None) -> list[FrontSource]:
    if Store(directory).read_index().get("kind") == "study":
        return _convert_study(load_study(directory), problem_label)
    run = load_result(directory)
    return [replace(_convert_runs(run.optimizer, [run]), origin=str(directory))]


def _load_file(path: Path) -> FrontSource:
    is_in_run_directory = Store(path.parent).get_run_path(SINGLE_RUN_KEY).exists()
    is_run_output = is_in_run_directory and path.name.startswith(("front", "yardstick"))
    table = ScoreTable(path, is_run_output)
    objectives: tuple[Objective, ...] = ()
    if is_run_output and path.name in ("front.csv", "yardstick.csv"):
        run = load_result(path.parent)
        objectives = (run.problem if path.stem == "front" else run.judged_on).objectives
    elif table.is_coco_archive:
        objectives = _create_numbered_objectives([False, False])
    return FrontSource(path.stem, table, objectives, origin=str(path))


def _convert_pymoo_result(result: Any) -> FrontSource:
    """Convert the feasible rows of `result.F`. pymoo minimizes, so restore the signs that `to_pymoo` negated."""
    from gameopt.adapters.pymoo.export import PymooProblem

    problem = result.problem
    algorithm_name = type(result.algorithm).__name__ if result.algorithm else "pymoo"
    F = np.reshape([] if result.F is None else result.F, (-1, problem.n_obj))
    if getattr(result, "CV", None) is not None:
        F = F[np.ravel(result.CV) <= 0]
    signs = problem.scores(np.ones(problem.n_obj)) if isinstance(problem, PymooProblem) else np.ones(problem.n_obj)
    if isinstance(problem, PymooProblem) and np.array_equal(signs, get_cost_signs(problem.game.objectives)):
        return FrontSource(algorithm_name, F * signs, tuple(problem.game.objectives))
    return FrontSource(
        algorithm_name, F * signs, _create_numbered_objectives((signs < 0).tolist()), has_column_names=False
    )


def _convert_deap_individuals(individuals: Sequence[Any]) -> FrontSource:
    """Convert the feasible `individuals`. `fitness.values` are unnegated, and `fitness.weights` are directions."""
    from gameopt.adapters.deap.toolbox import INFEASIBLE_COST

    if invalid_count := sum(not individual.fitness.valid for individual in individuals):
        raise GameoptError(
            f"{invalid_count} of {len(individuals)} DEAP individuals have no fitness. Evaluate them first."
        )
    F = np.array([individual.fitness.values for individual in individuals], dtype=float)
    is_infeasible = (np.abs(F) >= INFEASIBLE_COST).all(axis=1)
    objectives = _create_numbered_objectives([weight > 0 for weight in individuals[0].fitness.weights])
    return FrontSource("DEAP", F[~is_infeasible], objectives, has_column_names=False)


def _convert_array(scores: object) -> FrontSource:
    try:
        F = np.asarray(scores, dtype=float)
    except TypeError, ValueError:
        F = np.empty(())
    if F.ndim not in (1, 2):
        raise GameoptError(
            "A front must be a run, a study, a file, a data frame, a pymoo result, DEAP individuals, or an array with "
            f"one row of numbers per point, got data of type {type(scores).__name__}."
        )
    return FrontSource(DEFAULT_FRONT_NAME, F, has_column_names=False)


def rename_sources(sources: list[FrontSource], name: str) -> list[FrontSource]:
    """Return `sources` renamed to `name`. With several sources, `name` is prefixed to each `source.name`."""
    if len(sources) == 1:
        return [replace(sources[0], name=name, origin="")]
    return [replace(source, name=f"{name}: {source.name}", origin="") for source in sources]


def load_sources(data: Any, problem_label: str | None = None) -> list[FrontSource]:
    """Return the fronts in `data`, which is any input of `gameopt.plot`. `problem_label` selects a study's problem."""
    if isinstance(data, Result):
        return [_convert_runs(data.optimizer, [data])]
    if isinstance(data, Study):
        return _convert_study(data, problem_label)
    if isinstance(data, str | os.PathLike):
        path = Path(data)
        return _load_directory(path, problem_label) if path.is_dir() else [_load_file(path)]
    if isinstance(data, Mapping) and _is_column_mapping(data):
        return [FrontSource(DEFAULT_FRONT_NAME, _ColumnTable(data))]
    if isinstance(data, Mapping):
        source_groups = (rename_sources(load_sources(value, problem_label), str(name)) for name, value in data.items())
        return [source for source_group in source_groups for source in source_group]
    if hasattr(data, "columns"):
        has_column_names = any(isinstance(column, str) for column in data.columns)
        return [FrontSource(DEFAULT_FRONT_NAME, data) if has_column_names else _convert_array(data)]
    if hasattr(data, "F") and hasattr(data, "algorithm") and hasattr(getattr(data, "problem", None), "n_obj"):
        return [_convert_pymoo_result(data)]
    is_collection = hasattr(data, "__len__") and not isinstance(data, np.ndarray)
    first_item = next(iter(data), None) if is_collection else None
    if isinstance(first_item, Mapping):
        values_by_column = {name: [row.get(name) for row in data] for name in first_item}
        return [FrontSource(DEFAULT_FRONT_NAME, _ColumnTable(values_by_column))]
    if hasattr(first_item, "fitness"):
        return [_convert_deap_individuals(list(data))]
    if isinstance(first_item, Result | Study | str | os.PathLike) or getattr(first_item, "ndim", 0) == 2:
        return [source for item in data for source in load_sources(item, problem_label)]
    return [_convert_array(data)]
