"""Each wrapped algorithm, run directly by its library with gameopt's default settings and none of its code.

Each function of `LIBRARY_ALGORITHMS` takes a pymoo problem, a budget and a seed. The problem records the scores.
"""

import random
from collections.abc import Callable
from functools import partial
from typing import Any

import cma
import moocore
import numpy as np
from deap import algorithms, base, creator, tools
from deap.cma import StrategyMultiObjective
from pymoo.algorithms.moo.gde3 import GDE3
from pymoo.algorithms.moo.moead import MOEAD
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.core.algorithm import Algorithm
from pymoo.core.problem import Problem
from pymoo.optimize import minimize
from pymoo.util.ref_dirs import get_reference_directions
from scipy.optimize import differential_evolution

POPULATION_SIZE = 100


def _run_pymoo(build_algorithm: Callable[[Problem], Algorithm], problem: Problem, budget: int, seed: int) -> None:
    minimize(problem, build_algorithm(problem), ("n_eval", budget), seed=seed)


def _build_moead(problem: Problem) -> MOEAD:
    partition_count = {2: 99, 3: 12}[problem.n_obj]
    return MOEAD(get_reference_directions("uniform", problem.n_obj, n_partitions=partition_count))


def _build_de(variant: str, problem: Problem) -> DE:
    return DE(POPULATION_SIZE, variant=f"DE/{variant}", F=0.5, CR=0.9, prob_mut=0.0)


def _run_target_to_best_de(problem: Problem, budget: int, seed: int) -> None:
    """Run SciPy's implementation, because pymoo's differs from the published variant."""
    differential_evolution(
        lambda columns: problem.evaluate(columns.T)[:, 0],
        np.column_stack(problem.bounds()),
        strategy="currenttobest1bin",
        init=np.random.default_rng(seed).uniform(*problem.bounds(), (POPULATION_SIZE, problem.n_var)),
        maxiter=budget // POPULATION_SIZE,
        mutation=0.5,
        recombination=0.9,
        tol=0,
        polish=False,
        updating="deferred",
        vectorized=True,
        seed=seed,
    )


def _run_cmaes(problem: Problem, budget: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    lower_bounds, upper_bounds = problem.bounds()
    options = {"bounds": [lower_bounds, upper_bounds], "maxfevals": budget, "seed": seed, "verbose": -9, "verb_log": 0}
    if problem.vtype is int:
        options["integer_variables"] = list(range(problem.n_var))
    cma.fmin2(
        None,
        lambda: rng.uniform(lower_bounds, upper_bounds),
        0.3 * (upper_bounds - lower_bounds).max(),
        options,
        restarts=9,
        parallel_objective=lambda X: problem.evaluate(np.array(X))[:, 0].tolist(),
    )


def _create_initial_population(problem: Problem, seed: int) -> list[Any]:
    random.seed(seed)
    np.random.seed(seed)
    class_name = f"Individual{problem.n_obj}"
    if not hasattr(creator, class_name):
        creator.create(f"Fitness{class_name}", base.Fitness, weights=(-1.0,) * problem.n_obj)
        creator.create(class_name, list, fitness=getattr(creator, f"Fitness{class_name}"))
    X = np.random.uniform(*problem.bounds(), (POPULATION_SIZE, problem.n_var))
    return _evaluate_individuals(problem, list(map(getattr(creator, class_name), X.tolist())))


def _evaluate_individuals(problem: Problem, individuals: list[Any]) -> list[Any]:
    """Set the fitness of `individuals`, with the out-of-bounds penalty of DEAP's MO-CMA-ES example."""
    X = np.array(individuals)
    clipped_X = X.clip(*problem.bounds())
    F = problem.evaluate(clipped_X) + 1e-6 * np.square(X - clipped_X).sum(axis=1, keepdims=True)
    for individual, values in zip(individuals, F.tolist(), strict=True):
        individual.fitness.values = values
    return individuals


def _generate_offspring(problem: Problem, parents: list[Any]) -> list[Any]:
    toolbox = base.Toolbox()
    bounds = {"low": problem.xl.tolist(), "up": problem.xu.tolist()}
    toolbox.register("mate", tools.cxSimulatedBinaryBounded, eta=15.0, **bounds)
    toolbox.register("mutate", tools.mutPolynomialBounded, eta=20.0, indpb=1 / problem.n_var, **bounds)
    return _evaluate_individuals(problem, algorithms.varAnd(parents, toolbox, 0.9, 1.0))


def _run_ga(problem: Problem, budget: int, seed: int) -> None:
    population = _create_initial_population(problem, seed)
    for _ in range(budget // POPULATION_SIZE):
        offspring = _generate_offspring(problem, tools.selTournament(population, POPULATION_SIZE, 3))
        population = tools.selBest(offspring + tools.selBest(population, 1), POPULATION_SIZE)


def _run_deap_nsga2(problem: Problem, budget: int, seed: int) -> None:
    population = tools.selNSGA2(_create_initial_population(problem, seed), POPULATION_SIZE)
    for _ in range(budget // POPULATION_SIZE):
        offspring = _generate_offspring(problem, tools.selTournamentDCD(population, POPULATION_SIZE))
        population = tools.selNSGA2(population + offspring, POPULATION_SIZE, nd="log")


def _find_min_contribution_index(front: list[Any], ref: np.ndarray) -> int:
    """Return the same index as DEAP's hypervolume indicator, which is a hundred times slower."""
    return int(moocore.hv_contributions([individual.fitness.values for individual in front], ref=ref).argmin())


def _run_mo_cmaes(problem: Problem, budget: int, seed: int) -> None:
    population = _create_initial_population(problem, seed)
    sigma = 0.2 * (problem.xu - problem.xl).max()
    strategy = StrategyMultiObjective(
        population, sigma, lambda_=POPULATION_SIZE, indicator=_find_min_contribution_index
    )
    for _ in range(budget // POPULATION_SIZE):
        strategy.update(_evaluate_individuals(problem, strategy.generate(type(population[0]))))


LIBRARY_ALGORITHMS = {
    "nsga2": partial(_run_pymoo, lambda problem: NSGA2(POPULATION_SIZE)),
    "nsga2-deap": _run_deap_nsga2,
    "sms-emoa": partial(_run_pymoo, lambda problem: SMSEMOA(POPULATION_SIZE)),
    "moead": partial(_run_pymoo, _build_moead),
    "gde3": partial(_run_pymoo, lambda problem: GDE3(POPULATION_SIZE, variant="DE/rand/1/bin", F=0.5, CR=0.5)),
    "mo-cmaes": _run_mo_cmaes,
    "ga": _run_ga,
    "de": partial(_run_pymoo, partial(_build_de, "rand/1/bin")),
    "de best/1/bin": partial(_run_pymoo, partial(_build_de, "best/1/bin")),
    "de rand/1/exp": partial(_run_pymoo, partial(_build_de, "rand/1/exp")),
    "de target-to-best/1/bin": _run_target_to_best_de,
    "cmaes": _run_cmaes,
}
