"""Measure the framework's overhead on a plugin's scoring, and compare converted Axelrod players with Axelrod."""

import axelrod as axl
import numpy as np

import gameopt
from support.axelrod_baseline import measure_axelrod_seconds, measure_gameopt_seconds
from support.timing import measure_median_seconds, print_target_check

GENE_COUNT = 70


def sum_halves(X: gameopt.Array) -> gameopt.Array:
    return np.column_stack([X[:, : GENE_COUNT // 2].sum(axis=1), X[:, GENE_COUNT // 2 :].sum(axis=1)])


def print_overhead(space: gameopt.Space, genome_count: int) -> None:
    problem = gameopt.as_problem(space, [gameopt.maximize("a"), gameopt.minimize("b")], batch=True)(sum_halves)
    X = space.sample(genome_count, np.random.default_rng(0))
    evaluate_seconds = measure_median_seconds(lambda: problem.evaluate(X), 51)
    direct_seconds = measure_median_seconds(lambda: sum_halves(X), 51)
    microseconds = (evaluate_seconds - direct_seconds) / genome_count * 1e6
    print_target_check(f"{space}, {genome_count} rows: µs added per genome", microseconds, 1, is_upper_bound=True)


def compare_converted_players() -> None:
    problem = gameopt.get_problem("ipd", opponents="axelrod:exact")
    players = [getattr(axl, name.removeprefix("axelrod:"))() for name in problem.field.names]
    X = problem.space.sample(2000, np.random.default_rng(0))
    axelrod_seconds = measure_axelrod_seconds(X[:8], players)
    gameopt_seconds = measure_gameopt_seconds(problem, X, thread_count=1)
    timing_text = f"Axelrod {axelrod_seconds * 1e3:.1f} ms, one thread {gameopt_seconds * 1e6:.1f} µs"
    print_target_check(f"{len(players)} players: {timing_text}, ratio", axelrod_seconds / gameopt_seconds, 500)


def main() -> None:
    for space in (gameopt.Bits(GENE_COUNT), gameopt.Reals(GENE_COUNT), gameopt.Integers(GENE_COUNT, 0, 9)):
        for genome_count in (20, 200, 20_000):
            print_overhead(space, genome_count)
    compare_converted_players()


if __name__ == "__main__":
    main()
