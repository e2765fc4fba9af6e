"""`gameopt list`."""

import json
from contextlib import suppress
from typing import Annotated

import typer

from gameopt.core.errors import GameoptError, unknown_name
from gameopt.plugins.file_loader import load_source
from gameopt.plugins.registry import PYMOO_PREFIX, Plugin, find_problem, list_plugin_names, load_plugin

CATEGORIES = ("problem", "optimizer")


def _find_installed_plugin(category: str, name: str) -> Plugin:
    return find_problem(name) if category == "problem" else Plugin(load_plugin(category, name), name)


def _get_summary(plugin: Plugin) -> str:
    return (plugin.target_class.__doc__ or "").strip().partition("\n")[0]


def _describe_installed_plugin(category: str, name: str) -> str:
    try:
        return _get_summary(_find_installed_plugin(category, name))
    except GameoptError as error:
        return f"BROKEN. {error}"


def _load_user_plugin(source: str) -> Plugin:
    """Return the problem or optimizer that `source` names, as `file.py:Name` or an import path."""
    from gameopt.optimizers.registry import find_optimizer

    definition = load_source(source)
    for find_plugin in (find_problem, find_optimizer):
        with suppress(GameoptError):
            return find_plugin(definition)
    raise GameoptError(
        f"{source} is neither a problem nor an optimizer. Subclass gameopt.Problem or gameopt.Optimizer."
    )


def _find_plugins(name: str) -> list[Plugin]:
    """Return the problem or optimizer that `name` refers to, or both if they are installed under the same name."""
    if name.startswith(PYMOO_PREFIX):
        return [find_problem(name)]
    if categories := [category for category in CATEGORIES if name in list_plugin_names(category)]:
        return [_find_installed_plugin(category, name) for category in categories]
    if ":" in name or "." in name:
        return [_load_user_plugin(name)]
    installed_names = [plugin_name for category in CATEGORIES for plugin_name in list_plugin_names(category)]
    raise unknown_name("problem or optimizer", name, installed_names)


def _build_option_rows(plugin: Plugin) -> list[tuple[str, str, str]]:
    option_fields = plugin.target_class.option_fields()
    default_values = {
        name: field_info.default for name, field_info in option_fields.items() if not field_info.is_required()
    }
    if not isinstance(plugin.target, type):  # An instance's options are its defaults.
        default_values |= plugin.target.options
    return [
        (
            name,
            json.dumps(default_values[name], default=str) if name in default_values else "required",
            field_info.description or "",
        )
        for name, field_info in option_fields.items()
    ]


def list_plugins(
    name: Annotated[
        str | None, typer.Argument(help="A problem or optimizer whose options to show: its name, or file.py:Name.")
    ] = None,
) -> None:
    """List the problems and optimizers, or the options of NAME."""
    from gameopt.report.tables import Table, print_table
    from gameopt.study.bundled import find_bundled_studies

    if name is None:
        for category in CATEGORIES:
            plugin_names = list_plugin_names(category)
            rows = [(plugin_name, _describe_installed_plugin(category, plugin_name)) for plugin_name in plugin_names]
            print_table(Table(f"{category.title()}s", ["", ""], rows))
        print(f"Studies\n{', '.join(find_bundled_studies())}\n")
        print("`gameopt list NAME` shows the options. pymoo's problems have names such as pymoo:zdt1.")
        return
    for plugin in _find_plugins(name):
        caption = f"{name}: {_get_summary(plugin)}\n"
        print_table(Table(caption, ["option", "default", "meaning"], _build_option_rows(plugin)))
