"""Each library's NSGA-II with equal settings: 200 genomes, uniform crossover and one bit flip per genome.

Each function calls `score` for the (own, opponent) scores of each generation, until `budget` is exhausted.
"""

import random
from collections.abc import Callable
from typing import override

import genoxide
import numpy as np
from deap import algorithms, base, creator, tools
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize

from gameopt import Array

BIT_COUNT = 70
POPULATION_SIZE = 200
COST_SIGNS = np.array([-1, 1])
ScoreFunction = Callable[[Array], Array]

creator.create("Fitness", base.Fitness, weights=(1, -1))
creator.create("Genome", list, fitness=creator.Fitness)


def run_genoxide(score: ScoreFunction, budget: int, seed: int) -> None:
    genoxide.Nsga2(
        genoxide.Binary(BIT_COUNT),
        objectives=["maximize", "minimize"],
        population_size=POPULATION_SIZE,
        crossover=genoxide.UniformCrossover(),
        mutation=genoxide.BitFlip(rate=1 / BIT_COUNT),
        seed=seed,
    ).run(score, batch=True, evaluations=budget)


def run_pygmo(score: ScoreFunction, budget: int, seed: int) -> None:
    """Run pygmo's NSGA-II. It has no uniform crossover, and uses two-point crossover on integer genes."""
    import pygmo

    class GameProblem:
        def batch_fitness(self, genes: Array) -> Array:
            return (score(genes.reshape(-1, BIT_COUNT) > 0.5) * COST_SIGNS).ravel()

        fitness = batch_fitness

        def get_bounds(self) -> tuple[list[int], list[int]]:
            return [0] * BIT_COUNT, [1] * BIT_COUNT

        def get_nobj(self) -> int:
            return 2

        def get_nix(self) -> int:
            return BIT_COUNT

    # A mutated gene is resampled, so half of the mutations have no effect.
    algorithm = pygmo.nsga2(gen=budget // POPULATION_SIZE - 1, cr=0.9, m=2 / BIT_COUNT, seed=seed)
    batch_evaluator = pygmo.bfe()
    algorithm.set_bfe(batch_evaluator)
    pygmo.algorithm(algorithm).evolve(pygmo.population(GameProblem(), POPULATION_SIZE, b=batch_evaluator, seed=seed))


def run_pymoo(score: ScoreFunction, budget: int, seed: int) -> None:
    class GameProblem(Problem):
        @override
        def _evaluate(self, X: Array, out: dict[str, Array], *args: object, **kwargs: object) -> None:
            out["F"] = score(X) * COST_SIGNS

    operators = {"crossover": UniformCrossover(), "mutation": BitflipMutation(prob_var=1 / BIT_COUNT)}
    algorithm = NSGA2(POPULATION_SIZE, sampling=BinaryRandomSampling(), **operators)
    minimize(GameProblem(n_var=BIT_COUNT, n_obj=2, xl=0, xu=1, vtype=bool), algorithm, ("n_eval", budget), seed=seed)


def run_deap(score: ScoreFunction, budget: int, seed: int) -> None:
    random.seed(seed)
    toolbox = base.Toolbox()
    toolbox.register("clone", creator.Genome)
    toolbox.register("mate", tools.cxUniform, indpb=0.5)
    toolbox.register("mutate", tools.mutFlipBit, indpb=1 / BIT_COUNT)
    population: list[creator.Genome] = []
    offspring = [creator.Genome(random.choices((0, 1), k=BIT_COUNT)) for _ in range(POPULATION_SIZE)]
    for _ in range(budget // POPULATION_SIZE):
        for genome, scores in zip(offspring, score(np.array(offspring, dtype=bool)).tolist(), strict=True):
            genome.fitness.values = scores
        population = tools.selNSGA2(population + offspring, POPULATION_SIZE, nd="log")
        offspring = algorithms.varAnd(tools.selTournamentDCD(population, POPULATION_SIZE), toolbox, 0.9, 1)
