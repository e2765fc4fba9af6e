"""Score strategies against Axelrod's short-run-time players, in Axelrod: python benchmarks/champions.py [SOURCE]

SOURCE is `rivals` for Axelrod's strategies, `ours` for the bundled champions, or a run's directory. Default: `rivals`
and `ours`. Each of Axelrod's strategies plays all opponents once. The best `FINALIST_COUNT` are scored again with new
seeds, which avoids selection bias.
"""

import sys
from collections.abc import Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import axelrod as axl
import numpy as np

import gameopt
from gameopt import Array

ROUNDS = 200
NOISE_LEVELS = (0, 0.05)
FINALIST_COUNT = 5
REPETITION_COUNT = 40
STRATEGIES = axl.short_run_time_strategies
CHAMPIONS_DIRECTORY = Path(__file__).parents[1] / "champions"


def play_matches(
    player: axl.Player, noise: float, seed: int | tuple[int, int], opponents: Sequence[type[axl.Player]] = STRATEGIES
) -> Array:
    """Return the (opponents, 2) scores per turn of both players, in one match of `player` with each of `opponents`."""
    match_seeds = np.random.default_rng(seed).integers(2**31, size=len(opponents)).tolist()
    scores = []
    for opponent, match_seed in zip(opponents, match_seeds, strict=True):
        match = axl.Match((player.clone(), opponent()), ROUNDS, noise=noise, seed=match_seed)
        match.play()
        scores.append(match.final_score_per_turn())
    return np.array(scores, dtype=float)


def play_upper_triangle_row(noise: float, strategy_index: int) -> Array:
    """Return `play_matches` of `STRATEGIES[strategy_index]` against itself and all later strategies."""
    return play_matches(STRATEGIES[strategy_index](), noise, (0, strategy_index), STRATEGIES[strategy_index:])


def play_repetitions(executor: Executor, player: axl.Player, noise: float) -> Array:
    """Return the (repetitions, opponents) scores of `player`."""
    seeds = range(1, 1 + REPETITION_COUNT)
    return np.array(list(executor.map(partial(play_matches, player, noise), seeds)))[:, :, 0]


@cache
def compute_held_out_mask() -> Array:
    """Return a mask of the `STRATEGIES` that a run with test_share=0.333 holds out."""
    held_out_names = gameopt.get_problem("ipd", opponents="axelrod:all", test_share=0.333, side="test").roster.names
    return np.isin([f"axelrod:{strategy.__name__}" for strategy in STRATEGIES], held_out_names)


def format_mean_and_error(scores: Array) -> str:
    """Format the mean of the (repetitions, opponents) `scores`, and its standard error."""
    repetition_means = scores.mean(axis=1)
    return f"{repetition_means.mean():.4f} ± {repetition_means.std(ddof=1) / np.sqrt(len(repetition_means)):.4f}"


def format_scores(scores: Array) -> str:
    held_out_scores = scores[:, compute_held_out_mask()]
    return f"{format_mean_and_error(scores)}, and {format_mean_and_error(held_out_scores)} on the test third"


def print_axelrod_scores(executor: Executor, noise: float) -> None:
    payoffs = np.zeros((len(STRATEGIES), len(STRATEGIES)))
    for index, scores in enumerate(executor.map(partial(play_upper_triangle_row, noise), range(len(STRATEGIES)))):
        payoffs[index, index:], payoffs[index:, index] = scores.T
    ranked_indices = np.argsort(-payoffs.mean(axis=1))
    for index in ranked_indices[:FINALIST_COUNT]:
        scores = play_repetitions(executor, STRATEGIES[index](), noise)
        print(f"noise {noise}, {STRATEGIES[index].__name__}: {format_scores(scores)}", flush=True)
    print(f"The next had {payoffs[ranked_indices[FINALIST_COUNT]].mean():.3f} in its one round.", flush=True)


def print_champion_scores(executor: Executor, run_directory: Path) -> None:
    result = gameopt.load_result(run_directory)
    problem = gameopt.get_problem("ipd", **result.problem.options)
    scores = play_repetitions(executor, problem.to_axelrod(result.X[0]), problem.noise)
    print(f"noise {problem.noise}, {run_directory.name}: {format_scores(scores)}", flush=True)


def main(arguments: list[str]) -> None:
    with ProcessPoolExecutor() as executor:
        for argument in arguments:
            if argument == "rivals":
                for noise in NOISE_LEVELS:
                    print_axelrod_scores(executor, noise)
            elif argument == "ours":
                for run_directory in sorted(filter(Path.is_dir, CHAMPIONS_DIRECTORY.iterdir())):
                    print_champion_scores(executor, run_directory)
            else:
                print_champion_scores(executor, Path(argument))


if __name__ == "__main__":
    main(sys.argv[1:] or ["rivals", "ours"])
