"""Text formatting for the reports of the built-in problems."""

from gameopt import MatchProblem
from gameopt.games import MatrixGame


def format_count(item_count: int, noun: str) -> str:
    """Return `item_count` with the singular or plural of `noun`, such as "1 rule" or "1,024 rules"."""
    return f"{item_count:,} {noun}{'' if item_count == 1 else 's'}"


def format_game_name(game: MatrixGame) -> str:
    """Return a noun phrase for `game`, such as "the 2 × 2 matrix game chicken"."""
    return f"the {' × '.join(map(str, game.shape))} matrix game {game.name}".strip()


def describe_opponents(problem: MatchProblem, fixed_opponents: str) -> str:
    """Return a noun phrase for a genome's opponents in a run. `fixed_opponents` describes the fixed set."""
    phrases_by_source = {
        "population": "the other role's generation" if problem.roles else "the others of its generation",
        "hall": "a hall of fame of earlier champions",
        "field": fixed_opponents,
    }
    return " and ".join(phrases_by_source[opponent_source] for opponent_source in problem.shares)


def describe_yardstick(problem: MatchProblem, reference_opponents: str) -> str:
    """Return a sentence that introduces `reference_opponents`, or "" unless `problem` is coevolutionary."""
    if not problem.coevolving:
        return ""
    return (
        "As those opponents change, progress is also measured on a fixed benchmark, the yardstick: "
        f"{reference_opponents}."
    )
