"""The alignment of fronts from several sources on common objectives. Directions are never inferred from the scores."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from gameopt.core.errors import GameoptError
from gameopt.core.fronts.score_arrays import find_columns, to_score_matrix, validate_objectives
from gameopt.core.objectives import Objective
from gameopt.core.typing import Array
from gameopt.io.score_files import ScoreTable, generate_column_names

from .front_sources import DEFAULT_FRONT_NAME, FrontSource

MAX_FRONTS = 100
# Limits for the column names in an error message.
MAX_LISTED_COLUMNS = 30
MAX_COLUMN_NAME_LENGTH = 40


@dataclass(frozen=True)
class Overlay:
    """Fronts by legend name. The `scores` of each are an array with one column per objective."""

    objectives: tuple[Objective, ...]
    fronts: dict[str, FrontSource]
    has_explicit_order: bool
    """False if the user passed both `maximize` and `minimize`, which does not define the order of the objectives."""


def _get_header(source: FrontSource, expected_names: Sequence[str] = ()) -> list[str]:
    if isinstance(source.scores, ScoreTable):
        return source.scores.find_header(expected_names).cells
    if hasattr(source.scores, "columns"):
        return list(map(str, source.scores.columns))
    return [objective.name for objective in source.objectives] or generate_column_names(source.scores.shape[-1])


def _has_all_objectives(header: Sequence[str], objectives: Sequence[Objective]) -> bool:
    return all(find_columns(header, objective.name) for objective in objectives)


def _has_both_directions(objectives: Sequence[Objective]) -> bool:
    return len({objective.direction for objective in objectives}) > 1


def _require_column_names(sources: Sequence[FrontSource], objectives: Sequence[Objective]) -> None:
    """Raise `GameoptError` if one of `sources` has no column names with which to match `objectives`."""
    for source in sources:
        if not (source.has_column_names or _has_all_objectives(_get_header(source), objectives)):
            raise GameoptError(
                f"The columns of {source.name!r} have no names, so their order must be given: "
                'objectives=[gameopt.maximize("gain"), gameopt.minimize("risk")]. Or refer to them as f1, f2 and so on.'
            )


def _resolve_objectives(sources: Sequence[FrontSource], requested_objectives: list[Objective]) -> tuple[Objective, ...]:
    """Return `requested_objectives`, in column order if their directions differ. If empty, use `sources`."""
    ordered_sources = sorted(sources, key=lambda source: (not source.has_column_names, not source.objectives))
    source_objectives = next((source.objectives for source in ordered_sources if source.objectives), ())
    if not requested_objectives and not source_objectives:
        header = _get_header(sources[0])[:MAX_LISTED_COLUMNS]
        column_listing = ", ".join(name[:MAX_COLUMN_NAME_LENGTH] for name in header if name)
        raise GameoptError(
            f"{sources[0].origin or 'The table'} does not define its objectives or their directions. "
            f"Name each with --maximize or --minimize (in Python, maximize= and minimize=). "
            f"Its columns are: {column_listing}."
        )
    if not requested_objectives:
        return source_objectives
    objective_names = [objective.name for objective in requested_objectives]
    for source in ordered_sources:
        header = _get_header(source, objective_names)
        if not _has_all_objectives(header, requested_objectives):
            continue
        column_indices = [find_columns(header, name)[0] for name in objective_names]
        if len(set(column_indices)) < len(column_indices):
            raise GameoptError(
                f"The objectives {objective_names} name a column twice. Specify each once, with one direction."
            )
        objective_by_index = dict(zip(column_indices, requested_objectives, strict=True))
        if _has_both_directions(requested_objectives):
            column_indices.sort()
        if [objective_by_index[index] for index in column_indices] != requested_objectives:
            _require_column_names(sources, requested_objectives)
        labels_by_name = {objective.name: objective.label for objective in source_objectives}
        return tuple(
            replace(objective_by_index[index], label=labels_by_name.get(header[index], "")) for index in column_indices
        )
    if _has_both_directions(requested_objectives):
        _require_column_names(sources, requested_objectives)
    return tuple(requested_objectives)


def _find_column_indices(source: FrontSource, objectives: Sequence[Objective]) -> list[int]:
    """Return the column index in `source` of each of `objectives`."""
    header = _get_header(source)
    if _has_all_objectives(header, objectives):
        return [find_columns(header, objective.name)[0] for objective in objectives]
    if not source.has_column_names and len(header) == len(objectives):
        return list(range(len(header)))
    expected_names = ", ".join(objective.name for objective in objectives)
    raise GameoptError(
        f"{source.origin or source.name} has the objectives {', '.join(header)}, expected {expected_names}."
    )


def _validate_directions(source: FrontSource, objectives: Sequence[Objective]) -> None:
    """Raise `GameoptError` if `source` defines the opposite direction for one of `objectives`."""
    header = [objective.name for objective in source.objectives]
    for objective_index, expected_objective in enumerate(objectives):
        column_indices = find_columns(header, expected_objective.name) or (
            [] if source.has_column_names else [objective_index]
        )
        if (
            column_indices
            and (actual_objective := source.objectives[column_indices[0]]).direction != expected_objective.direction
        ):
            message = (
                f"{source.origin or source.name} {actual_objective.direction}s {actual_objective.name}, "
                f"but the plot would {expected_objective.direction} {expected_objective.name}."
            )
            if not source.has_column_names:
                message += " If you negated it, pass the scores as an array in their own signs."
            raise GameoptError(message)


def _select_scores(scores: Any, objectives: Sequence[Objective]) -> Array:
    """Convert `scores` to an array. If `scores` is a data frame, select only the columns of `objectives`."""
    if hasattr(scores, "columns"):
        header = list(scores.columns)
        scores = scores[[header[index] for objective in objectives for index in find_columns(header, objective.name)]]
    return np.asarray(scores, dtype=float)


def _find_unscored_rows(scores: object, objectives: Sequence[Objective]) -> Array:
    """Return a mask of the rows of `scores` in which every score is missing, as in a failed trial."""
    with suppress(TypeError, ValueError):  # `to_score_matrix` reports malformed scores.
        if (F := _select_scores(scores, objectives)).shape[1:] == (len(objectives),):
            return np.asarray(np.isnan(F).all(axis=1))
    return np.zeros(0, dtype=bool)


def _align_source(
    source: FrontSource, objectives: Sequence[Objective], group_column: str | None
) -> Iterator[FrontSource]:
    """Yield `source` with one column per objective, split into one front for each value in `group_column`."""
    scores = source.scores
    error_subject = f"The front {source.name!r}"
    row_groups: list[str] = []
    if isinstance(scores, ScoreTable):
        is_split_by_instance = scores.is_coco_archive and not group_column  # Each instance is a different problem.
        group_column = "instance" if is_split_by_instance else group_column
        scores, row_groups = scores.read_scores([objective.name for objective in objectives], group_column)
        if is_split_by_instance:
            has_several_instances = len(set(row_groups)) > 1
            row_groups = [f"{source.name}, instance {group}" for group in row_groups] if has_several_instances else []
    elif hasattr(scores, "columns"):
        if group_column:
            if not (column_indices := find_columns(list(scores.columns), group_column)):
                raise GameoptError(
                    f"{error_subject} has no column {group_column!r}. `by` must be one of {list(scores.columns)}."
                )
            row_groups = list(map(str, scores[scores.columns[column_indices[0]]]))
    elif scores.ndim == 2:
        scores = scores[:, _find_column_indices(source, objectives)]
    if source.objectives:
        _validate_directions(source, objectives)
    is_unscored = _find_unscored_rows(scores, objectives)
    if unscored_count := int(is_unscored.sum()):
        scores = _select_scores(scores, objectives)[~is_unscored]
        row_groups = list(compress(row_groups, ~is_unscored))
        source = replace(source, legend_note=f"{unscored_count:,} of {len(is_unscored):,} rows had no scores")
    F = to_score_matrix(scores, objectives, error_subject)
    if not (group_column and row_groups):
        yield replace(source, scores=F)
        return
    group_values = np.array(row_groups)
    for group in dict.fromkeys(row_groups):
        name = group or f"no {group_column}"
        origin = f"{source.origin or source.name}: {name}"
        yield replace(source, name=name, origin=origin, scores=F[group_values == group])


def _assign_legend_names(fronts: list[FrontSource]) -> dict[str, FrontSource]:
    """Return `fronts` by unique legend name. A duplicate name is replaced by the origin, and then numbered."""
    name_counts = Counter(front.name for front in fronts)
    base_names = [
        (front.origin if name_counts[front.name] > 1 else "") or front.name or DEFAULT_FRONT_NAME for front in fronts
    ]
    fronts_by_legend_name: dict[str, FrontSource] = {}
    for front_number, (name, front) in enumerate(zip(base_names, fronts, strict=True), 1):
        unique_name = f"{name} #{front_number}" if base_names.count(name) > 1 else name
        legend_note = front.legend_note if len(front.scores) else "empty"
        fronts_by_legend_name[f"{unique_name} ({legend_note})" if legend_note else unique_name] = front
    return fronts_by_legend_name


def build_overlay(
    sources: Sequence[FrontSource],
    objectives: Sequence[Objective] | None = None,
    unordered_objectives: Sequence[Objective] = (),
    by: str | None = None,
) -> Overlay:
    """Align `sources` on `objectives`, on `unordered_objectives`, or else on the objectives that a source defines.

    `by` names a column whose values split each table into several fronts.
    """
    if not sources:
        raise GameoptError(f"A plot requires at least one front, got sources={sources!r}.")
    if objectives is not None and unordered_objectives:
        raise GameoptError(
            f"objectives cannot be combined with maximize or minimize, got objectives={objectives!r} and "
            f"maximize/minimize={[objective.name for objective in unordered_objectives]}. Specify only one form."
        )
    if objectives is None:
        objectives = _resolve_objectives(sources, list(unordered_objectives))
    else:
        objectives = validate_objectives(objectives)
    fronts = []
    for source in sources:
        for front in _align_source(source, objectives, by):
            fronts.append(front)
            if len(fronts) > MAX_FRONTS:
                raise GameoptError(
                    f"A plot accepts at most {MAX_FRONTS} fronts, but the source {source.name!r} with by={by!r} "
                    f"adds front number {len(fronts)}."
                )
    if not any(len(front.scores) for front in fronts):
        raise GameoptError(
            f"There is no point to plot: every front is empty, got sources={[source.name for source in sources]}."
        )
    has_explicit_order = not _has_both_directions(unordered_objectives)
    return Overlay(objectives, _assign_legend_names(fronts), has_explicit_order)
