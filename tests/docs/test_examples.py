"""The links of each documentation page resolve, and its examples run in order in an empty directory.

`python` blocks run, `sh` blocks run line by line, and a block with `title="NAME"` is saved as that file.
`console` blocks are installation steps and long jobs, which `.ci/run` and the benchmarks cover.
"""

import re
import shlex
from pathlib import Path

import pytest

from tests.support.paths import ROOT

README = ROOT / "README.md"
DOCS_PAGES = sorted((ROOT / "docs").glob("*.md"))
CODE_BLOCK_PATTERN = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
OPTIONAL_PACKAGES = {"spiel": "pyspiel", "axelrod": "axelrod", "pettingzoo": "pettingzoo", "classic/rps": "pygame"}
"""By a keyword in an example, the package without which the rest of the page is skipped."""


@pytest.mark.parametrize("page", [README, *DOCS_PAGES], ids=lambda page: page.name)
def test_relative_links_resolve(page):
    link_targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in link_targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "page", [README, *(pytest.param(page, marks=pytest.mark.slow) for page in DOCS_PAGES)], ids=lambda page: page.name
)
def test_examples_run(page, cli):
    namespace = {"__name__": "example"}
    for language, title, code in CODE_BLOCK_PATTERN.findall(page.read_text(encoding="utf-8")):
        for keyword, package in OPTIONAL_PACKAGES.items():
            if keyword in code.lower():
                pytest.importorskip(package)
        if title:
            Path(title).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "sh":
            for line in code.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                assert program == "gameopt", line
                cli_result = cli(*arguments)
                assert cli_result.status == 0, f"{line}\n{cli_result.err}"
