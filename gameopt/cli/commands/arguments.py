"""The arguments and options that several commands have in common."""

from typing import Annotated

import typer

ProblemName = Annotated[str, typer.Argument(metavar="PROBLEM", help="A name from `gameopt list`, or file.py:Name.")]
GameSpec = Annotated[str, typer.Argument(metavar="GAME", help="A name, a table such as [[3,0],[5,1]], or a file.")]
Seed = Annotated[int, typer.Option(help="The random seed.")]
Report = Annotated[bool, typer.Option(help="Write the figures and report.html.")]
