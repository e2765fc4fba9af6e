"""Measure the CPU time per match as a hall of fame grows, and the exploitability of its mixture.

The argument `exploitability` selects the exploitability measurement. Default: CPU time.
"""

import sys
from time import process_time
from typing import override

import numpy as np

import gameopt
from gameopt import Array


class Blotto(gameopt.MatchProblem):
    """Colonel Blotto on five battlefields. It is constant-sum unless winning by a wide margin has a cost."""

    overspending_cost: float = 0
    two_populations: bool = False
    space = gameopt.Reals(5, 0.01, 1)
    symmetric = True

    @override
    def setup(self) -> None:
        if self.two_populations:
            self.roles = {"first": self.space, "second": self.space}

    @override
    def match_batch(self, *genomes: Array) -> tuple[Array, ...]:
        first_allocations, second_allocations = (X / X.sum(axis=1, keepdims=True) for X in genomes)
        return tuple(
            (margin > 0).sum(axis=1) - self.overspending_cost * margin.max(axis=1)
            for margin in (first_allocations - second_allocations, second_allocations - first_allocations)
        )


def measure_match_cost(game: Blotto, budget: int) -> float:
    """Return the CPU microseconds per match of a run on `game`, with `budget` evaluations per population."""
    start_time = process_time()
    result = gameopt.optimize(game, "ga", budget=budget * len(game.spaces), seed=1, pop_size=10)
    return 1e6 * (process_time() - start_time) / result.matches


def print_match_costs() -> None:
    measure_match_cost(Blotto(hall_of_fame=5), 200)
    for overspending_cost in (0, 1):
        for two_populations in (False, True):
            options = {"overspending_cost": overspending_cost, "two_populations": two_populations}
            costs_by_hall_size = {
                hall_size: measure_match_cost(Blotto(hall_of_fame=hall_size, **options), 9000)
                for hall_size in (25, 250)
            }
            print(
                options,
                *(f"hall of {hall_size}: {cost:.2f} µs per match." for hall_size, cost in costs_by_hall_size.items()),
                flush=True,
            )


def print_exploitabilities() -> None:
    cases = [
        ("gan", {}, 10_000),
        ("gan", {"two_populations": True}, 10_000),
        ("openspiel", {}, 10_000),
        ("smm", {"opponents": "hall"}, 3000),
        ("smm", {"opponents": "hall", "game": "battle-of-the-sexes", "two_populations": True}, 3000),
        ("ipd", {"opponents": "hall", "memory": 1, "rounds": 20}, 3000),
        ("dollar", {"opponents": "hall", "players": 2}, 3000),
    ]
    for name, options, budget in cases:
        game = gameopt.get_problem(name, **options)
        exploitabilities = []
        for seed in range(9):
            result = gameopt.optimize(game, budget=budget, seed=seed)
            mixtures = [role_result.mixture for role_result in result.by_role.values()] or [result.mixture]
            exploitabilities.append(game.exploitability(*mixtures))
        quartiles = np.quantile(exploitabilities, [0.25, 0.5, 0.75])
        print(name, options, "quartiles of exploitability:", *(f"{value:.3g}" for value in quartiles), flush=True)


if __name__ == "__main__":
    if "exploitability" in sys.argv:
        print_exploitabilities()
    else:
        print_match_costs()
