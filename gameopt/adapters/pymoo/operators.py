"""pymoo's sampling, crossover and mutation operators for each type of space."""

from collections.abc import Callable, Sequence
from functools import partial, singledispatch
from typing import TypedDict, override

import numpy as np
from pymoo.core.crossover import Crossover
from pymoo.core.mutation import Mutation
from pymoo.core.operator import Operator
from pymoo.core.problem import Problem as PymooBase
from pymoo.core.sampling import Sampling
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.crossover.pntx import SinglePointCrossover, TwoPointCrossover
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.mutation.pm import PM
from pymoo.operators.repair.rounding import RoundingRepair

from gameopt.adapters.mutation_rate import get_default_mutation_rate
from gameopt.core.errors import GameoptError
from gameopt.core.spaces import Bits, Choice, Mixed, Permutation, Space
from gameopt.core.typing import Array

INTEGER_DISTRIBUTION_INDEX = 3
"""`eta` for integer genes. With pymoo's default, nearly every step would round back to the parent."""

type CrossoverFactories = dict[str, Callable[..., Crossover]]


class GeneticOperators(TypedDict):
    """The keyword arguments of a pymoo genetic algorithm that depend on the space."""

    sampling: Sampling
    crossover: Crossover
    mutation: Mutation


class SpaceSampling(Sampling):
    """Samples an initial population by calling `sample_genomes(count, rng)`."""

    def __init__(self, sample_genomes: Callable[[int, np.random.Generator], Array]) -> None:
        super().__init__()
        self.sample_genomes = sample_genomes

    @override
    def _do(
        self, problem: PymooBase, n_samples: int, *args: object, random_state: np.random.Generator, **kwargs: object
    ) -> Array:
        return self.sample_genomes(n_samples, random_state)


class PerGeneInversionMutation(Mutation):
    """pymoo's inversion, applied with the probability that at least one gene mutates at the rate `prob_var`."""

    @override
    def _do(
        self, problem: PymooBase, X: Array, *args: object, random_state: np.random.Generator, **kwargs: object
    ) -> Array:
        inversion_probability = 1 - (1 - self.get_prob_var(problem)) ** problem.n_var
        return InversionMutation(inversion_probability)._do(problem, X.copy(), random_state=random_state)


class CategoricalMutation(Mutation):
    """Replaces a gene by one of its other values, chosen uniformly."""

    @override
    def _do(
        self, problem: PymooBase, X: Array, *args: object, random_state: np.random.Generator, **kwargs: object
    ) -> Array:
        value_count = int(problem.xu[0]) + 1
        replacements = (X + random_state.integers(1, max(2, value_count), X.shape)) % value_count
        return np.where(random_state.random(X.shape) < self.get_prob_var(problem), replacements, X)


def _vary_components(space: Mixed, operators: Sequence[Operator], X: Array, rng: np.random.Generator) -> Array:
    """Return `X` after applying each of `operators` to the genes of the corresponding component of `space`."""
    offspring: Array = np.empty(X.shape, space.dtype)
    for (component, genes), operator in zip(space.component_slices, operators, strict=True):
        problem = PymooBase(n_var=component.n_var, xl=component.low, xu=component.high)
        component_genes = operator._do(problem, X[..., genes].astype(component.dtype), random_state=rng)
        offspring[..., genes] = component.nearest(component_genes.reshape(-1, component.n_var)).reshape(
            component_genes.shape
        )
    return offspring


class ComponentCrossover(Crossover):
    """Applies to each component of a `Mixed` space that component's default crossover."""

    def __init__(self, space: Mixed, prob: float) -> None:
        super().__init__(n_parents=2, n_offsprings=2, prob=prob)
        self.space = space
        self.operators = [create_crossover(component, None, 1.0) for component in space.parts.values()]

    @override
    def _do(
        self, problem: PymooBase, X: Array, *args: object, random_state: np.random.Generator, **kwargs: object
    ) -> Array:
        return _vary_components(self.space, self.operators, X, random_state)


class ComponentMutation(Mutation):
    """Applies to each component of a `Mixed` space that component's mutation, at the same rate for all genes."""

    def __init__(self, space: Mixed, prob: float, prob_var: float | None) -> None:
        super().__init__(prob, prob_var)
        mutation_rate = get_default_mutation_rate(space) if prob_var is None else prob_var
        self.space = space
        self.operators = [create_mutation(component, mutation_rate) for component in space.parts.values()]

    @override
    def _do(
        self, problem: PymooBase, X: Array, *args: object, random_state: np.random.Generator, **kwargs: object
    ) -> Array:
        return _vary_components(self.space, self.operators, X, random_state)


def _get_rounding_arguments(space: Space) -> dict[str, object]:
    """Return the arguments that adapt `SBX` and `PM` to `space` if its genes are integers."""
    return {"eta": INTEGER_DISTRIBUTION_INDEX, "vtype": float, "repair": RoundingRepair()} if space.whole else {}


@singledispatch
def get_crossover_factories(space: Space) -> CrossoverFactories:
    """Return the crossovers that are valid for `space` by name. The first is the default."""
    return {"sbx": partial(SBX, **_get_rounding_arguments(space))} | _get_discrete_crossovers(space)


@get_crossover_factories.register(Bits)
@get_crossover_factories.register(Choice)
def _get_discrete_crossovers(space: Space) -> CrossoverFactories:
    """Return the crossovers that copy each gene from one parent."""
    has_cut_points = space.n_var > 2
    return {
        "uniform": UniformCrossover,
        "one-point": SinglePointCrossover if has_cut_points else UniformCrossover,
        "two-point": TwoPointCrossover if has_cut_points else UniformCrossover,
    }


@get_crossover_factories.register
def _get_permutation_crossovers(space: Permutation) -> CrossoverFactories:
    return {"order": OrderCrossover}


@get_crossover_factories.register
def _get_mixed_crossovers(space: Mixed) -> CrossoverFactories:
    return {"by-part": partial(ComponentCrossover, space)}


def get_default_crossover_name(space: Space) -> str:
    """Return the value of the option `crossover` that is the default for `space`."""
    return next(iter(get_crossover_factories(space)))


def create_crossover(space: Space, name: str | None, crossover_rate: float) -> Crossover:
    """Create the crossover `name` for `space`, or its default if `name` is None."""
    factories = get_crossover_factories(space)
    if name and name not in factories:
        raise GameoptError(
            f"crossover={name!r} is not valid for a {type(space).__name__} space. Use {', '.join(factories)}."
        )
    return factories[name or get_default_crossover_name(space)](prob=crossover_rate)


@singledispatch
def create_mutation(space: Space, mutation_rate: float | None) -> Mutation:
    """Create the mutation for `space`. `mutation_rate` is per gene, and None selects the default rate."""
    return PM(prob=1.0, prob_var=mutation_rate, **_get_rounding_arguments(space))


@create_mutation.register
def _create_bit_mutation(space: Bits, mutation_rate: float | None) -> Mutation:
    return BitflipMutation(prob=1.0, prob_var=mutation_rate)


@create_mutation.register
def _create_choice_mutation(space: Choice, mutation_rate: float | None) -> Mutation:
    return CategoricalMutation(prob=1.0, prob_var=mutation_rate)


@create_mutation.register
def _create_permutation_mutation(space: Permutation, mutation_rate: float | None) -> Mutation:
    return PerGeneInversionMutation(prob=1.0, prob_var=mutation_rate)


@create_mutation.register
def _create_mixed_mutation(space: Mixed, mutation_rate: float | None) -> Mutation:
    return ComponentMutation(space, prob=1.0, prob_var=mutation_rate)


def create_operators(
    space: Space, crossover: str | None = None, crossover_rate: float = 0.9, mutation_rate: float | None = None
) -> GeneticOperators:
    """Create the sampling, crossover and mutation operators for `space`."""
    return {
        "sampling": SpaceSampling(space.initial),
        "crossover": create_crossover(space, crossover, crossover_rate),
        "mutation": create_mutation(space, mutation_rate),
    }
