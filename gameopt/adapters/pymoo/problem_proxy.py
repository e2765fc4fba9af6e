"""The problem that a user's pymoo algorithm receives in a run: all of its attributes, but no scoring."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
from pymoo.core.individual import Individual
from pymoo.core.problem import Problem as PymooBase

from gameopt.core.errors import GameoptError
from gameopt.core.problem import Problem
from gameopt.core.typing import Array

from .export import GameView
from .import_problem import FromPymoo
from .variables import Variables, create_variables, decode_variables, encode_variables

_GAME_SCORING_METHODS = ("score", "score_one", "score_in_detail", "details")
_SEARCH_ATTRIBUTES = frozenset({"cache", "xl", "xu"})
"""An algorithm may rebind these, since they do not affect scores."""


def reject_scoring(*args: object, **kwargs: object) -> NoReturn:
    """Raise the error for an evaluation that bypasses the run."""
    raise GameoptError("it scores genomes by itself, outside ask and tell, where the run could not count them")


class _NativeProblemView(GameView):
    @cached_property
    def vars(self) -> Variables:
        return create_variables(self.game.space)


class ProblemProxy:
    """Builds the pymoo problem for one search, and converts between its individuals and the run's genomes.

    Args:
        problem: The run's problem. A wrapped pymoo problem is copied shallowly, so it keeps its class.
        n_obj: The number of costs that the algorithm receives.
        keep_bounds: Keep the `xl` and `xu` of a pymoo problem, which are dictionaries if it has `vars`.
    """

    def __init__(self, problem: Problem, n_obj: int, *, keep_bounds: bool = False) -> None:
        self._space = problem.space
        self._objective_count = problem.n_obj
        self._pending_out: dict[str, object] | None = None
        self._overrides: dict[str, object] = {"n_obj": n_obj, "evaluate": self._pop_pending_out, "do": reject_scoring}
        self.pymoo_problem: PymooBase
        self._source: object
        if isinstance(problem, FromPymoo):
            self._source = problem.pymoo_problem
            self.pymoo_problem = object.__new__(type(problem.pymoo_problem))
            self._overrides["cache"] = {}
            if not keep_bounds:
                self._overrides |= {"xl": self._space.low.astype(float), "xu": self._space.high.astype(float)}
        else:
            self._source = problem
            self.pymoo_problem = _NativeProblemView(problem, n_obj=n_obj, n_ieq_constr=int(problem.has_constraints))
            self._overrides |= dict.fromkeys(_GAME_SCORING_METHODS, reject_scoring)
        vars(self.pymoo_problem).update(self._overrides)
        self._copy_source_attributes()

    def _copy_source_attributes(self) -> None:
        """Copy the attributes that `_evaluate` has rebound, such as a counter, to `pymoo_problem`."""
        attributes = vars(self.pymoo_problem)
        if isinstance(self._source, PymooBase):
            excluded_names = self._overrides.keys() | (_SEARCH_ATTRIBUTES & attributes.keys())
            attributes.update({name: value for name, value in vars(self._source).items() if name not in excluded_names})
        self._snapshot = dict(attributes)

    def check_unmodified(self) -> None:
        """Raise an error if the algorithm has set an attribute of the problem, which would not affect the scores."""
        for name, value in vars(self.pymoo_problem).items():
            if name in _SEARCH_ATTRIBUTES or (name in self._snapshot and self._snapshot[name] is value):
                continue
            if hasattr(self._source, name):
                raise GameoptError(
                    f"it sets problem.{name} during the run, but a run compares all scores on one fixed problem"
                )

    @cached_property
    def _variables(self) -> Variables:
        """Return the problem's `vars` in the order of the genes."""
        gene_indices = {label: index for index, label in enumerate(self._space.labels())}
        return dict(sorted(self.pymoo_problem.vars.items(), key=lambda item: gene_indices[str(item[0])]))

    def encode_genomes(self, population: Sequence[Individual]) -> Array:
        """Return the unvalidated genomes of `population`, in which each `X` is an array or a dictionary."""
        variable_values = [individual.X for individual in population]
        return (
            encode_variables(self._variables, variable_values)
            if isinstance(variable_values[0], Mapping)
            else np.array(variable_values)
        )

    def decode_genomes(self, X: Array, template_x: object) -> Array:
        """Return the genomes `X` in the representation of `template_x`, which is the `X` of an individual."""
        if isinstance(template_x, Mapping):
            return decode_variables(self._variables, X)
        return X.astype(np.asarray(template_x).dtype)

    def set_pending_out(self, costs: Array, violation: Array | None, outputs: Array | None) -> None:
        """Store the next return value of `evaluate`. If `outputs` is None, the first column of G is `violation`."""
        self.check_unmodified()
        self._copy_source_attributes()
        out: dict[str, Any] = {
            "F": costs,
            "G": np.zeros((len(costs), self.pymoo_problem.n_ieq_constr)),
            "H": np.zeros((len(costs), self.pymoo_problem.n_eq_constr)),
        }
        if outputs is not None:
            output_keys = dict.fromkeys(key for row in outputs for key in row if key != "F")
            out |= {key: [row.get(key) for row in outputs] for key in output_keys}
            if costs.shape[1] == self._objective_count:  # pymoo's algorithms receive infinite scores unchanged.
                out["F"] = np.where(np.isfinite([row["F"] for row in outputs]), costs, np.inf)
        elif violation is not None:
            out["G"] = np.column_stack([violation, out["G"][:, 1:]])
        self._pending_out = out

    def _pop_pending_out(self, *args: object, **kwargs: object) -> dict[str, object]:
        out = self._pending_out or reject_scoring()
        self._pending_out = None
        return out
