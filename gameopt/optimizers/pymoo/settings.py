"""The settings on a user's pymoo algorithm that concern the loop, not the search."""

from copy import deepcopy
from typing import NoReturn, override

import cloudpickle
from pymoo.algorithms.base.local import LocalSearch
from pymoo.algorithms.soo.nonconvex.nelder import NelderAndMeadTermination
from pymoo.core.algorithm import Algorithm
from pymoo.core.evaluator import Evaluator
from pymoo.core.termination import Termination
from pymoo.termination.default import DefaultMultiObjectiveTermination, DefaultSingleObjectiveTermination

from gameopt.core.errors import GameoptError

LOOP_SETTINGS = frozenset(
    {"termination", "output", "display", "callback", "archive", "save_history", "verbose", "seed", "evaluator"}
    | {"return_least_infeasible"}
)


RUN_LENGTH_REQUIRED = 'it requires the length of the run. Set algorithm.termination = ("n_eval", N), with N the budget'


class UnknownLengthTermination(Termination):
    """A termination without a limit. The run enforces the budget, so the search is independent of it and resumable."""

    def __init__(self) -> None:
        self.force_termination = False

    def __getattr__(self, name: str) -> NoReturn:
        if name in ("perc", "n_max_gen", "n_max_evals"):  # A schedule would stay at its first value.
            raise GameoptError(RUN_LENGTH_REQUIRED)
        raise AttributeError(name)

    @override
    def update(self, algorithm: object) -> float:
        return float(self.force_termination)

    @override
    def has_terminated(self) -> bool:
        return self.force_termination


def _serialize_termination(termination: Termination | None) -> bytes:
    return cloudpickle.dumps(deepcopy(termination))


def get_custom_termination(algorithm: Algorithm) -> Termination | None:
    """Return the termination of `algorithm`, or None if it is one of pymoo's defaults, which the budget replaces."""
    default_terminations = (
        DefaultMultiObjectiveTermination(),
        DefaultSingleObjectiveTermination(),
        NelderAndMeadTermination(),
        LocalSearch().termination,
    )
    is_default = _serialize_termination(algorithm.termination) in map(_serialize_termination, default_terminations)
    return None if is_default else algorithm.termination


def find_unsupported_setting(algorithm: Algorithm) -> str | None:
    """Return why the run cannot apply a setting of `algorithm`, or None if it can apply all."""
    if algorithm.seed is not None:
        return f"it has seed={algorithm.seed!r}. Pass the seed to the run instead"
    if getattr(algorithm, "automated_dm", True) is None:
        return "it has automated_dm=None, so it would read keyboard input. Set automated_dm"
    evaluator = algorithm.evaluator
    is_set_by_name = {
        "evaluator": type(evaluator) is not Evaluator or vars(evaluator) != vars(Evaluator()),
        "archive": algorithm.archive is not None,
        "save_history": algorithm.save_history,
        "verbose": algorithm.verbose,
        "return_least_infeasible": algorithm.return_least_infeasible,
    }
    if unsupported_names := [name for name, is_set in is_set_by_name.items() if is_set]:
        return (
            "the run scores genomes and records the history itself, "
            f"so {' and '.join(unsupported_names)} would have no effect. "
            "Remove the setting, or use pymoo's minimize on gameopt.to_pymoo(problem)"
        )
    return None
