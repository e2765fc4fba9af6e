"""Time every problem, optimizer, analysis and command, at the default size and at ten times that.

The arguments select tables: scoring, optimizers, analyses or commands. Default: all. Each cell is measured in a new
process, in an empty directory.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from tempfile import TemporaryDirectory
from time import perf_counter

from loky import ProcessPoolExecutor

from support import wide_cases as cases
from support.timing import Cost, measure_command, measure_median_seconds, read_peak_megabytes

SCALES = (1, 10)
MAX_REPEATED_SECONDS = 0.5
"""A slower job is timed only once."""
MAX_REPEAT_COUNT = 101


def _measure_in_this_process(prepare_job: Callable[[], cases.Job]) -> Cost:
    with TemporaryDirectory() as directory, chdir(directory):
        job = prepare_job()
        job()
        start_time = perf_counter()
        job()
        seconds = perf_counter() - start_time
        if seconds <= MAX_REPEATED_SECONDS:
            seconds = measure_median_seconds(job, min(MAX_REPEAT_COUNT, 1 + int(1 / seconds)))
        return Cost(seconds, read_peak_megabytes())


def measure_call(prepare_job: Callable[[], cases.Job]) -> Cost:
    """Return the cost of the job from `prepare_job` after a warm-up call, in a new process."""
    with ProcessPoolExecutor(1) as executor:
        return executor.submit(_measure_in_this_process, prepare_job).result()


def measure_cli(prepare_arguments: Callable[[], list[str] | str], uses_kernel_cache: bool = True) -> Cost:
    """Return the cost of `gameopt` with the arguments that `prepare_arguments` returns."""
    with TemporaryDirectory() as directory, chdir(directory):
        arguments = prepare_arguments()
        arguments = arguments.split() if isinstance(arguments, str) else arguments
        environment = os.environ | ({} if uses_kernel_cache else {"NUMBA_CACHE_DIR": f"{directory}/kernels"})
        return measure_command([sys.executable, "-m", "gameopt", *arguments], environment)


def format_duration(seconds: float) -> str:
    rounded_seconds = float(f"{seconds:.2g}")
    return f"{rounded_seconds:g} s" if rounded_seconds >= 1 else f"{rounded_seconds * 1000:g} ms"


def format_durations(*costs: Cost) -> str:
    return " / ".join(format_duration(cost.seconds) for cost in costs)


def format_peak_memory(*costs: Cost) -> str:
    return f"{max(cost.megabytes for cost in costs):.0f}"


def generate_scoring_rows() -> Iterator[list[str]]:
    yield ["Problem", "Genomes", "Python", "pymoo", "DEAP", "Command", "Peak MB"]
    for label in cases.PROBLEMS:
        job_factories = (cases.prepare_python_scoring, cases.prepare_pymoo_scoring, cases.prepare_deap_scoring)
        costs_by_interface = [
            [measure_call(partial(prepare_job, label, scale)) for scale in SCALES] for prepare_job in job_factories
        ]
        costs_by_interface.append(
            [measure_cli(partial(cases.prepare_evaluate_command, label, scale)) for scale in SCALES]
        )
        genome_count = str(cases.create_problem(label).default_pop_size)
        durations = [format_durations(*costs) for costs in costs_by_interface]
        yield [label, genome_count, *durations, format_peak_memory(*(costs[-1] for costs in costs_by_interface))]


def generate_optimizer_rows() -> Iterator[list[str]]:
    yield ["Optimizer", "`ipd`", "Ten times the population", "`smm`, classic", "Peak MB"]
    for name in (*cases.OPTIMIZERS, "evolsim"):
        ipd_costs, smm_costs = (
            [measure_call(partial(cases.prepare_run, label, name, scale)) for scale in SCALES]
            for label in ("ipd", "smm, classic")
        )
        population_costs = []
        if name != "cmaes":
            population_costs.append(measure_call(partial(cases.prepare_run, "ipd", name, 1, population_factor=10)))
        durations = [format_durations(*costs) for costs in (ipd_costs, population_costs, smm_costs)]
        yield [f"`{name}`", *durations, format_peak_memory(*ipd_costs, *smm_costs, *population_costs)]


def generate_analysis_rows() -> Iterator[list[str]]:
    yield ["Job", "Time", "Peak MB"]
    for label, prepare_job in cases.ANALYSES.items():
        costs = [measure_call(partial(prepare_job, scale)) for scale in SCALES]
        yield [label, format_durations(*costs), " / ".join(map(format_peak_memory, costs))]


def generate_command_rows() -> Iterator[list[str]]:
    yield ["Command", "Time", "First run", "Peak MB"]
    for label, prepare_arguments in cases.COMMANDS.items():
        cold_cost = measure_cli(partial(prepare_arguments, 1), uses_kernel_cache=False)
        measure_cli(partial(prepare_arguments, 1))  # Fills the kernel cache.
        scales = SCALES if " " in label else SCALES[:1]  # A one-word command has no size.
        costs = [measure_cli(partial(prepare_arguments, scale)) for scale in scales]
        yield [label, format_durations(*costs), format_durations(cold_cost), " / ".join(map(format_peak_memory, costs))]


TABLES = {
    "scoring": generate_scoring_rows,
    "optimizers": generate_optimizer_rows,
    "analyses": generate_analysis_rows,
    "commands": generate_command_rows,
}


def main(table_names: list[str]) -> None:
    for name, generate_rows in TABLES.items():
        if name in table_names:
            for row in generate_rows():
                print(f"| {' | '.join(row)} |", flush=True)
            print()


if __name__ == "__main__":
    main(sys.argv[1:] or list(TABLES))
