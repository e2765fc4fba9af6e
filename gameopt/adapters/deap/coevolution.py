"""Coevolution in a DEAP script, whose loop treats a fitness as valid until the genes change."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from operator import mul
from typing import NamedTuple, NoReturn, TypeGuard, override
from weakref import WeakValueDictionary

from gameopt.core.errors import GameoptError

from .individual import FitnessValues, Individual


class _ScoredGenes(NamedTuple):
    genes: list[float]
    values: FitnessValues


def _has_fitness(genes: Sequence[float]) -> TypeGuard[Individual]:
    """Return whether `genes` is an individual, which may also be of a class from `deap.creator`."""
    return hasattr(genes, "fitness")


class PopulationEvaluator:
    """Tracks the individuals that a script references. Each evaluation rescores all of them as one batch."""

    def __init__(self, score_batch: Callable[[Sequence[Sequence[float]]], list[FitnessValues]]) -> None:
        self._score_batch = score_batch
        self._tracked: WeakValueDictionary[int, Individual] = WeakValueDictionary()  # By id, oldest first.
        self._last_batch: dict[int, _ScoredGenes] = {}

    def track_individual(self, individual: Individual) -> Individual:
        """Include `individual` in every batch until it is garbage collected, and return it."""
        if id(individual) not in self._tracked:
            self._tracked[id(individual)] = individual
            self._last_batch.pop(id(individual), None)  # The id may have belonged to a collected object.
        return individual

    def clone_individual(self, individual: Individual) -> Individual:
        """Return a copy of `individual`, and track both."""
        return self.track_individual(deepcopy(self.track_individual(individual)))

    def __call__(self, individual: Sequence[float]) -> FitnessValues:
        if _has_fitness(individual) and id(individual) not in self._tracked:
            raise GameoptError(
                "The problem is coevolving, but the toolbox does not track the population of "
                f"individual={individual!r:.80}. "
                "Create it with toolbox.population, or score it with toolbox.map(toolbox.evaluate, population)."
            )
        return self.evaluate_batch([individual])[0]

    def evaluate_batch(self, individuals: Sequence[Sequence[float]]) -> list[FitnessValues]:
        """Return fitness values from one batch. The last batch is reused if no individual was added or modified."""
        untracked_genomes = [genes for genes in individuals if not _has_fitness(genes)]
        for individual in filter(_has_fitness, individuals):
            self.track_individual(individual)
        tracked_individuals = list(self._tracked.values())
        if untracked_genomes or (individuals and not all(map(self._is_up_to_date, tracked_individuals))):
            self._rescore_population(tracked_individuals, untracked_genomes)
        return [self._last_batch[id(individual)].values for individual in individuals]

    def _is_up_to_date(self, individual: Individual) -> bool:
        """Return whether `individual` was in the last batch with its current genes."""
        scored_genes = self._last_batch.get(id(individual))
        return scored_genes is not None and scored_genes.genes == list(individual)

    def _rescore_population(
        self, tracked_individuals: list[Individual], untracked_genomes: list[Sequence[float]]
    ) -> None:
        evaluated_individuals = [individual for individual in tracked_individuals if individual.fitness.valid]
        for individual in filter(self._is_up_to_date, evaluated_individuals):
            expected_values = self._last_batch[id(individual)].values
            if individual.fitness.wvalues != tuple(map(mul, expected_values, individual.fitness.weights, strict=True)):
                raise GameoptError(
                    "The problem is coevolving, so every fitness is updated in each generation, but the script set "
                    f"fitness.values={individual.fitness.values}, which toolbox.evaluate did not return. "
                    "Use to_deap's objective= or weights=, or change the scores in the game."
                )
        batch = [*tracked_individuals, *untracked_genomes]
        scored_individuals = zip(batch, self._score_batch(batch), strict=True)
        self._last_batch = {
            id(genes): _ScoredGenes(list(genes), fitness_values) for genes, fitness_values in scored_individuals
        }
        for individual in evaluated_individuals:
            individual.fitness.values = self._last_batch[id(individual)].values

    @override
    def __reduce__(self) -> NoReturn:
        raise GameoptError("A coevolving problem must be scored in one process. Do not replace toolbox.map.")


class TrackedIndividual(Individual):
    """An individual whose copies are tracked too, so that DEAP's `HallOfFame` holds no stale fitness."""

    def __init__(self, individual: Individual, evaluator: PopulationEvaluator) -> None:
        super().__init__(individual, individual.fitness.weights)
        self.fitness.wvalues = individual.fitness.wvalues
        self._evaluator = evaluator
        evaluator.track_individual(self)

    @override
    def __deepcopy__(self, memo: object = None) -> TrackedIndividual:
        return TrackedIndividual(self, self._evaluator)

    @override
    def __reduce__(self) -> tuple[object, ...]:
        return Individual, (list(self), self.fitness.weights), {"fitness": self.fitness}
