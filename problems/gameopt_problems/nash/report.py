"""The report module of `nash`."""

from collections.abc import Sequence

import numpy as np

from gameopt import Array, GameoptError, Result
from gameopt.games import solve
from gameopt.report import Section, Table
from gameopt.toolkit import shown, thinned, zeroed
from gameopt_problems._shared.text import format_game_name

from .problem import Nash

MAX_ROWS = 12
MIN_LISTED_PROBABILITY = 0.0005


def describe_game(problem: Nash) -> str:
    """Return a description of the game and the objectives of `problem`."""
    objectives_text = (
        "The search trades the players' mean payoff against the largest regret."
        if problem.trade_off
        else "The search lowers every player's regret."
    )
    return (
        f"A search for Nash equilibria of {format_game_name(problem.game)}. A genome holds one mixed strategy for "
        "each player. A player's regret is what it would gain by switching alone to its best action, so a genome is "
        f"an equilibrium if all regrets are 0. {objectives_text}"
    )


def _format_strategy(labels: Sequence[str], probabilities: Array) -> str:
    return ", ".join(
        f"{label}: {probability:.3f}"
        for label, probability in zip(labels, probabilities, strict=True)
        if probability >= MIN_LISTED_PROBABILITY
    )


def _build_profile_row(name: str, problem: Nash, strategies: Sequence[Array]) -> list[str | float]:
    """Return a table row: `name`, each of `strategies` as text, the mean payoff and the maximum regret."""
    game = problem.game
    payoffs, _ = game.payoffs_and_regrets(strategies)
    mean_payoff = zeroed(payoffs.mean(), np.abs(game.payoffs).max())
    max_regret = zeroed(problem.regrets(strategies).max(), np.ptp(game.payoffs))
    return [name, *map(_format_strategy, game.actions, strategies, strict=True), float(mean_payoff), float(max_regret)]


def build_sections(problem: Nash, result: Result) -> list[Section]:
    """Return the conclusion, and a table that compares the front of `result` with the equilibria from `solve`."""
    strategies = problem.strategies(result.X)
    rows_by_regret = np.argsort(problem.regrets(strategies).max(axis=1), kind="stable")
    selected_rows = thinned(rows_by_regret, MAX_ROWS) if problem.trade_off else rows_by_regret[:1]
    rows = [
        _build_profile_row(f"row {row + 1} of front.csv", problem, [strategy[row] for strategy in strategies])
        for row in selected_rows
    ]
    conclusion = (
        f"In the most stable genome of the run's front, row {rows_by_regret[0] + 1}, no player can gain more than "
        f"{shown(rows[0][-1])} by switching. The payoffs range over {np.ptp(problem.game.payoffs):g}."
    )
    try:
        equilibria, _, note = solve(problem.game)
    except GameoptError as error:
        note = str(error)
    else:
        rows += [
            _build_profile_row("equilibrium", problem, solver_equilibrium.strategies)
            for solver_equilibrium in equilibria[:MAX_ROWS]
        ]
        if len(equilibria) > MAX_ROWS:
            note = f"The table lists {MAX_ROWS} of the {len(equilibria):,} equilibria that were found."
        if problem.trade_off:
            max_equilibrium_payoff = max(equilibrium.payoffs.mean() for equilibrium in equilibria)
            payoff_loss = zeroed(result.F[0, 0] - max_equilibrium_payoff, np.abs(problem.game.payoffs).max())
            conclusion += f" Stability costs {payoff_loss:.4g}: the run's top mean payoff, less the best equilibrium's."
    player_headings = [f"player {player + 1}" for player in range(problem.game.n_players)]
    header = ["", *player_headings, "mean payoff", "largest regret"]
    table = Table("From the run's front, beside the game's equilibria as a solver finds them.", header, rows)
    return [Section("conclusion", "", [conclusion]), Section("strategies", "Strategies", [table, note])]
