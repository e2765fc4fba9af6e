"""`gameopt nash` and `gameopt learn`."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from gameopt import games
from gameopt.cli.options import Settings, parse_settings, parse_value
from gameopt.cli.plot_output import PlotFile, save_plot
from gameopt.core.errors import GameoptError

from .arguments import GameSpec, Seed

if TYPE_CHECKING:
    from gameopt.core.typing import Array
    from gameopt.games import Equilibrium, Guarantee, MatrixGame

RELATIVE_ROUNDING_ERROR = 1e-13
LEARNERS_WITH_OPTIONS = ("q-learning", "boltzmann")


def load_game(spec: str, output: TextIO | None = None) -> MatrixGame:
    """Load the game `spec`, and print its summary to `output` so that the user can detect a misread table."""
    game = games.get_game(parse_value(spec) if spec.lstrip()[:1] in ("[", "{") else spec)
    print(game.summary, file=output)
    return game


def format_mixture(labels: Sequence[str], probabilities: Iterable[float]) -> str:
    """Format the support of a mixed strategy with its `probabilities`, or only the label of a pure strategy."""
    support = [(label, probability) for label, probability in zip(labels, probabilities, strict=True) if probability]
    if len(support) == 1:
        return support[0][0]
    return ", ".join(f"{label}: {probability:.4g}" for label, probability in support)


def _format_payoffs(game: MatrixGame, strategies: Sequence[Array]) -> str:
    """Format each player's expected payoff under `strategies`, with 0 for a rounding error of its terms."""
    payoffs, _ = game.payoffs_and_regrets(strategies)
    magnitudes, _ = games.MatrixGame(abs(game.payoffs)).payoffs_and_regrets(strategies)
    return ", ".join(
        f"{payoff:.6g}" if abs(payoff) > RELATIVE_ROUNDING_ERROR * magnitude else "0"
        for payoff, magnitude in zip(payoffs, magnitudes, strict=True)
    )


def _serialize_equilibrium(equilibrium: Equilibrium) -> dict[str, object]:
    return {
        "strategies": [strategy.tolist() for strategy in equilibrium.strategies],
        "payoffs": equilibrium.payoffs.tolist(),
        "regret": equilibrium.regret,
    }


def _format_equilibrium_row(game: MatrixGame, equilibrium: Equilibrium) -> list[str]:
    mixtures = map(format_mixture, game.actions, equilibrium.strategies, strict=True)
    return [*mixtures, _format_payoffs(game, equilibrium.strategies), f"{equilibrium.regret:.1g}"]


def print_equilibria(
    game_spec: GameSpec,
    as_json: Annotated[bool, typer.Option("--json", help="Print a list of strategies, payoffs and regret.")] = False,
    plot: PlotFile = None,
) -> None:
    """Print a game's Nash equilibria, each with its verified regret."""
    from gameopt.report import Table
    from gameopt.report.tables import print_table

    message_stream = sys.stderr if as_json else sys.stdout
    game = load_game(game_spec, message_stream)
    solution = games.solve(game)
    if as_json:
        print(json.dumps([_serialize_equilibrium(equilibrium) for equilibrium in solution.equilibria]))
    else:
        header = [*(f"player {index + 1}" for index in range(game.n_players)), "payoffs", "regret"]
        rows = [_format_equilibrium_row(game, equilibrium) for equilibrium in solution.equilibria]
        print_table(Table("", header, rows))
    print(solution.note, file=message_stream)
    if plot:
        from gameopt.report import plot_equilibria, save_figure

        save_figure(plot_equilibria(game, solution.equilibria).figure, plot)


def _describe_deviation(guarantee: Guarantee, player_names: Sequence[str], player_index: int, payoff: float) -> str:
    """Return text that compares `payoff` of the player `player_index` with the self-play payoff in `guarantee`."""
    ratio_text = (
        f"is {guarantee.ratio(payoff):.4f}" if guarantee.positive else "is undefined, as not all payoffs are above 0"
    )
    return (
        f"The {('row', 'column')[player_index]} player earns {payoff:.6g} with {player_names[player_index]}, and "
        f"{guarantee.self_play:.6g} if it follows {player_names[1 - player_index]} too. "
        f"The rationality ratio {ratio_text}. {guarantee.verdict}"
    )


def play_learners(
    game_spec: GameSpec,
    first: Annotated[
        str, typer.Argument(help="The row player: a learner's name, or always:ACTION.")
    ] = "fictitious-play",
    second: Annotated[str | None, typer.Argument(help="The column player. Default: the value of FIRST.")] = None,
    rounds: Annotated[int, typer.Option(help="The number of rounds per match.")] = 10_000,
    seed: Seed = 0,
    settings: Settings = None,
    plot: PlotFile = None,
) -> None:
    """Play two learners against each other, and report the rationality ratio.

    The learners are fictitious-play, regret-matching, rational-fictitious-play, rational-regret-matching, q-learning
    and boltzmann. q-learning and boltzmann accept --set rate, discount, exploration and beta.
    """
    from gameopt.games.learning.learners import compute_mean_payoffs
    from gameopt.report import Table
    from gameopt.report.tables import print_table

    game = load_game(game_spec)
    player_names = (first, second or first)
    options = parse_settings(settings)
    players = [
        rule if rule.lower().startswith("always:") else games.Learner(rule=rule).with_options(**options)
        for rule in player_names
    ]
    if options and not any(getattr(player, "rule", "") in LEARNERS_WITH_OPTIONS for player in players):
        raise GameoptError(
            f"--set applies only to q-learning and boltzmann, but neither is playing: got {' and '.join(player_names)}."
        )
    play = games.learn(game, players[0], players[1], rounds, seed)
    payoffs = compute_mean_payoffs(game, players[0], players[1], rounds, seed)
    mixtures = map(format_mixture, game.actions, play.frequencies, strict=True)
    rows = zip(("rows", "columns"), player_names, (f"{payoff:.6g}" for payoff in payoffs), mixtures, strict=True)
    print_table(Table("", ["seat", "player", "mean payoff", "actions in the first match"], list(rows)))
    for player_index in (0, 1):
        opponent = players[1 - player_index]
        if isinstance(opponent, games.Learner):
            guarantee = games.guarantee(game, opponent, player_index, rounds, seed)
            print(_describe_deviation(guarantee, player_names, player_index, payoffs[player_index]), end="\n\n")
    if plot:
        from gameopt.report import plot_learning

        save_plot(plot_learning(play, player_names).figure, plot, "learn")
