"""Compare `evaluate` for each strategy encoding with Axelrod's equivalent player, playing the same matches once.

The measurements alternate, and each time is a median. The arguments select encodings. Default: all.
"""

import sys
from itertools import product
from time import process_time

import axelrod as axl
import numba
import numpy as np

import gameopt
from gameopt_problems.ipd import IPD
from support.axelrod_baseline import CLASSIC16_PLAYERS
from support.timing import measure_median_seconds, print_target_check

SIZE_OPTIONS = {"gambler": ("memory", (2, 3, 4)), "fsm": ("states", (4, 8, 16)), "smm": ("states", (4, 8, 16))}
TARGET_SPEEDUP_BY_NOISE = {0: 1000, 0.05: 100}
ROUNDS = 200
BATCH_SECONDS = 0.06
BATCH_SIZE_MULTIPLE = 16
REPEAT_COUNT = 7
ACTIONS = (axl.Action.C, axl.Action.D)


def build_axelrod_player(problem: IPD, genome: gameopt.Array) -> axl.Player:
    """Return a player with the encoding, size and rules of `genome`. Only the initial state is simplified."""
    state_count = problem.states
    if problem.strategy == "fsm":
        moves = genome[: 2 * state_count].astype(int)
        next_states = genome[2 * state_count + 1 :].astype(int)
        transitions = tuple(
            (state, opponent_move, int(next_states[rule_index]), ACTIONS[moves[rule_index]])
            for rule_index, (opponent_move, state) in enumerate(product(ACTIONS, range(state_count)))
        )
        return axl.FSMPlayer(transitions, initial_state=0)
    if problem.strategy == "smm":
        weights = genome.reshape(-1, state_count)
        probabilities = weights / weights.sum(axis=1, keepdims=True)
        cooperation_transitions, defection_transitions = probabilities[1:].reshape(2, state_count, state_count).tolist()
        emission_probabilities = [1 - state % 2 for state in range(state_count)]
        return axl.HMMPlayer(cooperation_transitions, defection_transitions, emission_probabilities, initial_state=0)
    lookup_table = {}
    for defection_probability, history in zip(genome.tolist(), product(range(4), repeat=problem.memory), strict=False):
        own_moves, opponent_moves = (tuple(ACTIONS[outcome >> bit & 1] for outcome in history) for bit in (0, 1))
        lookup_table[own_moves, opponent_moves, ()] = 1 - defection_probability
    return axl.Gambler(lookup_dict=lookup_table)


def measure_axelrod_seconds(problem: IPD, opponents: list[axl.Player]) -> float:
    """Return Axelrod's CPU time per genome, cycling through four genomes. Building the players is not timed."""
    X = problem.space.sample(4, np.random.default_rng(0))
    players = [build_axelrod_player(problem, genome) for genome in X]
    pass_count = 1 + 32 // len(opponents)
    start_time = process_time()
    for seed, opponent in enumerate(opponents * pass_count):
        match = axl.Match((players[seed % len(players)], opponent), turns=ROUNDS, noise=problem.noise, seed=seed)
        match.play()
        match.final_score()
    return (process_time() - start_time) / pass_count


def measure_gameopt_seconds(problem: IPD) -> list[float]:
    """Return the time of `problem.evaluate` per genome, on one thread and on two."""
    unrounded_count = BATCH_SECONDS / problem.dispatcher.seconds_per_genome
    genome_count = BATCH_SIZE_MULTIPLE * int(1 + unrounded_count / BATCH_SIZE_MULTIPLE)
    X = problem.space.sample(genome_count, np.random.default_rng(0))
    problem.evaluate(X[:1])
    durations = []
    for thread_count in (1, 2):
        numba.set_num_threads(thread_count)
        durations.append(measure_median_seconds(lambda: problem.evaluate(X), 1) / genome_count)
    return durations


def compare_with_axelrod(label: str, problem: IPD, opponents: list[axl.Player], target_speedup: float) -> None:
    samples = [
        (measure_axelrod_seconds(problem, opponents), *measure_gameopt_seconds(problem)) for _ in range(REPEAT_COUNT)
    ]
    axelrod_seconds, serial_seconds, parallel_seconds = np.median(samples, axis=0)
    print(
        f"  {label}: Axelrod {axelrod_seconds * 1e3:.0f} ms, "
        f"ours {serial_seconds * 1e6:.1f} and {parallel_seconds * 1e6:.1f} µs"
    )
    print_target_check("    One thread against Axelrod", axelrod_seconds / serial_seconds, target_speedup)
    print_target_check("    Two threads against Axelrod", axelrod_seconds / parallel_seconds, target_speedup)


def main(encodings: list[str]) -> None:
    for opponent_set, noise in product(("classic16", "axelrod:exact"), TARGET_SPEEDUP_BY_NOISE):
        base_problem = IPD(opponents=opponent_set, noise=noise, rounds=ROUNDS)
        if opponent_set == "classic16":
            opponents = CLASSIC16_PLAYERS
        else:
            opponents = [getattr(axl, name.removeprefix("axelrod:"))() for name in base_problem.roster.names]
        print(f"{opponent_set}, {len(opponents)} opponents, {ROUNDS} rounds, noise {noise}")
        for encoding in encodings:
            option, strategy_sizes = SIZE_OPTIONS[encoding]
            for strategy_size in strategy_sizes:
                problem = base_problem.with_options(strategy=encoding, **{option: strategy_size})
                compare_with_axelrod(
                    f"{encoding}, {option} {strategy_size}", problem, opponents, TARGET_SPEEDUP_BY_NOISE[noise]
                )


if __name__ == "__main__":
    main(sys.argv[1:] or list(SIZE_OPTIONS))
