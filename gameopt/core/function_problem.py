"""Creates a problem from a scoring function."""

from collections.abc import Callable, Sequence
from inspect import signature

from numpy.typing import ArrayLike

from .capabilities import HOOKS
from .errors import unknown_name
from .objectives import Objective
from .problem import Problem
from .spaces import Space
from .typing import Array


def as_problem(
    space: Space, objectives: Sequence[Objective], *, batch: bool = False, **declarations: object
) -> Callable[[Callable[..., ArrayLike]], Problem]:
    """Create a decorator that converts a scoring function to a `Problem`.

    If the function has a parameter named `rng`, it receives the seeded generator, and the problem is noisy.

    Args:
        space: The search space.
        objectives: One objective for each score that the function returns.
        batch: Whether the function takes an (n, n_var) array instead of one genome.
        **declarations: Other attributes of a `Problem`, such as `reference_point`, or `constraints`, a function of the
            batch.

    Returns:
        The decorator.

    Raises:
        GameoptError: If a keyword is not an attribute of `Problem`.

    Example:
        >>> @gameopt.as_problem(gameopt.Bits(4), [gameopt.maximize("ones")])
        ... def ones(x):
        ...     return x.sum()
        >>> ones.evaluate("1011").tolist()
        [[3.0]]
    """
    known_names = HOOKS | {name for name in (*vars(Problem), *Problem._declarations) if not name.startswith("_")}
    if unknown_names := declarations.keys() - known_names:
        raise unknown_name("keyword of as_problem", min(unknown_names), sorted({"batch", *known_names}))

    def create_problem(function: Callable[..., ArrayLike]) -> Problem:
        is_noisy = "rng" in signature(function).parameters

        # The values in this closure are part of the problem's fingerprint.
        def score(self: Problem, genes: Array) -> ArrayLike:
            return function(genes, rng=self.rng) if is_noisy else function(genes)

        class_attributes = {
            "__doc__": function.__doc__,
            "__module__": function.__module__,
            "space": space,
            "objectives": objectives,
            "kind": "sampled" if is_noisy else "exact",
            "function": staticmethod(function),
            "score" if batch else "score_one": score,
            **{name: staticmethod(value) if callable(value) else value for name, value in declarations.items()},
        }
        return type(getattr(function, "__name__", "function"), (Problem,), class_attributes)()

    return create_problem
