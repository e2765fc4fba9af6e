"""Converts between a run and its `RunSpec`. Using a spec loads code, so its sources are checked before any import."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from pydantic_core import to_jsonable_python

from gameopt.core.errors import GameoptError
from gameopt.core.problem import Problem
from gameopt.core.redaction import EXTERNAL_PREFIX, expand_home, redact_text, redact_value
from gameopt.core.result import Result
from gameopt.optimizers.base import Optimizer
from gameopt.optimizers.registry import find_optimizer
from gameopt.plugins.fingerprint import hash_source, is_builtin
from gameopt.plugins.registry import PYMOO_PREFIX, Plugin, find_problem, get_plugin_source, get_problem
from gameopt.plugins.user_code import BUILTIN_PACKAGES, get_package_name
from gameopt.run.driver import Run
from gameopt.run.optimize import create_run
from gameopt.run.stopping import StoppingCriteria
from gameopt.run.warm_start import load_warm_start
from gameopt.storage.run_spec import RunSpec

from .rescoring import StaleRecordError

_OBJECT_ADDRESS = re.compile(r" at 0x[0-9A-Fa-f]+")
_MODULE_SOURCE = re.compile(r"[\w.-]+[.:]\w+")


def is_built_in(plugin_type: str, source: object) -> bool:
    """Return whether `source` names a "problem" or an "optimizer" that is built into gameopt. Nothing is imported."""
    if not isinstance(source, str):
        return False
    return source.startswith(PYMOO_PREFIX) or _get_plugin_package(plugin_type, source) in BUILTIN_PACKAGES


def _get_plugin_package(plugin_type: str, name: str) -> str:
    return get_package_name(get_plugin_source(plugin_type, name).partition(":")[0])


def _hash_plugin(plugin_type: str, source: str) -> str:
    if not source or is_built_in(plugin_type, source):
        return ""
    installed_source = get_plugin_source(plugin_type, source)
    return hash_source(installed_source or source) if installed_source or ":" in source or "." in source else ""


def _redact_source(source: str) -> str:
    location, separator, name = source.rpartition(":")
    return redact_text(location) + separator + name


def create_spec_from_run(run: Run, problem: str, problem_options: dict[str, object], optimizer: str | None) -> RunSpec:
    """Return the spec of a new `run`, from the command-line values `problem`, `problem_options` and `optimizer`."""
    optimizer = optimizer or run.problem.default_optimizer or run.optimizer.name
    resolved_options = redact_value(run.problem.options)
    return RunSpec(
        problem=_redact_source(problem),
        # The resolved options of a built-in game hold the contents of its files.
        problem_options=resolved_options if is_builtin(run.problem) else redact_value(problem_options),
        optimizer=_redact_source(optimizer),
        optimizer_options=redact_value(run.optimizer.options),
        seed=run.seed,
        budget=run.budget,
        initial=[X.tolist() for X in run.warm_start.genomes],
        resolved_options=resolved_options,
        problem_version=run.problem.version,
        optimizer_version=run.optimizer.version,
        problem_source_hash=_hash_plugin("problem", problem),
        optimizer_source_hash=_hash_plugin("optimizer", optimizer),
    )


def create_spec_from_result(result: Result) -> RunSpec:
    """Return the spec of the run of `result`. Its sources are empty unless they name installed plugins."""
    record = result.problem
    plugin_package = _get_plugin_package("problem", record.name)
    # The user's own game may have the name of an installed one.
    is_installed = bool(plugin_package) and get_package_name(record.origin) in ("", plugin_package)
    problem = record.name if is_installed or record.name.startswith(PYMOO_PREFIX) else ""
    optimizer = result.optimizer if get_plugin_source("optimizer", result.optimizer) else ""
    return RunSpec(
        problem=problem,
        problem_options=record.options,
        optimizer=optimizer,
        optimizer_options=result.optimizer_options,
        seed=result.seed,
        budget=result.budget,
        initial=[X.tolist() for X in result.initial],
        resolved_options=record.options,
        problem_version=record.version,
        problem_source_hash=_hash_plugin("problem", problem),
        optimizer_source_hash=_hash_plugin("optimizer", optimizer),
        inputs=result.inputs,
    )


def _iterate_strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _iterate_strings(item)


def _is_code_inside(source: str, directory: Path) -> bool:
    """Return whether loading `source` could execute a file in `directory`."""
    location = source.rpartition(":" if ":" in source else ".")[0]
    if location.endswith(".py"):
        candidate_paths = [Path(location)]
    elif _MODULE_SOURCE.fullmatch(source):
        module_names = location.split(".")
        module_paths = [
            Path(entry, *module_names[:length]) for entry in sys.path for length in range(1, len(module_names) + 1)
        ]
        candidate_paths = [path for module in module_paths for path in (Path(f"{module}.py"), module / "__init__.py")]
    else:
        return False
    return any(os.path.isfile(path) and path.resolve().is_relative_to(directory.resolve()) for path in candidate_paths)


def _reject_code_inside(stored_value: object, directory: Path, error_hint: str) -> None:
    for source in _iterate_strings(stored_value):
        if _is_code_inside(source, directory):
            raise GameoptError(
                f"The stored source {source} is in {directory}, and code inside a results directory is not executed. "
                f"{error_hint}"
            )


def _resolve_source(
    plugin_type: str, stored_source: str, stored_hash: str, source_override: object, directory: Path
) -> object:
    """Return `source_override`, or else the stored source, after comparing its hash. Nothing is imported."""
    error_hint = f"Specify it with --{plugin_type} file.py:Name, or with {plugin_type}= in Python."
    if source_override is not None and not isinstance(source_override, str):
        return source_override
    if source_override is None and (not stored_source or stored_source.startswith(EXTERNAL_PREFIX)):
        raise GameoptError(
            f"The run does not record where its {plugin_type} is defined (source={stored_source!r}). {error_hint}"
        )
    location, separator, name = stored_source.rpartition(":")
    source = source_override or expand_home(location) + separator + name
    if source_override is None:
        _reject_code_inside(source, directory, error_hint)
    try:
        current_hash = _hash_plugin(plugin_type, source)
    except GameoptError as error:
        if source_override:
            raise
        raise GameoptError(f"{error} The {plugin_type} is looked up from the working directory. {error_hint}") from None
    if stored_hash and current_hash != stored_hash:
        raise StaleRecordError(
            f"The source code of {source} has changed: its hash is {current_hash}, not {stored_hash}."
        )
    return source


def _normalize_option(value: object) -> str:
    """Return a string representation of `value` that does not depend on the process."""
    json_data = to_jsonable_python(
        value, fallback=lambda item: item.tolist() if hasattr(item, "tolist") else repr(item)
    )
    return _OBJECT_ADDRESS.sub("", repr(redact_value(json_data)))


def _select_options(
    plugin: Plugin, stored_options: Mapping[str, object], overrides: Mapping[str, object]
) -> dict[str, object]:
    """Return the stored options that differ from the defaults. A default that is not JSON data cannot be rebuilt."""
    options = {}
    for name, value in stored_options.items():
        is_default = hasattr(plugin.target, name) and (
            _normalize_option(getattr(plugin.target, name)) == _normalize_option(value)
        )
        if is_default or name in overrides:
            continue
        if any(EXTERNAL_PREFIX in text for text in _iterate_strings(value)):
            raise GameoptError(
                f"The option {name}={value!r} was an absolute path, which results do not record. "
                f"Specify it with --set {name}=VALUE, or with options= in Python."
            )
        options[name] = expand_home(value)
    return options | {name: overrides[name] for name in overrides if name in plugin.target_class.option_fields()}


def _contains_path(value: object) -> bool:
    return any(
        EXTERNAL_PREFIX in redact_text(text) or redact_text(text) != text or os.path.isfile(text)
        for text in _iterate_strings(value)
    )


def _sort_items(value: object) -> object:
    return sorted(value, key=repr) if isinstance(value, Iterable) and value else value


def _verify_options(stored_options: Mapping[str, object], owner: Problem | Optimizer) -> None:
    """Raise `StaleRecordError` if `owner.options` differs from `stored_options`, ignoring paths, which may change."""
    current_options = owner.options
    for name in stored_options.keys() & current_options.keys():
        is_set = isinstance(getattr(owner, name), set | frozenset)  # Its order differs between processes.
        stored_value, current_value = (
            _sort_items(value) if is_set else value for value in (stored_options[name], current_options[name])
        )
        if _normalize_option(stored_value) != _normalize_option(current_value) and not _contains_path(
            [stored_value, current_value]
        ):
            raise StaleRecordError(
                f"The option {name} of {owner.name} has changed from {stored_value!r:.60} to {current_value!r:.60}."
            )


def _build_problem(spec: RunSpec, source: object, overrides: Mapping[str, object]) -> Problem:
    plugin = find_problem(source)
    stored_options = {} if isinstance(source, Problem) else spec.problem_options
    problem = get_problem(plugin.create_instance(**_select_options(plugin, stored_options, overrides)))
    if spec.problem_version not in (None, problem.version):
        raise StaleRecordError(f"{problem.name} has changed from version {spec.problem_version} to {problem.version}.")
    _verify_options(spec.resolved_options, problem)
    return problem


def create_run_from_spec(
    spec: RunSpec,
    directory: Path,
    criteria: StoppingCriteria,
    problem: object = None,
    optimizer: object = None,
    options: Mapping[str, object] | None = None,
) -> tuple[Run, RunSpec]:
    """Rebuild the run of the results in `directory`. Return it with `spec`, updated to the code that was loaded.

    `problem`, `optimizer` and `options` replace the stored sources and path options, for files that have moved.
    """
    options = options or {}
    problem_source = _resolve_source("problem", spec.problem, spec.problem_source_hash, problem, directory)
    optimizer_source = _resolve_source("optimizer", spec.optimizer, spec.optimizer_source_hash, optimizer, directory)
    stored_options = [*spec.problem_options.items(), *spec.optimizer_options.items()]
    retained_option_values = [expand_home(value) for name, value in stored_options if name not in options]
    _reject_code_inside(retained_option_values, directory, "Specify that option with --set.")
    built_problem = _build_problem(spec, problem_source, options)
    plugin = find_optimizer(optimizer_source)
    for name in options.keys() - built_problem.option_fields().keys() - plugin.target_class.option_fields().keys():
        raise GameoptError(f"Neither the problem nor the optimizer has the option {name!r}.")
    built_optimizer = plugin.create_instance(**_select_options(plugin, spec.optimizer_options, options))
    _verify_options(spec.optimizer_options, built_optimizer)
    initial: object = None
    if spec.initial:
        roles = getattr(built_problem, "roles", None)
        initial = dict(zip(roles, spec.initial, strict=False)) if roles else spec.initial[0]
    warm_start = load_warm_start(built_problem, initial)
    run = create_run(built_problem, built_optimizer, spec.budget, spec.seed, criteria, warm_start)
    spec = replace(
        spec,
        problem_options=redact_value(spec.problem_options),
        optimizer_options=redact_value(spec.optimizer_options),
        resolved_options=redact_value(built_problem.options),
        problem_version=built_problem.version,
        optimizer_version=run.optimizer.version,
    )
    if isinstance(problem_source, str):
        source_hash = _hash_plugin("problem", problem_source)
        spec = replace(spec, problem=_redact_source(problem_source), problem_source_hash=source_hash)
    if isinstance(optimizer_source, str):
        source_hash = _hash_plugin("optimizer", optimizer_source)
        spec = replace(spec, optimizer=_redact_source(optimizer_source), optimizer_source_hash=source_hash)
    return run, spec
