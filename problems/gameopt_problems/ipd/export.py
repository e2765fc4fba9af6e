"""Exports a strategy as a Python file that plays in Axelrod without gameopt."""

from pathlib import Path
from textwrap import wrap
from typing import Any

from gameopt import GameoptError
from gameopt_problems.ipd.match_settings import AXELROD_PREFIX, MatchSettings
from gameopt_problems.ipd.named_genomes import build_named_machine, is_strategy_name
from gameopt_problems.ipd.strategies.classics import normalize_name
from gameopt_problems.ipd.strategies.detection import EncodingSpec
from gameopt_problems.ipd.strategies.encodings import Encoding, FiniteState, LookUpTable
from gameopt_problems.ipd.strategies.transition_table import (
    Successors,
    build_genome_player_arguments,
    build_player_arguments,
    compute_digest,
)

COMMENT_WIDTH = 116
_PLAYER_PATH = Path(__file__).parent / "axelrod" / "player.py"
_PLAYER_IMPORTS = ("axelrod", "typing")
_PLAYER_KEYWORDS = ("stochastic", "memory_depth", "max_turns")
_FILE_TEMPLATE = '''"""A strategy for the iterated prisoner's dilemma, exported by gameopt. It needs only Axelrod.

Import `Strategy` from this file, and use `Strategy()` as an Axelrod player.
"""
{player}

{origin}
START = {start}
RULES = {{
    # state: (the probability of C, the next state after CC, after CD, after DC, after DD), own move first
{rules}
}}


class Strategy(RulePlayer):
    """The exported strategy. Axelrod caches matches by name, so change the name if you change a rule."""

    name = {name!r}

    def __init__(self) -> None:
        super().__init__(Strategy.name, START, RULES, {keywords})
'''


def build_strategy_arguments(strategy: Any, encoding: Encoding, match: MatchSettings) -> dict[str, Any]:
    """Return the keyword arguments of `RulePlayer` for a genome, or for a name, which needs no genome."""
    if not is_strategy_name(strategy):
        return build_genome_player_arguments(strategy, encoding)
    name = normalize_name(strategy)
    machine = build_named_machine(strategy, match)
    is_length_limited = machine.counting or name.startswith(AXELROD_PREFIX)  # These are verified only for `match`.
    return build_player_arguments(machine, name, match.horizon if is_length_limited else None)


def _describe_encoding(encoding: Encoding) -> tuple[list[str], str]:
    """Return the labels of the states of a genome's machine, if it has any, and a comment that explains them."""
    origin_comment = f"A genome with {EncodingSpec.from_encoding(encoding)}."
    if isinstance(encoding, LookUpTable):
        legend = "R: both cooperated. T: only it defected. S: only the opponent did. P: both did."
        return encoding.labels, f"{origin_comment} A state is the last rounds, oldest first. {legend}"
    if isinstance(encoding, FiniteState):
        labels = [label.removesuffix(" move") for label in encoding.labels]
        return labels, f"{origin_comment} s0|C is the rule of its state 0 for the opponent's C."
    return [], origin_comment


def _render_source(strategy: Any, encoding: Encoding, match: MatchSettings, name: str | None) -> str:
    arguments = build_strategy_arguments(strategy, encoding, match)
    if is_strategy_name(strategy):
        labels: list[str] = []
        origin_comment = (
            f"{normalize_name(strategy)}, as it plays for {match.horizon} turns with the payoffs {match.payoffs} "
            f"(R, S, T, P) and the noise {match.noise:g}."
        )
    else:
        labels, origin_comment = _describe_encoding(encoding)

    def label_states(successors: Successors) -> object:
        if isinstance(successors, dict):
            return {label_states(state): probability for state, probability in successors.items()}
        return labels[successors] if labels else successors

    rule_lines = []
    for state, (cooperation_probability, *successors) in arguments["rules"].items():
        rule = (
            cooperation_probability if cooperation_probability % 1 else int(cooperation_probability),
            *map(label_states, successors),
        )
        rule_lines.append(f"    {label_states(state)!r}: {rule!r},")
    _docstring, player_source = _PLAYER_PATH.read_text(encoding="utf-8").split("\n", 1)
    return _FILE_TEMPLATE.format(
        player=player_source,
        origin="\n".join(f"# {line}" for line in wrap(origin_comment, COMMENT_WIDTH)),
        start=repr(label_states(arguments["start"])),
        rules="\n".join(rule_lines),
        name=f"{name} {compute_digest(arguments['start'], arguments['rules'])}" if name else arguments["name"],
        keywords=", ".join(f"{keyword}={arguments[keyword]}" for keyword in _PLAYER_KEYWORDS),
    )


def export_strategy(
    strategy: Any, encoding: Encoding, match: MatchSettings, path: Path, name: str | None = None
) -> None:
    """Write the genome or named `strategy` to the new file `path`, as an Axelrod player called `name`."""
    if path.suffix != ".py":
        raise GameoptError(f"The output path must end in .py, got path={path}.")
    if path.stem in _PLAYER_IMPORTS:
        raise GameoptError(f"path={path} would shadow the module {path.stem!r}, which the exported file imports.")
    source = _render_source(strategy, encoding, match, name)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(source)
    except FileExistsError:
        raise GameoptError(f"path={path} exists already. Specify a new path.") from None
    except OSError as error:
        raise GameoptError(f"Cannot write path={path}: {error.strerror}.") from None
