"""Wraps a user's pymoo algorithm as an optimizer: an instance unchanged, or a class with operators for the space."""

from copy import deepcopy
from inspect import Parameter, signature
from typing import Annotated, Any, Self, override

import numpy as np
from pydantic import PlainSerializer
from pymoo.core.algorithm import Algorithm
from pymoo.core.duplicate import DuplicateElimination
from pymoo.core.infill import InfillCriterion
from pymoo.core.mixed import MixedVariableGA
from pymoo.core.operator import Operator
from pymoo.core.survival import Survival

from gameopt.adapters.pymoo.operators import SpaceSampling, create_operators
from gameopt.adapters.scalarization import build_weight_lattice
from gameopt.core.errors import GameoptError
from gameopt.core.problem import Problem
from gameopt.optimizers.base import Optimizer, PopSize
from gameopt.optimizers.single_objective import SingleObjective
from gameopt.plugins.fingerprint import fingerprint

from .settings import LOOP_SETTINGS
from .third_party import ThirdPartyOptimizer

_OPTION_TYPES = {bool: bool, int: int | float, float: float, str: str}
"""The type of an option, by the type of its default in pymoo."""


def _collect_parameters(algorithm_class: type) -> dict[str, Parameter]:
    """Return the named constructor parameters of `algorithm_class` and its bases. pymoo ignores any other argument."""
    parameters: dict[str, Parameter] = {}
    for base in reversed(algorithm_class.__mro__[:-1]):
        parameters |= signature(base).parameters if "__init__" in vars(base) else {}
    return {
        name: parameter
        for name, parameter in parameters.items()
        if parameter.kind in (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
        and name not in {"self", *LOOP_SETTINGS}
    }


def _describe_algorithm(algorithm: Algorithm) -> str:
    return f"{type(algorithm).__name__} {fingerprint(algorithm)}"


class _InstanceOptimizer(ThirdPartyOptimizer):
    """Runs a copy of a pymoo algorithm instance."""

    algorithm: Annotated[Any, PlainSerializer(_describe_algorithm)] = None

    @override
    def with_options(self, /, **changes: object) -> Self:
        """Return a copy with `changes`. A string `algorithm`, from a resumed run, must equal the serialized option."""
        if isinstance(changes.get("algorithm"), str):
            expected_fingerprint = changes.pop("algorithm")
            if expected_fingerprint != (actual_fingerprint := self.options["algorithm"]):
                raise GameoptError(
                    f"The pymoo algorithm has changed: it is {actual_fingerprint!r}, "
                    f"but expected {expected_fingerprint!r}."
                )
        return super().with_options(**changes)

    @override
    def build_algorithm(self, problem: Problem) -> Algorithm:
        callback = self.algorithm.callback  # Not copied, so that the caller can read `callback.data`.
        return deepcopy(self.algorithm, {id(callback): callback})


class _ClassOptimizer(ThirdPartyOptimizer):
    """Instantiates a pymoo algorithm class, whose constructor parameters are the options."""

    @override
    def defaults(self, problem: Problem) -> dict[str, object]:
        """Return the problem's default `pop_size`, if the class accepts one."""
        if getattr(self, "pop_size", 0) is not None or getattr(self, "ref_dirs", None) is not None:
            return {}
        try:
            self.with_options(pop_size=problem.default_pop_size).build_algorithm(problem)
        except Exception:  # If `pop_size` is not the cause, `refusal` reports the error.
            return {}
        return {"pop_size": problem.default_pop_size}

    @override
    def build_algorithm(self, problem: Problem) -> Algorithm:
        direct_parameters = signature(self.algorithm_class).parameters
        all_parameters = _collect_parameters(self.algorithm_class)
        option_values = self._get_option_values().items()
        arguments = {name: value for name, value in option_values if name in all_parameters and value is not None}
        default_arguments: dict[str, object] = {}
        if "ref_dirs" in direct_parameters and "ref_dirs" not in arguments:  # They determine the population size.
            pop_size = arguments.pop("pop_size", problem.default_pop_size)
            default_arguments["ref_dirs"] = build_weight_lattice(problem.n_obj, pop_size)
        is_mixed = issubclass(self.algorithm_class, MixedVariableGA)
        if "crossover" in direct_parameters and "mutation" in direct_parameters:
            default_arguments |= create_operators(problem.space)
        elif "sampling" in direct_parameters and problem.space.start is not None and not is_mixed:
            default_arguments["sampling"] = SpaceSampling(problem.space.initial)
        for name in arguments.keys() & {"ref_dirs", "ref_points"}:
            arguments[name] = np.array(arguments[name], float)
        # pymoo's default arguments are objects that all instances share, and some of them change during a run.
        copies_by_id: dict[int, object] = {}
        algorithm = deepcopy(self.algorithm_class(**default_arguments | arguments), copies_by_id)
        for name, value in arguments.items():
            if not _is_argument_stored(algorithm, name, value, copies_by_id):
                raise GameoptError(
                    f"pymoo's {self.algorithm_class.__name__} ignores the option {name!r}, got {name}={value!r}"
                )
        return algorithm


def _is_argument_stored(algorithm: Algorithm, name: str, value: object, copies_by_id: dict[int, object]) -> bool:
    """Return whether `algorithm` stores the argument `name=value`. `copies_by_id` is the memo of its `deepcopy`."""
    if isinstance(value, int | float | str):
        stored_value = getattr(algorithm, name, value)
        return stored_value == value or not isinstance(stored_value, int | float | str)
    is_operator = isinstance(value, Operator | Survival | InfillCriterion | DuplicateElimination)
    return id(value) in copies_by_id or not is_operator


def _create_optimizer_class(algorithm_class: type, base_class: type[ThirdPartyOptimizer]) -> type[Optimizer]:
    """Create the subclass of `base_class` for `algorithm_class`."""
    annotations: dict[str, object] = {}
    if base_class is _ClassOptimizer:
        for name, parameter in _collect_parameters(algorithm_class).items():
            option_type: Any = _OPTION_TYPES.get(type(parameter.default), Any)
            annotations[name] = PopSize if name == "pop_size" else option_type | None
    is_single_objective = any(".soo." in ancestor.__module__ for ancestor in algorithm_class.__mro__)
    class_attributes = {
        "__annotations__": annotations,
        "__doc__": f"{algorithm_class.__name__}, from pymoo.",
        "__module__": __name__,
        **dict.fromkeys(annotations),
        "algorithm_class": algorithm_class,
        "name": algorithm_class.__name__,
    }
    return type(
        algorithm_class.__name__,
        (SingleObjective, base_class) if is_single_objective else (base_class,),
        class_attributes,
    )


def wrap_pymoo(algorithm: object) -> Optimizer | type[Optimizer]:
    """Return an optimizer for a pymoo algorithm, or an optimizer class for a pymoo algorithm class."""
    if isinstance(algorithm, type) and issubclass(algorithm, Algorithm):
        return _create_optimizer_class(algorithm, _ClassOptimizer)
    if not isinstance(algorithm, Algorithm):
        raise GameoptError(f"An optimizer is a name, a gameopt.Optimizer or a pymoo algorithm, not {algorithm!r}.")
    if algorithm.problem is not None:
        raise GameoptError(
            f"The pymoo algorithm {type(algorithm).__name__} has been set up already: algorithm.problem is a "
            f"{type(algorithm.problem).__name__}, but expected None. Pass a new instance."
        )
    arguments = {"algorithm": algorithm}
    return _create_optimizer_class(type(algorithm), _InstanceOptimizer)(**arguments)
