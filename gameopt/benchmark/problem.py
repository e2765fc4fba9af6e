"""The `benchmark` problem: one instance of the suite."""

from functools import cache
from pathlib import Path
from typing import Annotated, NamedTuple, override

import numpy as np
from pydantic import Field

from gameopt.core.capabilities import resolve_capabilities
from gameopt.core.evaluation import Details
from gameopt.core.fronts.indicators import compute_padded_nadir
from gameopt.core.problem import Problem
from gameopt.core.typing import Array
from gameopt.plugins.registry import get_problem

from .instances import BUDGET, DEFINITIONS, VERSION

FRONTS_PATH = Path(__file__).with_name("fronts.npz")


class ReferenceFront(NamedTuple):
    """The reference front of an instance."""

    F: Array
    epsilon: float
    """The proven upper bound on any genome's additive improvement over `F`. Infinite if there is no proof."""


@cache
def load_reference_front(instance: int) -> ReferenceFront:
    """Load the bundled reference front of the instance with the number `instance`."""
    with np.load(FRONTS_PATH) as archive:
        return ReferenceFront(archive[f"front{instance}"], float(archive["epsilon"][instance - 1]))


class Instance(Problem):
    """An instance of the benchmark suite: a game with fixed opponents and a reference front."""

    instance: Annotated[int, Field(ge=1, le=len(DEFINITIONS), description="The instance number in the suite.")] = 1

    name = "benchmark"
    version = VERSION
    default_budget = BUDGET

    @override
    def setup(self) -> None:
        self.family, options = DEFINITIONS[self.instance]
        self.game = get_problem(self.family, **options)
        self.space = self.game.space
        self.objectives = self.game.objectives
        self.default_optimizer = self.game.default_optimizer
        reference_front = load_reference_front(self.instance)
        self.proven_epsilon = reference_front.epsilon
        self.reference_point = tuple(compute_padded_nadir(reference_front.F, self.objectives).tolist())

    @override
    def score(self, X: Array) -> Array:
        return np.asarray(self.game.score(X))

    @override
    def score_in_detail(self, X: Array) -> Details:
        return self.game.score_in_detail(X)

    @property
    @override
    def has_usage(self) -> bool:
        return super().has_usage and self.game.has_usage

    @override
    def known_front(self) -> Array | None:
        return load_reference_front(self.instance).F.copy() if resolve_capabilities(self).has_known_front else None

    @override
    def describe_game(self) -> str:
        return f"Instance {self.instance} of the benchmark suite. {self.game.describe_game()}"

    @override
    def matches(self, n_rows: int) -> int:
        return self.game.matches(n_rows)

    @override
    def gene_labels(self) -> list[str]:
        return self.game.gene_labels()

    @override
    def warm_up(self) -> None:
        self.game.warm_up()

    def format_label_suffix(self) -> str:
        """Return the instance number and the family, which make the problem's default label in a study unique."""
        return f"{self.instance:02} {self.family}"


def benchmark_suite() -> list[Problem]:
    """Return the instances of the benchmark suite, ordered by instance number.

    Example:
        >>> len(gameopt.benchmark_suite())
        24
    """
    return [get_problem(Instance, instance=instance_number) for instance_number in DEFINITIONS]
