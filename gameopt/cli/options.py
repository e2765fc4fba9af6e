"""The option `--set KEY=VALUE`, for built-in commands and for plugins' commands."""

import json
import re
import tomllib
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gameopt.core.errors import GameoptError, unknown_name

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo

    from gameopt.core.options import Configurable

Settings = Annotated[
    list[str] | None,
    typer.Option("--set", "-s", metavar="KEY=VALUE", help="Set an option. `gameopt list NAME` lists the options."),
]
"""The annotation that gives a typer command the option `--set KEY=VALUE`."""

_BRACKETS = {"(": "[", ")": "]"}


def _convert_token_to_json(token: re.Match[str]) -> str:
    """Quote a payoff pair, and write a number such as 1/3 as a float. Return any other `token` unchanged."""
    from gameopt.io.delimited import is_number, parse_number

    text = token[0]
    if text.startswith("("):
        return json.dumps(text)
    return repr(parse_number(text)) if is_number(text) and not text.lstrip("-").isdigit() else text


def parse_value(text: str) -> Any:
    """Parse `text` as JSON, else as a TOML table, else as a comma-separated list, and else return it unchanged.

    Fractions are numbers. The payoff pairs in a nested list, such as "(3, 0)", remain strings.
    """
    text = text.strip()
    pair_pattern = r"\([^()]*\)|" if re.search(r"\[\s*\[\s*\(", text) else ""
    with suppress(ValueError):
        double_quoted_text = text.replace("'", '"') if text[:1] in "[({" else text
        normalized_text = re.sub(
            rf'"[^"]*"|{pair_pattern}[^\s,:"()\[\]{{}}]+', _convert_token_to_json, double_quoted_text
        )
        return json.loads(re.sub(r'"[^"]*"|[()]', lambda token: _BRACKETS.get(token[0], token[0]), normalized_text))
    with suppress(tomllib.TOMLDecodeError):
        if text.startswith("{"):  # An inline table, as in a study file.
            return tomllib.loads(f"value = {text}")["value"]
    items = _split_items(text)
    return text if items == [text] else list(map(parse_value, items))


def _split_items(text: str) -> list[str]:
    """Split the list `text` at its commas, except those in the arguments of a call such as `game(a=1,b=2)`."""
    inner_text = text[1:-1] if text[:1] + text[-1:] in ("[]", "()") else text
    items = re.findall(r"(?:\w\((?:[^()]|\([^()]*\))*\)|[^,])+", inner_text)
    return [item.strip() for item in items if item.strip()]


def _parse_option(text: str, field_info: FieldInfo) -> object:
    """Return `text` parsed, unchanged or split into items: the first form that `field_info.annotation` accepts."""
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    value = parse_value(text)
    candidates = [value, text]
    if not any(hasattr(constraint, "func") for constraint in field_info.metadata):  # A validator may expect the text.
        candidates.append(_split_items(text))
    annotation: Any = list[field_info.annotation]  # type: ignore[name-defined]  # A bare model would reject `config`.
    adapter = TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True))
    for candidate in candidates:
        with suppress(ValidationError):
            adapter.validate_python([candidate])
            return candidate
    return value


class ParsedSettings(dict[str, object]):
    """Option values by key. `texts` holds the unparsed strings, for parsing once the annotations are known."""

    def __init__(self, texts: dict[str, str], fields: Mapping[str, FieldInfo]) -> None:
        self.texts = texts
        for key, text in texts.items():
            self[key] = _parse_option(text, fields[key]) if key in fields else parse_value(text)


def parse_settings(settings: list[str] | None, owner: type[Configurable] | None = None) -> dict[str, Any]:
    """Parse the values of `--set`.

    Args:
        settings: The values of `--set`, each `KEY=VALUE`.
        owner: The problem or optimizer class that declares the options. With it, the value of an option that is
            annotated as text is never split or converted.

    Returns:
        The option values by name.

    Raises:
        GameoptError: If a setting lacks a key or a value.
    """
    texts_by_key = {}
    for setting in settings or []:
        key, separator, text = setting.partition("=")
        if not (separator and key.strip() and text.strip()):
            raise GameoptError(f"--set expects KEY=VALUE, such as rounds=200, got {setting!r}.")
        texts_by_key[key.strip().replace("-", "_")] = text.strip()
    return ParsedSettings(texts_by_key, owner.option_fields() if owner else {})


def select_owner_options(
    options: Mapping[str, object], owner: str, fields: Mapping[str, FieldInfo]
) -> dict[str, object]:
    """Return the `options` of `owner`, "problem" or "optimizer", without that prefix and parsed by their `fields`."""
    texts_by_key = options.texts if isinstance(options, ParsedSettings) else {}
    return {
        name: _parse_option(texts_by_key[key], fields[name]) if key in texts_by_key else value
        for key, value in options.items()
        if (name := key.removeprefix(f"{owner}.")) in fields
    }


def check_option_owners(
    options: Collection[str], problem_fields: Collection[str], optimizer_fields: Collection[str]
) -> None:
    """Raise `GameoptError` unless each key of `options` is in either `problem_fields` or `optimizer_fields`."""
    for key in options:
        is_problem_option = key.removeprefix("problem.") in problem_fields
        is_optimizer_option = key.removeprefix("optimizer.") in optimizer_fields
        if not (is_problem_option or is_optimizer_option):
            raise unknown_name("option", key, [*problem_fields, *optimizer_fields])
        if is_problem_option and is_optimizer_option:
            raise GameoptError(f"The option {key!r} is ambiguous. Write problem.{key} or optimizer.{key}.")
