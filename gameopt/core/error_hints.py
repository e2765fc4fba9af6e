"""Builds the suggested fixes in error messages."""

import json
import shlex
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .problem import Problem


def _format_setting(name: str, value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
    return f"--set {shlex.quote(f'{name}={text}')}"


def format_fixed_opponents_hint(problem: "Problem") -> str:
    """Return the error hint with the options that score the coevolving `problem` against fixed opponents."""
    reference_problem = problem.yardstick()
    if reference_problem is None:
        return "Pass more genomes."
    options = problem.options
    reference_options = reference_problem.options
    # An option that is unset is omitted from `options`.
    changed_options = {name: None for name in options if name not in reference_options}
    changed_options |= {name: value for name, value in reference_options.items() if options.get(name) != value}
    if type(reference_problem) is not type(problem) or not changed_options:
        return "Pass more genomes, or score against fixed opponents with problem.yardstick().evaluate(X) in Python."
    settings = " ".join(_format_setting(name, value) for name, value in changed_options.items())
    return f"Pass more genomes, or score against fixed opponents with {settings} (in Python, problem.yardstick())."
