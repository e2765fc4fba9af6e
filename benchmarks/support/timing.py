"""The measurement of time and memory, and the comparison of a measurement with its target."""

import subprocess
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from statistics import median
from threading import Event, Thread
from time import perf_counter
from typing import NamedTuple

import psutil

MEMORY_SAMPLE_INTERVAL_SECONDS = 0.05


class Cost(NamedTuple):
    """Wall-clock time and peak memory."""

    seconds: float
    megabytes: float


def measure_median_seconds(function: Callable[[], object], repeat_count: int = 5) -> float:
    """Return the median time of `repeat_count` calls of `function`, after one untimed warm-up call."""
    function()
    durations = []
    for _ in range(repeat_count):
        start_time = perf_counter()
        function()
        durations.append(perf_counter() - start_time)
    return median(durations)


def read_peak_megabytes() -> float:
    """Return this process's peak memory, on Linux. `getrusage` would include the parent's memory at the fork."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def measure_command(command: list[str], environment: Mapping[str, str]) -> Cost:
    """Run `command`, and return its time and the sampled peak of the total memory of it and its child processes."""
    memory_samples = [0]
    has_exited = Event()

    def sample_memory() -> None:
        while not has_exited.wait(MEMORY_SAMPLE_INTERVAL_SECONDS):
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                memory_samples.append(
                    sum(tree_process.memory_info().rss for tree_process in [parent, *parent.children()])
                )

    start_time = perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
    Thread(target=sample_memory).start()
    exit_status = process.wait()
    elapsed_seconds = perf_counter() - start_time
    has_exited.set()
    if exit_status:
        raise subprocess.CalledProcessError(exit_status, command)
    return Cost(elapsed_seconds, max(memory_samples) / 1e6)


def print_target_check(label: str, value: float, target: float, is_upper_bound: bool = False) -> None:
    """Print whether `value` is at least `target`, or at most `target` if `is_upper_bound` is true."""
    is_met = value <= target if is_upper_bound else value >= target
    bound_text = "at most" if is_upper_bound else "at least"
    decimal_count = 0 if value > 100 else 2
    print(f"{label}: {value:,.{decimal_count}f} (target: {bound_text} {target:,}) {'met' if is_met else 'MISSED'}")
