"""DEAP individuals, and their conversion to and from genomes."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache

import numpy as np
from deap.base import Fitness

from gameopt.core.spaces import Space
from gameopt.core.typing import Array

type FitnessValues = tuple[float, ...]


@cache
def _get_fitness_class(weights: FitnessValues) -> type[Fitness]:
    def reduce_fitness(fitness: Fitness) -> tuple[object, ...]:
        return _create_fitness, (weights,), fitness.__dict__

    return type("Fitness", (Fitness,), {"weights": weights, "__reduce__": reduce_fitness})


def _create_fitness(weights: FitnessValues) -> Fitness:
    return _get_fitness_class(weights)()


class Individual(list[float]):
    """A genome with its fitness. Unlike the classes of `deap.creator`, it can be sent between processes."""

    def __init__(self, genes: Iterable[float], weights: FitnessValues) -> None:
        super().__init__(genes)
        self.fitness = _create_fitness(weights)

    def __deepcopy__(self, memo: object = None) -> Individual:
        individual_copy = Individual(self, self.fitness.weights)
        individual_copy.fitness.wvalues = self.fitness.wvalues
        return individual_copy


def to_individual(genome: Array, weights: FitnessValues) -> Individual:
    """Convert `genome` to an individual with the fitness `weights`. Bits become 0 and 1."""
    return Individual((genome.astype(int) if genome.dtype == bool else genome).tolist(), weights)


def to_genomes(space: Space, individuals: Sequence[Sequence[float]]) -> Array:
    """Convert `individuals` to a validated (n, n_var) array."""
    if space.dtype is np.bool_ and all(isinstance(genes, list) and len(genes) == space.n_var for genes in individuals):
        with suppress(TypeError, ValueError):  # Several times as fast as NumPy's conversion of nested lists.
            buffer = b"".join(map(bytes, individuals))  # type: ignore[arg-type]
            return space.check(np.frombuffer(buffer, np.uint8).reshape(-1, space.n_var))
    return space.check(individuals)
