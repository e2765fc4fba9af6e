"""Validates a study, expands it into experiments, and computes the keys under which their runs are stored."""

import hashlib
import json
from contextlib import chdir
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gameopt.coevolution.cross_play import supports_cross_play
from gameopt.core.declarations import finalize_declarations
from gameopt.core.errors import GameoptError, unknown_name
from gameopt.core.fronts.indicators import INDICATORS, STRATEGY_METRICS
from gameopt.core.options import OptionError, parse_table
from gameopt.core.problem import Problem, get_reference_problem
from gameopt.core.redaction import EXTERNAL_PREFIX, redact_value
from gameopt.optimizers.base import Optimizer
from gameopt.parallel.serialization import SerializedObject
from gameopt.plugins.file_loader import load_source
from gameopt.plugins.fingerprint import fingerprint
from gameopt.run.optimize import configure_optimizer
from gameopt.run.policies.coevolution import COEVOLUTION_VERSION
from gameopt.run.policies.final_selection import SAMPLING_VERSION
from gameopt.run.stopping import StoppingCriteria
from gameopt.run.surrogate.policy import SURROGATE_VERSION
from gameopt.run.warm_start import WarmStart, load_warm_start

from .config import MAX_RUNS, OptimizerEntry, ProblemEntry, StudyConfig, StudyFile
from .grid import expand_grid, parse_entry

KEY_LENGTH = 20


def compute_key(*values: object) -> str:
    """Hash the JSON data `values`."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:KEY_LENGTH]


def format_run_key(experiment_key: str, seed: int) -> str:
    """Return the key of an experiment's run in the store."""
    return f"{experiment_key}-{seed}"


@dataclass
class PlannedProblem:
    """A problem of a study, with the settings of its runs."""

    label: str
    problem: Problem
    serialized: SerializedObject
    entry: ProblemEntry
    budget: int
    criteria: StoppingCriteria
    warm_start: WarmStart
    has_noisy_reference: bool
    """Whether the scores by which its runs are compared are noisy."""
    key_options: dict[str, object]
    """The problem's options, with portable paths, so that the study can move."""
    probe_hash: str = ""
    """For a user's problem, a hash of some scores, which a worker supplies before `key` is first read."""

    @cached_property
    def key(self) -> str:
        """A hash of the problem's name, version, `key_options`, fingerprint and `probe_hash`."""
        code_hash = self.serialized.fingerprint + self.probe_hash
        return compute_key(self.problem.name, self.problem.version, self.key_options, code_hash)

    @cached_property
    def settings_hash(self) -> str:
        """A hash of the warm start and the stopping criteria, or an empty string if there are none."""
        settings = {  # The stored keys of runs depend on these names and their order.
            "initial": self.warm_start.genomes,
            "time_limit": self.criteria.time_limit,
            "target": self.criteria.target,
            "callback": self.criteria.callback,
            "reference_point": self.criteria.reference_point,
        }
        return fingerprint(settings) if any(value or value == 0 for value in settings.values()) else ""


class Experiment(NamedTuple):
    """One optimizer on one problem, with a run for each seed."""

    problem: PlannedProblem
    label: str
    optimizer: Optimizer
    serialized_optimizer: SerializedObject

    @property
    def key(self) -> str:
        """A hash of the problem key, the budget, the optimizer and the run settings. It excludes the seed."""
        return self.compute_key_at(self.problem.budget)

    def compute_key_at(self, budget: int) -> str:
        """Return the key that the experiment would have under `budget`."""
        planned_problem = self.problem
        versions = {
            "optimizer": self.optimizer.version,
            "sampling": SAMPLING_VERSION if planned_problem.has_noisy_reference else 1,
            "coevolution": COEVOLUTION_VERSION if planned_problem.problem.coevolving else 1,
            "stand_in": SURROGATE_VERSION if planned_problem.problem.has_stand_in else 1,
        }
        # Version 1 and empty settings are omitted, so that the keys of runs from before they existed stay valid.
        optional_key_values: list[object] = [(name, version) for name, version in versions.items() if version != 1]
        if planned_problem.settings_hash:
            optional_key_values.append(planned_problem.settings_hash)
        optimizer_hash = self.serialized_optimizer.fingerprint
        return compute_key(
            planned_problem.key,
            budget,
            self.optimizer.name,
            self.optimizer.options,
            optimizer_hash,
            *optional_key_values,
        )


class Plan(NamedTuple):
    """A validated study."""

    file: StudyFile
    title: str
    seeds: list[int]
    problems: list[PlannedProblem]
    experiments: list[Experiment]


def _validate_metric(entry: ProblemEntry, problem: Problem, reference_problem: Problem) -> None:
    objective_names = [objective.name for objective in reference_problem.objectives]
    metric_names = [*INDICATORS, *objective_names]
    if supports_cross_play(problem):
        metric_names += STRATEGY_METRICS if problem.has_exploitability else ["cross_play"]
    if (metric := entry.measure or problem.default_measure) and metric not in metric_names:
        raise OptionError(str(unknown_name("measure", metric, metric_names)), "measure")
    if entry.reference_point is not None and len(entry.reference_point) != len(objective_names):
        raise OptionError(
            f"reference_point needs one number for each of {', '.join(objective_names)}, got {entry.reference_point}.",
            "reference_point",
        )


def _validate_target(entry: ProblemEntry, problem: Problem, reference_problem: Problem) -> None:
    front_metric = "hypervolume" if reference_problem.n_obj > 1 else reference_problem.objectives[0].name
    target_metric = "exploitability" if problem.default_measure == "exploitability" else front_metric
    if entry.target is None or (entry.measure or problem.default_measure or front_metric) != target_metric:
        raise OptionError(
            f"stop_at_target needs a target, and measure={target_metric!r}, "
            f"got target={entry.target!r} and measure={entry.measure!r}.",
            "stop_at_target",
        )


def _register_label(label: str, used_labels: set[str]) -> None:
    if label in used_labels:
        raise GameoptError(f"Another entry already has the label {label!r}. Set a distinct `label` for this one.")
    used_labels.add(label)


def _get_key_options(problem: Problem) -> dict[str, object]:
    options = redact_value(problem.options)
    # Two external paths may differ only in the directory that redaction removes.
    return problem.options if EXTERNAL_PREFIX in json.dumps(options) else options


def _create_planned_problem(label: str, problem: Problem, entry: ProblemEntry, config: StudyConfig) -> PlannedProblem:
    serialized_problem = SerializedObject.from_object(problem)
    reference_problem = get_reference_problem(problem) or problem
    _validate_metric(entry, problem, reference_problem)
    if entry.stop_at_target:
        _validate_target(entry, problem, reference_problem)
    budget = entry.budget or config.budget or problem.default_budget
    warm_start = load_warm_start(problem, entry.initial)
    criteria = StoppingCriteria(
        time_limit=entry.time_limit or config.time_limit,
        target=entry.target if entry.stop_at_target else None,
        callback=load_source(entry.callback) if isinstance(entry.callback, str) else entry.callback,
        reference_point=entry.reference_point if entry.stop_at_target else None,
    )
    criteria.validate_for(problem)
    warm_start.validate_budget(budget)
    return PlannedProblem(
        label=label,
        problem=problem,
        serialized=serialized_problem,
        entry=entry,
        budget=budget,
        criteria=criteria,
        warm_start=warm_start,
        has_noisy_reference=reference_problem.noisy,
        key_options=_get_key_options(problem),
    )


def _expand_problems(file: StudyFile, config: StudyConfig) -> list[PlannedProblem]:
    problems = []
    used_labels: set[str] = set()
    for index, table in enumerate(config.problems):
        with file.add_error_location("name", "problems", index):
            entry, plugin = parse_entry(ProblemEntry, table)
            for label, problem in expand_grid(entry, plugin):
                finalize_declarations(problem)
                _register_label(label, used_labels)
                problems.append(_create_planned_problem(label, problem, entry, config))
    return problems


def _select_problems(problems: list[PlannedProblem], names: list[str] | None) -> list[PlannedProblem]:
    """Return the `problems` whose label, entry label or name is in `names`. None selects all."""
    if names is None:
        return problems
    alias_sets = [
        {planned_problem.label, planned_problem.entry.label, planned_problem.problem.name} - {""}
        for planned_problem in problems
    ]
    for name in set(names).difference(*alias_sets):
        raise OptionError(str(unknown_name("problem", name, sorted(set().union(*alias_sets)))), "problems")
    return [
        planned_problem
        for planned_problem, aliases in zip(problems, alias_sets, strict=True)
        if aliases.intersection(names)
    ]


def _create_experiment(planned_problem: PlannedProblem, label: str, optimizer: Optimizer) -> Experiment:
    optimizer = configure_optimizer(optimizer, planned_problem.problem)
    if planned_problem.problem.coevolving and planned_problem.budget < (getattr(optimizer, "pop_size", None) or 1):
        raise GameoptError(
            f"budget={planned_problem.budget} does not cover one generation of {label} on {planned_problem.label} "
            f"(pop_size={getattr(optimizer, 'pop_size', None)})."
        )
    return Experiment(planned_problem, label, optimizer, SerializedObject.from_object(optimizer))


def _expand_experiments(file: StudyFile, config: StudyConfig, problems: list[PlannedProblem]) -> list[Experiment]:
    experiments: list[Experiment] = []
    used_labels: set[str] = set()
    for index, table in enumerate(config.optimizers):
        with file.add_error_location("name", "optimizers", index):
            entry, plugin = parse_entry(OptimizerEntry, table)
            for label, optimizer in expand_grid(entry, plugin):
                _register_label(label, used_labels)
                for planned_problem in _select_problems(problems, entry.problems):
                    experiments.append(_create_experiment(planned_problem, label, optimizer))
                if len(experiments) * len(config.seeds) > MAX_RUNS:
                    raise GameoptError(
                        f"A study may have at most {MAX_RUNS:,} runs, "
                        f"got {len(config.seeds):,} seeds for at least {len(experiments):,} experiments."
                    )
    return experiments


def create_plan(file: StudyFile) -> Plan:
    """Validate every entry of `file`, and return its plan. An error names its location in the file."""
    with file.add_error_location():
        config = parse_table(StudyConfig, file.contents)
    with chdir(file.base_directory):
        problems = _expand_problems(file, config)
        experiments = _expand_experiments(file, config, problems)
    return Plan(file, config.title or file.name, config.seeds, problems, experiments)
