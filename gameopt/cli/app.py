"""The Typer application with all commands."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from gameopt.plugins.registry import list_plugin_names, load_plugin

from .commands import dynamics, evaluate, game_theory, listing, plot, plugins, run, study

COMMANDS: dict[str, Callable[..., None]] = {
    "list": listing.list_plugins,
    "run": run.run_optimizer,
    "resume": run.resume_run,
    "evaluate": evaluate.evaluate_genomes,
    "study": study.execute_study,
    "report": study.regenerate_report,
    "plot": plot.plot_pareto_fronts,
    "export": study.export_results,
    "new": plugins.create_plugin,
    "check": plugins.check_problem,
    "nash": game_theory.print_equilibria,
    "learn": game_theory.play_learners,
}


def _show_version(is_requested: bool) -> None:
    if is_requested:
        print(f"gameopt {version('gameopt')}")
        raise typer.Exit


def _define_global_options(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Evolve game strategies with pymoo, DEAP and CMA-ES, on exact scores."""


def build_app(arguments: list[str]) -> typer.Typer:
    """Build the application. A plugin's commands are imported only if `arguments` start with the plugin's name."""
    app = typer.Typer(
        callback=_define_global_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, command in COMMANDS.items():
        app.command(name)(command)
    app.add_typer(dynamics.app, name="dynamics")
    for name in list_plugin_names("command"):
        if name in (*COMMANDS, "dynamics"):
            continue
        command_group = load_plugin("command", name) if arguments[:1] == [name] else typer.Typer()
        app.add_typer(command_group, name=name, short_help=f"Tools for the {name} problem.", no_args_is_help=True)
    return app
