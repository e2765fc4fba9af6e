"""`gameopt new` and `gameopt check`."""

import keyword
import re
import sys
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from gameopt.cli.options import Settings, parse_settings
from gameopt.core.errors import GameoptError
from gameopt.plugins.registry import find_problem, list_plugin_names

from .arguments import ProblemName

MAX_NAME_LENGTH = 60
OUTPUT_PATH_BY_TEMPLATE = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "study.toml": "study.toml",
    "game.py": "$package/__init__.py",
    "test_game.py": "tests/test_$package.py",
}


def _validate_plugin_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name) or len(name) > MAX_NAME_LENGTH:
        raise GameoptError(
            f"NAME={name!r} is not a valid package name. Use at most {MAX_NAME_LENGTH} letters, digits and single "
            "hyphens, starting with a letter, as in my-game."
        )
    if name in list_plugin_names("problem"):
        raise GameoptError(f"A problem with NAME={name!r} is installed already. Specify another NAME.")
    if Path(name).exists():
        raise GameoptError(f"The path NAME={name!r} exists already. Specify another NAME.")


def _derive_python_names(name: str) -> tuple[str, str]:
    """Return a package name and a class name for `name` that collide with no keyword or installed module."""
    package_name = name.lower().replace("-", "_")
    if (
        keyword.iskeyword(package_name)
        or package_name in (*sys.stdlib_module_names, "tests")
        or find_spec(package_name)
    ):
        package_name += "_game"
    class_name = package_name.title().replace("_", "")
    if keyword.iskeyword(class_name):
        class_name += "Game"
    return package_name, class_name


def create_plugin(
    name: Annotated[str, typer.Argument(help="The problem's name, and the directory to create.")],
) -> None:
    """Generate an installable package NAME with an example problem, a test and a study file."""
    _validate_plugin_name(name)
    package_name, class_name = _derive_python_names(name)
    substitutions = {"name": name, "package": package_name, "Class": class_name}
    for template_name, output_path in OUTPUT_PATH_BY_TEMPLATE.items():
        path = Path(name, Template(output_path).substitute(substitutions))
        path.parent.mkdir(parents=True, exist_ok=True)
        template_text = (files("gameopt.cli") / "skeleton" / f"{template_name}.txt").read_text(encoding="utf-8")
        path.write_text(Template(template_text).substitute(substitutions), encoding="utf-8")
    print(f"Wrote {name}/. The game is in {name}/{package_name}/__init__.py. Next:\n")
    print(f"  pip install -e ./{name}\n  gameopt check {name}\n  gameopt run {name}\n  gameopt study {name}/study.toml")


def check_problem(problem_name: ProblemName, settings: Settings = None) -> None:
    """Check a problem for common implementation errors."""
    from gameopt.plugins.validation import check

    check(problem_name, **parse_settings(settings, find_problem(problem_name).target_class))
    print(f"{problem_name} passes: shapes, finite scores, no hidden randomness, input unmodified, rows as declared.")
