"""Format counts, lists, scores and options for the text of reports."""

import json
from collections.abc import Iterable, Mapping, Sequence

from gameopt.core.objectives import Objective

MAX_LISTED_NAMES = 4
MAX_OPTION_CHARACTERS = 300


def format_count(item_count: int, noun: str) -> str:
    """Return `item_count` followed by the singular or the regular plural of `noun`."""
    return f"{item_count:,} {noun}{'' if item_count == 1 else 's'}"


def join_names(names: Sequence[str]) -> str:
    """Join `names` as in "a, b and c". More than `MAX_LISTED_NAMES` are abbreviated with "N others"."""
    if len(names) > MAX_LISTED_NAMES:
        names = [*names[: MAX_LISTED_NAMES - 1], f"{len(names) - MAX_LISTED_NAMES + 1} others"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def format_margin(margin: float) -> str:
    """Format `margin` with two significant digits."""
    return f"{float(f'{margin:.2g}'):,g}"


def format_point(objectives: Sequence[Objective], scores: Iterable[float]) -> str:
    """Format `scores` with the names of their `objectives`, as in "own 400, other 250"."""
    return ", ".join(f"{objective.name} {score:g}" for objective, score in zip(objectives, scores, strict=True))


def format_options(options: Mapping[str, object]) -> str:
    """Format the `options` that are not None as "name = JSON value", truncating long values."""
    assignments = []
    for name, value in options.items():
        if value is not None:
            text = json.dumps(value, ensure_ascii=False)
            ellipsis = "…" if len(text) > MAX_OPTION_CHARACTERS else ""
            assignments.append(f"{name} = {text[:MAX_OPTION_CHARACTERS]}{ellipsis}")
    return ", ".join(assignments)
