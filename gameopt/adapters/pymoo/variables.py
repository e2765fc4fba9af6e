"""Conversion between spaces and genomes on one side, and pymoo's variables on the other."""

import operator
from collections.abc import Hashable, Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from pymoo.core import variable
from pymoo.core.problem import Problem as PymooBase
from pymoo.problems.multi.zdt import ZDT5
from pymoo.problems.single.flowshop_scheduling import FlowshopScheduling
from pymoo.problems.single.traveling_salesman import TravelingSalesman

from gameopt.core.errors import GameoptError
from gameopt.core.spaces import Bits, Choice, Integers, Mixed, Permutation, Reals, Space
from gameopt.core.typing import Array

type Variables = Mapping[Hashable, variable.Variable]
"""The attribute `vars` of a pymoo problem."""


def _create_box_space(label: str, n_var: int, low: ArrayLike | None, high: ArrayLike | None, vtype: DTypeLike) -> Space:
    """Create the space of `n_var` genes of type `vtype` between `low` and `high`. Errors begin with `label`."""
    type_code = np.dtype(vtype).kind
    if type_code == "b":
        return Bits(n_var)
    if type_code not in "iuf":
        raise GameoptError(f"{label} has vtype={vtype!r}, but genes must be float, int or bool.")
    lower_bounds = np.array(low, dtype=float)  # None becomes NaN.
    upper_bounds = np.array(high, dtype=float)
    if not (np.isfinite(lower_bounds).all() and np.isfinite(upper_bounds).all()):
        raise GameoptError(
            f"{label} is unbounded (xl={low!s:.60}, xu={high!s:.60}), but every gene must have finite bounds. "
            "Set finite bounds, or pass a space, as in gameopt.from_pymoo(problem, space=gameopt.Bits(n))."
        )
    if type_code == "f":
        return Reals(n_var, lower_bounds, upper_bounds)
    return Integers(n_var, np.ceil(lower_bounds), np.floor(upper_bounds))


def _create_variable_space(label: str, definition: variable.Variable) -> Space:
    """Create the space of one gene for the pymoo variable `definition`. Errors begin with `label`."""
    if isinstance(definition, variable.Choice):
        return Choice(definition.options)
    if not isinstance(definition, variable.Real | variable.Integer | variable.Binary):
        raise GameoptError(f"{label} is a {type(definition).__name__}, but expected Real, Integer, Binary or Choice.")
    low = getattr(definition, "lb", None)
    high = getattr(definition, "ub", None)
    return _create_box_space(label, 1, low, high, definition.vtype)


def infer_space(problem: PymooBase) -> Space:
    """Return the space of `problem`, or raise a `GameoptError` if its variables are unsupported or unbounded."""
    class_name = type(problem).__name__
    if not hasattr(problem, "n_var"):
        raise GameoptError(f"{class_name} never calls super().__init__(n_var=..., xl=..., xu=...).")
    if isinstance(problem, TravelingSalesman | FlowshopScheduling):
        return Permutation(problem.n_var)
    if hasattr(problem, "vars"):
        components = {
            str(name): _create_variable_space(f"{name!r} in {class_name}", definition)
            for name, definition in problem.vars.items()
        }
        return Mixed(**components)
    if problem.n_var < 1:
        raise GameoptError(f"{class_name} has n_var={problem.n_var}. Set n_var to its number of variables.")
    vtype = bool if isinstance(problem, ZDT5) else problem.vtype  # ZDT5 is defined on bits, but declares reals.
    return _create_box_space(class_name, problem.n_var, problem.xl, problem.xu, vtype)


def to_pymoo_variables(problem: PymooBase, space: Space, X: Array) -> Array:
    """Convert the genomes `X` to the argument of `problem.evaluate`: dictionaries if `problem` has `vars`."""
    if not hasattr(problem, "vars"):
        return X
    rows = np.empty(len(X), dtype=object)
    for row, genome in enumerate(X):
        values_by_name = space.decode(genome)
        rows[row] = {
            name: values_by_name[str(name)]
            if isinstance(definition, variable.Choice)
            else values_by_name[str(name)].item()
            for name, definition in problem.vars.items()
        }
    return rows


def _create_gene_variables(space: Space) -> Iterator[variable.Variable]:
    if isinstance(space, Mixed):
        for component in space.parts.values():
            yield from _create_gene_variables(component)
        return
    for low, high in zip(space.low.tolist(), space.high.tolist(), strict=True):
        if isinstance(space, Choice):
            yield variable.Choice(options=space.values)
        elif isinstance(space, Bits):
            yield variable.Binary()
        elif space.whole:
            yield variable.Integer(bounds=(int(low), int(high)))
        else:
            yield variable.Real(bounds=(low, high))


def create_variables(space: Space) -> Variables:
    """Return pymoo's `vars` for `space`: one variable per gene, under the gene's label."""
    return dict(zip(space.labels(), _create_gene_variables(space), strict=True))


def _get_option_index(name: Hashable, options: list[object], value: object) -> int:
    """Return the index of `value`. pymoo's sampling can convert an option to a NumPy scalar, an array or text."""
    for is_match in (operator.is_, np.array_equal, lambda option, value: str(option) == str(value)):
        for index, option in enumerate(options):
            if is_match(option, value):  # type: ignore[arg-type]
                return index
    raise GameoptError(f"the value {value!r} is not an option of the variable {name!r}, which has options={options!r}")


def encode_variables(variables: Variables, rows: Iterable[Mapping[Hashable, object]]) -> Array:
    """Convert dictionaries with a value for each of `variables` to genes. A choice becomes its index."""
    genes = [
        [
            _get_option_index(name, definition.options, row[name])
            if isinstance(definition, variable.Choice)
            else row[name]
            for name, definition in variables.items()
        ]
        for row in rows
    ]
    return np.array(genes, dtype=float).reshape(-1, len(variables))


def decode_variables(variables: Variables, X: Array) -> Array:
    """Convert the genomes `X` to an object array of dictionaries. This is the inverse of `encode_variables`."""
    rows = np.empty(len(X), dtype=object)
    rows[:] = [
        {
            name: definition.options[int(gene)] if isinstance(definition, variable.Choice) else definition.vtype(gene)
            for (name, definition), gene in zip(variables.items(), genome, strict=True)
        }
        for genome in X.tolist()
    ]
    return rows
