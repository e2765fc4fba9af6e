"""DEAP's crossover and mutation operators for each type of space."""

import random
from collections.abc import Callable, Sequence
from functools import partial, singledispatch

import numpy as np
from deap import tools

from gameopt.core.spaces import Bits, Integers, Mixed, Permutation, Space

SBX_DISTRIBUTION_INDEX = 15.0
MUTATION_DISTRIBUTION_INDEX = 20.0

type VariationOperator = Callable[..., tuple[list[float], ...]]
"""Modifies its individuals in place and returns them."""


def _mutate_reals(
    individual: list[float], low: list[float], up: list[float], eta: float, indpb: float
) -> tuple[list[float]]:
    """Apply polynomial mutation. DEAP divides by the width of each gene's range, so fixed genes are excluded."""
    free_genes = [gene for gene in range(len(individual)) if low[gene] < up[gene]]
    values, low, up = ([sequence[gene] for gene in free_genes] for sequence in (individual, low, up))
    for gene, value in zip(free_genes, tools.mutPolynomialBounded(values, eta, low, up, indpb)[0], strict=True):
        individual[gene] = value
    return (individual,)


def _invert_segment(individual: list[float], indpb: float) -> tuple[list[float]]:
    """Apply one inversion, with the probability that at least one gene mutates at the rate `indpb`."""
    if random.random() >= (1 - indpb) ** len(individual):
        # DEAP's inversion never moves the last element, so a sentinel is appended.
        individual[:] = tools.mutInversion([*individual, None])[0][:-1]
    return (individual,)


def _vary_components(
    space: Mixed, operators: Sequence[VariationOperator], *individuals: list[float], **arguments: float
) -> tuple[list[float], ...]:
    """Apply each of `operators` to the genes of the corresponding component of `space`."""
    for (component, genes), operator in zip(space.component_slices, operators, strict=True):
        gene_type = int if component.whole else float
        segments = [list(map(gene_type, individual[genes])) for individual in individuals]
        for individual, segment in zip(individuals, operator(*segments, **arguments), strict=True):
            individual[genes] = segment
    return individuals


def vary_and_repair(
    space: Space, operator: VariationOperator, *individuals: list[float], **arguments: float
) -> tuple[list[float], ...]:
    """Apply `operator` to `individuals`, and replace each result by the nearest genome in `space`."""
    offspring = operator(*individuals, **arguments)
    for individual, genome in zip(offspring, space.nearest(np.array(offspring, space.dtype)), strict=True):
        individual[:] = genome.astype(int if space.whole else float).tolist()
    return offspring


@singledispatch
def create_crossover(space: Space) -> VariationOperator:
    """Create the crossover for `space`."""
    return partial(
        tools.cxSimulatedBinaryBounded, eta=SBX_DISTRIBUTION_INDEX, low=space.low.tolist(), up=space.high.tolist()
    )


@create_crossover.register
def _create_integer_crossover(space: Integers) -> VariationOperator:
    return partial(tools.cxUniform, indpb=0.5)


@create_crossover.register
def _create_permutation_crossover(space: Permutation) -> VariationOperator:
    return tools.cxOrdered


@create_crossover.register
def _create_mixed_crossover(space: Mixed) -> VariationOperator:
    return partial(_vary_components, space, tuple(map(create_crossover, space.parts.values())))


@singledispatch
def create_mutation(space: Space) -> VariationOperator:
    """Create the mutation for `space`. It takes the mutation rate per gene as the keyword argument `indpb`."""
    return partial(_mutate_reals, eta=MUTATION_DISTRIBUTION_INDEX, low=space.low.tolist(), up=space.high.tolist())


@create_mutation.register
def _create_integer_mutation(space: Integers) -> VariationOperator:
    return partial(tools.mutUniformInt, low=space.low.astype(int).tolist(), up=space.high.astype(int).tolist())


@create_mutation.register
def _create_bit_mutation(space: Bits) -> VariationOperator:
    return tools.mutFlipBit


@create_mutation.register
def _create_permutation_mutation(space: Permutation) -> VariationOperator:
    return _invert_segment


@create_mutation.register
def _create_mixed_mutation(space: Mixed) -> VariationOperator:
    return partial(_vary_components, space, tuple(map(create_mutation, space.parts.values())))
