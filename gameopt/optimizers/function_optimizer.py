"""An optimizer from a function that contains its own loop. It runs in a thread that alternates with the run."""

import threading
import weakref
from collections.abc import Callable
from inspect import signature
from queue import SimpleQueue
from typing import Any, ClassVar, override

import numpy as np

from gameopt.core.errors import GameoptError
from gameopt.core.problem import Problem
from gameopt.core.typing import Array

from .base import Feedback, Optimizer
from .global_rng import IsolatedRandomState, draw_library_seed


class _RunExit(BaseException):
    """Unwinds the function. It is not an `Exception`, which libraries catch to continue after a failed trial."""


class _FunctionThread:
    """Runs the function. It has no reference to the search, whose garbage collection stops the thread."""

    def __init__(self, function: Callable[..., object], problem: Problem, rng: np.random.Generator) -> None:
        self.requests: SimpleQueue[Array | BaseException | None] = SimpleQueue()
        """Genomes to score, the exception that the function raised, or None once it has returned."""
        self.responses: SimpleQueue[Array | None] = SimpleQueue()
        """Costs, or None once the run has ended."""
        self._space = problem.space
        self._n_obj = problem.n_obj
        self._random_state = IsolatedRandomState(rng)
        self.thread = threading.Thread(target=self._call_function, args=(function, draw_library_seed(rng)), daemon=True)

    def _call_function(self, function: Callable[..., object], seed: int) -> None:
        try:
            with self._random_state:
                function(self._request_costs, self._space, self._n_obj, seed)
            self.requests.put(None)
        except BaseException as error:
            self.requests.put(error)

    def _request_costs(self, genomes: Any) -> Array:
        """Block until the run has scored `genomes`, and return their costs. This is the function's `score`."""
        if threading.current_thread() is not self.thread:
            raise GameoptError(
                f"score was called from another thread ({threading.current_thread().name!r}), "
                "so the run would not be repeatable. Pass a batch of genomes instead."
            )
        X = self._space.check(genomes)
        if not len(X):
            return np.empty((0, self._n_obj))
        self._random_state.__exit__()  # Restore the global generators while the game and the caller run.
        self.requests.put(X)
        costs = self.responses.get()
        self._random_state.__enter__()
        if costs is None:
            raise _RunExit
        is_single_genome = isinstance(genomes, str) or (np.ndim(genomes) == 1 and not isinstance(genomes[0], str))
        return costs[0] if is_single_genome and len(X) == 1 else costs


class FunctionOptimizer(Optimizer):
    """Base of the optimizers that `from_loop` returns."""

    function: ClassVar[Callable[..., object]]

    @override
    def refusal(self, problem: Problem) -> str | None:
        if problem.coevolving:
            return "its scores are comparable only within one batch. Choose fixed opponents"
        return "score returns no values of constraints to the function" if problem.has_constraints else None

    @override
    def start(self, problem: Problem, rng: np.random.Generator) -> None:
        self._worker = _FunctionThread(type(self).function, problem, rng)
        self._pending_costs: list[Array] = []
        self._has_returned = False
        weakref.finalize(self, self._worker.responses.put, None).atexit = False

    @override
    def ask(self) -> Array | None:
        if self._has_returned:
            return None
        is_first_call = self._worker.thread.ident is None
        if is_first_call:
            self._worker.thread.start()
        else:
            self._worker.responses.put(self._pending_costs.pop())
        request = self._worker.requests.get()
        if isinstance(request, BaseException):
            raise request
        if request is None and is_first_call:
            raise GameoptError(f"The optimizer function {self.name!r} returned without calling score.")
        self._has_returned = request is None
        return request

    @override
    def tell(self, feedback: Feedback) -> None:
        """Store `feedback.costs` until the next `ask`, so that the function never executes during or after scoring."""
        self._pending_costs = [feedback.costs.copy()]


def from_loop(function: Callable[..., object]) -> Optimizer:
    """Create an optimizer from `function(score, space, n_obj, seed)`, which runs its own search loop.

    `score` takes a genome or a batch, and returns its costs: lower is better in each. Once the budget is exhausted,
    `score` does not return, and the function is unwound. If the function returns first, the run ends.

    Args:
        function: It must call `score` from its own thread, and derive its randomness from `seed`.

    Returns:
        An optimizer with the name of `function`.

    Raises:
        GameoptError: If `function` does not accept those four arguments.

    Example:
        >>> def sample_once(score, space, n_obj, seed):
        ...     score(space.sample(30, np.random.default_rng(seed)))
        >>> gameopt.optimize("ipd", gameopt.from_loop(sample_once), seed=1).evaluations
        30
    """
    name = getattr(function, "__name__", "loop")
    try:
        signature(function).bind("score", "space", "n_obj", "seed")
    except TypeError, ValueError:
        raise GameoptError(
            f"The optimizer {name!r} must be a function of (score, space, n_obj, seed), got function={function!r}."
        ) from None
    class_attributes = {
        "__doc__": function.__doc__,
        "__module__": function.__module__,
        "function": staticmethod(function),
    }
    return type(name, (FunctionOptimizer,), class_attributes | {"name": name})()
