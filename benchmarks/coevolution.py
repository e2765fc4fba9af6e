"""Compare the round robins of `dollar` and `smm`, and a complete evolsim run, with NumPy implementations."""

import subprocess
import sys
from collections.abc import Callable
from itertools import combinations
from pathlib import Path

import numpy as np

import gameopt
from gameopt import Array
from support.timing import measure_median_seconds, print_target_check

PRISONERS_DILEMMA = np.array([[3.0, 1], [4, 2]])
DOLLAR_POPULATION_SIZE = 36
DOLLAR_ROUNDS = 15
DOLLAR_SCHEDULE = np.array(list(combinations(range(DOLLAR_POPULATION_SIZE), 3)))
DOLLAR_MATCHES_PER_GENOME = DOLLAR_SCHEDULE.size // DOLLAR_POPULATION_SIZE
SMM_ROUNDS = 5


def score_dollar_vectorized(X: Array) -> Array:
    """Return the mean payoff of each of the 36 networks `X`, with all 7,140 matches in one batch."""
    genes = X[DOLLAR_SCHEDULE]
    weights = genes[..., :24].reshape(-1, 3, 4, 6)
    biases = genes[..., 24:28]
    inputs = np.zeros((len(DOLLAR_SCHEDULE), 3, 6))
    payoffs = np.zeros(DOLLAR_SCHEDULE.shape)
    for _ in range(DOLLAR_ROUNDS):
        activations = np.tanh(2.5 * (np.einsum("mphi,mpi->mph", weights, inputs) + biases))
        bids = (np.tanh(2.5 * (np.einsum("mph,mph->mp", activations, genes[..., 28:32]) + genes[..., 32])) + 1) / 2
        is_paid = bids.sum(axis=1, keepdims=True) <= 1 + 1e-9
        payoffs += bids * is_paid
        inputs[..., 3:] = inputs[..., :3]
        inputs[..., :2] = bids[:, [[1, 2], [0, 2], [0, 1]]]
        inputs[..., 2] = 0.5 * is_paid
    return np.bincount(DOLLAR_SCHEDULE.ravel(), payoffs.ravel()) / (DOLLAR_ROUNDS * DOLLAR_MATCHES_PER_GENOME)


def decode_machines(X: Array) -> tuple[Array, Array]:
    """Return the initial distributions and the transition probabilities of the two-state machines `X`."""
    probability_rows = X.reshape(len(X), 5, 2) / X.reshape(len(X), 5, 2).sum(axis=2, keepdims=True)
    return probability_rows[:, 0], probability_rows[:, 1:].reshape(-1, 2, 2, 2)


def score_smm_vectorized(X: Array) -> Array:
    """Return the exact mean payoff of each machine of `X`, with all pairs in one batch."""
    initial_distributions, transitions = decode_machines(X)
    first_indices, second_indices = np.triu_indices(len(X), 1)
    transition_matrices = np.einsum(
        "pusn,psum->psunm", transitions[first_indices], transitions[second_indices]
    ).reshape(-1, 4, 4)
    distributions = (
        initial_distributions[first_indices, :, None] * initial_distributions[second_indices, None, :]
    ).reshape(-1, 4)
    expected_visit_counts = distributions
    for _ in range(SMM_ROUNDS - 1):
        distributions = np.einsum("ps,psn->pn", distributions, transition_matrices)
        expected_visit_counts = expected_visit_counts + distributions
    first_payoffs = np.bincount(first_indices, expected_visit_counts @ PRISONERS_DILEMMA.ravel(), len(X))
    second_payoffs = np.bincount(second_indices, expected_visit_counts @ PRISONERS_DILEMMA.T.ravel(), len(X))
    return (first_payoffs + second_payoffs) / (SMM_ROUNDS * (len(X) - 1))


def score_smm_in_loop(X: Array) -> Array:
    """Return the mean-field payoff of each machine of `X`, one pair at a time, as evol-sim does."""
    initial_distributions, transitions = decode_machines(X)
    payoffs = np.zeros(len(X))
    for first_index, second_index in combinations(range(len(X)), 2):
        first_distribution = initial_distributions[first_index]
        second_distribution = initial_distributions[second_index]
        for _ in range(SMM_ROUNDS - 1):
            next_distribution = first_distribution @ (
                transitions[first_index, 0] * second_distribution[0]
                + transitions[first_index, 1] * second_distribution[1]
            )
            second_distribution = second_distribution @ (
                transitions[second_index, 0] * first_distribution[0]
                + transitions[second_index, 1] * first_distribution[1]
            )
            first_distribution = next_distribution
        payoffs[first_index] += first_distribution @ PRISONERS_DILEMMA @ second_distribution
        payoffs[second_index] += second_distribution @ PRISONERS_DILEMMA @ first_distribution
    return payoffs / (len(X) - 1)


def run_evolsim_in_loop() -> None:
    """Run 1,000 generations. Each is scored once, as in gameopt, although evol-sim scores it twice."""
    rng = np.random.default_rng(0)
    X = decode_machines(rng.random((50, 10)))[0].reshape(10, 10)
    for _ in range(1000):
        offspring = X[rng.integers(10, size=5)].reshape(-1, 2)
        for _ in range(2):
            offspring[:, 0] = np.clip(offspring[:, 0] + rng.normal(0, 0.03, len(offspring)), 0, 1)
        offspring[:, 1] = 1 - offspring[:, 0]
        X = rng.permutation(np.vstack([X, offspring.reshape(5, 10)]))
        X = X[np.argsort(-score_smm_in_loop(X))[:10]]


def compare_round_robins(problem_name: str, genome_count: int, score_with_numpy: Callable[[Array], Array]) -> None:
    problem = gameopt.get_problem(problem_name)
    X = problem.space.sample(genome_count, np.random.default_rng(0)) / 3
    assert np.allclose(score_with_numpy(X), problem.evaluate(X)[:, 0])
    numpy_seconds = measure_median_seconds(lambda: score_with_numpy(X), 21)
    gameopt_seconds = measure_median_seconds(lambda: problem.evaluate(X), 101)
    timing_text = f"NumPy {numpy_seconds * 1e3:.2f} ms, ours {gameopt_seconds * 1e3:.3f} ms"
    print_target_check(
        f"{problem_name}, {genome_count} rows: {timing_text}, ratio", numpy_seconds / gameopt_seconds, 10
    )


def compare_evolsim_runs() -> None:
    problem = gameopt.get_problem("smm", scoring="mean-field")
    X = problem.space.sample(15, np.random.default_rng(0))
    assert np.allclose(score_smm_in_loop(X), problem.evaluate(X)[:, 0])
    loop_seconds = measure_median_seconds(run_evolsim_in_loop, 3)
    gameopt_seconds = measure_median_seconds(lambda: gameopt.optimize(problem, "evolsim", seed=0), 21)
    label = f"evolsim run: loop {loop_seconds:.2f} s, ours {gameopt_seconds * 1e3:.1f} ms, ratio"
    print_target_check(label, loop_seconds / gameopt_seconds, 100)


def print_peak_memory(problem_name: str, genome_count: int) -> None:
    """Print the time and the peak memory of one round robin, measured in a new process."""
    script = f"""
import gameopt, numpy, time
from support.timing import read_peak_megabytes
problem = gameopt.get_problem({problem_name!r})
X = problem.space.sample({genome_count}, numpy.random.default_rng(0))
problem.evaluate(X[:40])
start = time.perf_counter()
problem.evaluate(X)
print(time.perf_counter() - start, read_peak_megabytes())
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parent)
    seconds, megabytes = map(float, output.split())
    label = f"{problem_name}, {genome_count} rows in {seconds:.2f} s, peak MB"
    print_target_check(label, megabytes, 1000, is_upper_bound=True)


def main() -> None:
    compare_round_robins("dollar", DOLLAR_POPULATION_SIZE, score_dollar_vectorized)
    compare_round_robins("smm", 200, score_smm_vectorized)
    compare_evolsim_runs()
    print_peak_memory("dollar", 360)
    print_peak_memory("smm", 5000)


if __name__ == "__main__":
    main()
