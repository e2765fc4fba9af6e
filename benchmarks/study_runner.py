"""Measure the study runner: two workers against one, its overhead, and 3,000 short runs. Kernels use one thread."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import gameopt
from support.timing import measure_command, print_target_check


class StudyCost(NamedTuple):
    """The cost of one `gameopt study` command."""

    seconds: float
    run_seconds: float
    """The sum of the seconds inside the runs."""
    megabytes: float
    """The peak memory of all processes together."""


def measure_study(seed_count: int, budget: int, *flags: str) -> StudyCost:
    with TemporaryDirectory() as directory:
        study_path = Path(directory, "study.toml")
        output_directory = Path(directory, "out")
        study_path.write_text(
            f'seeds = {seed_count}\nbudget = {budget}\nproblems = ["ipd"]\noptimizers = ["nsga2", "ga", "random"]'
        )
        command = [sys.executable, "-m", "gameopt", "study", str(study_path), f"--out={output_directory}", *flags]
        cost = measure_command(command, os.environ | {"NUMBA_NUM_THREADS": "1"})
        run_seconds = sum(row["seconds"] for row in gameopt.load_study(output_directory).runs)
    return StudyCost(cost.seconds, run_seconds, cost.megabytes)


def print_worker_speedup() -> None:
    serial_cost = measure_study(20, 60_000, "--workers=1", "--no-report")
    parallel_cost = measure_study(20, 60_000, "--workers=2", "--no-report")
    label = f"60 runs: one worker {serial_cost.seconds:.1f} s, two {parallel_cost.seconds:.1f} s, ratio"
    print_target_check(label, serial_cost.seconds / parallel_cost.seconds, 1.7)
    overhead_percent = 100 * (serial_cost.seconds - serial_cost.run_seconds) / serial_cost.seconds
    print_target_check("the runner's own cost, start-up included, in %", overhead_percent, 5, is_upper_bound=True)


def print_run_count_scaling() -> None:
    small_cost = measure_study(100, 1000)
    large_cost = measure_study(1000, 1000)
    label = f"with the report: 300 runs {small_cost.seconds:.1f} s, 3,000 runs {large_cost.seconds:.1f} s, ratio"
    print_target_check(label, large_cost.seconds / small_cost.seconds, 10, is_upper_bound=True)
    print_target_check("peak MB of 3,000 runs, workers included", large_cost.megabytes, 1000, is_upper_bound=True)


if __name__ == "__main__":
    print_worker_speedup()
    print_run_count_scaling()
