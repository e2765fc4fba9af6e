"""Ablate the components of `guided`: the ratio of its evaluation counts with a component disabled and enabled.

Each run disables a random set of components, and a regression separates their effects. That takes far fewer runs than
one ablation at a time. It uses only problems and seeds on which `guided` was tuned. The argument is the number of runs
for each column.
"""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from itertools import compress
from unittest.mock import patch

import numba
import numpy as np

import gameopt
from gameopt import Array
from gameopt.core.fronts.indicators import compute_igd_plus
from gameopt.optimizers.guided import lexicase, optimizer

FIRST_SEED = 1000
DISABLE_PROBABILITY = 0.25
TARGET_COUNT = 7
"""The number of targets included, easiest first. Few runs reach the remaining targets."""
INSTANCES_PER_COLUMN = 3
ABLATIONS: dict[str, dict[str, float]] = {
    "Cells": {"cell_size": 1e-9},
    "Preference for the front": {"temperature": 1e9},
    "Preference for fresh parents": {"offspring_count_scale": 1e9},
    "Tilt": {"tradeoff_weight": 0.0},
    "Crossover on bits": {"crossover_rate": 0.0},
    "Polishing": {"rare_gene_rate": 0.0},
    "Drift": {"drift_rate": 0.0},
    "Threshold of use": {"usage_threshold": 1e-300},
    "Record of genes": {"statistics_decay": 0.0},
    "Choice of ways": {"min_operator_weight": 1e9},
    "Specialists": {"lexicase_fraction": 0.0},
}
"""By the component's row label, the parameter values that disable it."""
get_cached_problem = cache(gameopt.get_problem)


@contextmanager
def disable_components(is_disabled: Array) -> Iterator[None]:
    """Patch the parameters of `guided` with the `ABLATIONS` that the mask `is_disabled` selects."""
    overrides = {
        key: value for ablation in compress(ABLATIONS.values(), is_disabled) for key, value in ablation.items()
    }
    lexicase_fraction = overrides.pop("lexicase_fraction", optimizer.LEXICASE_FRACTION)
    lexicase_overrides = {key: value for key, value in overrides.items() if key != "cell_size"}
    lexicase_parameters = lexicase.LEXICASE_PARAMETERS._replace(**lexicase_overrides)
    with ExitStack() as stack:
        stack.enter_context(patch.object(optimizer, "LEXICASE_FRACTION", lexicase_fraction))
        stack.enter_context(patch.object(lexicase, "LEXICASE_PARAMETERS", lexicase_parameters))
        for name in ("EXPLORATION_PARAMETERS", "REAL_EXPLORATION_PARAMETERS", "ELITE_PARAMETERS"):
            stack.enter_context(patch.object(optimizer, name, getattr(optimizer, name)._replace(**overrides)))
        yield


def measure_ipd_log_evaluations(seed: int) -> float:
    result = gameopt.optimize(get_cached_problem("ipd"), "guided", budget=80_000, target=47_700, seed=seed)
    return np.log(result.evaluations)


def measure_suite_log_runtime(instances: tuple[int, ...], seed: int) -> float:
    problem = get_cached_problem("benchmark", instance=instances[seed % len(instances)])
    runtimes = gameopt.runtimes(gameopt.optimize(problem, "guided", seed=seed))
    return np.log(np.minimum(runtimes, problem.default_budget)[:TARGET_COUNT]).mean()


def measure_zdt4_log_error(seed: int) -> float:
    problem = get_cached_problem("pymoo:zdt4")
    F = gameopt.optimize(problem, "guided", budget=25_000, seed=seed).F
    return np.log(compute_igd_plus(F, problem.objectives, problem.known_front()))


def run_ablated(measure_log_cost: Callable[[int], float], seed: int, is_disabled: Array) -> float:
    numba.set_num_threads(1)
    with disable_components(is_disabled):
        return float(measure_log_cost(seed))


COLUMNS = {
    "`ipd` to 47,700": measure_ipd_log_evaluations,
    "`ipd` 3, 5, 7": partial(measure_suite_log_runtime, (3, 5, 7)),
    "`smm` 9, 11, 15": partial(measure_suite_log_runtime, (9, 11, 15)),
    "`dollar` 17, 19, 23": partial(measure_suite_log_runtime, (17, 19, 23)),
    "IGD+ on ZDT4": measure_zdt4_log_error,
}


def estimate_cost_factors(is_disabled: Array, seeds: Array, log_costs: Array) -> list[str]:
    """Regress `log_costs` on `is_disabled`, with an intercept per instance. Format each factor and its error."""
    design_matrix = np.column_stack([is_disabled, np.eye(INSTANCES_PER_COLUMN)[seeds % INSTANCES_PER_COLUMN]])
    coefficients = np.linalg.lstsq(design_matrix, log_costs)[0]
    residual_deviation = np.std(log_costs - design_matrix @ coefficients, ddof=design_matrix.shape[1])
    log_errors = residual_deviation * np.sqrt(np.diag(np.linalg.inv(design_matrix.T @ design_matrix)))
    cost_factors = np.exp(coefficients[:-INSTANCES_PER_COLUMN])
    return [f"{factor:.2f} ± {factor * error:.2f}" for factor, error in zip(cost_factors, log_errors, strict=False)]


def main(run_count: int) -> None:
    seeds = np.arange(FIRST_SEED, FIRST_SEED + run_count)
    is_disabled = np.random.default_rng(0).random((run_count, len(ABLATIONS))) < DISABLE_PROBABILITY
    columns = []
    with ProcessPoolExecutor() as executor:
        for measure_log_cost in COLUMNS.values():
            log_costs = list(executor.map(partial(run_ablated, measure_log_cost), seeds.tolist(), is_disabled))
            columns.append(estimate_cost_factors(is_disabled, seeds, np.array(log_costs)))
    print(f"| Without | {' | '.join(COLUMNS)} |")
    for component, *cells in zip(ABLATIONS, *columns, strict=True):
        print(f"| {component} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
