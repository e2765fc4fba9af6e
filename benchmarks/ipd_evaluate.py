"""Compare the time of `evaluate` on classic16 with that of Axelrod playing the same matches once."""

import numpy as np

import gameopt
from support.axelrod_baseline import CLASSIC16_PLAYERS, measure_axelrod_seconds, measure_gameopt_seconds
from support.timing import print_target_check

AXELROD_GENOME_COUNT = 30


def compare_with_axelrod(noise: float, genome_count: int, target_speedup: float) -> None:
    problem = gameopt.get_problem("ipd", noise=noise)
    X = problem.space.sample(genome_count, np.random.default_rng(0))
    axelrod_seconds = measure_axelrod_seconds(X[:AXELROD_GENOME_COUNT], CLASSIC16_PLAYERS, noise)
    serial_seconds = measure_gameopt_seconds(problem, X, thread_count=1)
    parallel_seconds = measure_gameopt_seconds(problem, X, thread_count=2)
    print(
        f"noise {noise}: Axelrod {axelrod_seconds * 1e3:.2f} ms, "
        f"one thread {serial_seconds * 1e6:.2f} µs, two {parallel_seconds * 1e6:.2f} µs"
    )
    print_target_check("  one thread against Axelrod", axelrod_seconds / serial_seconds, target_speedup)
    print_target_check("  two threads against one", serial_seconds / parallel_seconds, 1.7)


if __name__ == "__main__":
    compare_with_axelrod(noise=0, genome_count=20_000, target_speedup=2000)
    compare_with_axelrod(noise=0.05, genome_count=1000, target_speedup=50)
