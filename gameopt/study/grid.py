"""Parses one entry of a study, and expands its grid of option values into labeled problems or optimizers."""

import json
from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from typing import Any, Protocol, runtime_checkable

from gameopt.core.errors import GameoptError, unknown_name
from gameopt.core.options import Configurable, OptionError, parse_table
from gameopt.core.redaction import EXTERNAL_PREFIX, redact_value
from gameopt.optimizers.registry import find_optimizer
from gameopt.plugins.registry import Plugin, find_problem

from .config import Entry, ProblemEntry

MAX_GRID_POINTS = 10_000


@runtime_checkable
class SelfLabeled(Protocol):
    """A problem that supplies its label suffix, which replaces the grid's option values."""

    def format_label_suffix(self) -> str:
        """Return the text that follows the name in the label."""


def parse_entry[Model: Entry](entry_class: type[Model], table: Mapping[str, object]) -> tuple[Model, Plugin]:
    """Return the entry in `table` and its plugin. A study key that is also a plugin option requires a prefix."""
    find_plugin = find_problem if entry_class is ProblemEntry else find_optimizer
    lowercase_table = {key.lower(): value for key, value in table.items()}
    # Without a name, `parse_table` raises the error.
    plugin = find_plugin(lowercase_table["name"] if "name" in lowercase_table else parse_table(entry_class, table))
    for key in lowercase_table.keys() & entry_class.model_fields.keys() & plugin.target_class.option_fields().keys():
        error_hint = f"Write options.{key} for the option, or study.{key} for the study's."
        raise OptionError(f"{key!r} is both a key of the study and an option here. {error_hint}", key)
    entry_values = dict(table)
    if isinstance(study_values := entry_values.get("study"), dict):
        for key in study_values.keys() - entry_class.model_fields.keys():
            raise unknown_name("key of the study", key, entry_class.model_fields)
        del entry_values["study"]
        entry_values |= study_values
    return parse_table(entry_class, entry_values), plugin


def _list_grid_values(
    plugin_class: type[Configurable], option_name: str, value: object, entry_keys: list[str]
) -> list[object]:
    """Return `[value]` if `value` is valid for `option_name`, or else the items of the list `value`."""
    if option_name not in plugin_class.option_fields():
        raise OptionError(
            str(unknown_name("key", option_name, [*plugin_class.option_fields(), *entry_keys])), option_name
        )
    value_error = plugin_class.get_option_error(option_name, value)
    if value_error is None:
        return [value]
    items = value if isinstance(value, list) else []
    item_errors = [plugin_class.get_option_error(option_name, item) for item in items]
    if all(item_errors):
        raise value_error
    for item_error in filter(None, item_errors):
        raise item_error
    return items


def _format_grid_value(value: object, grid_values: list[object]) -> str:
    text = json.dumps(redact_value(json.loads(json.dumps(value, default=str)))).replace('"', "")
    return f"{text} #{grid_values.index(value) + 1}" if EXTERNAL_PREFIX in text else text


def expand_grid(entry: Entry, plugin: Plugin) -> Iterator[tuple[str, Any]]:
    """Yield the label of each point of the grid of `entry`, and the instance of `plugin` with those options."""
    grid = {
        option: _list_grid_values(plugin.target_class, option, value, list(type(entry).model_fields))
        for option, value in ((entry.model_extra or {}) | entry.options).items()
    }
    point_count = prod(map(len, grid.values()))
    if point_count > MAX_GRID_POINTS:
        raise GameoptError(f"A grid may have at most {MAX_GRID_POINTS:,} points, got {point_count:,}.")
    for values in product(*grid.values()):
        options = dict(zip(grid, values, strict=True))
        suffixes = [
            f"{option}={_format_grid_value(value, grid[option])}"
            for option, value in options.items()
            if len(grid[option]) > 1
        ]
        instance = plugin.create_instance(**options)
        name = entry.label or instance.name
        if isinstance(instance, SelfLabeled):
            suffixes = [instance.format_label_suffix()]
        yield " ".join([name, *suffixes]), instance
