"""Compare `guided` with tuned baselines on the suite's even instances: python -m benchmarks.suite.tuned_rivals

The baselines' options come from small grid searches on the odd instances. `guided`'s runtimes are the bundled ones.
"""

from typing import override

import moocore
import numpy as np

import gameopt
from gameopt import Array
from gameopt.analysis.ranking import Ranking
from gameopt.benchmark.instances import BUDGET
from gameopt.benchmark.problem import Instance
from gameopt.benchmark.runtimes import Runtimes, load_bundled_runtimes

SEEDS = (1, 2, 3)
MIN_STEP_FRACTION = 0.2


class SparseSearch(gameopt.Optimizer):
    """GSEMO on real genes: an unbounded archive, parents by crowding distance, and sparse Gaussian steps."""

    pop_size: int = 20

    @override
    def start(self, problem: gameopt.Problem, rng: np.random.Generator) -> None:
        self.space = problem.space
        self.rng = rng
        self.children = self.first_population(problem, self.pop_size, rng)
        self.archive = self.children[:0]
        self.costs = np.empty((0, problem.n_obj))

    @override
    def ask(self) -> Array:
        return self.children

    @override
    def tell(self, feedback: gameopt.Feedback) -> None:
        # Children come first, so that one replaces an archived genome with equal costs.
        costs = np.vstack([feedback.costs, self.costs])
        front_indices = np.flatnonzero(moocore.is_nondominated(costs))
        front_indices = front_indices[np.argsort(costs[front_indices, 0])]
        self.archive = np.vstack([self.children, self.archive])[front_indices]
        self.costs = costs[front_indices]
        self.children = self.mutate_parents(self.archive[self.select_parents()])

    def select_parents(self) -> Array:
        if len(self.costs) < 3:
            return self.rng.integers(len(self.costs), size=self.pop_size)
        distances = (np.abs(self.costs[2:] - self.costs[:-2]) / np.ptp(self.costs, axis=0)).sum(axis=1)
        weights = np.pad(distances, 1, constant_values=distances.max())
        return self.rng.choice(len(weights), self.pop_size, p=weights / weights.sum())

    def mutate_parents(self, parents: Array) -> Array:
        rng = self.rng
        random_keys = rng.random(parents.shape)
        gene_fractions = self.space.n_var ** -rng.random((len(parents), 1))
        is_mutated = random_keys <= np.maximum(gene_fractions, random_keys.min(axis=1, keepdims=True))
        step_sizes = MIN_STEP_FRACTION ** rng.random((len(parents), 1)) * (self.space.high - self.space.low)
        return np.clip(
            parents + is_mutated * step_sizes * rng.normal(size=random_keys.shape), self.space.low, self.space.high
        )


def create_baselines(problem: Instance) -> dict[str, gameopt.Optimizer]:
    """Return the tuned baselines for the family of `problem`, by label. The first is a library's optimizer."""
    if problem.family == "ipd":
        return {"sms-emoa, pop_size=20": gameopt.get_optimizer("sms-emoa", pop_size=20)}
    if problem.family == "smm":
        library_baselines = {
            "mo-cmaes, pop_size=20, sigma=0.5": gameopt.get_optimizer("mo-cmaes", pop_size=20, sigma=0.5)
        }
    else:
        optimizer = gameopt.get_optimizer("sms-emoa", pop_size=20, mutation_rate=3 / problem.n_var)
        library_baselines = {"sms-emoa, pop_size=20, mutation_rate=3/n": optimizer}
    return library_baselines | {"sparse search": SparseSearch()}


def print_evaluations_ratio(label: str, runtimes: Runtimes) -> None:
    ranking = Ranking(list(runtimes), BUDGET, {"guided": load_bundled_runtimes()["guided"], "baseline": runtimes})
    print(f"{label}: guided needs {ranking.compute_evaluations_ratio('guided', 'baseline'):.2f} times the evaluations")


def main() -> None:
    runtimes_by_baseline: dict[str, Runtimes] = {}
    library_runtimes: Runtimes = {}
    for problem in gameopt.benchmark_suite()[1::2]:
        for label, optimizer in create_baselines(problem).items():
            runtimes = np.array([gameopt.runtimes(gameopt.optimize(problem, optimizer, seed=seed)) for seed in SEEDS])
            runtimes_by_baseline.setdefault(f"{problem.family}, {label}", {})[problem.instance] = runtimes
            library_runtimes.setdefault(problem.instance, runtimes)
    for label, runtimes in runtimes_by_baseline.items():
        print_evaluations_ratio(label, runtimes)
    print_evaluations_ratio("All families, the library's optimizer in each", library_runtimes)


if __name__ == "__main__":
    main()
