"""Compare poker round robins with OpenSpiel's `expected_returns`, and measure the exploitability of default runs."""

from itertools import permutations
from time import process_time

import numpy as np
import pyspiel

import gameopt
from support.timing import measure_median_seconds, print_target_check

POPULATION_SIZES = {"kuhn_poker": 100, "leduc_poker": 10}
SEED_COUNTS = {"kuhn_poker": 20, "leduc_poker": 5}


def compare_round_robins(game_name: str) -> tuple[float, float]:
    """Return the largest score difference and gameopt's speedup. Building OpenSpiel's policies is not timed."""
    problem = gameopt.get_problem("openspiel", game=game_name, opponents="population", hall_of_fame=0)
    X = problem.space.sample(POPULATION_SIZES[game_name], np.random.default_rng(0))
    initial_state = problem.spiel_game().new_initial_state()
    policies = [problem.policy(genome) for genome in X]

    def score_with_openspiel() -> gameopt.Array:
        total_payoffs = np.zeros(len(X))
        for first_index, second_index in permutations(range(len(X)), 2):
            returns = pyspiel.expected_returns(initial_state, [policies[first_index], policies[second_index]], -1, True)
            total_payoffs[first_index] += returns[0]
            total_payoffs[second_index] += returns[1]
        return total_payoffs / (2 * (len(X) - 1))

    max_difference = np.abs(problem.evaluate(X)[:, 0] - score_with_openspiel()).max()
    gameopt_seconds = measure_median_seconds(lambda: problem.evaluate(X), 51)
    openspiel_seconds = measure_median_seconds(score_with_openspiel, 3)
    print(
        f"{game_name}, {len(X)} genomes: {gameopt_seconds * 1e3:.2f} ms against {openspiel_seconds * 1e3:.0f} ms, "
        f"off by {max_difference:.0e}"
    )
    return max_difference, openspiel_seconds / gameopt_seconds


def measure_median_exploitability(game_name: str) -> float:
    """Return the median exploitability of the recommended policies of default runs, as OpenSpiel computes it."""
    problem = gameopt.get_problem("openspiel", game=game_name)
    start_time = process_time()
    results = [gameopt.optimize(problem, seed=seed) for seed in range(SEED_COUNTS[game_name])]
    seconds_per_run = (process_time() - start_time) / len(results)
    game = problem.spiel_game()
    exploitabilities = [
        pyspiel.exploitability(game, problem.policy(result.comparable_front()[0][0])) for result in results
    ]
    print(
        f"{game_name}, {len(exploitabilities)} runs of {seconds_per_run:.1f} CPU seconds: "
        f"median {np.median(exploitabilities):.3g}, worst {max(exploitabilities):.3g}, "
        f"first generation {np.median([result.trace.F[0, 0] for result in results]):.3g}, "
        f"uniform policy {pyspiel.exploitability(game, problem.policy(np.zeros(problem.n_var))):.3g}"
    )
    return float(np.median(exploitabilities))


def main() -> None:
    max_difference, speedup = compare_round_robins("kuhn_poker")
    print_target_check("Kuhn round robin, difference", max_difference, 1e-9, is_upper_bound=True)
    print_target_check("Kuhn round robin, times as fast", speedup, 100)
    print_target_check(
        "Kuhn, median exploitability", measure_median_exploitability("kuhn_poker"), 0.01, is_upper_bound=True
    )
    compare_round_robins("leduc_poker")
    measure_median_exploitability("leduc_poker")


if __name__ == "__main__":
    main()
