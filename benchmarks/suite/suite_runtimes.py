"""Measure the runtimes that are bundled with gameopt: python -m benchmarks.suite.suite_runtimes [OPTIMIZER ...]

It replaces the rows of the named optimizers, by default all, and prints the rankings. The runs are saved under
results/, so repeating the command resumes them.
"""

import csv
import sys
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

import gameopt
from benchmarks.support.timing import print_target_check
from gameopt.analysis.ranking import OVERALL_GROUP, build_rankings
from gameopt.benchmark.instances import BUDGET, DEFINITIONS
from gameopt.benchmark.runtimes import BUNDLED_RUNTIMES_PATH, TARGETS, load_bundled_runtimes
from gameopt.plugins.registry import list_plugin_names
from gameopt.report.study.rankings import build_ranking_table
from gameopt.report.tables import print_table

SEED_COUNT = 3
HEADER = ["optimizer", "version", "instance", "seed", *(f"{target:.2g}" for target in TARGETS)]


def measure_runtime_rows(name: str) -> Iterator[list[object]]:
    """Run the optimizer `name` on each instance that it supports, and yield one CSV row per run."""
    optimizer = gameopt.get_optimizer(name)
    problems = [
        problem for problem in gameopt.benchmark_suite() if not optimizer.with_defaults(problem).refusal(problem)
    ]
    study_definition = {"seeds": SEED_COUNT, "problems": problems, "optimizers": name}
    study = gameopt.run_study(study_definition, f"results/suite/{name}", report=False)
    if study.unfinished:
        sys.exit(f"{name} did not finish: {study.unfinished[0]}")
    for comparison in study.comparisons.values():
        for run in comparison.results[name]:
            cells = [int(runtime) if np.isfinite(runtime) else "" for runtime in gameopt.runtimes(run)]
            yield [name, optimizer.version, run.problem.options["instance"], run.seed, *cells]


def replace_rows(name: str, new_rows: list[list[object]]) -> None:
    """Replace the bundled rows of the optimizer `name` with `new_rows`."""
    _, *stored_rows = csv.reader(BUNDLED_RUNTIMES_PATH.read_text(encoding="utf-8").splitlines())
    rows = sorted([*(row for row in stored_rows if row[0] != name), *new_rows], key=lambda row: row[0])
    with BUNDLED_RUNTIMES_PATH.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([HEADER, *rows])


def check_guided_targets(title: str, instances: Collection[int]) -> None:
    ranking = build_rankings(load_bundled_runtimes(), instances, BUDGET)[OVERALL_GROUP]
    baseline_names = ranking.runtimes.keys() - {"guided"}
    evaluations_ratio = max(ranking.compute_evaluations_ratio("guided", baseline) for baseline in baseline_names)
    print_target_check(
        f"guided's evaluations over its best rival's, on {title}", evaluations_ratio, 0.5, is_upper_bound=True
    )
    instance_rankings = [replace(ranking, instances=[instance]) for instance in instances]
    max_ratio = max(ranking.compute_evaluations_ratio("guided", "nsga2") for ranking in instance_rankings)
    print_target_check(f"guided's evaluations over nsga2's, on the worst of {title}", max_ratio, 1, is_upper_bound=True)


def main(optimizer_names: Collection[str]) -> None:
    for name in optimizer_names:
        replace_rows(name, list(measure_runtime_rows(name)))
        print(f"Measured {name}.", flush=True)
    for group, ranking in build_rankings(load_bundled_runtimes(), DEFINITIONS, BUDGET).items():
        print_table(build_ranking_table(group, ranking))
    check_guided_targets("all instances", DEFINITIONS)
    check_guided_targets("the even instances", [number for number in DEFINITIONS if number % 2 == 0])


if __name__ == "__main__":
    main(sys.argv[1:] or list_plugin_names("optimizer"))
