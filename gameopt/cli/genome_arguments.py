"""Genome arguments of commands. A genome file in a results directory is scored with the options recorded there."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

from gameopt.core.errors import GameoptError
from gameopt.core.problem import Problem, get_reference_problem
from gameopt.core.redaction import expand_home
from gameopt.core.result import ProblemRecord
from gameopt.core.typing import Array
from gameopt.io.genome_files import read_genomes
from gameopt.plugins.registry import Plugin, find_problem, get_problem
from gameopt.storage.store import Store, load_result

from .options import parse_settings

PROOF_FILE = "proof.json"
MAX_VALUE_WIDTH = 60


class _Origin(NamedTuple):
    """The problem on which a file's genomes were scored."""

    label: str
    problem_name: str
    version: int | None
    """None if the version was not recorded."""
    options: Mapping[str, object]
    needs_reference_problem: bool = False
    """Whether the scores are those of `problem.yardstick()`, which `options` alone do not produce."""


def _build_origin(label: str, record: ProblemRecord, reference_record: ProblemRecord | None = None) -> _Origin:
    """Return the origin of scores on the problem `record`, or on `reference_record` if that is not None."""
    if reference_record is None:
        return _Origin(label, record.name, record.version, record.options)
    has_same_options = reference_record.name == record.name and reference_record.options.keys() == record.options.keys()
    options = reference_record.options if has_same_options else record.options
    return _Origin(label, record.name, reference_record.version, options, options == record.options)


def _read_proof_origin(path: Path, label: str) -> _Origin:
    try:
        proof_record = json.loads(path.read_text(encoding="utf-8"))
        # Earlier releases recorded no problem name, and only ipd had proofs.
        return _Origin(
            label, proof_record.get("problem", "ipd"), proof_record.get("version"), dict(proof_record["options"])
        )
    except ValueError, KeyError, TypeError, AttributeError:
        raise GameoptError(
            f"{path} is damaged: it must be a JSON object with the key 'options'. "
            "To use the genomes without it, copy front.csv to another directory."
        ) from None


def genome_file(source: Path) -> Path:
    """Return the path of front.csv if `source` is a directory, and otherwise `source`.

    Args:
        source: A genome file or a run's directory.
    """
    return source / "front.csv" if os.path.isdir(source) else source


def genomes_in(problem: Problem, source: str) -> Array:
    """Load the genomes that a command's argument specifies.

    Args:
        problem: The problem to which the genomes belong.
        source: A genome, a genome's name, a genome file or a run's directory.

    Returns:
        The (n, n_var) genomes.

    Raises:
        GameoptError: If `source` cannot be read, or contains a genome that is invalid for `problem`.
    """
    if problem.space.is_genome_literal(source):
        return problem.space.check(source)
    return read_genomes(problem, genome_file(Path(source)))


def _read_origins(source: Path) -> list[_Origin]:
    """Return the origins of `source`: one for a run or a proof, one per problem for a study, else an empty list."""
    path = genome_file(source).resolve()
    is_exported = path.parent.parent.name == "export"
    directory = path.parents[2] if is_exported else path.parent
    store = Store(directory)
    if not path.exists():
        return []
    display_path = directory.relative_to(Path.cwd()) if Path.cwd() in directory.parents else directory
    if (directory / PROOF_FILE).exists() and (path.name == "front.csv" or not store.index_path.exists()):
        return [_read_proof_origin(display_path / PROOF_FILE, f"the proof in {display_path}")]
    if not store.index_path.exists():
        return []
    if store.read_index().get("kind") == "study":
        from gameopt.analysis.study import load_study

        return [
            _build_origin(f"{label} in the study {display_path}", comparison.problem)
            for label, comparison in load_study(directory).comparisons.items()
        ]
    result = load_result(directory)
    reference_record = result.coevolution.yardstick if result.coevolution else None
    if reference_record and (is_exported or path.name == "yardstick.csv"):
        return [_build_origin(f"the yardstick of the run in {display_path}", result.problem, reference_record)]
    return [_build_origin(f"the run in {display_path}", result.problem)]


def _collect_origins(sources: Sequence[str | Path], problem_name: str, has_overrides: bool) -> list[_Origin]:
    """Return the origins of `sources` on `problem_name`. A source of another problem requires `has_overrides`."""
    origins = []
    for source in filter(os.path.exists, sources):
        source_origins = _read_origins(Path(source))
        matching_origins = [origin for origin in source_origins if origin.problem_name == problem_name]
        if source_origins and not matching_origins:
            mismatch_message = f"{source} belongs to a run of {source_origins[0].problem_name}, not of {problem_name}"
            if not has_overrides:
                raise GameoptError(
                    f"{mismatch_message}. To use it, specify options with --set, or copy it out of that run."
                )
            print(f"{mismatch_message}, so that run's options are not used.", file=sys.stderr)
        origins += matching_origins
    return origins


def _format_value(value: object) -> str:
    return shorten(json.dumps(value, ensure_ascii=False), MAX_VALUE_WIDTH, placeholder=" ...")


def _merge_recorded_options(origins: list[_Origin], overrides: Mapping[str, object]) -> dict[str, object]:
    """Return the options of `origins` that are not in `overrides`. Raise `GameoptError` if two origins disagree."""
    options: dict[str, object] = {}
    for origin in origins:
        for key, value in origin.options.items():
            if key not in overrides and options.setdefault(key, value) != value:
                raise GameoptError(
                    f"The option {key!r} is {_format_value(options[key])} for {origins[0].label}, but "
                    f"{_format_value(value)} for {origin.label}. Select a value with --set {key}=VALUE."
                )
    return options


def _remove_defaults(plugin: Plugin, options: Mapping[str, object]) -> dict[str, object]:
    """Return the `options` that differ from the defaults of `plugin`, which may not be JSON-serializable."""
    option_fields = plugin.target_class.option_fields()
    default_values = {key: getattr(plugin.target, key) for key in option_fields if hasattr(plugin.target, key)}
    recorded_defaults = {key: (_convert_array_to_list(value), repr(value)) for key, value in default_values.items()}
    non_default_options = {
        key: expand_home(value) for key, value in options.items() if value not in recorded_defaults.get(key, ())
    }
    return {
        key: value
        for key, value in non_default_options.items()
        if not _is_moved_default(value, default_values.get(key))
    }


def _is_moved_default(recorded_value: object, default_value: object) -> bool:
    """Return whether `recorded_value` is the path `default_value`, relative to another working directory."""
    return (
        isinstance(default_value, Path)
        and Path(str(recorded_value)).name == default_value.name
        and not os.path.exists(str(recorded_value))
    )


def _convert_array_to_list(value: object) -> object:
    return value.tolist() if hasattr(value, "tolist") else value


def _print_option_origins(origins: list[_Origin], overrides: Mapping[str, object], problem: Problem) -> None:
    """Print to standard error which recorded options `problem` uses, and which of them `overrides` changed."""
    current_options = problem.options | dict(overrides)
    differences = []
    for key in overrides:
        recorded_values = [origin.options.get(key) for origin in origins]
        overridden_values = dict.fromkeys(
            _format_value(value) for value in recorded_values if value != current_options[key]
        )
        if overridden_values:
            differences.append(f"{key} = {_format_value(current_options[key])} (was {' or '.join(overridden_values)})")
    message = f"Using the options of {' and '.join(dict.fromkeys(origin.label for origin in origins))}"
    message += f", but with {', '.join(differences)}." if differences else "."
    if not differences and any(origin.version not in (None, problem.version) for origin in origins):
        message += f" They were recorded by another version of {problem.name}, so the scores may differ."
    print(message, file=sys.stderr)


def problem_for(
    spec: str, sources: Sequence[str | Path], settings: list[str] | None, defaults: Mapping[str, object] | None = None
) -> Problem:
    """Create the problem with the options that were recorded with `sources`, and print their origin to standard error.

    Args:
        spec: The problem's name.
        sources: Genome files or run directories.
        settings: The values of `--set`, which override the recorded options.
        defaults: The options to use if no source has recorded options.

    Returns:
        The problem on which to score the genomes of `sources`.

    Raises:
        GameoptError: If the sources disagree on an option that `settings` does not override, or if a source belongs
            to another problem and `settings` is empty.
    """
    plugin = find_problem(spec)
    overrides = parse_settings(settings, plugin.target_class)
    problem_name = plugin.name or getattr(plugin.target, "name", "") or plugin.target_class.__name__
    origins = _collect_origins(sources, problem_name, has_overrides=bool(overrides))
    if not origins:
        return get_problem(spec, **{**(defaults or {}), **overrides})
    options = _remove_defaults(plugin, _merge_recorded_options(origins, overrides))
    try:
        problem = get_problem(spec, **options | overrides)
    except GameoptError as error:
        raise GameoptError(f"With the options of {origins[0].label}: {error}") from None
    # Options alone do not define every reference problem: `yardstick` may return a problem of another class.
    if all(origin.needs_reference_problem for origin in origins):
        problem = get_reference_problem(problem) or problem
    _print_option_origins(origins, overrides, problem)
    return problem
