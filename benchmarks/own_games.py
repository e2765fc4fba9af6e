"""Measure the speedup of a user's game from workers and from compilation, and the framework's overhead per match."""

from collections.abc import Callable
from itertools import combinations
from math import comb
from time import perf_counter, process_time

import numba
import numpy as np

import gameopt
from gameopt import Array
from support.timing import measure_median_seconds, print_target_check

SIMULATION_SECONDS = 0.02
GENOME_COUNT = 200
type MatchFunction = Callable[[Array, Array], tuple[float, float]]


@gameopt.as_problem(gameopt.Reals(5), [gameopt.maximize("f")])
def run_simulation(genome: Array) -> float:
    start_time = process_time()
    while process_time() - start_time < SIMULATION_SECONDS:
        pass
    return genome.sum()


def play_blotto(first_genome: Array, second_genome: Array) -> tuple[float, float]:
    first_total = first_genome.sum()
    second_total = second_genome.sum()
    win_count = 0.0
    for battlefield in range(len(first_genome)):
        win_count += first_genome[battlefield] * second_total > second_genome[battlefield] * first_total
    return win_count, len(first_genome) - win_count


def build_match_problem(play_match: MatchFunction) -> gameopt.MatchProblem:
    class_attributes = {"space": gameopt.Reals(5), "symmetric": True, "match": staticmethod(play_match)}
    return type("Blotto", (gameopt.MatchProblem,), class_attributes)()


def score_in_python_loop(play_match: MatchFunction, X: Array) -> Array:
    total_payoffs = np.zeros(len(X))
    for first_index, second_index in combinations(range(len(X)), 2):
        first_payoff, second_payoff = play_match(X[first_index], X[second_index])
        total_payoffs[first_index] += first_payoff
        total_payoffs[second_index] += second_payoff
    return total_payoffs / (len(X) - 1)


def measure_run_seconds(workers: int) -> float:
    start_time = perf_counter()
    gameopt.optimize(run_simulation, "ga", budget=1000, seed=1, workers=workers)
    return perf_counter() - start_time


def print_match_costs() -> None:
    X = gameopt.Reals(5).sample(GENOME_COUNT, np.random.default_rng(0))
    match_count = comb(GENOME_COUNT, 2)
    compiled_problem = build_match_problem(numba.njit(play_blotto))
    assert np.allclose(compiled_problem.evaluate(X)[:, 0], score_in_python_loop(play_blotto, X))
    compiled_seconds = measure_median_seconds(lambda: compiled_problem.evaluate(X), 21)
    print(f"A compiled match: {compiled_seconds / match_count * 1e6:.3f} µs")
    loop_seconds = measure_median_seconds(lambda: score_in_python_loop(play_blotto, X))
    print_target_check("Against a plain loop over pairs", loop_seconds / compiled_seconds, 100)
    constant_problem = build_match_problem(lambda first_genome, second_genome: (0.0, 1.0))
    overhead_seconds = measure_median_seconds(lambda: constant_problem.evaluate(X), 21)
    print_target_check("µs of our own per Python match", overhead_seconds / match_count * 1e6, 1, is_upper_bound=True)


def print_worker_speedup() -> None:
    gameopt.optimize(run_simulation, "ga", budget=1)  # Imports DEAP before the timed runs.
    speedup = measure_run_seconds(workers=1) / measure_run_seconds(workers=2)
    print_target_check("Two workers against one, with their start", speedup, 1.7)


if __name__ == "__main__":
    print_match_costs()
    print_worker_speedup()
