"""Compare fictitious play and replicator dynamics with Nashpy, and `exploit` with a Python loop."""

import nashpy
import numpy as np

import gameopt
from gameopt import Array, games
from support.timing import measure_median_seconds, print_target_check

FICTITIOUS_PLAY_ROUNDS = 10_000
LOOP_GENOME_COUNT = 20


def format_times(nashpy_seconds: float, gameopt_seconds: float, decimals: int) -> str:
    return f"Nashpy {nashpy_seconds * 1e3:.0f} ms, ours {gameopt_seconds * 1e3:.{decimals}f} ms"


def compare_fictitious_play(action_count: int, rng: np.random.Generator) -> None:
    A, B = rng.random((2, action_count, action_count))
    nashpy_seconds = measure_median_seconds(lambda: list(nashpy.Game(A, B).fictitious_play(FICTITIOUS_PLAY_ROUNDS)))
    gameopt_seconds = measure_median_seconds(
        lambda: games.learn([A, B], "fictitious-play", "fictitious-play", FICTITIOUS_PLAY_ROUNDS)
    )
    label = f"fictitious play, {action_count} actions: {format_times(nashpy_seconds, gameopt_seconds, 2)}, ratio"
    print_target_check(label, nashpy_seconds / gameopt_seconds, 20)


def compare_replicator_dynamics(game_name: str, rng: np.random.Generator) -> None:
    payoffs = games.get_game(game_name).payoffs[0]
    initial_frequencies = rng.dirichlet(np.ones(len(payoffs)), 1000)
    nashpy_game = nashpy.Game(payoffs)
    times = np.linspace(0, 10, 200)

    def integrate_with_nashpy() -> Array:
        return np.array([nashpy_game.replicator_dynamics(frequencies, times) for frequencies in initial_frequencies])

    def integrate_with_gameopt(tolerance: float = 1e-9) -> Array:
        return games.replicator(payoffs, initial_frequencies, tolerance=tolerance).shares[0]

    reference_frequencies = integrate_with_gameopt(tolerance=1e-13)
    nashpy_error = np.abs(integrate_with_nashpy() - reference_frequencies).max()
    gameopt_error = np.abs(integrate_with_gameopt() - reference_frequencies).max()
    print(f"{game_name}: error of Nashpy {nashpy_error:.0e}, ours {gameopt_error:.0e}")
    nashpy_seconds = measure_median_seconds(integrate_with_nashpy, 3)
    gameopt_seconds = measure_median_seconds(integrate_with_gameopt)
    label = f"  1,000 starts: {format_times(nashpy_seconds, gameopt_seconds, 1)}, ratio"
    print_target_check(label, nashpy_seconds / gameopt_seconds, 10)


def score_machine_in_loop(problem: gameopt.Problem, machine: list[list[int]]) -> float:
    """Return the mean payoff of `machine` against fictitious play. Each row is an action and then the next states."""
    own_payoffs, learner_payoffs = (table.tolist() for table in problem.game.two_tables(""))
    state = 0
    total_payoff = 0.0
    action_values = [0.0, 0.0]
    for _ in range(problem.rounds):
        own_action = machine[state][0]
        learner_action = action_values.index(max(action_values))
        total_payoff += own_payoffs[own_action][learner_action]
        state = machine[state][1 + learner_action]
        action_values = [value + row[own_action] for value, row in zip(action_values, learner_payoffs, strict=True)]
    return total_payoff / problem.rounds


def compare_exploit(rng: np.random.Generator) -> None:
    problem = gameopt.get_problem("exploit")
    X = problem.space.sample(1000, rng)
    machines = X[:LOOP_GENOME_COUNT].reshape(LOOP_GENOME_COUNT, problem.states, -1).tolist()

    def score_machines() -> list[float]:
        return [score_machine_in_loop(problem, machine) for machine in machines]

    assert np.allclose(score_machines(), problem.evaluate(X[:LOOP_GENOME_COUNT])[:, 0])
    loop_seconds = measure_median_seconds(score_machines) / LOOP_GENOME_COUNT
    compiled_seconds = measure_median_seconds(lambda: problem.evaluate(X)) / len(X)
    label = f"exploit: loop {loop_seconds * 1e6:.0f} µs, compiled {compiled_seconds * 1e6:.1f} µs per genome, ratio"
    print_target_check(label, loop_seconds / compiled_seconds, 2)


def main() -> None:
    rng = np.random.default_rng(0)
    for action_count in (3, 30):
        compare_fictitious_play(action_count, rng)
    for game_name in ("rock-paper-scissors", "random-10"):
        compare_replicator_dynamics(game_name, rng)
    compare_exploit(rng)


if __name__ == "__main__":
    main()
