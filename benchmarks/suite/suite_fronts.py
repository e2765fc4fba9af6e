"""Compute the reference fronts of the benchmark suite: python -m benchmarks.suite.suite_fronts [INSTANCE ...]

Runtimes are measured against these fronts. After a change, increment the suite's version and measure them again.
A front retains its stored scores, so replace them first if an instance's game has changed.
"""

import sys

import numpy as np

import gameopt
from gameopt import Array
from gameopt.benchmark.instances import DEFINITIONS
from gameopt.benchmark.problem import FRONTS_PATH, Instance
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.problem import BEST_FRONT_EPSILON

INDEPENDENT_RUNS = (("guided", 100_000), ("guided", 100_000), ("gde3", 80_000), ("mo-cmaes", 40_000))
WARM_STARTED_RUNS = (("sms-emoa", 40_000), ("guided", 100_000))
FIRST_SEED = 1000
"""No ranked run uses one of these seeds."""
MAX_POINTS = 1500
MAX_ENUMERATED = 2**20
PROOF_EPSILON = 0.001
PROOF_SECONDS = 100


def approximate_front(problem: Instance) -> Array:
    """Return the pooled front of the stored front, of independent runs, and of runs that start from their results."""
    X = problem.space.check([])
    F = np.empty((0, problem.n_obj))
    for index, (optimizer, budget) in enumerate(INDEPENDENT_RUNS + WARM_STARTED_RUNS):
        initial_genomes = gameopt.toolkit.thinned(X, MAX_POINTS) if index >= len(INDEPENDENT_RUNS) else None
        run = gameopt.optimize(problem, optimizer, budget=budget, seed=FIRST_SEED + index, initial=initial_genomes)
        X = np.vstack([X, run.X])
        F = np.vstack([F, run.F])
        front_indices = gameopt.toolkit.front_rows(F, problem.objectives)
        X = X[front_indices]
        F = F[front_indices]
    F = np.vstack([F, problem.known_front()])
    return gameopt.toolkit.thinned(F[gameopt.toolkit.front_rows(F, problem.objectives)], MAX_POINTS)


def prove_front(game: IPD) -> tuple[Array, float]:
    """Return the proven front of `game`, and the ε that the proof reaches within `PROOF_SECONDS`."""
    initial_run = gameopt.optimize(game, "guided", budget=400_000, seed=FIRST_SEED)
    proof = game.prove(PROOF_EPSILON, initial=initial_run.X, time_limit=PROOF_SECONDS)
    return proof.F, proof.epsilon


def compute_reference_front(problem: Instance) -> tuple[Array, float]:
    """Return the reference front of `problem`, and its proven ε, which is infinite without a proof."""
    if problem.family == "ipd" and problem.game.has_bundled_front:
        return problem.game.known_front(), BEST_FRONT_EPSILON
    if problem.space.size <= MAX_ENUMERATED:
        return gameopt.enumerate_front(problem.game)[1], 0
    if problem.family == "ipd" and problem.game.memory == 3:
        return prove_front(problem.game)
    return approximate_front(problem), np.inf


def main(instances: list[int]) -> None:
    for instance_number in instances:
        F, epsilon = compute_reference_front(gameopt.get_problem("benchmark", instance=instance_number))
        arrays = dict(np.load(FRONTS_PATH))
        arrays[f"front{instance_number}"] = F
        arrays["epsilon"][instance_number - 1] = epsilon
        np.savez_compressed(FRONTS_PATH, **arrays)
        print(f"Instance {instance_number}: {len(F):,} points, epsilon {epsilon:g}", flush=True)


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:] or DEFINITIONS)))
