"""Time `gameopt run ipd`, including the report: python benchmarks/ipd_default_run.py OTHER_CHECKOUT

Runs alternate with those of another checkout in the same environment. The targets are relative to version 0.1.0. A
first run has an empty kernel cache, and the later runs reuse the cache that it wrote.
"""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

import gameopt
from support.timing import print_target_check

FIRST_RUN_COUNT = 2
SEEDS = range(1, 8)
REFERENCE_POINT = (250, 400)


def measure_run(checkout: Path, cache_directory: Path, seed: int) -> tuple[float, float]:
    """Return the seconds and the final hypervolume of one run of the code in `checkout`."""
    python_path = os.pathsep.join([str(checkout), str(checkout / "problems")])
    environment = os.environ | {"PYTHONPATH": python_path, "NUMBA_CACHE_DIR": str(cache_directory)}
    command = [sys.executable, "-m", "gameopt", "run", "ipd", "--seed", str(seed), "--out", "run"]
    with TemporaryDirectory() as directory:
        start_time = perf_counter()
        subprocess.run(command, check=True, capture_output=True, cwd=directory, env=environment)
        elapsed_seconds = perf_counter() - start_time
        result = gameopt.load_result(Path(directory, "run"))
    return elapsed_seconds, gameopt.hypervolume(result.F, result.objectives, REFERENCE_POINT)


def measure_medians(checkouts: dict[str, Path], cache_roots: Sequence[Path], seeds: Sequence[int]) -> gameopt.Array:
    """Return the (checkouts, 2) medians of `measure_run`, with the checkouts alternating for each seed."""
    samples = [
        [measure_run(checkout, cache_root / name, seed) for name, checkout in checkouts.items()]
        for cache_root, seed in zip(cache_roots, seeds, strict=True)
    ]
    return np.median(samples, axis=0)


def main(other_checkout: Path) -> None:
    checkouts = {"this": Path(__file__).resolve().parents[1], "other": other_checkout.resolve()}
    with TemporaryDirectory() as directory:
        cache_roots = [Path(directory, str(index)) for index in range(FIRST_RUN_COUNT)]
        cold_medians = measure_medians(checkouts, cache_roots, SEEDS[:FIRST_RUN_COUNT])
        warm_medians = measure_medians(checkouts, cache_roots[:1] * len(SEEDS), SEEDS)
    for title, medians in {"first run": cold_medians, "later runs": warm_medians}.items():
        seconds, other_seconds = medians[:, 0]
        label = f"{title}: the other's {other_seconds:.1f} s over {seconds:.1f} s"
        print_target_check(label, other_seconds / seconds, 2)
    hypervolume, other_hypervolume = warm_medians[:, 1]
    print_target_check(f"median hypervolume (the other's is {other_hypervolume:,.0f})", hypervolume, 47_900)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
