"""Repeat the proof of ipd's default front, and compare its CPU time with that of scoring 25 million genomes."""

from collections.abc import Callable
from time import process_time

import moocore
import numpy as np

import gameopt
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.problem import BEST_FRONT_EPSILON
from support.timing import print_target_check

GENOME_COUNT = 25_000_000
SAMPLE_SIZE = 500_000


def measure_cpu_seconds[T](function: Callable[[], T]) -> tuple[T, float]:
    """Return the result of `function`, and the CPU seconds of all its threads."""
    start_time = process_time()
    result = function()
    return result, process_time() - start_time


def main() -> None:
    problem = IPD()
    gameopt.optimize(problem, budget=2000, seed=0)  # This call and the next compile the kernels.
    IPD(memory=1).prove(0)
    X = problem.space.sample(SAMPLE_SIZE, np.random.default_rng(0))
    evaluate_seconds = measure_cpu_seconds(lambda: problem.evaluate(X))[1] * GENOME_COUNT / SAMPLE_SIZE
    print(
        f"evaluate: {evaluate_seconds:.0f} CPU seconds for {GENOME_COUNT:,} genomes, from a sample of {SAMPLE_SIZE:,}"
    )

    proof, seconds = measure_cpu_seconds(lambda: problem.prove(0.1, initial=gameopt.optimize(problem, seed=1).X))
    print(f"The default run, and from its front a proof to {proof.epsilon}: {seconds:.0f} s, {proof.nodes:,} nodes")
    print_target_check("  against evaluate", seconds / evaluate_seconds, 1, is_upper_bound=True)

    proof, seconds = measure_cpu_seconds(lambda: problem.prove(0))
    print(f"From the shipped front to {proof.epsilon:.2g}: {seconds:.0f} s, {proof.nodes:,} nodes")
    improvement = moocore.epsilon_additive(problem.known_front(), ref=proof.F, maximise=[True, False])
    epsilon_ratio = (improvement + proof.epsilon) / BEST_FRONT_EPSILON
    print_target_check("  the shipped front's epsilon, over its claim", epsilon_ratio, 1, is_upper_bound=True)
    print(f"  the highest own score: {proof.F[0, 0]:.5f}")


if __name__ == "__main__":
    main()
