"""Compare each wrapped algorithm with its library's implementation, on standard problems.

The error is the IGD of all evaluated genomes or, with one objective, the best value minus the optimum.
Arguments select algorithms and problems, as in `baselines.py moead zdt4 --seeds 5`. It fails if a wrapper is worse.
"""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from typing import override

import moocore
import numpy as np
from pymoo.core.problem import Problem
from pymoo.util.ref_dirs import get_reference_directions

import gameopt
from gameopt import Array
from support.library_algorithms import LIBRARY_ALGORITHMS, POPULATION_SIZE

MULTI_OBJECTIVE_PROBLEMS = ("zdt1", "zdt2", "zdt3", "zdt4", "zdt6", "dtlz1", "dtlz2")
FUNCTIONS = {
    "sphere": lambda X: np.square(X - 1).sum(axis=1),
    "ellipsoid": lambda X: np.square(X - 1) @ np.logspace(0, 6, X.shape[1]),
    "rosenbrock": lambda X: (100 * (X[:, 1:] - X[:, :-1] ** 2) ** 2 + (1 - X[:, :-1]) ** 2).sum(axis=1),
    "rastrigin": lambda X: (np.square(X - 1) + 10 - 10 * np.cos(2 * np.pi * X)).sum(axis=1),
    "slope": lambda X: (X + 5).sum(axis=1),
}
"""On 10 real or 20 integer genes from -5 to 5. Each has the minimum 0."""
INTEGER_PROBLEMS = ("whole-ellipsoid", "whole-slope")
SINGLE_OBJECTIVE_OPTIMIZERS = ("ga", "de", "cmaes")
NEGLIGIBLE_ERROR = 1e-8
MAX_ERROR_RATIO = 1.5
"""A wrapper is worse if its median error exceeds this multiple of the library algorithm's largest error."""


def build_problem(name: str) -> gameopt.Problem:
    """Return the standard problem `name`. The library's algorithm receives its attribute `pymoo_problem`."""
    if name in MULTI_OBJECTIVE_PROBLEMS:
        return gameopt.get_problem(f"pymoo:{name}")
    n_var, vtype = (20, int) if name in INTEGER_PROBLEMS else (10, float)
    objective_function = FUNCTIONS[name.removeprefix("whole-")]

    class FunctionProblem(Problem):
        @override
        def _evaluate(self, X: Array, out: dict[str, Array], *args: object, **kwargs: object) -> None:
            out["F"] = objective_function(X)

    return gameopt.from_pymoo(FunctionProblem(n_var, xl=-5, xu=5, vtype=vtype))


def measure_error(run_search: Callable[[gameopt.Problem], object], problem_name: str, budget: int) -> float:
    """Return the error of the first `budget` evaluations that `run_search` makes on `problem_name`."""
    problem = build_problem(problem_name)
    score_batches = []
    problem.pymoo_problem.callback = lambda X, out: score_batches.append(np.array(out["F"], ndmin=2))
    run_search(problem)
    F = np.concatenate(score_batches)[:budget]
    if problem.n_obj == 1:
        return float(F.min())
    # Denser than pymoo's default of 136 points, because all evaluated genomes count.
    reference_directions = [get_reference_directions("uniform", 3, n_partitions=30)] if problem.n_obj == 3 else []
    return float(
        moocore.igd(moocore.filter_dominated(F), ref=problem.pymoo_problem.pareto_front(*reference_directions))
    )


def measure_wrapper_error(algorithm: str, problem_name: str, budget: int, seed: int) -> float:
    optimizer, _, variant = algorithm.partition(" ")
    options: dict[str, object] = {} if optimizer == "cmaes" else {"pop_size": POPULATION_SIZE}
    if variant:
        options["variant"] = variant
    run_search = partial(gameopt.optimize, optimizer=optimizer, budget=budget, seed=seed, **options)
    return measure_error(run_search, problem_name, budget)


def measure_library_error(algorithm: str, problem_name: str, budget: int, seed: int) -> float:
    run_algorithm = LIBRARY_ALGORITHMS[algorithm]
    return measure_error(lambda problem: run_algorithm(problem.pymoo_problem, budget, seed), problem_name, budget)


def is_wrapper_on_par(algorithm: str, problem_name: str, budget: int, seed_count: int) -> bool:
    """Print the errors on `seed_count` seeds, and return whether the wrapper's is within `MAX_ERROR_RATIO`."""
    seeds = range(1, seed_count + 1)
    wrapper_errors = [measure_wrapper_error(algorithm, problem_name, budget, seed) for seed in seeds]
    library_errors = [measure_library_error(algorithm, problem_name, budget, seed) for seed in seeds]
    is_acceptable = bool(np.median(wrapper_errors) <= max(MAX_ERROR_RATIO * max(library_errors), NEGLIGIBLE_ERROR))
    print(
        f"{algorithm:24}{problem_name:16}ours {np.median(wrapper_errors):<9.2g} "
        f"stock {np.median(library_errors):<9.2g} (worst {max(library_errors):.2g}) "
        f"{'level' if is_acceptable else 'BEHIND'}",
        flush=True,
    )
    return is_acceptable


def list_supported_problems(algorithm: str) -> tuple[str, ...]:
    if algorithm.split()[0] not in SINGLE_OBJECTIVE_OPTIMIZERS:
        return MULTI_OBJECTIVE_PROBLEMS
    return (*FUNCTIONS, *INTEGER_PROBLEMS) if algorithm == "cmaes" else tuple(FUNCTIONS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="the names of the algorithms and problems to run")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--budget", type=int, default=25_000)
    arguments = parser.parse_args()
    selected_algorithms = set(arguments.only) & set(LIBRARY_ALGORITHMS)
    selected_problems = set(arguments.only) - set(LIBRARY_ALGORITHMS)
    if unknown_names := selected_problems - {*MULTI_OBJECTIVE_PROBLEMS, *FUNCTIONS, *INTEGER_PROBLEMS}:
        parser.error(f"unknown algorithms or problems: {', '.join(sorted(unknown_names))}")
    check_results = [
        is_wrapper_on_par(algorithm, problem_name, arguments.budget, arguments.seeds)
        for algorithm in LIBRARY_ALGORITHMS
        if not selected_algorithms or algorithm in selected_algorithms
        for problem_name in list_supported_problems(algorithm)
        if not selected_problems or problem_name in selected_problems
    ]
    sys.exit(not all(check_results))


if __name__ == "__main__":
    main()
