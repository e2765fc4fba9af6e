"""Lazy exports for a public module whose names are defined elsewhere. `lazy_loader` only reaches submodules."""

import ast
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path


def attach_exports(module_name: str) -> tuple[Callable[[str], object], Callable[[], list[str]], list[str]]:
    """Return `__getattr__`, `__dir__` and `__all__` for the names that the module's .pyi stub imports."""
    module = sys.modules[module_name]
    stub = ast.parse(Path(str(module.__file__)).with_suffix(".pyi").read_text(encoding="utf-8"))
    sources = {
        alias.name: "." * statement.level + str(statement.module)
        for statement in stub.body
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
    }

    def load_export(name: str) -> object:
        if name not in sources:
            raise AttributeError(f"{module_name} has no attribute {name}")
        return getattr(import_module(sources[name], module.__package__), name)

    return load_export, lambda: sorted(sources), sorted(sources)
