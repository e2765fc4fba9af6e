"""Compare `guided` with `nsga2` on combinatorial problems: python benchmarks/discrete_spaces.py [SEED_COUNT]

Each family has three instances that `guided` was not tuned on: at half, once and twice the tuning size. A cell is the
percentage by which the median quality of `guided` exceeds that of `nsga2`, at 20,000 evaluations and default options.
Quality is the best score or, with two objectives, the hypervolume from the origin.
"""

import sys

import numpy as np

import gameopt
from support.discrete_problems import FAMILIES
from support.timing import print_target_check

BUDGET = 20_000
SIZE_FACTORS = (0.5, 1, 2)
MAX_DEFICIT_PERCENT = 2


def measure_quality(problem: gameopt.Problem, optimizer: str, seed: int) -> float:
    """Return the best score or the hypervolume of `optimizer` on `problem`, or 0 without a feasible genome."""
    F = gameopt.optimize(problem, optimizer, budget=BUDGET, seed=seed).F
    return float(F.max(initial=0) if problem.n_obj == 1 else gameopt.hypervolume(F, problem.objectives, [0, 0]))


def measure_advantage(problem: gameopt.Problem, seed_count: int) -> float:
    """Return the percentage by which the median quality of guided on `problem` exceeds that of nsga2."""
    guided_quality, nsga2_quality = (
        np.median([measure_quality(problem, optimizer, seed) for seed in range(1, seed_count + 1)])
        for optimizer in ("guided", "nsga2")
    )
    return float(100 * (guided_quality / nsga2_quality - 1))


def main(seed_count: int) -> None:
    print("| Problem | Sizes | Small | Medium | Large |\n|---|---|---|---|---|")
    family_means = []
    for name, (build_instance, tuning_size) in FAMILIES.items():
        instance_sizes = [round(factor * tuning_size) for factor in SIZE_FACTORS]
        advantages = [
            measure_advantage(build_instance(instance_size, np.random.default_rng(instance)), seed_count)
            for instance, instance_size in enumerate(instance_sizes, 1)
        ]
        family_means.append(np.mean(advantages))
        cells = " | ".join(f"{advantage:+.1f}" for advantage in advantages)
        print(f"| {name} | {', '.join(map(str, instance_sizes))} | {cells} |", flush=True)
    max_deficit = -min(family_means)
    print_target_check(
        "guided's mean deficit on its worst family, in %", max_deficit, MAX_DEFICIT_PERCENT, is_upper_bound=True
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
