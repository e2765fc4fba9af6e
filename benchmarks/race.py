"""Measure the evaluations and seconds until all genomes that a search has scored reach hypervolume 47,700 on `ipd`.

All searches score with gameopt's `ipd`, and they alternate for each seed. Computing the hypervolume is not timed.
With --leaders, only `guided` and genoxide run.
"""

import sys
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from time import perf_counter
from typing import NamedTuple, override

import numba
import numpy as np
from scipy.stats import mannwhitneyu

import gameopt
from gameopt import Array
from gameopt_problems.ipd import IPD
from support.axelrod_baseline import CLASSIC16_PLAYERS, measure_axelrod_seconds
from support.library_nsga2 import ScoreFunction, run_deap, run_genoxide, run_pygmo, run_pymoo
from support.timing import measure_median_seconds, print_target_check

TARGET_HYPERVOLUME = 47_700
REFERENCE_POINT = (250, 400)
BUDGET = 400_000
WARM_UP_BUDGET = 2000
CHECK_INTERVAL = 10_000
"""The number of evaluations between two computations of the hypervolume."""
SEEDS = range(1, 42)
SLOW_SEARCH_SEEDS = SEEDS[:21]
PROBLEM = IPD()


class TargetReachedError(Exception):
    """Stops a search that has reached the target."""


class HittingTime(NamedTuple):
    """`evaluations` and `seconds` are infinite for a run that does not reach the target."""

    evaluations: float
    seconds: float
    seconds_per_evaluation: float


def compute_hypervolume(score_batches: list[Array]) -> float:
    return gameopt.hypervolume(np.vstack(score_batches), PROBLEM.objectives, REFERENCE_POINT)


class ScoreRecorder:
    """Records each batch of scores with the elapsed time."""

    def __init__(self) -> None:
        self._batches: list[Array] = []
        self._elapsed_seconds: list[float] = []
        self._unchecked_count = 0
        self._start_time = perf_counter()

    def record_batch(self, F: Array) -> Array:
        """Record and return `F`. Raise `TargetReachedError` if a periodic check finds the target reached."""
        current_time = perf_counter()
        self._batches.append(F)
        self._elapsed_seconds.append(current_time - self._start_time)
        self._unchecked_count += len(F)
        if self._unchecked_count >= CHECK_INTERVAL:
            if compute_hypervolume(self._batches) >= TARGET_HYPERVOLUME:
                raise TargetReachedError
            self._unchecked_count = 0
            self._start_time += perf_counter() - current_time
        return F

    def find_hitting_time(self) -> HittingTime:
        """Return the evaluations and seconds at the end of the first batch that reaches the target."""
        evaluation_counts = np.cumsum([len(F) for F in self._batches])
        batch_index = bisect_left(
            range(len(self._batches)),
            TARGET_HYPERVOLUME,
            key=lambda index: compute_hypervolume(self._batches[: index + 1]),
        )
        return HittingTime(
            evaluations=[*evaluation_counts, np.inf][batch_index],
            seconds=[*self._elapsed_seconds, np.inf][batch_index],
            seconds_per_evaluation=self._elapsed_seconds[-1] / evaluation_counts[-1],
        )


type Search = Callable[[ScoreRecorder, int, int], None]
"""Takes a recorder, a budget and a seed."""


def run_gameopt(optimizer: str, recorder: ScoreRecorder, budget: int, seed: int) -> None:
    class RecordedIPD(IPD):
        @override
        def evaluate(self, X: Array, seed: object = None) -> Array:
            return recorder.record_batch(PROBLEM.evaluate(X))

        @override
        def details(self, X: Array, seed: object = None) -> gameopt.Details:
            details = PROBLEM.details(X)
            recorder.record_batch(details.F)
            return details

    gameopt.optimize(RecordedIPD(), optimizer, budget=budget, seed=seed)


def run_library(
    run_nsga2: Callable[[ScoreFunction, int, int], None], recorder: ScoreRecorder, budget: int, seed: int
) -> None:
    run_nsga2(lambda X: recorder.record_batch(PROBLEM.evaluate(X)), budget, seed)


def measure_hitting_time(search: Search, budget: int, seed: int) -> HittingTime:
    recorder = ScoreRecorder()
    with suppress(TargetReachedError):
        search(recorder, budget, seed)
    return recorder.find_hitting_time()


def compare_searches(searches: dict[str, Search], slow_names: Collection[str]) -> dict[str, HittingTime]:
    """Print and return the median hitting time of each of `searches`. Those in `slow_names` run on fewer seeds."""
    times_by_search = defaultdict(list)
    for search in searches.values():
        measure_hitting_time(search, WARM_UP_BUDGET, 0)
    for seed in SEEDS:
        for name, search in searches.items():
            if name not in slow_names or seed in SLOW_SEARCH_SEEDS:
                times_by_search[name].append(measure_hitting_time(search, BUDGET, seed))
    print("| Search | Runs that got there | Evaluations | Seconds | µs per evaluation |")
    median_times = {name: HittingTime(*np.median(runs, axis=0)) for name, runs in times_by_search.items()}
    for name, (evaluations, seconds, seconds_per_evaluation) in median_times.items():
        success_text = f"{sum(run.seconds < np.inf for run in times_by_search[name])} of {len(times_by_search[name])}"
        print(f"| {name} | {success_text} | {evaluations:,.0f} | {seconds:.2f} | {seconds_per_evaluation * 1e6:.1f} |")
    if "pymoo" in times_by_search:
        p_value = mannwhitneyu(
            *([run.evaluations for run in times_by_search[name]] for name in ("nsga2", "pymoo"))
        ).pvalue
        print(f"evaluations of nsga2 and of stock pymoo: p = {p_value:.2f}")
    return median_times


def compare_with_pymoo(medians: dict[str, HittingTime]) -> None:
    pymoo_median = medians["pymoo"]
    X = PROBLEM.space.sample(200, np.random.default_rng(0))
    axelrod_seconds = measure_axelrod_seconds(X[:30], CLASSIC16_PLAYERS)
    gameopt_seconds = measure_median_seconds(lambda: PROBLEM.evaluate(X), 51) / len(X)
    seconds_per_evaluation = pymoo_median.seconds_per_evaluation + axelrod_seconds - gameopt_seconds
    print(
        f"Axelrod with pymoo, extrapolated: {seconds_per_evaluation * pymoo_median.evaluations:,.0f} s, "
        f"{seconds_per_evaluation * 1e6:,.0f} µs each"
    )
    speedup = pymoo_median.seconds_per_evaluation / medians["nsga2"].seconds_per_evaluation
    print_target_check("stock pymoo's time per evaluation over nsga2's", speedup, 2)


FAST_SEARCHES: dict[str, Search] = {
    "guided": partial(run_gameopt, "guided"),
    "genoxide": partial(run_library, run_genoxide),
}
SLOW_SEARCHES: dict[str, Search] = {
    "nsga2": partial(run_gameopt, "nsga2"),
    "pygmo": partial(run_library, run_pygmo),
    "pymoo": partial(run_library, run_pymoo),
    "DEAP": partial(run_library, run_deap),
}


def main(includes_slow_searches: bool) -> None:
    numba.set_num_threads(2)
    parallel_medians = compare_searches(
        FAST_SEARCHES | (SLOW_SEARCHES if includes_slow_searches else {}), SLOW_SEARCHES
    )
    numba.set_num_threads(1)
    serial_medians = compare_searches(FAST_SEARCHES, ())
    print_target_check(
        "median evaluations of guided", parallel_medians["guided"].evaluations, 48_000, is_upper_bound=True
    )
    for thread_label, medians in (("two threads", parallel_medians), ("one thread", serial_medians)):
        speedup = medians["genoxide"].seconds / medians["guided"].seconds
        print_target_check(f"genoxide's seconds over guided's, {thread_label}", speedup, 5)
    if includes_slow_searches:
        compare_with_pymoo(parallel_medians)


if __name__ == "__main__":
    main(includes_slow_searches="--leaders" not in sys.argv)
