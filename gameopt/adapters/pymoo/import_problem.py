"""A pymoo problem as a gameopt problem."""

from collections.abc import Callable
from functools import partial
from inspect import Parameter, signature
from typing import Annotated, Any, ClassVar, override

import numpy as np
import pymoo.problems
from pydantic import Field
from pydantic.fields import FieldInfo
from pymoo.core.individual import default_config
from pymoo.core.problem import Problem as PymooBase

from gameopt.core.errors import GameoptError, unknown_name
from gameopt.core.objectives import minimize
from gameopt.core.options import Configurable, OptionError
from gameopt.core.problem import Problem
from gameopt.core.spaces import Reals
from gameopt.core.spaces.base import MAX_GENES
from gameopt.core.typing import Array
from gameopt.plugins.file_loader import format_exception_summary

from .reference_fronts import compute_reference_front
from .variables import infer_space, to_pymoo_variables

EQUALITY_TOLERANCE = default_config()["cv_eq"]["eps"]
MAX_OBJECTIVES = 1000
MAX_CONSTRAINT_VALUE = 1e150
"""Replaces an infinite constraint value. Sums and squares of it are finite."""
_SCALAR_TYPES = bool | int | float | str
_DIMENSION_ANNOTATIONS = {
    "n_var": Annotated[int | None, Field(ge=1, le=MAX_GENES, description="The number of variables.")],
    "n_obj": Annotated[int | None, Field(ge=1, le=MAX_OBJECTIVES, description="The number of objectives.")],
}


class FromPymoo(Problem):
    """A pymoo problem. Its objectives f1, f2, ... are minimized."""

    _create_pymoo_problem: ClassVar[Callable[..., PymooBase]]
    # The options are a separate object, since pymoo's argument names, such as n_var, are members of Problem.
    _arguments_class: ClassVar[type[Configurable]]
    _cached_outputs: dict[str, tuple[bytes, Array]]

    def __init__(self, **options: object) -> None:
        self._arguments = self._arguments_class(**options)
        option_fields = self.option_fields()
        arguments = {
            name: value
            for name, value in self._get_option_values().items()
            if value is not None or option_fields[name].is_required()
        }
        class_name = type(self).__name__
        try:
            self.pymoo_problem = self._wrapped = type(self)._create_pymoo_problem(**arguments)
        except Exception as error:
            raise GameoptError(
                f"{class_name} could not be built with the options {options!r}: {format_exception_summary(error)}"
            ) from error
        n_var = getattr(self.pymoo_problem, "n_var", None)
        if "space" not in vars(type(self)):
            self.space = infer_space(self.pymoo_problem)
        elif n_var is None or getattr(self.space, "n_var", None) != n_var:
            raise GameoptError(f"{class_name} needs a space of {n_var} genes, got space={self.space!r}.")
        n_obj = self.pymoo_problem.n_obj
        if "objectives" not in vars(type(self)):
            self.objectives = [minimize(f"f{index + 1}") for index in range(n_obj)]
        elif len(self.objectives) != n_obj or any(
            objective != minimize(objective.name) for objective in self.objectives
        ):
            raise GameoptError(f"{class_name} has {n_obj} objectives, all minimized, got objectives={self.objectives}.")
        self._cached_outputs = {}
        super().__init__()

    @classmethod
    @override
    def option_fields(cls) -> dict[str, FieldInfo]:
        return cls._arguments_class.option_fields()

    @classmethod
    @override
    def get_option_error(cls, option: str, value: object) -> OptionError | None:
        return cls._arguments_class.get_option_error(option, value)

    @override
    def _get_option_values(self) -> dict[str, Any]:
        return self._arguments._get_option_values()

    @property
    @override
    def options(self) -> dict[str, Any]:
        return self._arguments.options

    @property
    @override
    def has_constraints(self) -> bool:
        return bool(self.pymoo_problem.n_constr)

    @override
    def score(self, X: Array) -> Array:
        return self._get_output("F", X)

    @override
    def constraints(self, X: Array) -> Array:
        """Return the inequality constraints, followed by each equality's excess over pymoo's tolerance."""
        return self._get_output("G", X) if self.has_constraints else np.empty((len(X), 0))

    @override
    def known_front(self) -> Array | None:
        return compute_reference_front(self.pymoo_problem)

    def _score_with_outputs(self, X: Array) -> tuple[Array, Array, list[dict[str, Array]]]:  # type: ignore[misc]
        """Return the scores, the constraint values and, for each genome, its entries of `out`."""
        F, constraint_values, out = self._evaluate_in_pymoo(X)
        columns = {key: values for key, values in (out | {"F": F}).items() if values.size}
        for key, values in columns.items():
            if values.shape[:1] != (len(X),):  # One value for the entire batch.
                columns[key] = np.broadcast_to(values, (len(X), *values.shape))
        outputs = [{key: values[row] for key, values in columns.items()} for row in range(len(X))]
        return F, constraint_values, outputs

    def _get_output(self, key: str, X: Array) -> Array:
        """Return the output `key` ("F" or "G") for `X`. pymoo computes both in one call, so the other is cached."""
        batch_bytes = X.tobytes()
        cached_batch_bytes, values = self._cached_outputs.pop(key, (None, X))
        if cached_batch_bytes == batch_bytes:
            return values
        F, constraint_values, _ = self._evaluate_in_pymoo(X)
        outputs_by_key = {"F": F, "G": constraint_values}
        if self.has_constraints:
            self._cached_outputs = {
                name: (batch_bytes, values) for name, values in outputs_by_key.items() if name != key
            }
        return outputs_by_key[key]

    def _evaluate_in_pymoo(self, X: Array) -> tuple[Array, Array, dict[str, Array]]:
        """Return the scores, the constraint values and pymoo's dictionary `out` for the genomes `X`."""
        variables = to_pymoo_variables(self.pymoo_problem, self.space, X)
        try:
            # These are the keys that pymoo's evaluator requests. Its constraint wrappers fail without all three.
            out = self.pymoo_problem.evaluate(variables, return_values_of=["F", "G", "H"], return_as_dictionary=True)
        except (AttributeError, IndexError, KeyError, TypeError) as error:
            if reason := self._explain_failure(X):
                raise GameoptError(f"{self.name} raised {format_exception_summary(error)}. {reason}") from error
            raise
        F = np.reshape(out["F"], (len(X), -1))
        if not self.has_constraints:
            return F, np.empty((len(X), 0)), out
        inequalities = [out["G"]] if self.pymoo_problem.n_ieq_constr else []
        equalities = [np.abs(out["H"]) - EQUALITY_TOLERANCE] if self.pymoo_problem.n_eq_constr else []
        constraint_values = np.hstack(inequalities + equalities)
        is_infinite = np.isinf(constraint_values)
        constraint_values[is_infinite] = np.copysign(MAX_CONSTRAINT_VALUE, constraint_values[is_infinite])
        return F, constraint_values, out

    def _explain_failure(self, X: Array) -> str | None:
        """Return how the call of `_evaluate` for `X` differs from the call in pymoo's own loop, if it does."""
        if self.pymoo_problem.requires_kwargs:
            return "It sets requires_kwargs=True, but gameopt passes no `algorithm`: scores depend on the genome only."
        if self.pymoo_problem.vtype is None and isinstance(self.space, Reals) and (np.round(X) == X).all():
            return "It declares no vtype, so it receives floats. If it expects integers or bits, set vtype=int or bool."
        return None

    @override
    def __getstate__(self) -> dict[str, object]:
        return super().__getstate__() | {"_cached_outputs": {}}  # The cached batch must not change the fingerprint.


def _create_arguments_class(pymoo_class: type) -> type[Configurable]:
    """Create a class whose options are the arguments of `pymoo_class`, and those that its `**kwargs` forward.

    An option that is None is not passed to the constructor.
    """
    annotations: dict[str, object] = {}
    default_values: dict[str, object] = {}
    base_classes = (
        pymoo_class.__mro__[: pymoo_class.__mro__.index(PymooBase)] if issubclass(pymoo_class, PymooBase) else ()
    )
    constructors = [vars(base)["__init__"] for base in base_classes if "__init__" in vars(base)]
    for depth, constructor in enumerate(constructors):
        if constructor.__module__ == PymooBase.__module__:
            break
        is_inherited = depth > 0
        parameters = list(signature(constructor).parameters.values())[1:]
        for parameter in parameters:
            name = parameter.name
            if parameter.kind not in (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY) or name in annotations:
                continue
            has_scalar_default = isinstance(parameter.default, _SCALAR_TYPES) and not is_inherited
            annotations[name] = _DIMENSION_ANNOTATIONS.get(name, _SCALAR_TYPES if has_scalar_default else Any)
            if is_inherited or parameter.default is not Parameter.empty:
                default_values[name] = parameter.default if has_scalar_default else None
        if all(parameter.kind is not Parameter.VAR_KEYWORD for parameter in parameters):
            break
    return type("Arguments", (Configurable,), {"__annotations__": annotations, **default_values})


def _find_pymoo_class(name: str) -> type:
    """Return the class of pymoo's problem `name`. pymoo's table of names is private, so this instantiates it."""
    try:
        return type(pymoo.problems.get_problem(name))
    except Exception as error:
        modules = (pymoo.problems.single, pymoo.problems.multi, pymoo.problems.many)
        classes_by_name = {
            class_name.lower(): cls
            for module in modules
            for class_name, cls in vars(module).items()
            if isinstance(cls, type) and issubclass(cls, PymooBase)
        }
        classes_by_name["knp"] = classes_by_name.pop("knapsack")
        if str(error) == "Problem not found.":
            raise unknown_name("pymoo problem", name, classes_by_name.keys() - {name}) from None
        if isinstance(error, TypeError) and name in classes_by_name:  # It has arguments without defaults.
            return classes_by_name[name]
        raise GameoptError(f"pymoo could not build {name!r}: {format_exception_summary(error)}") from error


def create_problem_class(spec: object, **declarations: object) -> type[FromPymoo]:
    """Create a `Problem` subclass for `spec`: a pymoo problem, its class, or its name in pymoo's `get_problem`."""
    factory: Callable[..., PymooBase]
    if isinstance(spec, str):
        name = spec.removeprefix("pymoo:").lower()
        pymoo_class = _find_pymoo_class(name)
        factory = partial(pymoo.problems.get_problem, name)
        arguments_class = _create_arguments_class(pymoo_class)
        declarations = {"name": f"pymoo:{name}", **declarations}
    elif isinstance(spec, type) and issubclass(spec, PymooBase):
        pymoo_class = factory = spec
        arguments_class = _create_arguments_class(spec)
    elif isinstance(spec, PymooBase):
        pymoo_class = type(spec)

        def get_instance() -> PymooBase:
            return spec

        factory = get_instance
        arguments_class = _create_arguments_class(PymooBase)
    else:
        raise GameoptError(
            f"from_pymoo takes a pymoo problem, its class or its name, not a {type(spec).__name__}: "
            f"problem={spec!r:.80}."
        )
    class_attributes = {
        "__doc__": pymoo_class.__doc__,
        "_create_pymoo_problem": staticmethod(factory),
        "_arguments_class": arguments_class,
    }
    return type(pymoo_class.__name__, (FromPymoo,), class_attributes | declarations)


def from_pymoo(problem: PymooBase | type[PymooBase] | str, /, **declarations: object) -> Problem:
    """Convert a pymoo problem to a gameopt problem, with its constraints and its true front.

    Args:
        problem: A pymoo `Problem`. Its objectives become `f1`, `f2`, ..., all minimized.
        **declarations: Other attributes of a `Problem`, such as `name`, `space`, `reference_point` or `kind="sampled"`.

    Returns:
        A problem whose scores are those of `problem`.

    Raises:
        GameoptError: If `problem` has no bounded numeric variables, or a declaration is unknown or contradicts it.

    Example:
        >>> from pymoo.problems import get_problem
        >>> gameopt.from_pymoo(get_problem("zdt1")).n_var
        30
    """
    valid_names = Problem._declarations - {"coevolving"}
    for name in declarations.keys() - valid_names:
        raise unknown_name("declaration", name, sorted(valid_names))
    return create_problem_class(problem, **declarations)()
